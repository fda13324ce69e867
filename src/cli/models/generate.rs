//! `folkmoot gen`: programs written from a model.

#[cfg(feature = "agents")]
mod asl;
mod project;
mod sarl;
#[cfg(feature = "agents")]
mod strategy;

use std::path::{Path, PathBuf};

use folkmoot::check::{self, Control, Unanswered};
use folkmoot::languages::{self, Questions, Settings};
use folkmoot_emit::c;

use super::operands::{Asked, Operands};
use super::session::{Session, Voice};
use super::{Status, console};

#[derive(clap::Subcommand)]
pub enum Target {
    /// A project of AgentSpeak agents that enact a protocol, or play a game's winning strategy
    #[cfg(feature = "agents")]
    Asl(asl::Args),
    /// One sequential C program, for checkers such as CBMC
    C(CArgs),
    /// A Maven project with SARL agents for BSPL protocols
    Sarl(sarl::Args),
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  folkmoot gen c shoal.labs --steps 20 -o shoal.c")]
pub struct CArgs {
    /// Where to write the program [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// End each run after this many steps; 0 is no bound
    #[arg(long, value_name = "B", default_value_t = 0)]
    steps: u32,
    #[command(flatten)]
    dialect: CDialect,
    #[command(flatten)]
    asked: Asked,
    #[command(flatten)]
    operands: Operands,
}

/// What shapes the C text, besides the model.
#[derive(clap::Args, Default)]
pub struct CDialect {
    /// Use standard C types, not CBMC's bit-vectors
    #[arg(long, visible_alias = "no-bv", overrides_with_all = ["no_bitvector", "bv"])]
    no_bitvector: bool,
    #[arg(long, hide = true)]
    bv: bool,
    /// C source that defines raw functions, such as `$f(x)` (repeatable)
    #[arg(long, value_name = "FILE")]
    include: Vec<PathBuf>,
}

pub fn run(target: Target) -> Status {
    match target {
        #[cfg(feature = "agents")]
        Target::Asl(args) => asl::run(args),
        Target::C(args) => run_c(args),
        Target::Sarl(args) => sarl::run(args),
    }
}

fn run_c(args: CArgs) -> Status {
    let (settings, files) = args.operands.split();
    let questions =
        Questions { steps: Some(args.steps).filter(|&steps| steps > 0), ..args.asked.questions(files) };
    Session::run(Voice::Text, |session| {
        let model = &args.operands.model;
        let text = args.dialect.c_text(session, model, &settings, &questions)?;
        match &args.output {
            Some(output) => session.write_output(output, |out| out.write_all(text.as_bytes()))?,
            None => console::print(&text),
        }
        Ok(Status::Done)
    })
}

impl CDialect {
    pub fn c_text(
        &self,
        session: &mut Session,
        path: &Path,
        settings: &Settings,
        questions: &Questions,
    ) -> Result<String, Status> {
        let mut includes = Vec::new();
        for path in &self.include {
            let file = session.sources.load(path).map_err(|error| session.refuse(error))?;
            includes.push(session.sources.text(file).to_owned());
        }
        let mut settings = settings.clone();
        if languages::extension(path) == "labs" {
            settings.labs.functions =
                Some(includes.iter().flat_map(|source| c::function_names(source)).collect());
        }
        let subject = session.load_one(path, &settings, questions)?;
        // Without an initial state every assertion would pass. Raw functions cannot be run to find out.
        if includes.is_empty()
            && let Err(Unanswered::Faulty(failure)) =
                check::some_initial_state(&subject.model, &Control::default())
        {
            return Err(session.fault(&subject, &failure));
        }
        let values = settings.values.iter().map(|(name, value)| format!(" {name}={value}"));
        let title = path.display().to_string() + &values.collect::<String>();
        let options = c::Options { title, bitvectors: !self.no_bitvector, steps: questions.steps, includes };
        Ok(c::program(&subject.model, &session.sources, &options, &mut session.diagnostics))
    }
}
