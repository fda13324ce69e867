//! Which node runs which agent.

use std::collections::BTreeSet;

use folkmoot_source::Diagnostic;

use super::{Declaration, Project};

/// The node of the agents that have no place, in a project where some have one.
pub const MAIN_NODE: &str = "main";
/// Stands for every agent that has no place.
const THE_REST: &str = "*";

#[derive(Default)]
pub(super) struct Placement {
    /// Without it, all agents run here.
    here: Option<String>,
    /// Agents and their nodes. They overrule the project file, and the last counts.
    given: Vec<(String, String)>,
    has_places: bool,
    nodes: BTreeSet<String>,
}

impl Project {
    /// Starts only the agents that are placed on this node; all of them, if none is placed anywhere.
    pub fn node(mut self, name: &str) -> Self {
        self.placement.here = Some(name.into());
        self
    }

    /// Places an agent, all the instances of a declaration or, with `*`, all that have no other place.
    pub fn place(mut self, agent: &str, node: &str) -> Self {
        self.placement.given.push((agent.into(), node.into()));
        self
    }

    /// The name that the first project file gives the system.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }
}

impl Placement {
    /// Returns an error for each place that was given to no agent.
    pub fn survey(&mut self, declarations: &[Declaration]) -> Vec<Diagnostic> {
        self.has_places = !self.given.is_empty() || declarations.iter().any(|agent| agent.node.is_some());
        let names = || {
            let instances = declarations.iter().flat_map(|agent| agent.instances.iter().flatten());
            declarations.iter().map(|agent| &agent.name).chain(instances).map(String::as_str)
        };
        let strays =
            self.given.iter().filter(|(agent, _)| agent != THE_REST && !names().any(|name| name == agent));
        let report = |(agent, node): &(String, String)| {
            Diagnostic::error("unknown-agent", format!("there is no agent `{agent}` to place on `{node}`"))
                .suggest(agent, names())
        };
        strays.map(report).collect()
    }

    /// Whether this node runs the instance `name` of a declaration, which the project file puts on `declared`.
    pub fn runs_here(&mut self, name: &str, declaration: &str, declared: Option<&str>) -> bool {
        let Some(here) = self.here.as_ref().filter(|_| self.has_places) else { return true };
        let given =
            |agent: &str| self.given.iter().rfind(|(placed, _)| placed == agent).map(|(_, node)| &**node);
        let node = given(name).or(given(declaration)).or(declared).or(given(THE_REST)).unwrap_or(MAIN_NODE);
        if !self.nodes.contains(node) {
            self.nodes.insert(node.into());
        }
        node == here
    }

    /// An error if all agents went to other nodes, which is most likely a slip in a name.
    pub fn check_not_idle(&self) -> Option<Diagnostic> {
        let here = self.here.as_ref().filter(|here| !self.nodes.is_empty() && !self.nodes.contains(*here))?;
        let nodes = self.other_nodes().join("`, `");
        let hint = format!("the agents are on `{nodes}`; one that has no place runs on `{MAIN_NODE}`");
        Some(Diagnostic::error("idle-node", format!("no agent is placed on the node `{here}`")).hint(hint))
    }

    pub fn other_nodes(&self) -> Vec<String> {
        self.nodes.iter().filter(|node| Some(*node) != self.here.as_ref()).cloned().collect()
    }
}
