//! KQML-S: who receives, and who overhears.

use std::time::Duration;

use folkmoot_agentspeak::{Project, Term};
use folkmoot_runtime::{Agent, Message, Performative, Speech};
use proptest::prelude::*;

use crate::{Run, run_with, virtual_time};

const LISTENER: &str = "v(1). v(2). +?slow <- .wait(500).
    +hi(X)[source(S)] <- .print(got, X, S).
    +notify(P, To, What)[signal, source(S)] <- .print(heard, [P, To, What, S]).";

/// `a` runs the steps in the hall, with `b` and `c`. `far` is in the attic, and `lost` is nowhere.
fn speak(steps: &str) -> Run {
    let speaker = format!("!a. +!a <- {steps}. -!a[error(E)] <- .print(E). {LISTENER}");
    let project = ["b", "c", "far", "lost"]
        .iter()
        .fold(Project::new().agent("a", speaker), |project, name| project.agent(name, LISTENER));
    run_with(virtual_time(), project, |system| {
        [("a", "hall"), ("b", "hall"), ("c", "hall"), ("far", "attic")]
            .iter()
            .for_each(|(name, room)| system.place(name, room));
    })
}

#[track_caller]
fn lines(steps: &str) -> Vec<String> {
    let mut run = speak(steps);
    assert_eq!(run.warnings, [""; 0]);
    run.lines.sort_by(|a, b| a.split(' ').next().cmp(&b.split(' ').next()));
    run.lines
}

#[test]
fn public_words_are_overheard_in_the_room_and_private_ones_are_not() {
    assert_eq!(lines("kqml_s.send(public, b, tell, hi(1))"), ["[b] got1a", "[c] heard[tell,b,hi(1),a]"]);
    assert_eq!(lines("kqml_s.send(private, b, tell, hi(1))"), ["[b] got1a"]);
    assert_eq!(lines("kqml_s.send(public, all, tell, hi(1))"), ["[b] got1a", "[c] got1a"]);
    assert_eq!(
        lines("kqml_s.send(public, [b,far], tell, hi(1))"),
        ["[b] got1a", "[c] heard[tell,[b,far],hi(1),a]"]
    );
}

#[test]
fn the_performative_may_come_before_the_receiver() {
    assert_eq!(lines("kqml_s.send(private, tell, b, hi(1))"), ["[b] got1a"]);
}

#[test]
fn a_wrong_mode_or_receiver_is_a_fault() {
    assert_eq!(lines("kqml_s.send(loud, b, tell, hi(1))"), ["[a] wrong_arguments"]);
    assert_eq!(lines("kqml_s.send(public, 7, tell, hi(1))"), ["[a] wrong_arguments"]);
}

#[test]
fn a_sender_in_no_region_is_unheard_and_warned() {
    let run = speak(
        ".send(lost, tellHow, {+!t <- kqml_s.send(public, b, tell, hi(1)); .print(sent)}); .send(lost, achieve, t)",
    );
    assert_eq!(run.lines, ["[lost] sent"]);
    assert!(run.warnings[0].contains("without being in a region"));
}

#[test]
fn a_receiver_in_no_region_is_absent_and_an_unknown_one_stops_the_whole_send() {
    assert_eq!(lines("kqml_s.send(private, [lost,b], tell, hi(1))"), ["[b] got1a"]);
    assert_eq!(lines("kqml_s.send(public, [b,nobody], tell, hi(1))"), ["[a] receiver_not_found"]);
}

#[test]
fn a_receiver_may_be_a_string_or_oneself() {
    assert_eq!(
        lines("kqml_s.send(private, \"b\", tell, hi(1)); kqml_s.send(private, self, tell, hi(2))"),
        ["[a] got2self", "[b] got1a"]
    );
    assert_eq!(
        lines("kqml_s.send(public, a, tell, hi(1))"),
        ["[a] got1self", "[b] heard[tell,a,hi(1),a]", "[c] heard[tell,a,hi(1),a]"]
    );
}

#[test]
fn lists_and_strings_are_overheard_as_they_are() {
    let heard =
        lines("kqml_s.send(public, [b,far], tell, [hi(1)]); kqml_s.send(public, [b,far], tellHow, \"+!g.\")");
    assert_eq!(
        heard,
        ["[b] got1a", "[c] heard[tell,[b,far],[hi(1)],a]", "[c] heard[tellHow,[b,far],\"+!g.\",a]"]
    );
}

#[test]
fn an_ask_without_an_answer_variable_is_answered_by_a_tell() {
    assert_eq!(
        lines("-v(_); -v(_); kqml_s.send(private, b, askOne, v(_)); .wait(v(X)[source(b)]); .print(X)"),
        ["[a] 1"]
    );
}

#[test]
fn ask_one_binds_the_answer_and_the_question_and_its_reply_is_never_overheard() {
    assert_eq!(
        lines("kqml_s.send(public, b, askOne, v(X), A); .print(X, A)")
            .iter()
            .map(|line| line.split('_').next().unwrap())
            .collect::<Vec<_>>(),
        ["[a] 1v(1)[source(b)]", "[c] heard[askOne,b,v("]
    );
    assert_eq!(lines("kqml_s.send(private, b, askOne, none, A); .print(A)"), ["[a] false"]);
}

#[test]
fn ask_all_answers_with_the_list() {
    assert_eq!(
        lines("kqml_s.send(private, b, askAll, v(_), A); .print(A)"),
        ["[a] [v(1)[source(b)],v(2)[source(b)]]"]
    );
}

#[test]
fn an_ask_to_several_collects_a_reply_from_each_that_is_reached() {
    assert_eq!(
        lines("kqml_s.send(public, all, askOne, v(X), A); .print(X, A)"),
        ["[a] X<no-value>[v(1)[source(b)],v(1)[source(c)]]"]
    );
    assert_eq!(lines("kqml_s.send(private, [far,c], askOne, v(2), A); .print(A)"), ["[a] [v(2)[source(c)]]"]);
    assert_eq!(lines("kqml_s.send(private, [far], askOne, v(_), A); .print(A)"), ["[a] []"]);
}

#[test]
fn a_timeout_gives_timeout_or_the_replies_so_far() {
    assert_eq!(lines("kqml_s.send(private, far, askOne, v(_), A, 50); .print(A)"), ["[a] timeout"]);
    let run = speak(".send(b, tell, slow); kqml_s.send(private, all, askOne, slow, A, 50); .print(A)");
    assert_eq!(run.lines, ["[a] [slow[source(b)[source(a)]]]"]);
    assert_eq!(run.warnings, ["[a] the reply slow from `c` came too late, and is dropped"]);
}

#[test]
fn an_ask_to_one_who_is_absent_is_reported_when_all_is_quiet() {
    let run = speak("kqml_s.send(private, far, askOne, v(_), _)");
    assert!(matches!(&run.outcome.waiting[..], [(_, wait)] if wait.on_ask && wait.what.contains("from far")));
}

#[test]
fn white_pages_follow_moves_and_deaths() {
    let steps =
        "kqml_s.update_location(\"b\", \"attic\"); kqml_s.get_location(b, R); kqml_s.get_location(lost, S);
        .kill_agent(c); kqml_s.get_location(c, T); kqml_s.send(public, b, tell, hi(1)); .print([R,S,T])";
    assert_eq!(lines(steps), ["[a] [attic,unknown,unknown]"]);
}

#[test]
fn the_old_notify_is_raised_where_a_plan_wants_it() {
    let steps = ".send(c, tellHow, {+notify(tell, S, To, hi(1)) <- .print(old, S, To)}); .wait(1);
        kqml_s.send(public, [b,far], tell, hi(1)); kqml_s.send(public, [b,far], tell, hi(2))";
    assert_eq!(lines(steps)[2..], ["[c] olda[b,far]", "[c] heard[tell,[b,far],hi(2),a]"]);
}

#[test]
fn a_rust_agent_is_overheard_too() {
    let speaker = Agent::new(()).after(Duration::ZERO, |me| {
        me.say(Speech::Public, Message::new(Performative::Inform).to("b").with_content("hi(1)")).unwrap();
    });
    let run = run_with(virtual_time(), Project::new().agent("b", LISTENER).agent("c", LISTENER), |system| {
        system.spawn("r", speaker).unwrap();
        ["r", "b", "c"].iter().for_each(|name| system.place(name, "hall"));
    });
    assert_eq!(run.lines, ["[b] got1r", "[c] heard[tell,b,hi(1),r]"]);
}

const PEOPLE: usize = 6;

#[derive(Clone, Debug)]
enum Deed {
    Move(usize),
    /// In public or not; to these, or to all.
    Say(bool, Option<std::collections::BTreeSet<usize>>),
}

fn deeds() -> impl Strategy<Value = Vec<(usize, Deed)>> {
    let receivers = prop::option::weighted(0.8, prop::collection::btree_set(0..PEOPLE, 1..4));
    let deed = prop_oneof![
        (0..3usize).prop_map(Deed::Move),
        (any::<bool>(), receivers).prop_map(|(public, to)| Deed::Say(public, to))
    ];
    prop::collection::vec((0..PEOPLE, deed), 1..40)
}

proptest! {
    #![proptest_config(crate::properties::seeded(64))]

    #[test]
    fn exactly_the_right_agents_receive_and_overhear(deeds in deeds()) {
        let (mut rooms, mut expected) = ([None; PEOPLE], Vec::new());
        let mut sources = vec![String::from("+hi(N) <- .print(got, N). +notify(_, _, hi(N)) <- .print(heard, N). "); PEOPLE];
        for (number, (who, deed)) in deeds.iter().enumerate() {
            let step = match deed {
                Deed::Move(room) => {
                    rooms[*who] = Some(*room);
                    format!("kqml_s.update_location(p{who}, room{room})")
                }
                Deed::Say(public, to) => {
                    for other in (0..PEOPLE).filter(|other| rooms[*who].is_some() && rooms[*other] == rooms[*who]) {
                        if to.as_ref().map_or(other != *who, |to| to.contains(&other)) {
                            expected.push(format!("[p{other}] got{number}"));
                        } else if *public && other != *who {
                            expected.push(format!("[p{other}] heard{number}"));
                        }
                    }
                    let to = to.as_ref().map_or(Term::atom("all"), |to| to.iter().map(|name| Term::atom(&*format!("p{name}"))).collect());
                    format!("kqml_s.send({}, {to}, tell, hi({number}))", if *public { "public" } else { "private" })
                }
            };
            sources[*who] += &format!("!d{number}. +!d{number} <- .wait({}); {step}. ", 10 * number + 10);
        }
        let project = sources.iter().enumerate().fold(Project::new(), |project, (who, source)| project.agent(&format!("p{who}"), source));
        let mut lines = crate::run(project).lines;
        lines.sort();
        expected.sort();
        prop_assert_eq!(lines, expected);
    }
}
