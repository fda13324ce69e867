//! A set of agents to run: read from project files, or put together in Rust.

mod extension;
mod jcm;
mod mas2j;
mod placement;
mod reader;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use foldhash::{HashMap, HashSet};
use folkmoot_runtime::Handle;
use folkmoot_source::{Diagnostic, Diagnostics, FileId, Sources, Span};

use self::extension::Extensions;
pub use self::extension::{Block, Extension, Setting, Setup, Word};
pub use self::placement::MAIN_NODE;
use self::placement::Placement;
use crate::actions::Call;
use crate::body::{Bodies, Embodiment};
use crate::environment::{Environment, World};
use crate::fault::Fault;
use crate::mind::{Agent, Blueprint};
use crate::platform::{Action, Platform};
use crate::program::{Loader, needs_java};
use crate::term::{Symbol, Term};

/// The most instances that a project file may declare by number, over all its agents.
const MAX_INSTANCES: usize = 2_000_000;

/// AgentSpeak agents, with the Rust code that they may call.
///
/// Nothing is checked until [`Project::start`], so the calls before it may come in any order.
#[derive(Default)]
pub struct Project {
    loader: Loader,
    declarations: Vec<Declaration>,
    actions: HashMap<Symbol, Action>,
    environment: Option<Box<dyn Environment>>,
    /// The Java environment that a project file names.
    environment_class: Option<(String, Span)>,
    bodies: Option<Arc<dyn Bodies>>,
    extensions: Extensions,
    name: Option<String>,
    placement: Placement,
    instances_declared: usize,
    /// The `.jcm` file that last named each agent.
    declared_in: HashMap<String, Option<FileId>>,
    has_home: bool,
    /// The `.jcm` files read so far, which may use each other.
    files_read: Vec<PathBuf>,
}

/// One agent, or several of one kind.
#[derive(Default)]
struct Declaration {
    name: String,
    /// By default, the name and `.asl`.
    file: Option<String>,
    /// By default, the name alone.
    instances: Option<Vec<String>>,
    node: Option<String>,
    blueprint: Blueprint,
    span: Option<Span>,
}

impl Declaration {
    fn names(&self) -> &[String] {
        self.instances.as_deref().unwrap_or(std::slice::from_ref(&self.name))
    }
}

/// Why a project did not start.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// Its files are at fault.
    #[error("{}", .diagnostics.render(.sources, false).trim_end())]
    Input { diagnostics: Diagnostics, sources: Sources },
    /// A body cannot be reached.
    #[error("{0}")]
    Body(String),
    /// An extension cannot have what it needs from outside, such as a port.
    #[error("{0}")]
    Extension(String),
}

/// A project whose agents are in a system.
pub struct Started {
    warnings: Diagnostics,
    platform: Arc<Platform>,
    other_nodes: Vec<String>,
}

impl Started {
    /// What is doubtful in the sources, as text with excerpts. It is empty if nothing is.
    pub fn warnings(&self, colour: bool) -> String {
        self.warnings.render(&self.platform.loader().sources, colour)
    }

    /// Whether the project has read this file, whose path is canonical.
    pub fn has_read(&self, path: &Path) -> bool {
        self.platform.loader().sources.holds(path)
    }

    /// The nodes that run the rest of the project.
    pub fn other_nodes(&self) -> &[String] {
        &self.other_nodes
    }
}

impl Project {
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the agents of a `.mas2j` or `.jcm` file, or one agent named after an `.asl` file.
    pub fn file(mut self, path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        let extension = folkmoot_source::extension(path);
        let folder = path.parent().unwrap_or(Path::new(""));
        if !std::mem::replace(&mut self.has_home, true) {
            self.loader.home = folder.into();
        }
        // Sources are named from the first file's folder, and those of other folders in full.
        let folder = folder
            .strip_prefix(&self.loader.home)
            .map_or_else(|_| std::path::absolute(folder.join(".")).unwrap_or_default(), Path::to_owned);
        match &*extension {
            "asl" if path.exists() => {
                let name = path.file_stem().unwrap_or_default().to_string_lossy().into();
                let file = Some(folder.join(path.file_name().unwrap_or_default()).display().to_string());
                self.declarations.push(Declaration { name, file, ..Declaration::default() });
                self.loader.source_path.extend(Some(folder).filter(|folder| !folder.as_os_str().is_empty()));
            }
            "asl" => self.loader.diagnostics.extend(self.loader.sources.load(path).err()),
            "mas2j" => self.read(path, &folder, None, mas2j::project),
            "jcm" => self.read(path, &folder, None, jcm::project),
            _ => self.loader.diagnostics.push(
                Diagnostic::error("unknown-language", format!("cannot run {}", path.display()))
                    .hint("expected a project (.mas2j, .jcm) or an agent (.asl)"),
            ),
        }
        self
    }

    /// Gives the text of a source file, which agents can then be created from or include by that name.
    pub fn source(mut self, file: &str, text: impl Into<String>) -> Self {
        let id = self.loader.sources.add(file, text);
        self.loader.texts.insert(file.into(), id);
        self
    }

    /// Adds an agent with this source text.
    pub fn agent(self, name: &str, text: impl Into<String>) -> Self {
        let mut project = self.source(&format!("{name}.asl"), text);
        project.declarations.push(Declaration { name: name.into(), ..Declaration::default() });
        project
    }

    /// Adds `name1`, `name2` and so on, all with this source text.
    pub fn agents(self, name: &str, count: usize, text: impl Into<String>) -> Self {
        let mut project = self.agent(name, text);
        project
            .declarations
            .last_mut()
            .into_iter()
            .for_each(|last| last.instances = Some(numbered(name, count)));
        project
    }

    /// Provides an internal action, whose name has a dot: `geo.distance`.
    pub fn action(
        mut self,
        name: &str,
        action: impl Fn(&mut Call) -> Result<bool, Fault> + Send + Sync + 'static,
    ) -> Self {
        let problem = match crate::actions::builtin(name.into()) {
            Some(_) => Some("that is a standard action"),
            None => (!name.contains('.')).then_some("its name needs a dot, as in `geo.distance`"),
        };
        let refusal =
            |why| Diagnostic::error("bad-action", format!("cannot register the action `{name}`: {why}"));
        self.loader.diagnostics.extend(problem.map(refusal));
        self.loader.actions.insert(name.into());
        self.actions.insert(name.into(), Arc::new(action));
        self
    }

    /// Provides an arithmetic function, whose name has a dot: `geo.hypot`.
    pub fn function(
        mut self,
        name: &str,
        arity: usize,
        function: impl Fn(&[Term]) -> Option<f64> + Send + Sync + 'static,
    ) -> Self {
        self.loader.functions.insert((name.into(), arity), name.into());
        self.action(name, move |call| {
            call.argument(arity)?;
            function(&call.arguments()[..arity]).map_or(Ok(false), |value| call.unify(arity, value))
        })
    }

    /// Provides the environment. It stands in for any Java class that a project file names as one.
    pub fn environment(mut self, environment: impl Environment) -> Self {
        self.environment = Some(Box::new(environment));
        self
    }

    /// Connects each `vesna.VesnaAgent` to a body of its own, in place of the headless one.
    pub fn bodies(mut self, bodies: Arc<dyn Bodies>) -> Self {
        self.bodies = Some(bodies);
        self
    }

    /// Loads the sources and adds the agents to a system: all of them, or on an error none.
    pub fn start(mut self, system: &Handle) -> Result<Started, StartError> {
        let instances = self.load(system);
        let Self { mut loader, actions, environment, bodies, placement, mut extensions, .. } = self;
        let diagnostics = std::mem::take(&mut loader.diagnostics);
        if diagnostics.has_errors() {
            return Err(StartError::Input { diagnostics, sources: loader.sources });
        }
        let mut connected = HashMap::default();
        for (name, blueprint) in instances.iter().filter(|(_, blueprint)| blueprint.is_embodied) {
            let Some(bodies) = &bodies else { break };
            let body =
                Embodiment::connect(Arc::clone(bodies), name, blueprint, system).map_err(StartError::Body)?;
            connected.insert(name, Box::new(body));
        }
        extensions
            .launches
            .into_iter()
            .try_for_each(|launch| launch(system))
            .map_err(StartError::Extension)?;
        let platform = Arc::new(Platform {
            has_white_pages: loader.situated,
            loader: Mutex::new(loader),
            actions,
            world: environment.map(|environment| World::new(environment, system.clone())),
            ..Platform::default()
        });
        for (name, blueprint) in &instances {
            let mut agent = Agent::new(name, Arc::clone(blueprint), Arc::clone(&platform));
            agent.body = connected.remove(name);
            agent.faculty = extensions.faculties.remove(name);
            // The names were checked, and only a running system could have taken one since.
            if let Err(taken) = system.spawn(name.as_str(), agent) {
                system.console().warn(name, &taken.to_string());
            }
        }
        Ok(Started { warnings: diagnostics, platform, other_nodes: placement.other_nodes() })
    }

    /// The name of each agent of this node, and what it starts from.
    fn load(&mut self, system: &Handle) -> Vec<(String, Arc<Blueprint>)> {
        self.loader.diagnostics.extend(self.placement.survey(&self.declarations));
        self.install_extensions(system);
        if let (Some((class, span)), None) = (&self.environment_class, &self.environment) {
            self.loader.diagnostics.push(needs_java("the environment", class).at(*span));
        }
        let (mut instances, mut names) = (Vec::new(), HashSet::default());
        for Declaration { name: declared, file, instances: copies, node, mut blueprint, span } in
            std::mem::take(&mut self.declarations)
        {
            blueprint.program =
                self.loader.load(&file.unwrap_or_else(|| format!("{declared}.asl")), Symbol::DEFAULT, span);
            let blueprint = Arc::new(blueprint);
            for name in copies.unwrap_or_else(|| vec![declared.clone()]) {
                if system.exists(&name) || !names.insert(Symbol::new(&name)) {
                    let error =
                        Diagnostic::error("duplicate-agent", format!("there are two agents named `{name}`"));
                    self.loader.diagnostics.push(error.at(span));
                }
                if self.placement.runs_here(&name, &declared, node.as_deref()) {
                    instances.push((name, Arc::clone(&blueprint)));
                }
            }
        }
        self.loader.diagnostics.extend(self.placement.check_not_idle());
        instances
    }
}

fn numbered(name: &str, count: usize) -> Vec<String> {
    (1..=count).map(|number| format!("{name}{number}")).collect()
}

impl Blueprint {
    /// Takes on what a Java class stands for, if that is built in. Returns whether it is.
    pub(crate) fn take_class(&mut self, class: &str) -> bool {
        const STANDARD: [&str; 5] = [
            "jason.asSemantics.Agent",
            "jason.architecture.AgArch",
            "jason.bb.DefaultBeliefBase",
            "jaca.CAgentArch",
            "jacamo.infra.JaCaMoAgArch",
        ];
        let is_embodied = class == "vesna.VesnaAgent";
        self.is_embodied |= is_embodied;
        is_embodied || STANDARD.contains(&class)
    }
}
