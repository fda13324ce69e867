//! LCGS and ATL, from text to what the reference interpreter makes of it.

use folkmoot_lcgs::Game;
use folkmoot_model::{Reference, ReferenceError};
use folkmoot_source::{Diagnostics, Sources};

const PENNIES: &str = "
    player p = caller; player q = caller;
    same : [0..1] init 0;  same' = p.heads == q.heads;
    label matched = same;
    template caller [heads] 1; [tails] 1; endtemplate";

/// The game with its formulas, or else everything that was reported.
fn load(model: &str, formulas: &[&str]) -> Result<(Game, String), String> {
    let (mut sources, mut diagnostics) = (Sources::new(), Diagnostics::new());
    let file = sources.add("game", model);
    let mut game = match model.trim_start().starts_with('{') {
        true => Game::from_json(&sources, file, &mut diagnostics),
        false => Game::from_lcgs(&sources, file, &[], &mut diagnostics),
    };
    if let Some(game) = &mut game {
        for formula in formulas {
            let file = sources.add("formula", *formula);
            match formula.starts_with(['{', '"']) {
                true => game.add_json_formula(&sources, file, &mut diagnostics),
                false => game.add_formula(&sources, file, &mut diagnostics),
            }
        }
    }
    let reported = diagnostics.render(&sources, false);
    game.filter(|_| !diagnostics.has_errors()).map(|game| (game, reported.clone())).ok_or(reported)
}

fn holds(model: &str, formula: &str) -> bool {
    let (game, _) = load(model, &[formula]).unwrap_or_else(|errors| panic!("{errors}"));
    Reference::explore(&game.model, 10_000).unwrap().holds(&game.model.properties[0]).unwrap()
}

fn echo(formula: &str) -> String {
    load(PENNIES, &[formula]).unwrap().0.model.properties[0].text.clone()
}

#[track_caller]
fn assert_refused(model: &str, formulas: &[&str], parts: &[&str]) {
    let errors = load(model, formulas).err().expect("an error");
    parts.iter().for_each(|part| assert!(errors.contains(part), "no `{part}` in:\n{errors}"));
}

fn fault(model: &str) -> String {
    match Reference::explore(&load(model, &[]).unwrap().0.model, 100) {
        Err(ReferenceError::Fault(fault)) => fault.diagnostic.message,
        _ => String::new(),
    }
}

#[test]
fn operators_bind_and_compute_as_documented() {
    let cases = [
        ("!0 + 1", 2),
        ("-7 / 2", -3),
        ("3 > 2 > 1", 0),
        ("2 == 2 < 3", 0),
        ("1 || 0 && 0", 1),
        ("1 || 1 ^ 1", 0),
        ("0 -> 0 -> 0", 0),
        ("(2 && 3) == 1", 1),
        ("2147483647 + 1 < 0", 1),
        ("max(min(1, 2), 0,)", 1),
        ("!true ? 4 : 10 - 2 - 3", 5),
        ("0 ? 1 : (0 ? 2 : (3)) + 1", 4),
        ("0 ? 1 : (0 ? 2 : (1 ? 3 : 4) * 2)", 6),
        ("007 /* a /* nested */ comment */ & 1", 1),
    ];
    for (expression, value) in cases {
        assert!(holds(&format!("const c = {expression};"), &format!("c == {value}")), "{expression}");
    }
}

#[test]
fn relabelling_is_one_pass_over_the_syntax_tree() {
    let model = "
        const u = 1; const v = 2; const x = 9;
        player p = t [u = v, v = u, k = 1 + 1, k = 7, own = renamed, hidden = x, unused = nosuch];
        template t
            x : [0..5] init 5;  x' = x;
            own : [0..40] init 10 * u + v;  own' = own;
            label doubled = k * 2 == 4;
            label shadowed = hidden == 5;
            [go] u == 2 ? 1 : nosuch;
        endtemplate
        template spare label never = missing; endtemplate";
    assert!(holds(model, "p.renamed == 21 && p.doubled && p.shadowed"));
}

#[test]
fn global_labels_are_numbered_before_the_players() {
    let model = "player b = t; label first = 1; template t label own = 1; [a] 1; endtemplate player a = t; label last = 0;";
    let names: Vec<_> = load(model, &[]).unwrap().0.model.labels.into_iter().map(|(name, _)| name).collect();
    assert_eq!(names, ["first", "last", "b.own", "a.own"]);
}

#[test]
fn despite_is_not_the_others_enforcing() {
    assert!(holds(PENNIES, "[[p]] X matched"));
    assert!(!holds(PENNIES, "<<q>> X matched"));
    assert!(holds(PENNIES, "(<<*>> X matched) && (E X !matched) && !A X matched"));
    assert!(holds(PENNIES, r#"{"despite until": [[0], true, {"proposition": 0}]}"#));
}

#[test]
fn the_echo_shows_how_a_formula_was_read() {
    assert_eq!(echo("!<<p>> X matched || same == 0"), "!(<<p>> X (matched || (same == 0)))");
    assert_eq!(
        echo("<<p, q,>> (<<q>> F matched U (same + 1) * 2 > 2)"),
        "(<<p, q>> ((<<q>> F matched) U (((same + 1) * 2) > 2)))"
    );
    assert_eq!(echo("AG (matched -> EF !matched)"), "(A G (matched -> (E F !matched)))");
    assert_eq!(
        echo(r#"{"not": {"enforce invariant": {"players": [1], "formula": "false"}}}"#),
        "!(<<q>> G false)"
    );
}

#[test]
fn operator_letters_are_names_elsewhere() {
    assert!(holds("label F = 1; label U = 1; label A = 1; label AG = 1;", "A (F && AG U U && A)"));
}

#[test]
fn doubtful_groupings_are_pointed_out() {
    for formula in
        ["<<p>> F matched && <<q>> F matched", "matched & matched | matched", "matched -> matched -> matched"]
    {
        assert!(load(PENNIES, &[formula]).unwrap().1.contains("warning[precedence]"), "{formula}");
    }
    assert_eq!(load(PENNIES, &["(<<p>> F matched) && <<q>> F <<p>> G matched"]).unwrap().1, "");
}

#[test]
fn several_syntax_errors_are_reported_at_once() {
    let model = "const a = ;\nx : [0..1] init 0;\nlabel l = x = 1;\ntemplate t [go] 1 ? 2 : 3 ? 4 : 5; endtemplate\nconst b = 4 ≤ 5;";
    assert_refused(
        model,
        &[],
        &["game:1:11", "write `x' = x;`", "write `==`", "does not chain", "U+2264", "type `<=`"],
    );
}

#[test]
fn several_name_errors_are_reported_at_once() {
    let model = "const early = late; const late = 1; label l = 1; const l = 2;
        player p = t; template t life : [0..1] init 2; life' = lief + l; [go] go; endtemplate";
    assert_refused(
        model,
        &[],
        &[
            "declared before it",
            "declared twice",
            "starts at 2",
            "did you mean `life`?",
            "only updates can read actions",
        ],
    );
    assert_refused("player p = t [n = 1]; template t label n = 1; endtemplate", &[], &["one plain name"]);
    assert_refused("const c = 1 / (2 - 2);", &[], &["division by zero", "game:1:15"]);
}

#[test]
fn bad_formulas_are_located() {
    assert_refused(PENNIES, &["<<p, r>> F mached"], &["`r` is not a player", "did you mean `matched`?"]);
    assert_refused(PENNIES, &["F matched"], &["needs a quantifier"]);
    assert_refused(PENNIES, &["<<p>> (F matched)"], &["formula:1:8"]);
    assert_refused(PENNIES, &["<<p>> matched"], &["expected `X`, `F`, `G`"]);
    assert_refused(PENNIES, &["<<p>> X p.heads"], &["only updates can read actions"]);
    assert_refused(PENNIES, &[""], &["expected a formula"]);
    let indices = "{\"enforce next\":\n {\"players\": [2], \"formula\": {\"proposition\": 1}}}";
    assert_refused(PENNIES, &[indices], &["no player 2", "no proposition 1", "formula:2:15"]);
    assert_refused(PENNIES, &[r#"{"not": "true", "not": "false"}"#], &["exactly one key"]);
    assert_refused(
        PENNIES,
        &[r#"{"enforce eventualy": [[], true]}"#],
        &["did you mean `enforce eventually`?"],
    );
}

#[test]
fn deep_nesting_is_refused_and_long_sums_are_not() {
    assert_refused(&format!("const c = {}1{};", "(".repeat(5000), ")".repeat(5000)), &[], &["levels deep"]);
    assert_refused(PENNIES, &[&format!("{}matched", "A X ".repeat(5000))], &["levels deep"]);
    assert!(holds(
        &format!("x : [0..1] init 1; x' = x; label l = 0{} == 20000;", " + x".repeat(20_000)),
        "l"
    ));
}

#[test]
fn a_table_may_be_a_long_chain_of_conditionals() {
    let cases: String = (0..5000).map(|at| format!("x == {at} ? {} : (", at * 2)).collect();
    assert!(holds(
        &format!("x : [0..9999] init 4321; x' = x; label l = ({cases}0{}) == 8642;", ")".repeat(5000)),
        "l"
    ));
}

#[test]
fn faults_are_never_silent() {
    assert_eq!(fault("x : [0..2] init 0; x' = x + 1;"), "`x` leaves its range 0 .. 2: it would become 3");
    assert!(
        fault("player p = t; template t x : [0..1] init 0; x' = 1; [go] !x; endtemplate")
            .contains("no action")
    );
    assert_eq!(fault("x : [0..1] init 0; x' = x != 0 && 1 / x;"), "division by zero");
    assert_eq!(fault("x : [0..1] init 0; x' = x ? 1 / x : 0;"), "");
}

#[test]
fn a_json_game_may_leave_players_out_of_a_transition() {
    let game = r#"{"player_count": 2, "initial_state": 2, "labeling": [[2], [], []],
        "moves": [[1, 1], [1, 1], [2, 2]], "transitions": [0, [[1]], [0, [1, 0]]]}"#;
    assert!(holds(game, "(<<p0>> X prop2) && (<<p1>> X prop2) && !prop1 && !<<p0>> X state == 1"));
    assert_refused(&game.replace("[1, 0]", "[1, 3]"), &[], &["transitions[2][1][1] is 3", "game:2:"]);
    assert_refused(&game.replace("initial_state", "intialState"), &[], &["did you mean \"initial_state\"?"]);
    assert_refused(&game.replace("[2, 2]", "[2, 0]"), &[], &["moves[2][1] must be between 1"]);
    assert_refused(&game.replace("[1, 0]", "[1]"), &[], &["has 1 entries, but the player has 2 moves"]);
}
