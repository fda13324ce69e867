//! Brokers and nodes that die in the middle of things. Every message must be accounted for.

use std::io::Write;
use std::process::Command;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use folkmoot::agents::{Agent, Ending, Message, Nats, Outcome, Performative::*, System};

use crate::process::Process;
use crate::servers::Broker;
use crate::{folder, run, system};

const COUNT: usize = 100_000;
const FAULT_AT: usize = 40_000;
/// For tests that wait it out. A loaded machine must not reach it by itself.
const SHORT_PATIENCE: Duration = Duration::from_secs(4);

fn numbers(lines: &[String]) -> Vec<usize> {
    lines.iter().filter_map(|line| line.rsplit_once("] ")?.1.parse().ok()).collect()
}

/// Sends the numbers to `sink`, and returns those that came back as failures. Says when `FAULT_AT` is reached.
fn send_all(url: &str, patience: Duration, reached: impl FnOnce() + Send + 'static) -> (Vec<usize>, Outcome) {
    let (mut system, transcript) = system();
    let mut reached = Some(reached);
    let source = Agent::new(0).repeat(move |me| {
        me.send(Message::new(Inform).to("sink").with_content(*me.state).with_topic(me.state.to_string()));
        *me.state += 1;
        reached.take_if(|_| *me.state == FAULT_AT).into_iter().for_each(|reached| reached());
        *me.state < COUNT
    });
    system.spawn("source", source.on(Failure, |me, failure| me.print(failure.topic().unwrap()))).unwrap();
    Nats::new(url, "source").patience(patience).join(&system).unwrap();
    let outcome = system.run();
    assert_eq!(outcome.ending, Ending::Quiet);
    (numbers(&transcript.lines()), outcome)
}

fn receive_all(url: &str, patience: Duration) -> Vec<usize> {
    let (mut system, transcript) = system();
    system.spawn("sink", Agent::new(()).on(Inform, |me, message| me.print(message.text()))).unwrap();
    Nats::new(url, "sink").patience(patience).join(&system).unwrap();
    system.run();
    numbers(&transcript.lines())
}

/// Returns what was read and what came back, when the broker is killed with the sender at `FAULT_AT`.
fn kill_the_broker(patience: Duration, then: fn(&mut Broker)) -> (Vec<usize>, Vec<usize>, Outcome) {
    let mut broker = Broker::start(&[]);
    let (url, (reached, kill)) = (broker.url(), channel::<Sender<()>>());
    let pause = move || {
        let (killed, go_on) = channel();
        reached.send(killed).unwrap();
        let _ = go_on.recv();
    };
    std::thread::scope(|scope| {
        let sink = scope.spawn(|| receive_all(&url, patience));
        let source = scope.spawn(|| send_all(&url, patience, pause));
        let killed = kill.recv().unwrap();
        broker.process.kill();
        drop(killed);
        then(&mut broker);
        let (returned, outcome) = source.join().unwrap();
        (sink.join().unwrap(), returned, outcome)
    })
}

/// What was read is the first so many, in order; all the rest came back, once each. Some may be in both.
#[track_caller]
fn check_accounts(read: &[usize], mut returned: Vec<usize>) {
    assert!(read.iter().copied().eq(0..read.len()), "{} were read, but not in order", read.len());
    returned.sort_unstable();
    assert!(
        returned[0] <= read.len() && read.len() < COUNT,
        "{} were read, and {} came back first",
        read.len(),
        returned[0]
    );
    assert!(
        returned.iter().copied().eq(returned[0]..COUNT),
        "{} came back, from {} on",
        returned.len(),
        returned[0]
    );
}

#[test]
#[ignore = "needs nats-server"]
fn through_a_broker_restart_each_message_arrives_once_and_in_order() {
    let (read, returned, outcome) = kill_the_broker(Duration::from_secs(100), Broker::restart);
    assert!(read.iter().copied().eq(0..COUNT), "{} were read", read.len());
    assert_eq!((returned, outcome.outages), (vec![], vec![]));
}

#[test]
#[ignore = "needs nats-server"]
fn when_the_broker_stays_dead_each_message_is_read_or_returned() {
    let (read, returned, outcome) = kill_the_broker(SHORT_PATIENCE, |_| {});
    check_accounts(&read, returned);
    assert_eq!(outcome.outages, ["node `sink` has been out of reach with the NATS server for 4s"]);
}

#[test]
#[ignore = "needs nats-server"]
fn when_a_node_is_killed_each_message_is_read_or_returned() {
    const ROLE: &str = "FOLKMOOT_TEST_SINK";
    if let Ok(url) = std::env::var(ROLE) {
        // This is the child. It stops reading at some point, so that it dies with mail in its mailbox.
        let mut system = System::default();
        let sink = Agent::new(()).on(Inform, |_, message| {
            writeln!(std::io::stdout(), "[sink] {}", message.text()).unwrap();
            while message.text() == FAULT_AT.to_string() {
                std::thread::park();
            }
        });
        system.spawn("sink", sink).unwrap();
        Nats::new(&url, "sink").join(&system).unwrap();
        system.run();
        return;
    }
    let broker = Broker::start(&[]);
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args(["--ignored", "faults::when_a_node_is_killed_each_message_is_read_or_returned"]);
    let mut sink = Process::start(child.env(ROLE, broker.url()));
    let url = broker.url();
    let source = std::thread::spawn(move || send_all(&url, SHORT_PATIENCE, || {}));
    sink.until(&format!("[sink] {FAULT_AT}"));
    sink.kill();
    let (returned, outcome) = source.join().unwrap();
    check_accounts(&numbers(&sink.finish().out), returned);
    assert_eq!(outcome.outages, ["node `sink` has been silent for 4s"]);
}

#[test]
#[ignore = "needs nats-server"]
fn those_who_wait_on_a_dead_node_are_told_and_it_can_come_back() {
    let broker = Broker::start(&[]);
    let asker = r#"!ask.
        +!ask <- .send(oracle, askOne, never, _).
        -!ask[error(Why)] <- .print(Why); .wait(back); .send(oracle, askOne, again(_), Answer); .print(Answer); .stopMAS.
        +nudge <- .send(oracle, tell, late(1)).
        +undelivered(To, Force, What) <- .print(lost(To, Force, What))."#;
    let oracle = "+?never <- .print(pondering); .wait(never).";
    let folder = folder(&[("asker.asl", asker), ("oracle.asl", oracle)]);
    let start = |rest: &str| run(&folder, &format!("{rest} --nats {} --patience 6 --stay", broker.url()));
    let (mut near, mut far) = (start("asker.asl --node near --expect far"), start("oracle.asl --node far"));
    let (mut system, transcript) = system();
    let waiter = Agent::new(()).on_start(|me| {
        me.ask(Message::new(QueryRef).to("oracle").with_content("never"), Duration::MAX, |me, answer| {
            me.print(answer.unwrap_err().to_string());
        });
    });
    system.spawn("waiter", waiter).unwrap();
    Nats::new(&broker.url(), "rust").expect(["far", "near"]).join(&system).unwrap();
    let handle = system.handle();
    let rust = std::thread::spawn(move || system.run());
    (0..2).for_each(|_| _ = far.until("pondering"));
    far.kill();
    handle.inject(Message::new(Inform).to("asker").with_content("nudge"));
    near.until("ask_failed");
    std::fs::write(folder.path().join("oracle.asl"), "again(42). !go. +!go <- .send(asker, tell, back).")
        .unwrap();
    let _far = start("oracle.asl --node far --expect near,rust");
    let mut lines = near.output();
    lines.sort();
    assert_eq!(
        lines,
        ["[asker] again(42)[source(oracle)]", "[asker] ask_failed", "[asker] lost(oracle,tell,late(1))"]
    );
    assert_eq!(rust.join().unwrap().ending, Ending::Stopped(0));
    assert!(transcript.lines()[0].contains("`oracle`"), "{:?}", transcript.lines());
}

#[test]
#[ignore = "needs nats-server"]
fn nodes_that_have_given_each_other_up_meet_again() {
    let mut broker = Broker::start(&[]);
    let a = "!go. +!go <- .df_subscribe(tea). +provider(B, _) <- .abolish(provider(_, _)); .send(B, askOne, here, A); .print(A).";
    let folder = folder(&[("a.asl", a), ("b.asl", "here. !go. +!go <- .df_register(tea).")]);
    let start =
        |node| run(&folder, &format!("{node}.asl --node {node} --nats {} --stay --patience 4", broker.url()));
    let (mut a, _b) = (start("a"), start("b"));
    a.until("here[source(b)]");
    broker.process.kill();
    a.until("node `b` has been out of reach");
    broker.restart();
    a.until("here[source(b)]");
}
