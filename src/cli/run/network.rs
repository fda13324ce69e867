//! The options of `folkmoot run` that reach other processes.

use std::path::PathBuf;
use std::time::Duration;

use folkmoot::agents::{
    ConnectError, Dialect, Handle, MAIN_NODE, Nats, Project, Secret, Security, Started, Xmpp,
};

use crate::cli::console;

const NATS_SECRET: &str = "FOLKMOOT_NATS_SECRET";
const XMPP_SECRET: &str = "FOLKMOOT_XMPP_SECRET";

#[derive(clap::Args)]
#[group(skip)]
#[command(group(clap::ArgGroup::new("server").multiple(true).conflicts_with("virtual_time")))]
pub struct Args {
    #[command(flatten, next_help_heading = "Several nodes")]
    nodes: Nodes,
    #[command(flatten, next_help_heading = "XMPP and SPADE")]
    spade: Spade,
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

#[derive(clap::Args)]
struct Spade {
    /// Put the agents on this XMPP server, each with an account of its name
    #[arg(long, value_name = "HOST[:PORT]", group = "server")]
    xmpp: Option<String>,
    /// The domain of the accounts [default: HOST]
    #[arg(long, value_name = "DOMAIN", requires = "xmpp")]
    xmpp_domain: Option<String>,
    /// Create the accounts that do not exist
    #[arg(long, requires = "xmpp")]
    xmpp_register: bool,
    /// Connect as this component, which carries all agents and needs no accounts
    #[arg(long, value_name = "DOMAIN", requires = "xmpp", conflicts_with_all = ["xmpp_domain", "xmpp_register"])]
    xmpp_component: Option<String>,
    /// Read the accounts' password or the component's secret from this file [default: $FOLKMOOT_XMPP_SECRET]
    #[arg(long, value_name = "FILE", requires = "xmpp")]
    xmpp_secret_file: Option<PathBuf>,
    /// Give a JID a plain name, which makes it one of the system's agents (repeatable)
    #[arg(long, value_name = "NAME=JID", value_parser = pair, value_delimiter = ',', requires = "xmpp")]
    contact: Vec<(String, String)>,
    /// How to write to a contact, a JID, *@DOMAIN or *: bdi, local-time, conversation-id, or spellings such as
    /// query_ref (repeatable)
    #[arg(long, value_name = "WHOM=WORD,...", value_parser = dialect, requires = "xmpp")]
    dialect: Vec<(String, Dialect)>,
    /// Take plans and rules from a contact, a JID or *@DOMAIN, who can then run any code here (repeatable)
    #[arg(long, value_name = "WHOM", value_delimiter = ',', requires = "xmpp")]
    trust: Vec<String>,
}

fn dialect(text: &str) -> Result<(String, Dialect), String> {
    let (whom, words) = pair(text)?;
    Ok((whom, words.parse()?))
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

fn no_secret(server: &str, variable: &str) -> ConnectError {
    ConnectError {
        step: format!("log in to the {server} server"),
        cause: "no password or secret is given".into(),
        advice: format!("set {variable}, or use --{}-secret-file", server.to_lowercase()),
    }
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
        timeout: Option<Duration>,
    ) -> Result<(), ConnectError> {
        let security = Security { ca: self.ca.clone(), allow_plaintext: self.allow_plaintext };
        // Other nodes start as soon as this one has joined, so that comes last.
        if let Some(xmpp) = self.spade.xmpp()? {
            xmpp.patience(self.patience).security(security.clone()).connect(system)?;
        }
        let Some(nats) = self.nodes.nats(project, started, timeout)? else { return Ok(()) };
        if self.nodes.stay {
            let hold = system.hold();
            system.on_end(move |_| drop(hold));
        }
        nats.patience(self.patience).security(security).join(system)
    }
}

impl Nodes {
    fn nats(
        &self,
        project: Option<&str>,
        started: &Started,
        timeout: Option<Duration>,
    ) -> Result<Option<Nats>, ConnectError> {
        let Some(url) = &self.nats else { return Ok(None) };
        let expected = Vec::from_iter(started.other_nodes().iter().chain(&self.expect));
        let wait = if self.stay && expected.is_empty() { Duration::ZERO } else { self.wait };
        let nats = Nats::new(url, &self.node)
            .expect(expected)
            .wait(timeout.map_or(wait, |timeout| wait.min(timeout)));
        let nats = self.system.as_deref().or(project).into_iter().fold(nats, Nats::system);
        let secret = secret(self.nats_secret_file.as_ref(), NATS_SECRET)?;
        if self.nats_user.is_some() && secret.is_none() {
            return Err(no_secret("NATS", NATS_SECRET));
        }
        Ok(Some(secret.into_iter().fold(nats, |nats, secret| nats.login(self.nats_user.as_deref(), secret))))
    }
}

impl Spade {
    fn xmpp(&self) -> Result<Option<Xmpp>, ConnectError> {
        let Some(server) = &self.xmpp else { return Ok(None) };
        let secret = secret(self.xmpp_secret_file.as_ref(), XMPP_SECRET)?
            .ok_or_else(|| no_secret("XMPP", XMPP_SECRET))?;
        let mut xmpp = match &self.xmpp_component {
            Some(domain) => Xmpp::component(server, domain, secret),
            None => self.xmpp_domain.as_deref().into_iter().fold(Xmpp::client(server, secret), Xmpp::domain),
        };
        if self.xmpp_register {
            xmpp = xmpp.register();
        }
        xmpp = self.contact.iter().fold(xmpp, |xmpp, (name, jid)| xmpp.contact(name, jid));
        xmpp = self.dialect.iter().fold(xmpp, |xmpp, (whom, dialect)| xmpp.dialect(whom, dialect.clone()));
        Ok(Some(self.trust.iter().fold(xmpp, |xmpp, whom| xmpp.trust(whom))))
    }
}
