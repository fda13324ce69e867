//! A protocol, and the agents that play its roles.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use folkmoot_bspl::Protocol;
use folkmoot_runtime::Text;
use folkmoot_source::{Diagnostic, Diagnostics, FileId, Sources};

use super::Instance;
use super::layout::Layout;

/// Why a protocol could not be set up, in words for the user.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(pub(super) String);

/// How long an enactment is remembered after its last message.
#[derive(Clone, Copy)]
pub(super) struct Windows {
    pub retention: Duration,
    pub abandonment: Option<Duration>,
}

impl Windows {
    pub fn first(self) -> Duration {
        self.abandonment.map_or(self.retention, |window| window.min(self.retention))
    }
}

/// A protocol with one agent for each role, under a name. The Python `bspl` package calls this a system.
///
/// It is cheap to clone. Give each agent's [`Player`](super::Player) the same one.
#[derive(Clone)]
pub struct Cast(pub(super) Arc<Company>);

#[derive(Clone)]
pub(super) struct Company {
    pub name: Text,
    pub layout: Arc<Layout>,
    /// By role.
    pub agents: Vec<Text>,
    pub windows: Windows,
    pub shuffle: Option<Duration>,
}

impl Cast {
    /// How long a finished enactment is remembered, unless [`Cast::retention`] says otherwise.
    pub const RETENTION: Duration = Duration::from_secs(60);

    /// `roles` pairs each of the protocol's roles with an agent's name.
    pub fn new(name: &str, protocol: &Protocol, roles: &[(&str, &str)]) -> Result<Self, SetupError> {
        Self::checked(name, protocol, roles).map_err(|(_, error)| SetupError(error.message))
    }

    /// Takes the protocol of a `.bspl` file that no other there refers to.
    pub fn load(name: &str, path: impl AsRef<Path>, roles: &[(&str, &str)]) -> Result<Self, SetupError> {
        let mut sources = Sources::new();
        let file = sources.load(path.as_ref());
        Self::read(name, &sources, file, roles)
    }

    /// Like [`Cast::load`], from the text of a file.
    pub fn parse(name: &str, text: &str, roles: &[(&str, &str)]) -> Result<Self, SetupError> {
        let mut sources = Sources::new();
        let file = sources.add(format!("{name}.bspl"), text);
        Self::read(name, &sources, Ok(file), roles)
    }

    fn read(
        name: &str,
        sources: &Sources,
        file: Result<FileId, Diagnostic>,
        roles: &[(&str, &str)],
    ) -> Result<Self, SetupError> {
        let mut diagnostics = Diagnostics::new();
        let file = file.map_err(|error| diagnostics.push(error)).ok();
        let protocols = file.and_then(|file| folkmoot_bspl::read(sources, file, &mut diagnostics));
        let protocols =
            protocols.ok_or_else(|| SetupError(diagnostics.render(sources, false).trim_end().into()))?;
        let protocol = folkmoot_bspl::choose(&protocols, None).map_err(|error| SetupError(error.message))?;
        Self::new(name, protocol, roles)
    }

    /// An error comes with the index of the pair that is at fault, if one is.
    pub(super) fn checked(
        name: &str,
        protocol: &Protocol,
        roles: &[(&str, &str)],
    ) -> Result<Self, (Option<usize>, Diagnostic)> {
        let names = || protocol.roles.iter().map(|role| role.name.as_str());
        let mut agents = vec![None; protocol.roles.len()];
        for (at, &(role, agent)) in roles.iter().enumerate() {
            let Some(index) = names().position(|known| known == role) else {
                let error =
                    Diagnostic::error("unknown-name", format!("`{}` has no role `{role}`", protocol.name));
                return Err((Some(at), error.suggest(role, names())));
            };
            if let Some(first) = agents[index].replace(Text::from(agent)) {
                let error = Diagnostic::error("bad-role", format!("`{first}` already plays `{role}`"));
                return Err((Some(at), error.hint("declare the protocol once for each set of agents")));
            }
        }
        let played = |(agent, role): (Option<Text>, &str)| {
            agent.ok_or_else(|| {
                (None, Diagnostic::error("bad-role", format!("nobody plays `{role}` in `{name}`")))
            })
        };
        Ok(Self(Arc::new(Company {
            name: name.into(),
            agents: agents.into_iter().zip(names()).map(played).collect::<Result<_, _>>()?,
            layout: Arc::new(Layout::new(protocol)),
            windows: Windows { retention: Self::RETENTION, abandonment: None },
            shuffle: None,
        })))
    }

    /// Sets how long a role remembers a finished enactment after its last message.
    pub fn retention(mut self, window: Duration) -> Self {
        Arc::make_mut(&mut self.0).windows.retention = window;
        self
    }

    /// Gives up an unfinished enactment, with a warning, after this long without a message. By default, never.
    pub fn abandon(mut self, window: Duration) -> Self {
        Arc::make_mut(&mut self.0).windows.abandonment = Some(window);
        self
    }

    /// For testing: delays each message at random by up to this long, and delivers some of them twice.
    pub fn shuffle(mut self, longest: Duration) -> Self {
        Arc::make_mut(&mut self.0).shuffle = Some(longest);
        self
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// A message with no values yet, to be filled and emitted.
    ///
    /// # Panics
    /// If the protocol has no such message.
    pub fn form(&self, message: &str) -> Instance {
        let layout = &self.0.layout;
        let Some(message) = layout.named(message) else {
            panic!("`{}` has no message `{message}`", layout.script.protocol.name)
        };
        Instance { cast: self.clone(), message, term: layout.blank(message) }
    }

    pub(super) fn layout(&self) -> &Layout {
        &self.0.layout
    }
}
