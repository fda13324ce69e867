//! The options of `folkmoot run` that reach other processes.

use std::path::PathBuf;
use std::time::Duration;

use folkmoot::agents::{ConnectError, Handle, MAIN_NODE, Nats, Project, Secret, Security, Started};

use crate::cli::console;

const NATS_SECRET: &str = "FOLKMOOT_NATS_SECRET";

#[derive(clap::Args)]
#[group(skip)]
#[command(group(clap::ArgGroup::new("server").multiple(true).conflicts_with("virtual_time")))]
pub struct Args {
    #[command(flatten, next_help_heading = "Several nodes")]
    nodes: Nodes,
    /// Trust the certificates in this PEM file, in place of the system's
    #[arg(long, value_name = "FILE", requires = "server", help_heading = "Connections")]
    ca: Option<PathBuf>,
    /// Let a connection to another machine go without TLS
    #[arg(long, requires = "server", help_heading = "Connections")]
    allow_plaintext: bool,
    /// How long a node or a server may be out of reach before its messages are returned
    #[arg(long, value_name = "SECONDS", value_parser = console::seconds, default_value = "10")]
    #[arg(requires = "server", help_heading = "Connections")]
    patience: Duration,
}

#[derive(clap::Args)]
struct Nodes {
    /// Run as one node of several, through this NATS server
    #[arg(long, value_name = "URL", group = "server")]
    nats: Option<String>,
    /// This node's name
    #[arg(long, value_name = "NAME", default_value = MAIN_NODE, requires = "nats")]
    node: String,
    /// Run an agent on a node; `*` stands for all that have no place (repeatable)
    #[arg(long, value_name = "AGENT=NODE", value_parser = pair, value_delimiter = ',', requires = "nats")]
    place: Vec<(String, String)>,
    /// Meet only the nodes that give this name [default: the project's name]
    #[arg(long, value_name = "NAME", requires = "nats")]
    system: Option<String>,
    /// Wait for this node, besides those that agents are placed on (repeatable)
    #[arg(long, value_name = "NODE", value_delimiter = ',', requires = "nats")]
    expect: Vec<String>,
    /// How long to wait for the other nodes before starting without them
    #[arg(long, value_name = "SECONDS", value_parser = console::seconds, default_value = "60", requires = "nats")]
    wait: Duration,
    /// Start without waiting for a first other node, and keep running when all is quiet
    #[arg(long, requires = "nats")]
    stay: bool,
    /// The user to log in as; without it the secret is a token
    #[arg(long, value_name = "USER", requires = "nats")]
    nats_user: Option<String>,
    /// Read the password or token from this file [default: $FOLKMOOT_NATS_SECRET]
    #[arg(long, value_name = "FILE", requires = "nats")]
    nats_secret_file: Option<PathBuf>,
}

fn pair(text: &str) -> Result<(String, String), String> {
    let parts = text.split_once('=').map(|(key, value)| (key.trim(), value.trim()));
    let parts = parts.filter(|(key, value)| !key.is_empty() && !value.is_empty());
    parts
        .map(|(key, value)| (key.into(), value.into()))
        .ok_or_else(|| "expected two names with `=` between".into())
}

fn secret(file: Option<&PathBuf>, variable: &str) -> Result<Option<Secret>, ConnectError> {
    Ok(file.map(Secret::from_file).transpose()?.or_else(|| Secret::from_env(variable)))
}

impl Args {
    /// Keeps the project's agents that belong on this node.
    pub fn place(&self, project: Project) -> Project {
        let Nodes { nats: Some(_), node, place, .. } = &self.nodes else { return project };
        place.iter().fold(project.node(node), |project, (agent, node)| project.place(agent, node))
    }

    /// Makes the connections that were asked for. They close when the run ends.
    pub fn connect(
        &self,
        system: &Handle,
        project: Option<&str>,
        started: &Started,
    ) -> Result<(), ConnectError> {
        let security = Security { ca: self.ca.clone(), allow_plaintext: self.allow_plaintext };
        let nodes = &self.nodes;
        let Some(url) = &nodes.nats else { return Ok(()) };
        let expected = Vec::from_iter(started.other_nodes().iter().chain(&nodes.expect));
        let wait = if nodes.stay && expected.is_empty() { Duration::ZERO } else { nodes.wait };
        let mut nats = Nats::new(url, &nodes.node)
            .expect(expected)
            .wait(wait)
            .patience(self.patience)
            .security(security);
        if let Some(name) = nodes.system.as_deref().or(project) {
            nats = nats.system(name);
        }
        if let Some(secret) = secret(nodes.nats_secret_file.as_ref(), NATS_SECRET)? {
            nats = nats.login(nodes.nats_user.as_deref(), secret);
        }
        if nodes.stay {
            let hold = system.hold();
            system.on_end(move |_| drop(hold));
        }
        nats.join(system)
    }
}
