//! On random protocols, the reduced model, the full model and the rules of enactment agree.

use std::collections::{BTreeSet, HashSet};

use folkmoot_bspl::{Enactment, Lowered, Protocol, Quality, Search};
use folkmoot_model::Reference;
use folkmoot_source::{Diagnostics, Sources};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// Mostly messages that can be sent, with races, choices, further keys, inputs, multicast and a reference.
fn random_text(seed: u64) -> String {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
    let (roles, has_input) = (&["A", "B", "C"][..random.random_range(2..=3)], random.random_bool(0.15));
    let (has_second_key, rivalry) = (random.random_bool(0.3), random.random_range(0.0..0.2));
    let mut known = vec![BTreeSet::<usize>::new(); roles.len()];
    let (mut bound, mut lines) = (BTreeSet::new(), Vec::new());
    for number in 0..random.random_range(2..=7) {
        let informed: Vec<_> = (0..roles.len()).filter(|&role| !known[role].is_empty()).collect();
        let sender = *informed.choose(random).filter(|_| random.random_bool(0.9)).unwrap_or(&0);
        let opens = !has_input && (number == 0 || random.random_bool(0.08));
        let mut arguments = vec![if opens { "out id" } else { "in id" }.to_owned()];
        if has_second_key && random.random_bool(0.6) {
            arguments.truncate(random.random_range(usize::from(number == 0)..=1));
            arguments.push(if random.random_bool(0.5) { "out sub" } else { "in sub" }.into());
        }
        let mut carried = Vec::new();
        for parameter in 0..7 {
            let adornment = match () {
                _ if parameter == number && (number == 0 || random.random_bool(0.8)) => "out",
                _ if known[sender].contains(&parameter) && random.random_bool(0.4) => "in",
                _ if random.random_bool(rivalry) => "out",
                _ if random.random_bool(rivalry) => "nil",
                _ if random.random_bool(0.02) => "in",
                _ => continue,
            };
            bound.extend((adornment == "out").then_some(parameter));
            carried.extend((adornment != "nil").then_some(parameter));
            arguments.push(format!("{adornment} p{parameter}"));
        }
        let count = 1 + usize::from(random.random_bool(0.12));
        let recipients: BTreeSet<_> = (0..count).map(|_| random.random_range(0..roles.len())).collect();
        recipients.iter().chain([&sender]).for_each(|&role| known[role].extend(&carried));
        let recipients: Vec<_> = recipients.iter().map(|&role| roles[role]).collect();
        lines.push(format!(
            "{} -> {}: m{number}[{}]",
            roles[sender],
            recipients.join(", "),
            arguments.join(", ")
        ));
    }
    let (outputs, private): (Vec<_>, Vec<_>) =
        (0..7).partition(|at| bound.contains(at) && random.random_bool(0.35));
    let mut callee = String::new();
    if random.random_bool(0.2) {
        lines.push(format!("Part(A, B, id, p0, p{})", random.random_range(1..7)));
        callee = "Part {\n roles X, Y\n parameters in k key, in a, out b\n private c\n \
            Y -> X: ask[in k, in a, out c]\n X -> Y: answer[in k, in c, out b]\n}\n"
            .into();
    }
    let outputs: String = outputs.iter().map(|at| format!(", out p{at}")).collect();
    let private: String = private.iter().map(|at| format!(", p{at}")).collect();
    let (roles, key, lines) = (roles.join(", "), if has_input { "in" } else { "out" }, lines.join("\n "));
    format!(
        "P {{\n roles {roles}\n parameters {key} id key{outputs}\n private sub key{private}\n {lines}\n}}\n{callee}"
    )
}

fn read(text: &str) -> Protocol {
    let (mut sources, mut diagnostics) = (Sources::new(), Diagnostics::new());
    let file = sources.add("random.bspl", text);
    let protocols = folkmoot_bspl::read(&sources, file, &mut diagnostics);
    protocols.unwrap_or_else(|| panic!("{text}{diagnostics:?}")).swap_remove(0)
}

/// The four qualities and then whether each message is dead, with the number of states, without any model.
fn by_the_rules(protocol: &Protocol) -> (Vec<bool>, usize) {
    let (events, mut seen, mut open) = (protocol.events(), HashSet::from([Vec::new()]), vec![Vec::new()]);
    let mut finals = Vec::new();
    while let Some(past) = open.pop() {
        let enactment = Enactment { protocol, events: past };
        let possible: Vec<_> = events.iter().filter(|&&event| enactment.allows(event)).collect();
        for &&event in &possible {
            let mut next = [&enactment.events[..], &[event]].concat();
            next.sort_unstable();
            open.extend(seen.insert(next.clone()).then_some(next));
        }
        finals.extend(possible.is_empty().then_some(enactment));
    }
    let mut verdicts = vec![
        finals.iter().any(|end| end.missing_outputs().is_empty()),
        finals.iter().all(|end| end.missing_outputs().is_empty()),
        finals.iter().all(|end| end.clash().is_none()),
        finals.iter().all(|end| end.unfinished_part().is_none()),
    ];
    verdicts
        .extend((0..protocol.messages.len()).map(|message| !finals.iter().any(|end| end.has_sent(message))));
    (verdicts, seen.len())
}

fn by_the_model(protocol: &Protocol, search: Search) -> (Vec<bool>, usize) {
    let (messages, mut verdicts, mut states) = (Vec::from_iter(0..protocol.messages.len()), Vec::new(), 0);
    for Lowered { model, .. } in [
        Lowered::qualities(protocol, &Quality::ALL, search),
        Lowered::dead_messages(protocol, &messages, search),
    ] {
        let reference = Reference::explore(&model, 1 << 20).unwrap();
        verdicts.extend(model.properties.iter().map(|property| reference.holds(property).unwrap()));
        states = reference.states.len();
    }
    (verdicts, states)
}

/// `PROTOCOLS` sets how many are tried, and `PROTOCOL_FOLDER` keeps them for another checker.
#[test]
fn reduction_changes_no_verdict() {
    let count = std::env::var("PROTOCOLS").map_or(200, |count| count.parse().unwrap());
    let mut holding = [0; 4];
    for seed in 0..count {
        let text = random_text(seed);
        if let Ok(folder) = std::env::var("PROTOCOL_FOLDER") {
            std::fs::write(format!("{folder}/{seed}.bspl"), &text).unwrap();
        }
        let protocol = read(&text);
        let expected = by_the_rules(&protocol);
        assert_eq!(by_the_model(&protocol, Search::Full), expected, "seed {seed}:\n{text}");
        assert_eq!(by_the_model(&protocol, Search::Reduced).0, expected.0, "seed {seed}:\n{text}");
        let suspects = folkmoot_bspl::rarely_sent(&protocol);
        assert!(
            expected.0[4..].iter().enumerate().all(|(at, &is_dead)| !is_dead || suspects.contains(&at)),
            "seed {seed}"
        );
        holding.iter_mut().zip(expected.0).for_each(|(count, holds)| *count += u64::from(holds));
    }
    assert!(holding.iter().all(|&held| count / 20 < held && held < count - count / 20), "{holding:?}");
}

/// Choices in a row, each forgotten once it is answered. `escape` ties them all into one phase.
fn rounds(count: usize, escape: &str) -> String {
    let mut text = String::from("Rounds {\n roles A, B\n parameters out id key, out done\n private quit, r0");
    (0..count).for_each(|at| text += &format!(", pick{at}, left{at}, right{at}, r{}", at + 1));
    text += "\n B -> A: open[out id, out r0]\n B -> A: leave[in id, out quit]\n";
    for (at, side) in (0..count).flat_map(|at| [(at, "left"), (at, "right")]) {
        text += &format!(" A -> B: go-{side}{at}x[in id, in r{at}{escape}, out pick{at}, out {side}{at}]\n");
        text += &format!(" B -> A: saw-{side}{at}x[in id, in {side}{at}, out r{}]\n", at + 1);
    }
    text + &format!(
        " A -> B: close[in id, in r{count}, out done]\n A -> B: stop[in id, in quit, out done]\n}}"
    )
}

#[test]
fn states_grow_with_the_rounds_and_not_with_their_outcomes() {
    for escape in ["", ", nil quit"] {
        let model = Lowered::qualities(&read(&rounds(20, escape)), &Quality::ALL, Search::Reduced).model;
        let reference = Reference::explore(&model, 2000).expect("few states");
        assert!(model.properties.iter().all(|property| reference.holds(property).unwrap()));
    }
}
