use std::sync::Arc;

use folkmoot_runtime::Performative::*;
use folkmoot_runtime::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::Rng;

use crate::kernel::Sink;
use crate::{SECOND, Stage, starts};

const AGENTS: usize = 14;

fn hearer<S: Send + 'static>(state: S) -> Agent<S> {
    Agent::new(state)
        .on(Inform, |me, message| me.print(format!("got {}", message.text())))
        .on_overheard(Template::any(), |me, message| me.print(format!("overheard {}", message.text())))
}

#[derive(Clone, Debug)]
enum Action {
    Move(usize, Option<u8>),
    Say(Speech, Vec<usize>),
    SayToAll,
    Kill(usize),
}

fn actions() -> impl Strategy<Value = (usize, Action)> {
    let speech = prop_oneof![Just(Speech::Public), Just(Speech::Private)];
    let everyone = Vec::from_iter(0..AGENTS);
    let receivers = prop_oneof![3 => prop::sample::subsequence(everyone.clone(), 0..3), 1 => prop::sample::subsequence(everyone, 10..AGENTS)];
    let action = prop_oneof![
        12 => (0..AGENTS, prop::option::weighted(0.9, 0..3_u8)).prop_map(|(agent, room)| Action::Move(agent, room)),
        12 => (speech, receivers).prop_map(|(speech, receivers)| Action::Say(speech, receivers)),
        4 => Just(Action::SayToAll),
        1 => (0..AGENTS).prop_map(Action::Kill),
    ];
    (0..AGENTS, action)
}

fn perform(me: &mut Me<()>, step: usize, action: Action) {
    let words = Message::new(Inform).with_content(step);
    match action {
        Action::Move(agent, Some(room)) => me.place(&agent.to_string(), &room.to_string()),
        Action::Move(agent, None) => me.unplace(&agent.to_string()),
        Action::Say(speech, receivers) => {
            _ = me.say(speech, words.to_each(receivers.iter().map(usize::to_string)))
        }
        Action::SayToAll => _ = me.say_to_all(words),
        Action::Kill(agent) => _ = me.kill(&agent.to_string()),
    }
}

/// The rules, written as plainly as they can be.
fn expected(mut rooms: [Option<u8>; AGENTS], script: &[(usize, Action)]) -> Vec<String> {
    let mut alive = [true; AGENTS];
    let mut lines = Vec::new();
    for (step, (actor, action)) in script.iter().enumerate() {
        let present = (0..AGENTS)
            .filter(|&agent| alive[agent] && rooms[agent].is_some() && rooms[agent] == rooms[*actor]);
        match action {
            _ if !alive[*actor] => {}
            Action::Move(agent, room) => rooms[*agent] = *room,
            Action::Kill(agent) => alive[*agent] = false,
            Action::SayToAll => lines
                .extend(present.filter(|agent| agent != actor).map(|agent| format!("[{agent}] got {step}"))),
            Action::Say(_, receivers) if receivers.iter().any(|&agent| !alive[agent]) => {}
            Action::Say(speech, receivers) => {
                for agent in present {
                    if receivers.contains(&agent) {
                        lines.push(format!("[{agent}] got {step}"));
                    } else if *speech == Speech::Public && agent != *actor {
                        lines.push(format!("[{agent}] overheard {step}"));
                    }
                }
            }
        }
    }
    lines.sort();
    lines
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), ..ProptestConfig::default() })]

    #[test]
    fn exactly_the_right_agents_receive_and_overhear(rooms in 1..4_usize, script in prop::collection::vec(actions(), 0..60)) {
        let rooms = std::array::from_fn(|agent| Some((agent % rooms) as u8));
        let mut stage = Stage::new();
        for (agent, room) in rooms.iter().enumerate() {
            let own = script.iter().cloned().enumerate().filter(|(_, (actor, _))| *actor == agent);
            let machine = own.fold(hearer(()), |machine, (step, (_, action))| {
                machine.after(SECOND * (step as u32 + 1), move |me| perform(me, step, action))
            });
            // Half are placed before they exist.
            let place = |stage: &Stage| stage.system.place(&agent.to_string(), &room.unwrap().to_string());
            if agent % 2 == 0 { place(&stage) }
            stage = stage.with(&agent.to_string(), machine);
            if agent % 2 == 1 { place(&stage) }
        }
        let mut played = stage.run();
        played.lines.sort();
        prop_assert_eq!(played.lines, expected(rooms, &script));
        prop_assert_eq!(played.outcome.crashes, []);
    }
}

/// If a move could split a send, the addressee might miss it and yet overhear it, or a speaker be in no room.
#[test]
fn moves_and_sends_are_atomic() {
    let mut stage = Stage::threaded(4);
    for index in 0..4 {
        let me_and_next = [index, (index + 1) % 4].map(|index| index.to_string());
        let agent = Agent::new(0)
            .on(Inform, |_, _| ())
            .on_overheard(Inform, |me, message| assert_ne!(&message.receivers()[0].name, me.name()))
            .repeat(move |me| {
                let room = ["east", "west"][me.random().random_range(0..2)];
                me.place(&me_and_next[1], room);
                me.say(Speech::Public, Message::new(Inform).to(&me_and_next[1])).unwrap();
                *me.state += 1;
                *me.state < 5000
            });
        stage = stage.with(&index.to_string(), agent);
        stage.system.place(&index.to_string(), "east");
    }
    assert_eq!(stage.lines(), [""; 0]);
}

#[test]
fn an_unheard_message_is_traced_with_both_places() {
    let sink = Sink::default();
    let tracer = Arc::new(JsonlTracer::new(sink.clone()));
    let stage =
        Stage::configured(Config { virtual_time: true, tracer: Some(tracer.clone()), ..Config::default() });
    let speaker = starts(|me| {
        me.say_to_all(Message::new(Inform));
        me.move_to("attic");
        me.place("b", "cellar");
        assert_eq!(me.say(Speech::Public, Message::new(Inform).to("b")), Ok(Heard::default()));
        assert_eq!(me.say(Speech::Public, Message::new(Inform).to("c")), Err(UnknownAgent("c".into())));
    });
    let played = stage.with("a", speaker).with("b", hearer(())).run();
    assert_eq!(played.warnings, ["[a] spoke without being in a region, so nobody heard"]);
    tracer.finish().unwrap();
    let trace = sink.text();
    assert!(trace.contains(r#""sender_region":"attic","receiver_region":"cellar""#), "{trace}");
}

#[test]
fn a_private_question_and_its_answer_are_not_overheard() {
    let knower = || hearer(()).on(QueryRef, |me, query| me.reply(&query, Inform, me.name().clone()));
    let report = |me: &mut Me<()>, replies: Gathered| {
        let answers: Vec<_> = replies.answers.iter().map(Message::text).collect();
        me.print(format!("{answers:?} and {} missing", replies.missing.len()));
    };
    let a = starts(move |me| {
        for (name, room) in [("a", "hall"), ("b", "hall"), ("c", "hall"), ("far", "yard")] {
            me.place(name, room);
        }
        me.gather_here(Speech::Private, Message::new(QueryRef).to_each(["b", "far"]), SECOND, report)
            .unwrap();
        me.gather_here(Speech::Public, Message::new(QueryRef), SECOND, report).unwrap();
    });
    let stage = Stage::new().with("a", a).with("b", knower()).with("c", knower()).with("far", knower());
    assert_eq!(stage.lines(), [r#"[a] ["b"] and 1 missing"#, r#"[a] ["b", "c"] and 0 missing"#]);
}
