use std::io::Write;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Barrier, Mutex};
use std::time::Duration;

use folkmoot_runtime::Performative::*;
use folkmoot_runtime::*;
use rand::Rng;

use crate::{SECOND, Stage, asker, listener, starts};

#[derive(Clone, Default)]
pub struct Sink(Arc<Mutex<Vec<u8>>>);

impl Sink {
    pub fn text(&self) -> String {
        String::from_utf8(self.0.lock().unwrap().clone()).unwrap()
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[test]
fn an_empty_system_is_quiet() {
    assert_eq!(System::default().run().ending, Ending::Quiet);
}

#[test]
fn messages_keep_their_order_across_threads() {
    const EACH: u32 = 5000;
    let sink = Agent::new([0; 6])
        .on(Inform, |me, message| {
            let next = &mut me.state[message.sender_name().parse::<usize>().unwrap()];
            assert_eq!(message.text(), next.to_string());
            *next += 1;
        })
        .on_exit(|me, _| me.print(format!("{:?}", me.state)));
    let stage = (0..6).fold(Stage::threaded(4).with("sink", sink), |stage, index| {
        let source = Agent::new(0).repeat(|me| {
            me.send(Message::new(Inform).to("sink").with_content(*me.state));
            *me.state += 1;
            *me.state < EACH
        });
        stage.with(&index.to_string(), source)
    });
    assert_eq!(stage.lines(), [format!("[sink] {:?}", [EACH; 6])]);
}

#[test]
fn an_agent_woken_by_a_blocked_one_is_stolen() {
    let meeting = Arc::new(Barrier::new(2));
    let other = meeting.clone();
    let guest = Agent::new(()).on(Inform, move |me, _| {
        other.wait();
        me.print("met");
    });
    let host = Agent::new(()).after(Duration::from_millis(5), move |me| {
        me.send(Message::new(Inform).to("guest"));
        meeting.wait();
    });
    assert_eq!(Stage::threaded(2).with("guest", guest).with("host", host).lines(), ["[guest] met"]);
}

#[test]
fn an_agent_behind_a_blocked_one_is_rescued_by_a_busy_thread() {
    let meeting = Arc::new(Barrier::new(2));
    let other = meeting.clone();
    let guest = Agent::new(()).on(Inform, move |me, _| {
        other.wait();
        me.stop_system(0);
    });
    let host = Agent::new(()).after(Duration::from_millis(5), move |me| {
        me.send(Message::new(Inform).to("guest"));
        meeting.wait();
    });
    let busy = || Agent::new(()).repeat(|_| true);
    let stage = Stage::threaded(2).with("b1", busy()).with("b2", busy()).with("b3", busy());
    assert_eq!(stage.with("guest", guest).with("host", host).run().outcome.ending, Ending::Stopped(0));
}

#[test]
fn every_ask_is_settled_while_agents_come_and_go() {
    fn round(me: &mut Me<u32>) {
        *me.state += 1;
        let child = format!("{}-child", me.name());
        let _ = me.kill(&child);
        me.spawn(&child, Agent::new(()).on(QueryRef, |me, query| me.reply(&query, Inform, "here"))).unwrap();
        let is_doomed = me.state.is_multiple_of(3);
        if is_doomed {
            me.kill(&child).unwrap();
        }
        me.ask(Message::new(QueryRef).to(child), 50 * SECOND, move |me, answer| {
            assert_eq!(matches!(answer, Err(NoAnswer::Unreachable(_))), is_doomed, "{answer:?}");
            if *me.state < 500 { round(me) } else { me.print("done") }
        });
    }
    let stage = (0..8).fold(Stage::threaded(4), |stage, index| {
        stage.with(&format!("p{index}"), Agent::new(0).on_start(round))
    });
    assert_eq!(stage.lines().len(), 8);
}

#[test]
fn a_panic_takes_no_other_agent_down() {
    let fragile = Agent::new(())
        .on(Request, |_, _| panic!("dropped it"))
        .on_exit(|me, why| me.print(format!("{why:?}")));
    let played =
        Stage::new().with("fragile", fragile).with("a", asker(Message::new(Request).to("fragile"))).run();
    assert_eq!(played.lines, ["[fragile] Panicked", "[a] no answer: `fragile` has ended"]);
    assert_eq!(played.outcome.crashes, [Crash { agent: "fragile".into(), message: "dropped it".into() }]);
    assert_eq!(played.outcome.elapsed, Duration::ZERO);
}

#[test]
fn a_killed_agent_leaves_nothing_behind() {
    let victim = listener().offering("tea").after(100 * SECOND, |me| me.print("too late"));
    let killer = starts(|me| {
        me.place("victim", "hall");
        me.send(Message::new(Inform).to("victim"));
        me.kill("victim").unwrap();
        assert_eq!(
            (me.search("tea", None), me.region_of("victim"), me.exists("victim")),
            (vec![], None, false)
        );
    });
    let played = Stage::new().with("victim", victim).with("killer", killer.on(Failure, crate::show)).run();
    assert_eq!(
        played.lines,
        ["[killer] failure inform to `victim` was not delivered: the receiver has ended from ams"]
    );
    assert_eq!((played.outcome.elapsed, played.outcome.lost), (Duration::ZERO, 1));
}

#[test]
fn a_name_is_taken_once() {
    let stage = Stage::new().with("a", listener());
    assert_eq!(stage.system.spawn("a", listener()), Err(NameTaken("a".into())));
}

#[test]
fn a_peer_finds_the_successor_of_an_agent() {
    struct Caller;
    impl Machine for Caller {
        fn step(&mut self, context: &mut Context, _: u32) -> Step {
            let mut peer = Peer::new("callee");
            context.send_to(&mut peer, Message::kqml(Force::Tell).with_content(1)).unwrap();
            context.kill("callee").unwrap();
            assert!(context.send_to(&mut peer.clone(), Message::kqml(Force::Tell)).is_err());
            context.spawn("callee", listener()).unwrap();
            context.send_to(&mut peer, Message::kqml(Force::Tell).with_content(2)).unwrap();
            Step::Done
        }
    }
    let played = Stage::new().with("callee", listener()).with("caller", Caller).run();
    assert_eq!(played.lines, ["[callee] tell 2 from caller"]);
    assert_eq!(played.warnings, ["[caller] tell to `callee` was not delivered: the receiver has ended"]);
}

#[test]
fn a_flooding_sender_is_slowed_and_loses_nothing() {
    const TOTAL: u32 = 100_000;
    let sent = Arc::new(AtomicU32::new(0));
    let counter = sent.clone();
    let source = Agent::new(()).repeat(move |me| {
        (0..1000).for_each(|_| me.send(Message::new(Inform).to("sink")));
        counter.fetch_add(1000, Relaxed) + 1000 < TOTAL
    });
    let sink = Agent::new((0, 0))
        .on(Inform, move |me, _| {
            *me.state = (me.state.0 + 1, me.state.1.max(sent.load(Relaxed) - me.state.0))
        })
        .on_exit(|me, _| me.print(format!("{} {}", me.state.0, me.state.1 < TOTAL / 5)));
    assert_eq!(Stage::new().with("sink", sink).with("source", source).lines(), ["[sink] 100000 true"]);
}

#[test]
fn two_agents_that_flood_each_other_both_finish() {
    let flooder = |other: &'static str| {
        Agent::new(0)
            .on_start(move |me| (0..20_000).for_each(|_| me.send(Message::new(Inform).to(other))))
            .on(Inform, |me, _| *me.state += 1)
            .on_exit(|me, _| me.print(me.state.to_string()))
    };
    assert_eq!(
        Stage::threaded(2).with("a", flooder("b")).with("b", flooder("a")).lines(),
        ["[a] 20000", "[b] 20000"]
    );
}

#[test]
fn a_busy_agent_cannot_stop_virtual_time() {
    let stopper = Agent::new(()).after(SECOND / 10, |me| me.stop_system(3));
    let played = Stage::new().with("busy", Agent::new(()).repeat(|_| true)).with("stopper", stopper).run();
    assert_eq!(played.outcome.ending, Ending::Stopped(3));
}

#[test]
fn a_timeout_ends_a_busy_or_a_sleeping_system() {
    for agent in [Agent::new(()).repeat(|_| true), Agent::new(()).after(Duration::MAX, |_| ())] {
        let stage =
            Stage::configured(Config { timeout: Some(Duration::from_millis(10)), ..Config::default() });
        assert_eq!(stage.with("a", agent).run().outcome.ending, Ending::TimedOut);
    }
}

#[test]
fn a_hold_keeps_the_system_open_for_other_threads() {
    let stage =
        Stage::threaded(2).with("a", listener().on_signal(|me, number: u8| me.print(number.to_string())));
    let (handle, hold) = (stage.system.handle(), stage.system.hold());
    std::thread::spawn(move || {
        std::thread::sleep(Duration::from_millis(10));
        handle.signal("a", 7_u8).unwrap();
        handle.inject(Message::new(Inform).with_sender("outside").to("a").with_content("hi"));
        drop(hold);
    });
    assert_eq!(stage.lines(), ["[a] 7", "[a] inform hi from outside"]);
}

#[test]
fn the_directory_finds_and_announces_providers() {
    let client = Agent::new(()).on_offer("tea", |me, offer| me.print(&offer.agent)).after(2 * SECOND, |me| {
        me.print(format!("{:?} {:?}", me.search("tea", None), me.search("tea", Some("green"))));
    });
    let late = Agent::new(()).after(SECOND, |me| me.register("tea", Some("green")));
    let fickle = Agent::new(()).offering("tea").after(SECOND, |me| me.deregister("tea", None));
    let stage = Stage::new().with("early", listener().offering("tea")).with("client", client);
    assert_eq!(
        stage.with("late", late).with("fickle", fickle).lines(),
        ["[client] early", "[client] fickle", "[client] late", r#"[client] ["early", "late"] ["late"]"#]
    );
}

fn gossip(seed: u64, tracer: Option<Arc<dyn Tracer>>) -> Vec<String> {
    let stage = Stage::configured(Config { virtual_time: true, seed, tracer, ..Config::default() });
    let gossiper = || {
        listener().every(SECOND, |me| {
            let (delay, other) = (me.random().random_range(0..900), me.random().random_range(0..5));
            me.after(Duration::from_millis(delay), move |me| {
                me.send(Message::new(Inform).to(format!("g{other}")).with_content(me.date().to_string()));
            });
        })
    };
    let stage = (0..5).fold(stage, |stage, index| stage.with(&format!("g{index}"), gossiper()));
    stage.with("end", Agent::new(()).after(20 * SECOND, |me| me.stop_system(0))).run().lines
}

#[test]
fn a_seed_repeats_a_run_whatever_is_traced() {
    let traced = |seed| {
        let sink = Sink::default();
        let tracer = Arc::new(JsonlTracer::new(sink.clone()));
        let lines = gossip(seed, Some(tracer.clone()));
        tracer.finish().unwrap();
        (lines, sink.text())
    };
    let (lines, trace) = traced(1);
    assert_eq!((&lines, &trace), (&gossip(1, None), &traced(1).1));
    assert_ne!(lines, gossip(2, None));
    let events: Vec<serde_json::Value> =
        trace.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(events.iter().filter(|event| event["event"] == "sent").count(), 5 * 19);
}

#[test]
fn the_buffered_console_keeps_warnings_in_order_and_reports_errors() {
    let sink = Sink::default();
    let console = BufferedConsole::new(sink.clone(), sink.clone());
    console.print("a", "one");
    console.warn("a", "two");
    console.write("three");
    console.finish().unwrap();
    assert_eq!(sink.text(), "[a] one\n[a] warning: two\nthree");

    let full = BufferedConsole::new(std::io::Cursor::new([0; 4]), sink);
    full.print("a", "more than fits");
    assert!(full.finish().is_err());
}
