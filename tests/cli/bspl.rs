//! BSPL on the command line: the examples, counterexamples, formulas, refinement and generating again.

use std::fs;
use std::path::Path;

use crate::{folder, typed};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/protocols");

/// The exit status and all that was printed, without engines and times.
fn run_in(folder: &Path, line: &str) -> (i32, String) {
    let (status, text) = typed(folder, line).merged();
    let timeless = |line: &str| {
        line.rsplit_once("  [").filter(|_| line.ends_with(" s]")).map_or(line, |cut| cut.0).to_owned() + "\n"
    };
    (status, text.lines().map(timeless).collect())
}

fn run(line: &str) -> (i32, String) {
    run_in(Path::new(EXAMPLES), line)
}

fn on(text: &str, line: &str) -> (i32, String) {
    run_in(folder(&[("p.bspl", text)]).path(), line)
}

#[test]
fn the_sound_examples_are_sound_and_draw_no_warning() {
    for name in ["request", "query", "contract-net", "purchase", "purchase-direct", "relay"] {
        for options in ["", "--property atomic"] {
            let (status, output) = run(&format!("check {name}.bspl {options}"));
            assert!(status == 0 && !output.contains("warning"), "{name}: {output}");
        }
    }
    assert!(
        run("check contract-net.bspl").1.contains("one player for each role (Participant may have more)")
    );
}

#[test]
fn roles_can_enforce_only_what_needs_nobody_else() {
    for (formula, status) in [
        ("<<Buyer, Seller>> F complete", 0),
        ("<<Buyer>> F complete", 10),
        ("<<>> F complete", 10),
        ("<<Buyer>> F Seller.item", 0),
        ("<<Seller>> G (goods -> Seller.payment)", 0),
        ("<<Buyer>> (!goods U pay)", 10),
        ("A G (Buyer.sent(ship) -> bound(price))", 0),
        ("<<Byer>> F complete", 6),
        ("E F Buyer.good", 6),
    ] {
        let (found, output) = run(&format!("check purchase-direct.bspl -e '{formula}'"));
        assert_eq!(found, status, "{formula}: {output}");
        assert!(
            output.contains(if status == 6 { "did you mean" } else { "strategies see the whole state" }),
            "{output}"
        );
    }
    assert_eq!(run("check purchase.bspl -e 'A G (goods -> Transfer/credit && instruct)'").0, 0);
}

#[test]
fn refinement_fails_on_new_behaviour_on_stopping_short_and_on_new_keys() {
    let abstraction = "P {\n roles A, B\n parameters out id key, out x\n A -> B: ask[out id]\n B -> A: tell[in id, out x]\n}";
    for (items, status, reason) in [
        (
            "B -> A: hold[in id, out p]\n A -> B: go[in id, in p, out q]\n B -> A: tell[in id, in q, out x]",
            0,
            "holds",
        ),
        ("A -> B: tell[in id, out x]", 10, "no enactment of P matches"),
        ("B -> A: tell[in id, nil p, out x]\n B -> A: quit[in id, out p]", 10, "this enactment is over"),
        ("B -> A: tell[in id, out p key, out x]", 10, "no such key as p"),
    ] {
        let text = format!(
            "Q {{\n roles A, B\n parameters out id key, out x\n private p, q\n A -> B: ask[out id]\n {items}\n}}\n{abstraction}"
        );
        let (found, output) = on(&text, "check p.bspl --protocol Q --refines p.bspl");
        assert!(found == status && output.contains(reason), "{items}: {output}");
    }
}

#[test]
fn a_dead_message_is_a_warning_and_a_half_done_whole_is_not_atomic() {
    let text = "P {\n roles A, B\n parameters out id key, out x\n private a, b\n A -> B: one[out id, out a]\n \
        A -> B: two[out id, out b]\n B -> A: both[in id, in a, in b]\n B -> A: end[in id, in a, out x]\n}";
    let (_, output) = on(text, "check p.bspl");
    assert!(output.matches("dead-message").count() == 1 && output.contains("can send `both`"), "{output}");
    let (status, output) = on(text, "check p.bspl --property atomic");
    assert!(status == 10 && output.contains("two is enacted") && output.contains("it lacks a"), "{output}");
}

#[test]
fn the_other_commands_take_protocols_too() {
    assert!(run("stats purchase-direct.bspl").1.starts_with("states          17\n"));
    assert!(run("graph purchase.bspl").1.contains("n3 -> n4 [label=\"funds\"]"));
    assert!(run("simulate request.bspl --steps 9 --seed 1").1.contains("Initiator -> Participant: request["));
    assert_eq!(run("check booking.bspl --property safe --steps 3").0, 0);
    assert_eq!(run("check booking.bspl --property safe --steps 4").0, 10);
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(run_in(folder.path(), &format!("check '{EXAMPLES}/booking.bspl' -g why.json")).0, 10);
    assert_eq!(run_in(folder.path(), &format!("replay '{EXAMPLES}/booking.bspl' why.json")).0, 0);
}

#[test]
fn generating_again_loses_no_edit() {
    let folder = tempfile::tempdir().unwrap();
    let booking = fs::read_to_string(format!("{EXAMPLES}/booking.bspl")).unwrap();
    let generate = |text: &str| {
        fs::write(folder.path().join("p.bspl"), text).unwrap();
        run_in(folder.path(), "gen sarl p.bspl -o out")
    };
    let path = |name: &str| folder.path().join(format!("out/src/main/sarl/booking/{name}.sarl"));
    let read = |name: &str| fs::read_to_string(path(name)).unwrap();
    let (status, output) = generate(&booking);
    assert!(
        status == 0 && output.contains("`Booking` is not safe: Guest (in withdraw) and Hotel"),
        "{output}"
    );
    assert!(generate(&booking).1.contains("wrote 0 of"));

    let edited = read("GuestAgent") + "// mine\n";
    fs::write(path("GuestAgent"), &edited).unwrap();
    assert!(generate(&booking.replace("Hotel", "Inn").replace("room", "bed")).1.contains("kept your"));
    assert_eq!(read("GuestAgent"), edited);
    assert!(
        read("GuestProtocolSkill").contains("setBed")
            && path("InnAgent").exists()
            && !path("HotelAgent").exists()
    );

    fs::write(path("GuestBehavior"), read("GuestBehavior") + "// mine\n").unwrap();
    assert_eq!(generate(&booking).0, 6);
    assert!(read("GuestBehavior").ends_with("// mine\n") && !path("HotelAgent").exists());
}
