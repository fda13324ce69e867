//! Our own agents on both ends of Prosody.

use std::time::Duration;

use folkmoot::agents::{Agent, Message, Performative::*, Secret, Security, System, Xmpp};

use crate::servers::{COMPONENT, Prosody, SECRET};
use crate::{folder, run, system};

pub fn component(server: &Prosody) -> Xmpp {
    Xmpp::component(&format!("127.0.0.1:{}", server.component_port), COMPONENT, Secret::new(SECRET))
}

pub fn client(server: &Prosody) -> Xmpp {
    let security = Security { ca: Some(server.file("ca.crt")), ..Security::default() };
    Xmpp::client(&format!("localhost:{}", server.port), Secret::new(SECRET)).register().security(security)
}

/// Runs a system in the background, for as long as `work` takes.
pub fn beside<T>(mut system: System, work: impl FnOnce() -> T) -> T {
    let handle = system.handle();
    let running = std::thread::spawn(move || system.run());
    let result = work();
    handle.interrupt();
    running.join().unwrap();
    result
}

#[test]
#[ignore = "needs prosody"]
fn a_component_carries_thousands_of_agents() {
    const AGENTS: usize = 5000;
    let server = Prosody::start();
    let ((crowd, _), (mut caller, transcript)) = (system(), system());
    for number in 0..AGENTS {
        let agent = Agent::new(()).on(QueryRef, move |me, query| me.reply(&query, Inform, number));
        crowd.spawn(format!("Agent{number}"), agent).unwrap();
    }
    let roll_call = Agent::new(()).on_start(|me| {
        let all = (0..=AGENTS).map(|number| format!("Agent{number}@{COMPONENT}"));
        me.gather(Message::new(QueryRef).to_each(all), Duration::MAX, |me, gathered| {
            let is_own =
                |answer: &&Message| answer.sender_name() == format!("Agent{}@{COMPONENT}", answer.text());
            me.print(format!("{} {}", gathered.of(Inform).filter(is_own).count(), gathered.missing.len()));
            me.stop_system(0);
        });
    });
    caller.spawn("caller", roll_call).unwrap();
    component(&server).connect(&crowd).unwrap();
    client(&server).connect(&caller).unwrap();
    beside(crowd, || caller.run());
    assert_eq!(transcript.lines(), ["[caller] 5000 1"], "{:?}", transcript.warnings());
}

#[test]
#[ignore = "needs prosody"]
fn a_bounce_is_a_failure_and_a_new_agent_gets_an_account() {
    let server = Prosody::start();
    let ann = r#"!go.
        +!go <- .send("nobody@localhost", askOne, price(_), _).
        -!go[error(Error), error_msg(Why)] <- .print(Error, ": ", Why); .send(ghost, tell, boo(1)).
        +undelivered(ghost, tell, What) <- .print(What); .create_agent(kid, "kid.asl").
        +hello[source(Who)] <- .print(Who); .stopMAS."#;
    let folder =
        folder(&[("ann.asl", ann), ("kid.asl", r#"!go. +!go <- .send("ann@localhost", tell, hello)."#)]);
    let lines =
        run(&folder, &format!("ann.asl {} --contact ghost=ghost@localhost", server.as_client())).output();
    let bounce = "[ann] ask_failed: askOne to `nobody@localhost` was not delivered: the XMPP server says service-unavailable";
    assert_eq!(lines, [bounce, "[ann] boo(1)", "[ann] kid@localhost"]);
}

#[test]
#[ignore = "needs prosody"]
fn both_kinds_of_connection_outlive_the_server() {
    let mut server = Prosody::start();
    let ping = r#"!go. +!go <- !ping(1).
        +!ping(N) <- .send("pong@agents.localhost", askOne, here, Answer, 5000); here = Answer;
            .print(round(N)); .wait(50); !ping(N + 1).
        -!ping(N) <- .wait(50); !ping(N)."#;
    let folder = folder(&[("ping.asl", ping), ("pong.asl", "here.")]);
    let _pong = run(&folder, &format!("pong.asl {}", server.as_component()));
    let mut ping = run(&folder, &format!("ping.asl {} --patience 0.5", server.as_client()));
    ping.until("round(1)");
    server.process.kill();
    ping.until("has been down for 500ms: cannot reach the XMPP server");
    server.restart();
    ping.until("round(");
    ping.until("round(");
}

#[test]
#[ignore = "needs prosody"]
fn when_the_server_dies_what_it_has_not_confirmed_is_returned() {
    let mut server = Prosody::start();
    let (mut system, transcript) = system();
    let source = Agent::new(0).on_start(|me| {
        (0..100).for_each(|number| me.send(Message::new(Inform).to("sink@localhost").with_content(number)));
    });
    let source = source.on(Failure, |me, failure| {
        me.print(failure.undelivered().unwrap().1);
        *me.state += 1;
        if *me.state == 100 {
            me.stop_system(0);
        }
    });
    system.spawn("source", source).unwrap();
    component(&server).patience(Duration::from_millis(300)).connect(&system).unwrap();
    server.process.kill();
    system.run();
    let mut returned = Vec::from_iter(
        transcript.lines().iter().map(|line| line["[source] ".len()..].parse::<u32>().unwrap()),
    );
    returned.sort_unstable();
    assert_eq!(returned, Vec::from_iter(0..100));
}
