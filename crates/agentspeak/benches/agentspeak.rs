//! AgentSpeak's speed and memory. `cargo bench -p folkmoot-agentspeak [-- NAME...]`; needs Linux's `/proc`.

use std::sync::Arc;
use std::time::Instant;

use folkmoot_agentspeak::Project;
use folkmoot_runtime::{Config, System, Transcript};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    // Memory comes first, while the peak is its own.
    let benchmarks: [(&str, fn()); 3] = [("crowd", crowd), ("threads", threads), ("rooms", rooms)];
    let wanted: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for (name, run) in benchmarks {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            run();
        }
    }
}

/// The median seconds of three runs, from loading to going quiet, and what the last printed.
fn time(threads: usize, project: impl Fn() -> Project) -> (f64, Vec<String>) {
    let mut runs = [(); 3].map(|()| {
        let (start, transcript) = (Instant::now(), Arc::new(Transcript::default()));
        let mut system = System::new(Config { threads, console: transcript.clone(), ..Config::default() });
        project().start(&system).expect("the benchmark loads");
        let outcome = system.run();
        assert!(
            outcome.waiting.is_empty() && transcript.warnings().is_empty(),
            "{:?}",
            transcript.warnings()
        );
        (start.elapsed().as_secs_f64(), transcript.lines())
    });
    runs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let [_, median, _] = runs;
    median
}

fn peak_megabytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("this is Linux");
    let kilobytes =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse().ok());
    kilobytes.unwrap_or(0u64) / 1024
}

fn crowd() {
    let census = "seen(0). !count. +!count <- .broadcast(achieve, report).
        @[atomic] +!here : seen(N) <- -+seen(N + 1). +seen(100000) <- .print(done).";
    let member = "mood(calm). +!report[source(Asker)] : mood(_) <- +reported; .send(Asker, achieve, here).";
    let (seconds, lines) =
        time(0, || Project::new().agents("member", 100_000, member).agent("census", census));
    assert_eq!(lines, ["[census] done"]);
    println!(
        "crowd: 100,000 agents start and answer in {seconds:.2} s, with a peak of {} MB",
        peak_megabytes()
    );
}

fn threads() {
    let busy = "!go. +!go <- !ways(26, Count); .print(Count).
        +!ways(Stairs, 1) : Stairs < 2.
        +!ways(Stairs, Count) <- !ways(Stairs - 1, A); !ways(Stairs - 2, B); Count = A + B.";
    let [one, two] = [1, 2].map(|threads| time(threads, || Project::new().agents("busy", 8, busy)).0);
    println!(
        "threads: 8 busy agents take {one:.2} s on one thread and {two:.2} s on two: {:.2} times as fast",
        one / two
    );
}

/// Each agent moves to a random room, and says something there in public, again and again.
fn rooms() {
    let cost = |agents: usize, rounds: usize| {
        let rooms = agents / 10;
        let source = format!(
            "!live. +!live : .my_name(Me)
               <- for (.range(_, 1, {rounds})) {{
                     kqml_s.update_location(Me, math.floor(math.random({rooms})));
                     kqml_s.send(public, Me, signal, hello);
                  }}.
             +hello <- count.one. +notify(signal, _, hello) <- count.one."
        );
        let heard = Arc::new([(); 64].map(|()| Counter::default()));
        let (seconds, _) = time(0, || {
            let heard = Arc::clone(&heard);
            Project::new().agents("walker", agents, &source).action("count.one", move |call| {
                let shard = call.context().name().bytes().map(usize::from).sum::<usize>() % heard.len();
                heard[shard].0.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
                Ok(true)
            })
        });
        let heard =
            heard.iter().map(|counter| counter.0.load(std::sync::atomic::Ordering::Relaxed)).sum::<u64>()
                as f64
                / 3.0;
        println!(
            "rooms: {agents} agents in {rooms} rooms handle {:.2} million deliveries and overhearings a second",
            heard / seconds / 1e6
        );
        seconds / heard
    };
    let (small, large) = (cost(10_000, 20), cost(100_000, 10));
    println!("rooms: ten times the rooms and agents cost {:.2} times as much for each", large / small);
}

/// On a cache line of its own.
#[derive(Default)]
#[repr(align(64))]
struct Counter(std::sync::atomic::AtomicU64);
