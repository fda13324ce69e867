//! `folkmoot run`, from outside.

use std::path::Path;

use serde_json::Value;

use crate::{folder, typed};

/// The exit status, standard output and standard error.
fn run(folder: &Path, arguments: &str) -> (i32, String, String) {
    let answer = typed(folder, &format!("run {arguments}"));
    (answer.status, answer.out, answer.err)
}

fn example(arguments: &str) -> (i32, String, String) {
    run(&crate::example("agents"), arguments)
}

#[test]
fn the_auction_sells_at_the_second_price() {
    let (status, out, err) = example("auction/auction.mas2j --virtual-time");
    let mut lines: Vec<_> = out.lines().collect();
    lines.sort();
    let expected = [
        "[ada] I gain 10 on the clock",
        "[auctioneer] clock goes to ada for 80",
        "[auctioneer] lamp goes to bert for 20",
        "[bert] I gain 15 on the lamp",
    ];
    assert_eq!((status, lines, &*err), (0, expected.to_vec(), ""));
}

#[test]
fn the_office_tells_its_five_stories() {
    let (status, out, err) = example("office/office.jcm --virtual-time");
    let expected = "\
[mara] 1. In the empty library I ask Nils to copy the report
[mara] 2. In the lab I tell Nils that we have the grant
[nils] I now believe, from mara, that the telescope is granted
[olga] I now believe, from mara, that the telescope is granted
[piet] I overhear mara tell nils: granted(telescope)
[mara] 3. I ask Nils, who has left, to look up the deadline
[olga] nils is not here, so I look it up
[piet] I overhear mara achieve nils: look_up(deadline)
[mara] The deadline is on friday. Thank you, olga
[mara] 4. I ask the whole lab to sign the card
[olga] I sign the card
[piet] I sign the card
[mara] The card is signed by [olga,piet]
[mara] 5. I quietly ask Nils what he earns
[mara] Only I know that it is 4200
";
    assert_eq!((status, &*out), (0, expected));
    assert!(err.lines().count() == 1 && err.contains("headless"), "{err}");
}

#[test]
fn a_message_that_nobody_heard_is_traced_with_where_each_stood() {
    let trace = tempfile::tempdir().unwrap();
    let path = trace.path().join("office.jsonl");
    example(&format!("office/office.jcm --virtual-time --trace {}", path.display()));
    let events: Vec<Value> = std::fs::read_to_string(path)
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let lost = events.iter().find(|event| event["event"] == "lost").unwrap();
    assert_eq!(
        [&lost["agent"], &lost["to"], &lost["sender_region"], &lost["receiver_region"]],
        ["mara", "nils", "library", "kitchen"]
    );
    assert!(events.iter().any(|event| event["kind"] == "event" && event["text"] == "+!day[source(self)]"));
}

#[test]
fn the_project_and_calls_of_the_kqml_s_manual_run_as_printed() {
    let jcm = "mas hello_world {\n agent alice:alice.asl {\n focus: white-pages\n }\n agent bob:bob.asl {\n focus: white-pages\n }
        workspace hello_ws {\n artifact white-pages: kqml_s.WhitePages\n }\n}";
    let alice = "value(beer, 3). !a. +!a <- update_location(alice, bar). +hello[source(S)] <- .print(S).";
    let bob = "!a. +!a <- kqml_s.update_location(bob, bar); .wait(1); get_location(alice, bar);
        kqml_s.send( public, tell, alice, hello ); kqml_s.send( private, askOne, alice, value(beer, X) ). +value(_, X) <- .print(X).";
    let folder = folder(&[("hello.jcm", jcm), ("alice.asl", alice), ("bob.asl", bob)]);
    assert_eq!(
        run(folder.path(), "hello.jcm --virtual-time"),
        (0, "[alice] bob\n[bob] 3\n".into(), "".into())
    );
}

#[test]
fn a_seed_repeats_a_run_whatever_is_traced() {
    let source = "!a. +!a <- for (.range(I, 1, 20)) { .wait(math.random(3600000)); .broadcast(signal, n(I)) }. +n(I) <- .time(H, M, _); .print([I,H,M]).";
    let folder = folder(&[("a.asl", source), ("b.asl", source)]);
    let output = |options| run(folder.path(), &format!("a.asl b.asl --virtual-time {options}")).1;
    assert_eq!(output("--seed 7").lines().count(), 40);
    assert_eq!(output("--seed 7"), output("--seed 7 --trace t.jsonl"));
    assert_ne!(output("--seed 7"), output("--seed 8"));
}

#[test]
fn the_exit_status_says_how_the_run_ended() {
    let folder = folder(&[
        ("stops.asl", "!a. +!a <- .stopMAS(0, 3)."),
        ("listens.asl", "!a. +!a <- .wait({+bell})."),
        ("asks.asl", "!a. +!a <- .send(self, askOne, q, _). +?q <- .wait(never)."),
        ("spins.asl", "!a. +!a <- ?(.random(X, 0) & X > 2)."),
        ("faulty.asl", "b(."),
        ("notes.txt", ""),
    ]);
    let cases = [
        ("stops.asl", 3, ""),
        ("listens.asl", 0, "listens waits for the event +bell (listens.asl:1"),
        ("asks.asl", 10, "asks waits for an answer from asks"),
        ("spins.asl --timeout 0.1", 5, "the time is up"),
        ("faulty.asl", 6, "faulty.asl:1:3"),
        ("absent.asl", 6, "cannot read absent.asl"),
        ("notes.txt", 6, "expected a project"),
        ("stops.asl --trace no/such/folder.jsonl", 1, "cannot write"),
        ("--trace stops.asl listens.asl", 2, "would overwrite a source"),
    ];
    for (arguments, expected, message) in cases {
        let (status, _, err) = run(folder.path(), arguments);
        assert!(status == expected && err.contains(message), "{arguments}: {status} {err}");
    }
}

#[test]
fn only_a_run_that_starts_replaces_the_last_trace() {
    let old = "old\n".repeat(1000);
    let folder = folder(&[("good.asl", "b."), ("faulty.asl", "b("), ("t.jsonl", &old)]);
    let trace = || std::fs::read_to_string(folder.path().join("t.jsonl")).unwrap();
    assert_eq!(run(folder.path(), "good.asl faulty.asl --trace t.jsonl").0, 6);
    assert_eq!(trace(), old);
    assert_eq!(run(folder.path(), "good.asl --trace t.jsonl").0, 0);
    assert!(trace().contains("spawned") && !trace().contains("old"));
}
