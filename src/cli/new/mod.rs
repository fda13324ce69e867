//! `folkmoot new`: a small working example to start from.

use std::path::PathBuf;

use clap::ValueEnum;

use super::{Status, console, files, signals};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  folkmoot new protocol shop")]
pub struct Args {
    kind: Kind,
    /// Where to put it. No file there is replaced [default: the name of the kind]
    folder: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// A game in LCGS, with a formula in ATL
    #[value(alias = "lcgs")]
    Game,
    /// A swarm in LAbS
    #[value(alias = "labs")]
    Swarm,
    /// A protocol in BSPL
    #[value(alias = "bspl")]
    Protocol,
    /// Two AgentSpeak agents and their project
    #[value(aliases = ["agent", "asl", "project"])]
    Agents,
}

macro_rules! starter {
    ($($name:literal),*) => { &[$(($name, include_str!($name))),*] };
}

impl Kind {
    /// The names and texts of its files. The first lists, in a comment, the commands to try.
    fn files(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Game => starter!("matches.lcgs", "win.atl"),
            Self::Swarm => starter!("turnstile.labs"),
            Self::Protocol => starter!("order.bspl"),
            Self::Agents => starter!("cafe.jcm", "guest.asl", "waiter.asl"),
        }
    }
}

pub fn run(Args { kind, folder }: Args) -> Status {
    let folder =
        folder.unwrap_or_else(|| kind.to_possible_value().expect("no kind is hidden").get_name().into());
    let paths: Vec<_> = kind.files().iter().map(|(name, _)| folder.join(name)).collect();
    if let Some(taken) = paths.iter().find(|path| path.symlink_metadata().is_ok()) {
        console::remark(&format!("error: {} exists already, so nothing is written\n", taken.display()));
        return Status::BadInput;
    }
    // If this fails, so does the writing, with the reason.
    let _ = std::fs::create_dir_all(&folder);
    let write = |(path, (_, text)): (&PathBuf, &(&str, &str))| {
        files::write_file(path, |out| out.write_all(text.as_bytes()))
    };
    if let Err(error) = signals::sheltered(|| paths.iter().zip(kind.files()).try_for_each(write)) {
        return console::failure(&error.message);
    }
    paths.iter().for_each(|path| console::print(&format!("wrote {}\n", path.display())));
    let commands = kind.files()[0].1.lines().filter_map(|line| Some(&line[line.find("  folkmoot ")?..]));
    console::print(&format!("In {}, try:\n{}\n", folder.display(), commands.collect::<Vec<_>>().join("\n")));
    Status::Done
}
