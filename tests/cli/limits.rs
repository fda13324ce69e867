//! Input past a stated limit is refused, under caps on memory and processor time that working through it would break.
#![cfg(unix)]

use std::path::Path;

use crate::{Answer, example, folder, script};

const DEEP: usize = 20_000;

fn capped(folder: &Path, arguments: &str) -> Answer {
    script(folder, &format!("ulimit -v 2000000; ulimit -t 60; exec \"$0\" {arguments}"))
}

fn assert_refused(command: &str, name: &str, text: &str, reason: &str) {
    let answer = capped(folder(&[(name, text), ("idle.asl", "")]).path(), &format!("{command} {name}"));
    let first = answer.err.lines().find(|line| line.starts_with("error")).unwrap_or_default();
    assert!(answer.status == 6 && first.contains(reason), "{name}, {reason}: {} {first}", answer.status);
    assert!(answer.err.len() < 100_000, "{name}: the message is {} bytes long", answer.err.len());
}

fn nested(open: &str, core: &str, close: &str) -> String {
    open.repeat(DEEP) + core + &close.repeat(DEEP)
}

fn numbered(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

fn swarm(agents: usize, interface: &str, processes: &str) -> String {
    format!("system {{ spawn = A: {agents} }}\nagent A {{ interface = {interface}\n{processes} }}")
}

#[test]
fn deep_nesting_is_refused_in_every_language() {
    let check = format!("check '{}'", example("games/standoff.lcgs").display());
    for (command, name, text) in [
        ("index", "a.lcgs", format!("label l = {};", nested("(", "1", ")"))),
        ("index", "a.lcgs", format!("label l = {};", nested("!", "1", ""))),
        (&check, "a.atl", nested("A X ", "true", "")),
        (&check, "a.json", nested("{\"not\":", "\"true\"", "}")),
        ("index", "a.labs", swarm(1, "x: 0", &format!("Behavior = {}", nested("(", "Skip", ")")))),
        ("index", "a.labs", swarm(1, "x: 0", &format!("Behavior = {}", nested("x = 0 -> ", "Skip", "")))),
        ("run", "a.asl", nested("b(", "1", ")") + "."),
        ("run", "a.asl", format!("+!g <- {}.", nested("if (b) {", "", "}"))),
        ("run", "a.jcm", format!("mas m {{ agent idle {{ beliefs: {} }} }}", nested("b(", "1", ")"))),
    ] {
        assert_refused(command, name, &text, "more than 200 levels");
    }
}

#[test]
fn too_many_agents_or_numbers_are_refused() {
    let players = numbered(1001, |at| format!("player p{at} = t;")) + "template t [a] 1; endtemplate";
    assert_refused("index", "a.lcgs", &players, "at most 1000 players");
    assert_refused(
        "index",
        "a.labs",
        &swarm(2_000_000_000, "x: 0", "Behavior = Skip"),
        "at most 32767 agents",
    );
    assert_refused(
        "index",
        "a.labs",
        &swarm(30_000, "x[30000]: 0", "Behavior = Skip"),
        "more than 1000000 numbers",
    );
    let parameters = numbered(30_000, |at| format!(", out p{at}"));
    let protocol =
        format!("P {{ roles A, B\nparameters out k key{parameters}\nA -> B: m[out k key{parameters}] }}");
    assert_refused("check", "a.bspl", &protocol, "more than 20000 parameters");
    assert_refused("run", "a.mas2j", "MAS m { agents: idle #2000000000; }", "at most");
}

#[test]
fn expansions_that_double_at_each_level_are_refused() {
    for operator in [";", "||"] {
        let processes = numbered(60, |at| format!("P{at} = P{0} {operator} P{0}\n", at + 1));
        let text = swarm(1, "x: 0", &format!("Behavior = P0\n{processes}P60 = Skip"));
        assert_refused("index", "a.labs", &text, "too large");
    }
    let protocol = |at, body: &str| format!("P{at} {{ roles A, B\nparameters out k key\n{body} }}\n");
    let twice = numbered(60, |at| protocol(at + 1, &format!("P{at}(A, B, out k key)\n").repeat(2)));
    assert_refused("check", "a.bspl", &(protocol(0, "A -> B: m[out k key]") + &twice), "more than 5000");

    let folder = folder(&[("40.asl", "")]);
    for at in 0..40 {
        let include = format!("{{ include(\"{}.asl\") }}\n", at + 1);
        std::fs::write(folder.path().join(format!("{at}.asl")), include.repeat(2)).unwrap();
    }
    let answer = capped(folder.path(), "run 0.asl");
    assert!(answer.status == 6 && answer.err.contains("more than 10000 files"), "{answer:?}");
}

#[test]
fn a_huge_file_or_name_gets_a_short_message() {
    let folder = folder(&[("a.lcgs", "")]);
    std::fs::File::create(folder.path().join("a.lcgs")).unwrap().set_len(1 << 34).unwrap();
    let answer = capped(folder.path(), "index a.lcgs");
    assert!(answer.status == 6 && answer.err.contains("larger than 256 MiB"), "{answer:?}");
    assert_refused("index", "a.lcgs", &format!("label l = {};", "y".repeat(200_000)), "is not declared");
}

#[test]
fn evidence_that_outgrows_the_memory_leaves_the_verdict() {
    let folder = folder(&[("a.lcgs", "x : [0 .. 1] init 0; x' = 1 - x;")]);
    let answer = capped(folder.path(), "check a.lcgs --steps 100000000 -e 'A F x == 2' --memory 60M");
    assert!(answer.status == 10 && answer.out.starts_with("violated"), "{answer:?}");
}
