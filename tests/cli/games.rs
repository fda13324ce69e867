//! The commands on games, as a user runs them.

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::{folder, folkmoot};

const STANDOFF: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/games/standoff.lcgs");
const SURVIVE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/games/survive.atl");
const CROSSING: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/games/crossing.lcgs");

fn json(folder: &Path, args: &[&str]) -> (i32, Value) {
    let answer = folkmoot(folder, &[args, &["--json"]].concat());
    (answer.status, serde_json::from_str(&answer.out).unwrap())
}

fn folder_with(name: &str, text: impl AsRef<[u8]>) -> TempDir {
    folder(&[(name, text)])
}

fn here() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn each_kind_of_verdict_comes_with_its_kind_of_evidence() {
    let formulas = [
        "-e",
        "<<ann>> G ann.standing",
        "-e",
        "E F all_down",
        "-e",
        "A F all_down",
        "-e",
        "A G ann.life <= lives",
    ];
    let (status, answer) = json(here(), &[&["check", STANDOFF, SURVIVE][..], &formulas].concat());
    let summary =
        |result: &Value| format!("{} {}", result["verdict"], result["evidence"]["kind"]).replace('"', "");
    let summaries: Vec<_> = answer["results"].as_array().unwrap().iter().map(summary).collect();
    assert_eq!(
        summaries,
        ["holds strategy", "violated strategy", "holds trace", "violated lasso", "holds null"]
    );
    assert_eq!((status, &answer["format"]), (10, &1.into()));
}

#[test]
fn the_terminal_shows_a_strategy_in_the_users_names() {
    let answer = folkmoot(here(), &["check", STANDOFF, "-e", "<<ann>> G ann.standing"]);
    for part in [
        "violated: (<<ann>> G ann.standing)",
        "bob, cyd can answer every move of ann",
        "when ann.life = 1",
        "to ann: duck answer",
    ] {
        assert!(answer.out.contains(part), "{}", answer.out);
    }
}

#[test]
fn a_cgaal_command_line_works() {
    let folder = TempDir::new().unwrap();
    let answer = folkmoot(
        folder.path(),
        &["check", "-q", STANDOFF, SURVIVE, "-s", "dfs", "-n", "1", "-g", "witness.txt"],
    );
    assert_eq!((answer.status, &*answer.out, &*answer.err), (0, "", ""));
    assert_eq!(folkmoot(folder.path(), &["replay", STANDOFF, "witness.txt"]).status, 0);
}

#[test]
fn replay_confirms_every_engines_evidence_and_catches_damage() {
    let folder = TempDir::new().unwrap();
    let nested = "<<signals>> G (!collision && (east.waiting -> <<signals, west>> F east.crossing))";
    for engine in ["explicit", "bdd"] {
        let check = [
            "check",
            CROSSING,
            "-e",
            nested,
            "-e",
            "<<east>> F east.crossing",
            "-e",
            "AG EF !collision",
            "--evidence",
            "e.json",
            "--engine",
            engine,
        ];
        assert_eq!(folkmoot(folder.path(), &check).status, 10);
        let answer = folkmoot(folder.path(), &["replay", CROSSING, "e.json"]);
        assert_eq!((answer.status, answer.out.matches("confirmed").count()), (0, 3), "{}", answer.out);
    }
    let saved = std::fs::read_to_string(folder.path().join("e.json")).unwrap();
    std::fs::write(folder.path().join("e.json"), saved.replace("all_red", "admit_west")).unwrap();
    let answer = folkmoot(folder.path(), &["replay", CROSSING, "e.json"]);
    assert!(answer.status == 10 && answer.out.contains("rejected"), "{}", answer.out);
    assert_eq!(folkmoot(folder.path(), &["replay", STANDOFF, "e.json"]).status, 6);
}

#[test]
fn constants_take_new_values_which_evidence_remembers() {
    let (folder, formula) = (TempDir::new().unwrap(), "<<ann>> X <<ann>> X ann.standing");
    assert_eq!(folkmoot(folder.path(), &["check", STANDOFF, "-e", formula]).status, 10);
    assert_eq!(
        folkmoot(folder.path(), &["check", STANDOFF, "lives=3", "-e", formula, "-g", "e.json"]).status,
        0
    );
    assert_eq!(folkmoot(folder.path(), &["replay", STANDOFF, "e.json"]).status, 0);
    let answer = folkmoot(folder.path(), &["stats", STANDOFF, "live=3"]);
    assert!(answer.status == 6 && answer.err.contains("did you mean `lives`?"), "{}", answer.err);
    assert_eq!(folkmoot(folder.path(), &["stats", STANDOFF, "lives=many"]).status, 2);
}

#[test]
fn a_bound_is_part_of_the_verdict() {
    let (status, answer) = json(here(), &["check", STANDOFF, "--steps", "1", "-e", "<<ann>> G ann.standing"]);
    assert_eq!((status, &answer["results"][0]["bound"]), (0, &1.into()));
}

#[test]
fn replay_says_what_it_confirms() {
    let folder = TempDir::new().unwrap();
    folkmoot(
        folder.path(),
        &["check", STANDOFF, "lives=3", "--steps", "1", "-e", "A G ann.standing", "-g", "e.json"],
    );
    let said = folkmoot(folder.path(), &["replay", STANDOFF, "e.json"]).out;
    assert_eq!(
        said,
        "with lives=3\nconfirmed: the evidence that (A G ann.standing) holds, in runs of up to 1 step\n"
    );
}

#[test]
fn wrong_usage_is_json_too() {
    let (status, answer) = json(here(), &["check", STANDOFF, "--bogus"]);
    assert_eq!((status, &answer["diagnostics"][0]["code"]), (2, &"usage".into()));
}

#[test]
fn a_fault_is_an_error_with_the_path_to_it_on_every_engine() {
    let folder = folder_with("a.lcgs", "x : [0..2] init 0;\nx' = x + 1;\ny : [0..1] init 0; y' = y;");
    for engine in ["explicit", "bdd", "sat"] {
        let (status, answer) =
            json(folder.path(), &["check", "a.lcgs", "-e", "A G y == 0", "--engine", engine]);
        assert_eq!(
            (status, &answer["diagnostics"][0]["line"], &answer["fault"]["steps"]),
            (6, &2.into(), &2.into()),
            "{engine}"
        );
    }
    assert_eq!(folkmoot(folder.path(), &["stats", "a.lcgs"]).status, 6);
}

#[test]
fn states_may_be_wider_than_a_word() {
    let counters: String =
        (0..40).map(|at| format!("v{at} : [0..255] init 0; v{at}' = min(v{at} + 1, 255);\n")).collect();
    let folder = folder_with("WIDE.LCGS", counters);
    assert_eq!(json(folder.path(), &["stats", "WIDE.LCGS", "--engine", "explicit"]).1["states"], "256");
}

#[test]
fn limits_end_in_unknown_with_the_reason() {
    let folder = folder_with("a.lcgs", "x : [0..2000000000] init 0; x' = min(x + 1, 2000000000);");
    for (limit, reason) in
        [(["--timeout", "0.2"], "the time limit"), (["--memory", "4M"], "the memory limit")]
    {
        let (status, answer) = json(
            folder.path(),
            &[&["check", "a.lcgs", "-e", "A F x == 2000000000", "--engine", "explicit"][..], &limit].concat(),
        );
        let note = answer["results"][0]["notes"][0].as_str().unwrap();
        assert!(status == 5 && note.starts_with(reason), "{answer}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_interrupt_ends_in_unknown() {
    let folder = folder_with("a.lcgs", "x : [0..2000000000] init 0; x' = min(x + 1, 2000000000);");
    let mut command = Command::new(env!("CARGO_BIN_EXE_folkmoot"));
    command
        .current_dir(folder.path())
        .args(["check", "a.lcgs", "-e", "A F x == 2000000000"])
        .stdout(std::process::Stdio::piped());
    let child = command.spawn().unwrap();
    // The handler is in place before any thread starts.
    while std::fs::read_dir(format!("/proc/{}/task", child.id())).unwrap().count() < 3 {
        std::thread::yield_now();
    }
    rustix::process::kill_process(rustix::process::Pid::from_child(&child), rustix::process::Signal::INT)
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.code() == Some(5) && String::from_utf8_lossy(&output.stdout).contains("interrupted")
    );
}

#[test]
fn evidence_never_overwrites_an_input() {
    let folder = folder_with("f.atl", "true");
    assert_eq!(folkmoot(folder.path(), &["check", STANDOFF, "-e", "true", "-g", "f.atl"]).status, 6);
    assert_eq!(std::fs::read_to_string(folder.path().join("f.atl")).unwrap(), "true");
}

#[test]
fn index_graph_and_simulate_speak_of_the_same_game() {
    let index = folkmoot(here(), &["index", CROSSING]).out;
    assert!(
        index.starts_with(
            "Players:\nsignals : 0\neast : 1\nwest : 2\n\nLabels:\ncollision : 0\neast.waiting : 1\n"
        ),
        "{index}"
    );
    let folder = TempDir::new().unwrap();
    assert_eq!(
        folkmoot(here(), &["graph", CROSSING])
            .out
            .lines()
            .filter(|line| line.contains("east.place ="))
            .count(),
        9
    );
    assert_eq!(folkmoot(folder.path(), &["graph", CROSSING, "-o", "g.svg"]).status, 0);
    assert!(std::fs::read_to_string(folder.path().join("g.svg")).unwrap().contains("[collision]"));
    let runs = |seed| folkmoot(here(), &["simulate", CROSSING, "--steps", "20", "--seed", seed, "--csv"]).out;
    assert!(runs("1") == runs("1") && runs("1") != runs("2") && runs("1").lines().count() == 22);
}
