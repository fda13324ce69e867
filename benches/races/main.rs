//! The benchmark of checking. It writes its own inputs, races whichever peers are on PATH, and prints Markdown.
//!
//! `cargo bench --bench races -- --help` lists its parts.

mod families;
mod game;
mod measure;
mod plot;

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Parser;
use families::{FAMILIES, Family};
use folkmoot::check::{Control, Options, check};
use folkmoot::languages::{Questions, Settings, load};
use folkmoot::source::{Diagnostics, Sources};
use measure::{Measurement, measure};

const FOLKMOOT: &str = env!("CARGO_BIN_EXE_folkmoot");

/// Each peer is given the best of these settings on the small size, and keeps it for the large one.
const PEERS: [&[&[&str]]; 2] = [
    &[
        &["cgaal", "check", "game.lcgs", "game.atl", "-s", "dfs"],
        &["cgaal", "check", "game.lcgs", "game.atl", "-s", "ihs"],
        &["cgaal", "check", "game.lcgs", "game.atl", "-s", "bfs"],
    ],
    &[&["mcmas", "game.ispl"], &["mcmas", "-d", "2", "-g", "2", "game.ispl"]],
];

const SWARMS: [&str; 8] = [
    "check gossip.labs n=3",
    "check gossip.labs n=5",
    "check bridge.labs careful=9 hasty=0",
    "check shoal.labs fish=3 size=6 sight=2 --fair --steps 12",
    "stats gossip.labs n=3",
    "stats gossip.labs n=5",
    "simulate shoal.labs fish=8 size=20 sight=4 --fair --steps 200 --seed 1",
    "simulate shoal.labs fish=30 size=1000 sight=50 --fair --steps 600 --seed 1 --runs 1000",
];

/// On the models published with LAbS, which are not part of this project.
const PUBLISHED_SWARMS: [&str; 2] = [
    "simulate cmsb2023/ant-foraging.labs size=20 n=10 foodx=10 foody=10 m=1 k=2 --fair --steps 800 --runs 1000 --seed 1",
    "simulate isola2022-sttt2023/s5.labs birds=29 grid=1024 omega=14 delta=32 lambda=32 --fair --steps 600 --runs 1000 --seed 1",
];

#[derive(Parser)]
struct Args {
    /// What to measure [default: games and swarms]
    #[arg(value_enum)]
    part: Option<Part>,
    /// Only the families and commands whose names contain this
    #[arg(long, default_value = "")]
    only: String,
    /// The most seconds for one run
    #[arg(long, default_value_t = 60.0)]
    limit: f64,
    /// Where `growth` draws its plot
    #[arg(long, default_value = "target/growth.svg")]
    plot: PathBuf,
    /// A copy of the `labs-examples` collection, whose large simulations `swarms` then times too
    #[arg(long)]
    labs_examples: Option<PathBuf>,
    /// Keep the generated games in this folder
    #[arg(long)]
    keep: Option<PathBuf>,
    /// Print the seconds that the game in this folder takes through the library
    #[arg(long, hide = true)]
    library: Option<PathBuf>,
    /// Passed by Cargo
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// Each family, small and large, on each engine, through the library, and on the peers
    Games,
    /// Commands on LAbS models
    Swarms,
    /// Each family, larger and larger until it takes too long
    Growth,
}

fn main() {
    let args = Args::parse();
    if let Some(folder) = &args.library {
        return print!("{:.3}", through_the_library(folder));
    }
    let scratch = tempfile::tempdir().expect("a temporary folder");
    let bench = Bench { root: args.keep.clone().unwrap_or_else(|| scratch.path().into()), args };
    match bench.args.part {
        Some(Part::Games) => bench.games(),
        Some(Part::Swarms) => bench.swarms(),
        Some(Part::Growth) => bench.growth(),
        None => {
            bench.games();
            bench.swarms();
        }
    }
}

struct Bench {
    args: Args,
    root: PathBuf,
}

impl Bench {
    fn families(&self) -> impl Iterator<Item = &'static Family> {
        FAMILIES.iter().filter(|family| family.name.contains(&self.args.only))
    }

    /// Gives the folder that holds the game.
    fn write(&self, family: &Family, size: usize) -> PathBuf {
        let (folder, game) = (self.root.join(format!("{}-{size}", family.name)), (family.make)(size));
        std::fs::create_dir_all(&folder).expect("a folder for the game");
        for (name, text) in [("game.lcgs", game.lcgs()), ("game.atl", game.atl()), ("game.ispl", game.ispl())]
        {
            std::fs::write(folder.join(name), text).expect("the game is written");
        }
        folder
    }

    fn ours(&self, folder: &Path, args: &[&str]) -> Measurement {
        measure(folder, &[&[FOLKMOOT], args, &["--json"]].concat(), self.args.limit)
            .expect("Folkmoot is built")
    }

    /// In a process of its own, since a child's peak memory starts at its parent's.
    fn library(&self, folder: &Path) -> Option<String> {
        Some(
            measure(folder, &[std::env::current_exe().ok()?.to_str()?, "--library", "."], self.args.limit)?
                .output,
        )
    }

    fn games(&self) {
        println!(
            "| game | verdict | auto | MB | library | explicit | bdd | CGAAL | MCMAS | faster than the better |\n|---|---|--:|--:|--:|--:|--:|--:|--:|--:|"
        );
        for family in self.families() {
            let mut settings = PEERS.map(<[_]>::to_vec);
            for size in family.raced {
                let folder = self.write(family, size);
                let [auto, explicit, bdd] = ["auto", "explicit", "bdd"].map(|engine| {
                    self.ours(&folder, &["check", "game.lcgs", "game.atl", "--engine", engine])
                });
                let peers = settings.each_mut().map(|settings| self.best(&folder, settings));
                let verdict = auto.verdict();
                for other in peers.iter().flatten().chain([&explicit, &bdd]) {
                    assert!(
                        other.verdict().zip(verdict).is_none_or(|(a, b)| a == b),
                        "the verdicts on {} differ",
                        folder.display()
                    );
                }
                let better = peers.iter().flatten().min_by(|a, b| a.seconds.total_cmp(&b.seconds));
                let ratio = better.map_or("-".into(), |peer| {
                    format!("{}{:.0}x", if peer.timed_out { ">" } else { "" }, peer.seconds / auto.seconds)
                });
                let [cgaal, mcmas] = peers.map(|peer| peer.map_or("-".into(), |peer| peer.to_string()));
                let library = verdict.and_then(|_| self.library(&folder)).unwrap_or("-".into());
                let verdict = verdict.map_or("unknown", |holds| if holds { "holds" } else { "violated" });
                println!(
                    "| {} {size} | {verdict} | {auto} | {:.0} | {library} | {explicit} | {bdd} | {cgaal} | {mcmas} | {ratio} |",
                    family.name, auto.megabytes
                );
            }
        }
    }

    /// Runs a peer with each of its settings, and keeps only the fastest of them.
    fn best(&self, folder: &Path, settings: &mut Vec<&[&str]>) -> Option<Measurement> {
        let mut best: Option<(Measurement, &[&str])> = None;
        for &command in settings.iter() {
            let limit = best.as_ref().map_or(self.args.limit, |(run, _)| run.seconds);
            let run = measure(folder, command, limit).filter(|run| run.timed_out || run.verdict().is_some());
            best = best
                .into_iter()
                .chain(run.map(|run| (run, command)))
                .min_by(|a, b| a.0.seconds.total_cmp(&b.0.seconds));
        }
        let (run, command) = best?;
        *settings = vec![command];
        Some(run)
    }

    fn swarms(&self) {
        println!("\n| command | seconds | MB |\n|---|--:|--:|");
        let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/swarms");
        let published = self
            .args
            .labs_examples
            .iter()
            .flat_map(|folder| PUBLISHED_SWARMS.map(|command| (folder, command)));
        let commands = SWARMS.map(|command| (&own, command)).into_iter().chain(published);
        for (folder, command) in commands.filter(|(_, command)| command.contains(&self.args.only)) {
            let run = self.ours(folder, &command.split(' ').collect::<Vec<_>>());
            assert!(!run.output.contains("\"severity\":\"error\""), "{command}: {}", run.output);
            println!("| `{command}` | {run} | {:.0} |", run.megabytes);
        }
    }

    fn growth(&self) {
        println!(
            "| family | largest size solved in {} s | seconds | MB | next size tried |\n|---|--:|--:|--:|--:|",
            self.args.limit
        );
        let curve = |family: &Family| {
            let sizes = std::iter::successors(Some(family.raced[0]), |&size| Some((family.next)(size)));
            let runs = sizes.map(|size| {
                (size, self.ours(&self.write(family, size), &["check", "game.lcgs", "game.atl"]))
            });
            let points: Vec<_> = runs.take_while(|(_, run)| run.verdict().is_some()).collect();
            if let Some((size, run)) = points.last() {
                println!(
                    "| {} | {size} | {run} | {:.0} | {} |",
                    family.name,
                    run.megabytes,
                    (family.next)(*size)
                );
            }
            (family.name, points)
        };
        plot::draw(&self.args.plot, &self.families().map(curve).collect::<Vec<_>>())
            .expect("the plot is written");
    }
}

/// The seconds that loading and checking take in this process.
fn through_the_library(folder: &Path) -> f64 {
    let (start, mut diagnostics) = (Instant::now(), Diagnostics::new());
    let questions = Questions { formula_files: vec![folder.join("game.atl")], ..Questions::default() };
    let subjects = load(
        &folder.join("game.lcgs"),
        &Settings::default(),
        &questions,
        &mut Sources::new(),
        &mut diagnostics,
    )
    .expect("the game loads");
    check(&subjects[0].model, &Options::default(), &Control::default(), &mut diagnostics, drop)
        .expect("the game has no fault");
    start.elapsed().as_secs_f64()
}
