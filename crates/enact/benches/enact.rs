//! The speed and memory of enactment. `cargo bench -p folkmoot-enact [-- NAME...]`; needs Linux's `/proc`.
//! The names are `rust`, `agentspeak`, `python`, `rust-memory` and `agentspeak-memory`.
//!
//! An enactment is three messages: ask, offer, accept. Over UDP each role is a process, as each Python adapter
//! is. `python` runs if `BSPL_PYTHON` names an interpreter that has `bspl`.

use std::io::{BufRead, BufReader};
use std::net::{SocketAddr, UdpSocket};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use folkmoot_agentspeak::Project;
use folkmoot_enact::{Cast, Enacting, Part, Protocols, Udp};
use folkmoot_runtime::{Config, Ending, System};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const FILES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/enact");
/// Short, so that forgetting is part of what is timed.
const RETENTION: Duration = Duration::from_millis(20);

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    if let [language, role, _item, numbers @ ..] = &arguments[..]
        && let Ok(numbers) = numbers.iter().map(|number| number.parse()).collect::<Result<Vec<usize>, _>>()
        && let [buyer, seller, count, window] = numbers[..]
    {
        return play_over_udp(language, role, [buyer, seller], count, window);
    }
    let is_wanted = |name: &str| arguments.is_empty() || arguments.iter().any(|wanted| wanted == name);
    for language in
        ["rust", "agentspeak"].into_iter().filter(|language| is_wanted(&format!("{language}-memory")))
    {
        memory(language);
    }
    for (language, count) in [("python", 10_000), ("rust", 400_000), ("agentspeak", 300_000)] {
        // With many more under way, Python's socket overflows and enactments stall.
        for window in [1, 100].into_iter().filter(|_| is_wanted(language)) {
            let count = if window == 1 { count.min(10_000) } else { count };
            let Some(mut rates) =
                (0..3).map(|_| over_udp(language, count, window)).collect::<Option<Vec<_>>>()
            else {
                break;
            };
            rates.sort_by(f64::total_cmp);
            let [least, median, most] = rates[..] else { unreachable!() };
            println!(
                "{language}, UDP, {window} at a time: {median:.0} enactments a second ({least:.0} to {most:.0})"
            );
        }
    }
}

fn sale() -> Cast {
    let roles = [("Buyer", "buyer"), ("Seller", "seller")];
    Cast::load("shop", format!("{FILES}/protocols/sale.bspl"), &roles).unwrap().retention(RETENTION)
}

/// Adds agents that keep `window` enactments under way. The last of `roles` stops the system after `count`.
fn add(system: &System, cast: &Cast, language: &str, roles: &[&str], count: usize, window: usize) {
    let mut project = Project::new().extension(Protocols::new().cast(cast));
    for &role in roles {
        let last = if Some(&role) == roles.last() { count } else { 0 };
        match (language, role) {
            ("rust", _) => {
                let ask = cast.form("ask").with("item", "tea");
                let part = Part::new(role, [cast], (window, 0))
                    .on_enabled("ask", move |me, ask| {
                        (1..=window).for_each(|id| {
                            _ = me.emit(ask.clone().with("ID", id).with("item", "tea")).unwrap()
                        });
                    })
                    .on_enabled("offer", |me, offer| _ = me.emit(offer.with("price", 4.5)).unwrap())
                    .on_enabled("accept", move |me, accept| {
                        me.emit(accept.with("decision", "yes")).unwrap();
                        me.state.0 += 1;
                        if me.state.0 <= count {
                            me.emit(ask.clone().with("ID", me.state.0)).unwrap();
                        }
                    })
                    .on_complete(move |me, _| {
                        me.state.1 += 1;
                        if me.state.1 == last {
                            me.stop_system(0);
                        }
                    });
                system.spawn(role, part.agent().unwrap()).unwrap();
            }
            (_, "buyer") => {
                let source = format!(
                    r#"+enabled(ask(_, _)) <- for (.range(ID, 1, {window})) {{ .emit(ask(ID, "tea")) }}.
                    +enabled(accept(ID, Price, _)) <- .emit(accept(ID, Price, "yes"));
                        if (ID + {window} <= {count}) {{ .emit(ask(ID + {window}, "tea")) }}."#
                );
                project = project.agent(role, source + &counting(last));
            }
            _ => {
                let source = "+enabled(offer(ID, Item, _)) <- .emit(offer(ID, Item, 4.5)).".to_owned();
                project = project.agent(role, source + &counting(last));
            }
        }
    }
    project.start(system).unwrap();
}

fn counting(last: usize) -> String {
    format!(
        " done(0). @count[atomic] +complete(_) : done(N) <- -+done(N + 1); if (N + 1 == {last}) {{ .stopMAS }}."
    )
}

/// One thread, as a Python adapter has.
fn system() -> System {
    System::new(Config { threads: 1, timeout: Some(Duration::from_secs(60)), ..Config::default() })
}

/// Both roles in one process, with the resident memory as the run goes on.
fn memory(language: &str) {
    let resident = || {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let line = status.lines().find(|line| line.starts_with("VmRSS")).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0
    };
    let (mut system, count) = (system(), 1_000_000);
    add(&system, &sale(), language, &["buyer", "seller"], count, 64);
    let running = std::thread::spawn(move || system.run());
    let mut samples = Vec::new();
    while !running.is_finished() {
        samples.push(resident());
        std::thread::sleep(Duration::from_millis(20));
    }
    let outcome = running.join().unwrap();
    assert_eq!(outcome.ending, Ending::Stopped(0));
    let [tenth, half, end] = [1, 5, 9].map(|tenths| samples[samples.len() * tenths / 10]);
    let rate = count as f64 / outcome.elapsed.as_secs_f64();
    println!(
        "{language}, one thread: {rate:.0} enactments a second; {tenth:.0}, {half:.0} and {end:.0} MB after 10%, 50% and 90% of {count}"
    );
}

/// Speaks as `peer.py` does.
fn play_over_udp(language: &str, role: &str, ports: [usize; 2], count: usize, window: usize) {
    let [buyer, seller] = ports.map(|port| SocketAddr::from(([127, 0, 0, 1], port as u16)));
    let (cast, mut system) = (sale(), system());
    let udp = match role {
        "buyer" => Udp::new([&cast]).listen("buyer", buyer).peer("seller", seller),
        _ => Udp::new([&cast]).listen("seller", seller).peer("buyer", buyer),
    };
    udp.start(&system).unwrap();
    add(&system, &cast, language, &[role], count, window);
    println!("ready");
    let start = Instant::now();
    assert_eq!(system.run().ending, Ending::Stopped(0));
    println!("{}", start.elapsed().as_secs_f64());
}

/// Enactments a second, as the buyer times them.
fn over_udp(language: &str, count: usize, window: usize) -> Option<f64> {
    let (program, first) = match language {
        "python" => (
            std::env::var("BSPL_PYTHON").ok()?.into(),
            vec![format!("{FILES}/peer.py"), format!("{FILES}/protocols/sale.bspl")],
        ),
        _ => (std::env::current_exe().unwrap(), vec![language.into()]),
    };
    let ports = [(); 2]
        .map(|()| UdpSocket::bind("127.0.0.1:0").unwrap())
        .map(|free| free.local_addr().unwrap().port());
    let [(mut seller, _open), (mut buyer, mut lines)] = ["seller", "buyer"].map(|role| {
        let numbers = [ports[0].into(), ports[1].into(), count, window].map(|number| number.to_string());
        let mut command = Command::new(&program);
        let mut child = command
            .args(&first)
            .args([role, "\"tea\""])
            .args(numbers)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        assert_eq!(lines.next().unwrap().unwrap(), "ready");
        (child, lines)
    });
    let seconds: f64 = lines.next().unwrap().unwrap().parse().unwrap();
    assert!(buyer.wait().unwrap().success() && seller.wait().unwrap().success());
    Some(count as f64 / seconds)
}
