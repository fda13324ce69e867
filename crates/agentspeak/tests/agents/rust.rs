//! Actions, functions, environments and agents that are written in Rust.

use std::time::Duration;

use folkmoot_agentspeak::{Environment, Fault, Percepts, Project, Scene, Term};
use folkmoot_runtime::Performative::*;
use folkmoot_runtime::{Agent, Config, Message, Protocol};

use crate::{refusal, run, run_with, virtual_time};

#[test]
fn an_action_binds_backtracks_and_fails() {
    let source = "!a. +!a <- .findall(D, num.divisor(6, D) & D > 1, L); .print(L, num.half(5)); !try(num.divisor(x, _)); !try(num.crash).
        +!try(A) <- A. -!try(_)[error(E)] <- .print(E).";
    let project = Project::new()
        .agent("a", source)
        .action("num.divisor", |call| {
            let number = call.number(0)? as usize;
            call.solutions(1, (1..=number).filter(|divisor| number.is_multiple_of(*divisor)).map(Term::from))
        })
        .action("num.crash", |_| panic!("on purpose"))
        .function("num.half", 1, |arguments| Some(arguments[0].as_number()? / 2.0));
    assert_eq!(run(project).of("a"), ["[2,3,6]2.5", "wrong_arguments", "panicked"]);
}

#[test]
fn an_action_needs_a_name_of_its_own() {
    assert!(refusal(Project::new().action("plain", |_| Ok(true))).contains("needs a dot"));
    assert!(refusal(Project::new().action(".print", |_| Ok(true))).contains("standard action"));
}

struct Lamp;

impl Environment for Lamp {
    fn start(&mut self, percepts: &mut Percepts, _: Scene) {
        percepts.add("light(off)".parse().unwrap());
    }

    fn act(&mut self, agent: &str, action: &Term, percepts: &mut Percepts) -> Result<(), Fault> {
        let [state] = action.arguments() else { return Err(Fault::new("action_failed", "which way?")) };
        percepts.remove(&"light(_)".parse().unwrap());
        percepts.add(Term::structure("light", [state.clone()]));
        percepts.add_for(agent, Term::atom("click"));
        Ok(())
    }
}

#[test]
fn an_action_is_perceived_before_the_next_step_and_wakes_others() {
    let actor = "!a. +!a <- .wait(5); switch(on); ?light(S)[source(percept)]; ?click; .print(S); switch. -!a[error_msg(M)] <- .print(M).";
    let watcher = "+light(S) <- .print(S). -light(S) <- .print(no, S). +click <- .print(never).";
    let run = run(Project::new().agent("a", actor).agent("b", watcher).environment(Lamp));
    assert_eq!((run.of("a"), run.of("b")), (vec!["on", "which way?"], vec!["off", "nooff", "on"]));
}

#[test]
fn an_environment_can_change_from_another_thread() {
    struct Weather;
    impl Environment for Weather {
        fn start(&mut self, _: &mut Percepts, scene: Scene) {
            let hold = scene.system().hold();
            std::thread::spawn(move || {
                std::thread::sleep(Duration::from_millis(20));
                scene.update(|percepts| percepts.add(Term::atom("rain")));
                drop(hold);
            });
        }

        fn act(&mut self, _: &str, _: &Term, _: &mut Percepts) -> Result<(), Fault> {
            Ok(())
        }
    }
    let project = Project::new().agent("a", "+rain <- .print(wet).").environment(Weather);
    assert_eq!(run_with(Config::default(), project, |_| {}).lines, ["[a] wet"]);
}

#[test]
fn agentspeak_asks_rust() {
    let doubler = Agent::new(()).on(QueryRef, |me, question| {
        let number = Term::from(question.content()).arguments()[0].as_number().unwrap();
        me.reply(&question, Inform, Term::structure("double", [(2.0 * number).into()]));
    });
    let project = Project::new()
        .agent("a", "!a. +!a <- .send(r, askOne, double(4), A); .send(r, askAll, x, B); .print(A, B).");
    let run = run_with(virtual_time(), project, |system| system.spawn("r", doubler).unwrap());
    assert_eq!(run.of("a"), ["double(8)[source(r)]false"]);
}

#[test]
fn rust_speaks_fipa_to_agentspeak() {
    let speaker = Agent::new(()).after(Duration::ZERO, |me| {
        me.send(Message::new(Inform).to("a").with_content("price(tea, 3)"));
        me.send(Message::new(Request).to("a").with_content("greet"));
        let questions = [
            (QueryRef, "price(tea, _)"),
            (QueryRef, "price(gold, _)"),
            (QueryIf, "price(tea, 3)"),
            (Propose, "x"),
        ];
        let call = Message::new(Cfp).with_protocol(Protocol::ContractNet).with_content("tea");
        for question in
            questions.map(|(act, text)| Message::new(act).with_content(text)).into_iter().chain([call])
        {
            me.ask(question.to("a"), Duration::from_secs(1), |me, answer| match answer {
                Ok(reply) => me.print(format!("{} {}", reply.performative(), reply.text())),
                Err(why) => me.print(why.to_string()),
            });
        }
    });
    let source = "+!greet[source(S)] <- .print(S). +!kqml_received(S, cfp, What, Id) : price(What, P) <- .send(S, propose, P, Id).";
    let run = run_with(virtual_time(), Project::new().agent("a", source), |system| {
        system.spawn("r", speaker).unwrap()
    });
    assert!(run.of("a").contains(&"r"));
    for expected in
        ["inform price(tea,3)[source(r)]", "inform false", "inform true", "not understood", "propose 3"]
    {
        assert!(run.of("r").iter().any(|line| line.contains(expected)), "{expected} in {:?}", run.lines);
    }
}
