//! Nothing is lost when output fails, and what is saved says what it is.

use serde_json::Value;

use crate::{example, folder, typed};

const COUNTER: &str = "x : [0 .. 1500] init 0; x' = min(x + 1, 1500);";
const CHATTER: &str = "!talk(0). +!talk(N) <- .print(N); !talk(N + 1).";

#[cfg(target_os = "linux")]
#[test]
fn a_closed_pipe_ends_quietly_and_a_full_disk_with_a_message() {
    let folder = folder(&[("a.lcgs", COUNTER), ("a.asl", CHATTER)]);
    for command in [
        "simulate a.lcgs --steps 100000 --seed 1",
        "simulate a.lcgs --steps 100000 --seed 1 --csv",
        "run a.asl",
    ] {
        let piped = crate::script(folder.path(), &format!("\"$0\" {command} | head -n 1"));
        assert_eq!((piped.out.lines().count(), &*piped.err), (1, ""), "{command}");
    }
    for command in [
        "stats a.lcgs",
        "check a.lcgs -e 'E F x == 3' --json",
        "gen c a.lcgs",
        "run a.asl",
        "completions bash",
    ] {
        let full = crate::script(folder.path(), &format!("\"$0\" {command} > /dev/full"));
        assert!(full.status == 1 && full.err.contains("No space left"), "{command}: {full:?}");
    }
}

#[cfg(unix)]
#[test]
fn a_file_that_cannot_be_finished_leaves_the_old_one() {
    for (command, name) in [
        ("check a.lcgs -q -e 'E F x == 1400' -g", "old.json"),
        ("graph a.lcgs -o", "old.dot"),
        ("gen c a.lcgs -o", "old.c"),
    ] {
        let folder = folder(&[("a.lcgs", COUNTER), (name, "precious")]);
        let answer =
            crate::script(folder.path(), &format!("trap '' XFSZ; ulimit -f 1; \"$0\" {command} {name}"));
        assert!(answer.status == 1 && answer.err.contains("cannot write"), "{command}: {answer:?}");
        assert_eq!(std::fs::read_to_string(folder.path().join(name)).unwrap(), "precious");
        assert_eq!(folder.path().read_dir().unwrap().count(), 2, "{command} leaves a draft behind");
    }
}

#[test]
fn evidence_names_its_format_and_its_model() {
    let folder = folder(&[("a.lcgs", COUNTER), ("b.lcgs", COUNTER)]);
    assert_eq!(typed(folder.path(), "check a.lcgs -e 'E F x == 3' -g e.json").status, 0);
    let other = typed(folder.path(), "replay b.lcgs e.json");
    assert!(other.status == 0 && other.err.contains("was made for a model called a.lcgs"), "{other:?}");
    std::fs::write(folder.path().join("later.json"), r#"{"format": 2, "proofs": []}"#).unwrap();
    let later = typed(folder.path(), "replay a.lcgs later.json");
    assert!(later.status == 6 && later.err.contains("it has format 2"), "{later:?}");
}

/// The file is never to be made again: it stands for those that users have kept.
#[test]
fn evidence_of_format_1_is_still_confirmed() {
    let folder = example("../tests/cli/format-1");
    let answer = typed(&folder, "replay duel.lcgs evidence.json");
    assert_eq!(
        (answer.status, answer.out.matches("confirmed: ").count(), &*answer.err),
        (0, 3, ""),
        "{answer:?}"
    );
}

#[test]
fn each_line_of_a_trace_names_its_format() {
    let folder = folder(&[("a.asl", "!g. +!g <- .send(a, tell, b).")]);
    assert_eq!(typed(folder.path(), "run a.asl --trace t.jsonl").status, 0);
    let trace = std::fs::read_to_string(folder.path().join("t.jsonl")).unwrap();
    let formats: Vec<_> =
        trace.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["format"].clone()).collect();
    assert!(formats.len() > 1 && formats.iter().all(|format| format == 1), "{trace}");
}

#[cfg(unix)]
#[test]
fn no_output_replaces_an_input_by_any_route() {
    let files = [
        ("a.lcgs", COUNTER),
        ("goal.txt", "E F x == 3"),
        ("a.asl", "{ include(\"facts.pl\") }"),
        ("facts.pl", "b."),
    ];
    let folder = folder(&files);
    for link in ["link.html", "link.dot"] {
        std::os::unix::fs::symlink("a.lcgs", folder.path().join(link)).unwrap();
    }
    for command in [
        "run a.asl --trace facts.pl",
        "run a.asl --trace a.lcgs",
        "run a.asl --report link.html",
        "run a.asl --trace new.html --report new.html",
        "check a.lcgs goal.txt -g goal.txt",
        "check a.lcgs goal.txt -g a.asl",
        "check a.lcgs goal.txt --report link.html",
        "check a.lcgs goal.txt -g new.html --report new.html",
        "graph a.lcgs -o link.dot",
        "gen c a.lcgs goal.txt -o goal.txt",
    ] {
        assert!(matches!(typed(folder.path(), command).status, 2 | 6), "{command}");
        assert!(
            files
                .iter()
                .all(|(name, text)| std::fs::read_to_string(folder.path().join(name)).unwrap() == *text)
        );
        assert_eq!(folder.path().read_dir().unwrap().count(), 6, "{command}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn what_an_output_replaces_keeps_its_privacy_and_a_log_keeps_its_lines() {
    let folder = folder(&[("a.asl", "b."), ("r.html", ""), ("log", "earlier\n"), ("t.jsonl.part", "killed")]);
    let run = "chmod 600 r.html; \"$0\" run a.asl --report r.html --trace /dev/stdout >> log; \"$0\" run a.asl --trace t.jsonl";
    let answer =
        crate::script(folder.path(), &format!("{run}; stat -c %a r.html; head -n 1 log; cat t.jsonl.part"));
    assert_eq!(answer.merged(), (0, "600\nearlier\nkilled".into()));
}

#[cfg(unix)]
#[test]
fn sigterm_ends_a_run_in_order() {
    use std::io::BufRead;
    let folder = folder(&[("a.asl", "!g. +!g <- .print(up); .wait(600000).")]);
    let mut command = std::process::Command::new(crate::FOLKMOOT);
    command.current_dir(&folder).args(["run", "a.asl", "--trace", "t.jsonl", "--report", "r.html"]);
    let mut child = command.stdout(std::process::Stdio::piped()).spawn().unwrap();
    std::io::BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    rustix::process::kill_process(rustix::process::Pid::from_child(&child), rustix::process::Signal::TERM)
        .unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(5));
    assert!(["t.jsonl", "r.html"].iter().all(|name| folder.path().join(name).metadata().unwrap().len() > 0));
}
