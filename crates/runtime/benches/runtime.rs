//! The runtime's speed and memory. `cargo bench -p folkmoot-runtime [-- NAME...]`; needs Linux's `/proc`.

use std::hint::black_box;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use folkmoot_runtime::Performative::*;
use folkmoot_runtime::{
    Agent, Config, Context, Event, Force, Machine, Me, Message, Peer, Protocol, Speech, Step, System,
    Template, Text,
};
use rand::Rng;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PATIENCE: Duration = Duration::from_secs(10);

fn main() {
    // Memory comes first, before the allocator has any to reuse.
    let benchmarks: [(&str, fn()); 10] = [
        ("memory", memory),
        ("start", start),
        ("kernel", kernel),
        ("send", send),
        ("ask", ask),
        ("protocol", protocol),
        ("flood", flood),
        ("threads", threads),
        ("idle", idle),
        ("rooms", rooms),
    ];
    let wanted: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for (name, run) in benchmarks {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            run();
        }
    }
}

fn system(threads: usize) -> System {
    System::new(Config { threads, ..Config::default() })
}

/// The median, in seconds, of three runs of systems that end cleanly.
fn time(build: impl Fn() -> System) -> f64 {
    let mut times = [(); 3].map(|()| {
        let mut system = build();
        let start = Instant::now();
        let outcome = system.run();
        assert!(outcome.crashes.is_empty() && outcome.waiting.is_empty(), "{outcome:?}");
        start.elapsed()
    });
    times.sort();
    times[1].as_secs_f64()
}

fn resident_bytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    line.trim_end_matches("kB").trim().parse::<f64>().unwrap() * 1024.0
}

/// The time that the living threads have spent on a processor.
fn cpu_time() -> Duration {
    let of_thread = |task: std::io::Result<std::fs::DirEntry>| {
        let line = std::fs::read_to_string(task.ok()?.path().join("schedstat")).ok()?;
        line.split(' ').next()?.parse().ok().map(Duration::from_nanos)
    };
    std::fs::read_dir("/proc/self/task").unwrap().filter_map(of_thread).sum()
}

fn memory() {
    const AGENTS: u64 = 1_000_000;
    let (before, start) = (resident_bytes(), Instant::now());
    let mut system = system(0);
    let greeted = Arc::new(AtomicU64::new(0));
    for index in 0..AGENTS {
        let greeted = greeted.clone();
        let agent = Agent::new(index)
            .on(Inform, move |_, _| _ = greeted.fetch_add(1, Relaxed))
            .on(QueryRef, |me, query| me.reply(&query, Inform, *me.state));
        system.spawn(format!("agent{index}"), agent).unwrap();
    }
    let mut next = 0;
    let greeter = Agent::new(()).repeat(move |me| {
        me.send(Message::new(Inform).to(format!("agent{next}")));
        next += 1;
        next < AGENTS
    });
    system.spawn("greeter", greeter).unwrap();
    system.run();
    assert_eq!(greeted.load(Relaxed), AGENTS);
    let (each, took) = ((resident_bytes() - before) / AGENTS as f64, start.elapsed());
    println!("memory   {each:.0} bytes for each of a million idle agents; spawned and greeted in {took:.2?}");
}

fn start() {
    let start = Instant::now();
    for _ in 0..200 {
        let mut system = system(0);
        system.spawn("only", Agent::new(()).on_start(|me| me.stop_system(0))).unwrap();
        system.run();
    }
    println!("start    {:.0?} to make, run and drop a system of one agent", start.elapsed() / 200);
}

struct Bat {
    other: Peer,
    serves: bool,
    left: u32,
}

impl Machine for Bat {
    fn step(&mut self, context: &mut Context, _: u32) -> Step {
        while std::mem::take(&mut self.serves) || matches!(context.next_event(), Some(Event::Message(_))) {
            if self.left > 0 {
                self.left -= 1;
                context.send_to(&mut self.other, Message::kqml(Force::Tell).with_content("ball")).unwrap();
            }
        }
        Step::Idle
    }
}

fn kernel() {
    const HITS: u32 = 1_000_000;
    let seconds = time(|| {
        let system = system(0);
        system.spawn("a", Bat { other: Peer::new("b"), serves: true, left: HITS }).unwrap();
        system.spawn("b", Bat { other: Peer::new("a"), serves: false, left: HITS }).unwrap();
        system
    });
    println!("kernel   {:.0} ns for a message between two machines", seconds * 1e9 / f64::from(2 * HITS));
}

fn ping() -> Message {
    Message::new(QueryRef).to("echo").with_topic("ping").with_conversation_id("c1").with_content("ping(1)")
}

fn ask_again(me: &mut Me<u32>, make: fn() -> Message) {
    if *me.state > 0 {
        *me.state -= 1;
        me.ask(make(), PATIENCE, move |me, answer| {
            assert_eq!(answer.unwrap().text(), "ping(1)");
            ask_again(me, make);
        });
    }
}

fn round_trips(name: &str, driver: impl Fn(Agent<u32>) -> Agent<u32>) {
    const TRIPS: u32 = 1_000_000;
    let seconds = time(|| {
        let system = system(0);
        let echo = Agent::new(()).on(Template::new(QueryRef).topic("ping"), |me, query| {
            me.reply(&query, Inform, query.content().clone());
        });
        system.spawn("echo", echo).unwrap();
        system.spawn("driver", driver(Agent::new(TRIPS)).on_exit(|me, _| assert_eq!(*me.state, 0))).unwrap();
        system
    });
    println!("{name:8} {:.0} round trips a second", f64::from(TRIPS) / seconds);
}

fn send() {
    round_trips("send", |driver| {
        driver.on_start(|me| me.send(ping())).on(Inform, |me, _| {
            *me.state -= 1;
            if *me.state > 0 {
                me.send(ping());
            }
        })
    });
}

fn ask() {
    round_trips("ask", |driver| driver.on_start(|me| ask_again(me, ping)));
}

fn protocol() {
    let under_protocol = || ping().with_protocol(Protocol::Query);
    round_trips("protocol", |driver| driver.on_start(move |me| ask_again(me, under_protocol)));
}

fn flood() {
    const MESSAGES: u32 = 2_000_000;
    let seconds = time(|| {
        let system = system(0);
        let sink =
            Agent::new(0).on(Inform, |me, _| *me.state += 1).on_exit(|me, _| assert_eq!(*me.state, MESSAGES));
        let source = Agent::new(0).repeat(|me| {
            for _ in 0..100 {
                me.send(Message::new(Inform).to("sink").with_topic("flood").with_content("ping(1)"));
            }
            *me.state += 100;
            *me.state < MESSAGES
        });
        system.spawn("sink", sink).unwrap();
        system.spawn("source", source).unwrap();
        system
    });
    println!("flood    {:.0} messages a second, one way", f64::from(MESSAGES) / seconds);
}

fn threads() {
    let seconds = |threads| {
        time(|| {
            let system = system(threads);
            for index in 0..8 {
                let worker = Agent::new(0).repeat(|me| {
                    black_box(
                        (0..20_000u64)
                            .fold(black_box(1), |x: u64, i| (x ^ i).wrapping_mul(x | 3).rotate_left(7)),
                    );
                    *me.state += 1;
                    *me.state < 1500
                });
                system.spawn(format!("worker{index}"), worker).unwrap();
            }
            system
        })
    };
    let (one, two) = (seconds(1), seconds(2));
    println!("threads  {:.2} times as fast on two threads as on one ({two:.3} s, {one:.3} s)", one / two);
}

fn idle() {
    let mut system = system(0);
    for index in 0..10_000 {
        system.spawn(format!("agent{index}"), Agent::new(()).after(PATIENCE, |_| ())).unwrap();
    }
    let meter = Agent::new(()).after(Duration::from_millis(200), |me| {
        let before = cpu_time();
        me.after(Duration::from_secs(2), move |me| {
            println!(
                "idle     {:.2?} of processor time in 2 s, with 10,000 agents asleep",
                cpu_time() - before
            );
            me.stop_system(0);
        });
    });
    system.spawn("meter", meter).unwrap();
    system.run();
}

/// In each round an agent moves to a room up to `reach` doors away, on a circular corridor, and says
/// something in public to someone there.
fn wanderer(rooms: Arc<[Text]>, mut room: usize, reach: usize, heard: Arc<AtomicU64>) -> Agent<u64> {
    Agent::new(0)
        .repeat(move |me| {
            room = (room + rooms.len() - reach + me.random().random_range(0..=2 * reach)) % rooms.len();
            me.move_to(&rooms[room]);
            let present = me.occupants(&rooms[room]);
            let addressee = present[me.random().random_range(0..present.len())].clone();
            me.say(Speech::Public, Message::new(Inform).to(addressee).with_content("news(1)")).unwrap();
            heard.fetch_add(std::mem::take(me.state), Relaxed);
            true
        })
        .on(Inform, |me, _| *me.state += 1)
        .on_overheard(Inform, |me, _| *me.state += 1)
}

/// Counts what is heard in two seconds, after two in which the agents start and their mailboxes grow.
fn heard_per_second(agents: usize, reach: usize) -> f64 {
    let rooms: Arc<[Text]> = (0..agents / 10).map(|index| format!("room{index}").into()).collect();
    let heard = Arc::new(AtomicU64::new(0));
    let mut system = system(0);
    for index in 0..agents {
        let name = format!("agent{index}");
        system
            .spawn(&name, wanderer(rooms.clone(), index / 10, reach.min(rooms.len() / 2), heard.clone()))
            .unwrap();
        system.place(&name, &rooms[index / 10]);
    }
    let handle = system.handle();
    let meter = std::thread::spawn(move || {
        std::thread::sleep(Duration::from_secs(2));
        let (before, start) = (heard.load(Relaxed), Instant::now());
        std::thread::sleep(Duration::from_secs(2));
        let rate = (heard.load(Relaxed) - before) as f64 / start.elapsed().as_secs_f64();
        handle.stop_system(0);
        rate
    });
    assert!(system.run().crashes.is_empty());
    meter.join().unwrap()
}

fn rooms() {
    for (gait, reach) in [("walking next door", 1), ("jumping anywhere", usize::MAX)] {
        let [small, large] = [10_000, 100_000].map(|agents| heard_per_second(agents, reach));
        println!("rooms    {gait}: {small:.0} deliveries and overhearings a second with 10,000 agents,");
        println!("         {large:.0} with 100,000; each costs {:.2} times as much", small / large);
    }
}
