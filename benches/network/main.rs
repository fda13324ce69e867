//! Messages between two processes, beside SPADE's. It needs Linux, and what the tests in `tests/network` need.
//!
//! `cargo bench --bench network -- [nats] [spade] [xmpp] [crowd]` runs some parts. Each figure is a median.

#[allow(dead_code)]
#[path = "../../tests/network/process.rs"]
mod process;
#[allow(dead_code)]
#[path = "../../tests/network/servers.rs"]
mod servers;

use std::process::Command;
use std::time::{Duration, Instant};

use folkmoot::agents::{Agent, Answer, Me, Message, Nats, Performative::*, Secret, Security, System, Xmpp};
use tempfile::TempDir;

use self::process::Process;
use self::servers::{Broker, COMPONENT, Prosody, SECRET};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const RUNS: usize = 3;
const OVER_NATS: usize = 2_000_000;
const ROUND_TRIPS: usize = 5_000;
const OVER_XMPP: usize = 10_000;
const CROWD: usize = 5_000;

/// Messages a second, and the microseconds of processor time for each in the two processes together.
type Figures = (f64, f64);

fn main() {
    let arguments = Vec::from_iter(std::env::args().skip(1).filter(|argument| argument != "--bench"));
    let arguments = Vec::from_iter(arguments.iter().map(String::as_str));
    if let ["play", role, count, server @ ..] = &arguments[..] {
        return play(role, count.parse().unwrap(), server);
    }
    let is_wanted = |part| arguments.is_empty() || arguments.contains(&part);
    let prosody = Prosody::start();
    let spade = is_wanted("spade").then(|| report("SPADE over XMPP", None, || flood_in_spade(&prosody)));
    if is_wanted("nats") {
        let broker = Broker::start(&[]);
        let url = broker.url();
        report("Rust over NATS", spade, || in_rust(["sink", "source"], OVER_NATS, &[&url]));
        report("AgentSpeak over NATS", spade, || {
            flood_in_agentspeak("sink", OVER_NATS, |node| format!("--nats {url} --node {node}"))
        });
        report("round trips over NATS", None, || in_rust(["echo", "asker"], ROUND_TRIPS, &[&url]));
    }
    if is_wanted("xmpp") {
        let (port, ca) = (prosody.port.to_string(), prosody.file("ca.crt").display().to_string());
        report("Rust over XMPP", spade, || in_rust(["sink", "source"], OVER_XMPP, &[&port, &ca]));
        report("AgentSpeak over XMPP", spade, || {
            flood_in_agentspeak("\"sink@localhost\"", OVER_XMPP, |_| prosody.as_client())
        });
    }
    if is_wanted("crowd") {
        let (reached, answered) = medians(|| call_the_roll(&prosody));
        println!(
            "of {CROWD} agents, the last answers {reached:.2} s after their start, and all have by {answered:.2} s"
        );
    }
}

fn medians(mut measure: impl FnMut() -> (f64, f64)) -> (f64, f64) {
    let (first, second): (Vec<_>, Vec<_>) = (0..RUNS).map(|_| measure()).unzip();
    let median = |mut all: Vec<f64>| *all.select_nth_unstable_by(RUNS / 2, f64::total_cmp).1;
    (median(first), median(second))
}

fn report(name: &str, spade: Option<Figures>, measure: impl FnMut() -> Figures) -> Figures {
    let (rate, time) = medians(measure);
    let ratios = spade.map(|spade| {
        format!("   {:6.1} times SPADE's rate, 1/{:.1} of its time", rate / spade.0, spade.1 / time)
    });
    println!("{name:22} {rate:9.0} a second {time:7.2} µs each{}", ratios.unwrap_or_default());
    (rate, time)
}

/// The seconds of processor time of all the children that have ended.
fn time_of_children() -> f64 {
    let stat = std::fs::read_to_string("/proc/self/stat").unwrap();
    let ticks = stat.rsplit_once(')').unwrap().1.split_whitespace().skip(13).take(2);
    ticks.map(|ticks| ticks.parse::<f64>().unwrap() / 100.0).sum()
}

fn number_after(label: &str, process: &mut Process) -> f64 {
    process.until(label).rsplit(' ').next().unwrap().parse().unwrap()
}

/// Runs a receiver and a sender to their ends. The time includes their start, unlike SPADE's.
fn measure(count: usize, [mut receiver, mut sender]: [Command; 2]) -> Figures {
    let before = time_of_children();
    let mut receiver = Process::start(&mut receiver);
    // A NATS node says that only once the other is there.
    if !sender.get_args().any(|argument| argument.to_string_lossy().starts_with("nats://")) {
        receiver.until("online");
    }
    let sender = Process::start(&mut sender);
    let milliseconds = number_after("milliseconds", &mut receiver);
    receiver.output();
    sender.output();
    (count as f64 / milliseconds * 1e3, (time_of_children() - before) / count as f64 * 1e6)
}

fn flood_in_spade(server: &Prosody) -> Figures {
    let count = OVER_XMPP.to_string();
    let (mut sink, mut source) =
        (server.spade("flood.py", &["sink", &count]), server.spade("flood.py", &["source", &count]));
    let milliseconds = number_after("milliseconds", &mut sink);
    let time = number_after("processor", &mut sink) + number_after("processor", &mut source);
    (OVER_XMPP as f64 / milliseconds * 1e3, time / OVER_XMPP as f64 * 1e6)
}

fn folkmoot(folder: &TempDir, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_folkmoot"));
    command.arg("run").args(arguments.split(' ')).current_dir(folder).env("FOLKMOOT_XMPP_SECRET", SECRET);
    command
}

fn flood_in_agentspeak(sink: &str, count: usize, options: impl Fn(&str) -> String) -> Figures {
    let folder = TempDir::new().unwrap();
    let source = format!(
        "!ping(1). +!ping(N) : N <= {count} <- .send({sink}, achieve, ping(N)); !ping(N + 1). +!ping(_). +done <- .stopMAS."
    );
    let sink = format!(
        r#"!start. +!start <- .print(online).
        +!ping(1) <- +began(system.time).
        +!ping({count})[source(S)] : began(T) <- .print("milliseconds ", system.time - T); .send(S, tell, done); .stopMAS.
        +!ping(_)."#
    );
    measure(
        count,
        [("sink", sink), ("source", source)].map(|(name, text)| {
            std::fs::write(folder.path().join(format!("{name}.asl")), text).unwrap();
            folkmoot(&folder, &format!("{name}.asl {}", options(name)))
        }),
    )
}

fn in_rust(roles: [&str; 2], count: usize, server: &[&str]) -> Figures {
    measure(
        count,
        roles.map(|role| {
            let mut command = Command::new(std::env::current_exe().unwrap());
            command.args(["play", role, &count.to_string()]).args(server);
            command
        }),
    )
}

fn client(port: &str, ca: &str) -> Xmpp {
    let security = Security { ca: Some(ca.into()), ..Security::default() };
    Xmpp::client(&format!("localhost:{port}"), Secret::new(SECRET)).register().security(security)
}

/// One end of a measurement. `server` is a NATS URL, or an XMPP port and a CA.
fn play(role: &str, count: usize, server: &[&str]) {
    let mut system = System::default();
    let sink = if server.len() == 1 { "sink" } else { "sink@localhost" };
    let ping = |act, number: usize| {
        Message::new(act)
            .with_content(format!("ping({number})"))
            .with_topic("flood")
            .with_conversation_id("c1")
    };
    let mut began = None;
    let count_in = move |me: &mut Me<usize>, message: Message| {
        let began = *began.get_or_insert_with(Instant::now);
        *me.state += 1;
        if *me.state == count {
            me.print(format!("milliseconds {}", began.elapsed().as_secs_f64() * 1e3));
            me.reply(&message, Confirm, "done");
            me.stop_system(0);
        } else if message.performative() == Disconfirm {
            me.reply(&message, Inform, "pong");
        }
    };
    let agent = Agent::new(0).on(Confirm, |me, _| me.stop_system(0));
    let agent = match role {
        "source" => agent.repeat(move |me| {
            (*me.state..count.min(*me.state + 50)).for_each(|number| me.send(ping(Inform, number).to(sink)));
            *me.state += 50;
            *me.state < count
        }),
        "asker" => (agent.on_start(move |me| me.send(ping(Disconfirm, 0).to("echo"))))
            .on(Inform, move |me, _| me.send(ping(Disconfirm, 0).to("echo"))),
        _ => agent.on_start(|me| me.print("online")).on([Inform, Disconfirm], count_in),
    };
    system.spawn(role, agent).unwrap();
    match server {
        [port, ca] => client(port, ca).connect(&system).unwrap(),
        _ => Nats::new(server[0], role).join(&system).unwrap(),
    }
    system.run();
}

/// The seconds from starting a process of many agents until the last of them answers a client, and until all have.
fn call_the_roll(server: &Prosody) -> (f64, f64) {
    fn question(numbers: impl Iterator<Item = usize>) -> Message {
        Message::new(QueryRef)
            .with_content("here")
            .to_each(numbers.map(|number| format!("member{number}@{COMPONENT}")))
    }
    fn try_last(me: &mut Me<(f64, std::sync::mpsc::Sender<(f64, f64)>)>) {
        me.ask(question(CROWD..=CROWD), Duration::MAX, |me, answer: Answer| {
            if answer.is_err() {
                me.after(Duration::from_millis(5), try_last);
                return;
            }
            let reached = me.now().as_secs_f64() - me.state.0;
            me.gather(question(1..=CROWD), Duration::MAX, move |me, all| {
                assert_eq!(all.of(Inform).count(), CROWD);
                me.state.1.send((reached, me.now().as_secs_f64() - me.state.0)).unwrap();
                me.stop_system(0);
            });
        });
    }
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("member.asl"), "here.").unwrap();
    std::fs::write(folder.path().join("crowd.mas2j"), format!("MAS crowd {{ agents: member #{CROWD}; }}"))
        .unwrap();
    let (mut system, (times, measured)) = (System::default(), std::sync::mpsc::channel());
    let caller =
        Agent::new((0.0, times)).on_start(|me| me.state.0 = me.now().as_secs_f64()).on_start(try_last);
    system.spawn("caller", caller).unwrap();
    client(&server.port.to_string(), &server.file("ca.crt").display().to_string()).connect(&system).unwrap();
    let _crowd = Process::start(&mut folkmoot(&folder, &format!("crowd.mas2j {}", server.as_component())));
    system.run();
    measured.recv().unwrap()
}
