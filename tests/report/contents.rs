//! What the commands put on a page, and when they write one.

use std::sync::Arc;

use folkmoot::agents::{Config, Project, System};
use folkmoot::check::Simulator;
use folkmoot::languages::{Questions, Settings, load};
use folkmoot::report::html::{Page, Recorder};
use folkmoot::source::{Diagnostics, Sources};
use serde_json::{Value, json};

use crate::{HERD, MARKUP, OFFICE, OVERFLOW, Report, data_of, index, items};

/// Each row of a chart as its kind, then its agents, act and text.
fn rows(chart: &Value) -> Vec<String> {
    let row = |row: &Value| {
        let texts = items(&row[2])[..4].iter().map(|text| chart["texts"][index(text)].as_str().unwrap());
        let words = row[0].as_str().into_iter().chain(texts).filter(|word| !word.is_empty());
        words.collect::<Vec<_>>().join(" ")
    };
    items(&chart["rows"]).iter().map(row).collect()
}

#[test]
fn a_verdict_keeps_its_bound_its_values_and_its_scope() {
    let words = ["check", "examples/games/standoff.lcgs", "lives=2", "--steps", "1", "-e", "A G !all_down"];
    let data = Report::of(&[], &words).data();
    assert_eq!(data["settings"], json!(["lives=2", "--steps 1"]));
    assert_eq!(data["sections"][0]["status"], "holds");
    assert_eq!(data["sections"][0]["bound"], ", in runs of up to 1 step");

    let keyed = "P { roles A, B parameters out i key, out j key, out x
        A -> B: one[out i key] B -> A: two[in i key, out j key, out x] }";
    let data = Report::of(&[("p.bspl", keyed)], &["check", "p.bspl"]).data();
    for section in items(&data["sections"]) {
        assert_eq!(section["notes"], json!(["checked with one value for each of the keys i and j"]));
    }
}

#[test]
fn a_race_is_two_messages_on_their_way() {
    let report = Report::of(&[], &["check", "examples/protocols/booking.bspl", "--property", "safe"]);
    let chart = &report.data()["sections"][0]["chart"];
    let mut rows: Vec<_> = rows(chart).iter().map(|row| row.split(" [").next().unwrap().to_owned()).collect();
    rows[1..].sort();
    assert_eq!(
        rows,
        ["message Guest Hotel reserve", "departure Guest Hotel withdraw", "departure Hotel Guest confirm"]
    );
    assert_eq!((report.status, &chart["culprits"]), (10, &json!([1, 2])));
}

#[test]
fn a_fault_gets_a_page_with_its_path_and_its_line() {
    for command in [&["check", "-e", "E F high"][..], &["simulate", "--steps", "9"]] {
        let report = Report::of(&[("x.lcgs", OVERFLOW)], &[command, &["x.lcgs"]].concat());
        let data = report.data();
        let section = &data["sections"][0];
        assert_eq!((report.status, &section["status"]), (6, &json!("fault")));
        assert_eq!(section["timeline"]["length"], 2);
        assert_eq!(data["places"][index(&section["timeline"]["fault"][0])], json!([0, 2, 6, 2, 11]));
    }
}

#[test]
fn a_simulation_shows_the_first_run_that_violates_a_property() {
    let die = "system { spawn = A: 1 } agent A { interface = face: 0 Behavior = face <- [1..200] }
        check { Low = always face of 0 < 199 }";
    let words = ["simulate", "die.labs", "--steps", "1", "--runs", "3000", "--seed", "1"];
    let data = Report::of(&[("die.labs", die)], &words).data();
    let [summary, runs @ ..] = items(&data["sections"]) else { panic!("there is no section") };
    assert_eq!((&summary["frequencies"]["runs"], runs.len()), (&json!(3000), 11));
    let step = &runs[10]["timeline"]["steps"][0];
    assert_eq!(step["changes"], json!([[0, 199]]));
    assert_eq!(data["texts"][index(&step["text"])], "A 0 does face <- [1..200] (value: 199)");
}

#[test]
fn a_run_has_the_messages_of_its_trace() {
    let report = Report::of(&[], &[&OFFICE[..], &["--trace", "run.jsonl"]].concat());
    let trace = std::fs::read_to_string(report.folder.path().join("run.jsonl")).unwrap();
    let rows = rows(&report.data()["sections"][0]["chart"]);
    for (event, kind) in
        [("sent", "message"), ("overheard", "overheard"), ("lost", "lost"), ("moved", "moved")]
    {
        let traced = trace.matches(&format!(r#""event":"{event}""#)).count();
        assert!(traced > 0 && traced == rows.iter().filter(|row| row.starts_with(kind)).count(), "{event}");
    }
    assert!(!report.folder.path().join("run.jsonl.part").exists());
}

#[test]
fn a_shuffled_run_says_what_its_arrows_mean_and_has_no_line_for_the_courier() {
    let project = "mas m { agent a agent b protocol p: p.bspl { roles: A = a, B = b shuffle: 1 } }";
    let files = [
        ("p.bspl", "P { roles A, B parameters out id key A -> B: ping[out id key] }"),
        ("a.asl", "+enabled(Ping) <- .emit(Ping)."),
        ("b.asl", ""),
        ("m.jcm", project),
    ];
    let report = Report::of(&files, &["run", "m.jcm", "--virtual-time"]);
    let section = &report.data()["sections"][0];
    assert_eq!(section["facts"][0], "2 agents");
    assert!(section["chart"]["caption"].as_str().unwrap().contains("may have sent it earlier"));
    assert!(!report.text().contains("courier"));
}

#[test]
fn a_message_that_was_never_read_is_one_lost_arrow() {
    let recorder = Arc::new(Recorder::default());
    let console = Arc::new(folkmoot::agents::Transcript::default());
    let tracer = Some(recorder.clone() as _);
    let mut system = System::new(Config { virtual_time: true, tracer, console, ..Config::default() });
    let ann = "!go. +!go <- .send(bob, tell, a); .wait(9); .send(bob, tell, a); .kill_agent(bob).";
    Project::new().agent("ann", ann).agent("bob", "").start(&system).unwrap();
    let (outcome, mut page, mut text) = (system.run(), Page::new("two"), Vec::new());
    page.add_recording(&recorder, &outcome);
    page.write(&mut text).unwrap();
    let mut rows = rows(&data_of(str::from_utf8(&text).unwrap())["sections"][0]["chart"]);
    rows.retain(|row| row.contains("ann bob"));
    assert_eq!(rows, ["message ann bob tell a", "lost ann bob tell a"]);
}

#[test]
fn no_text_of_the_user_can_end_the_data() {
    let page =
        Report::of(&[("a.asl", &format!("!a. +!a <- .print(\"{MARKUP}\")."))], &["run", "a.asl"]).text();
    assert_eq!((page.matches("</script").count(), page.matches("<!--").count()), (2, 0));
    assert!(rows(&data_of(&page)["sections"][0]["chart"]).contains(&format!("printed a {MARKUP}")));
}

#[test]
fn a_page_names_no_folder() {
    let page = Report::of(&[], &[&HERD[..], &["--steps", "5"]].concat()).text();
    assert!(page.contains("herd.labs") && !page.contains(env!("CARGO_MANIFEST_DIR")));
}

#[test]
fn nothing_is_overwritten_without_a_result() {
    let files = [("bad.lcgs", "x :"), ("bad.asl", "+!"), ("page.html", "old"), ("run.jsonl", "old")];
    for (words, status) in [
        (&["check", "bad.lcgs", "-e", "true"][..], 6),
        (&["run", "bad.asl", "--trace", "run.jsonl"], 6),
        (&["check", "--report", "bad.lcgs", "bad.lcgs"], 2),
        (&["run", "bad.asl", "--report", "missing/page.html"], 2),
    ] {
        let report = Report::of(&files, words);
        assert_eq!((report.status, report.folder.path().read_dir().unwrap().count()), (status, files.len()));
        for (name, text) in files {
            assert_eq!(std::fs::read_to_string(report.folder.path().join(name)).unwrap(), text);
        }
    }
}

#[test]
fn models_that_were_loaded_apart_keep_their_own_sources() {
    let (mut page, mut text, names) = (Page::new("two"), Vec::new(), ["crossing.lcgs", "standoff.lcgs"]);
    for name in names {
        let (path, mut sources) =
            (format!("{}/examples/games/{name}", env!("CARGO_MANIFEST_DIR")), Sources::new());
        let games = load(
            path.as_ref(),
            &Settings::default(),
            &Questions::default(),
            &mut sources,
            &mut Diagnostics::new(),
        );
        let game = games.unwrap().remove(0);
        page.add_run(game.topic(&sources), 1, &Simulator::new(&game.model).run(1, 1, 3).trace, &[]);
    }
    page.write(&mut text).unwrap();
    let data = data_of(str::from_utf8(&text).unwrap());
    for (section, name) in items(&data["sections"]).iter().zip(names) {
        let place = &data["places"][index(&section["timeline"]["steps"][0]["places"][0])];
        assert_eq!(data["files"][index(&place[0])]["name"], name);
    }
}
