//! The `protocol` blocks of a project file.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::time::Duration;

use folkmoot_agentspeak::{Block, Extension, Setting, Setup, Word};
use folkmoot_source::Diagnostic;

use super::agentspeak::{Roles, add_actions};
use super::{Cast, Player, Udp};

const KEYS: [&str; 6] = ["roles", "name", "retention", "abandon", "shuffle", "udp"];

/// Lets the AgentSpeak agents of a `Project` play roles: those that its files declare, and those given here.
#[derive(Default)]
pub struct Protocols {
    casts: Vec<Cast>,
}

impl Protocols {
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a cast that is made in Rust, so that Rust agents can have [`Part`](super::Part)s in it too.
    pub fn cast(mut self, cast: &Cast) -> Self {
        self.casts.push(cast.clone());
        self
    }
}

impl Extension for Protocols {
    fn keyword(&self) -> &str {
        "protocol"
    }

    fn install(self: Box<Self>, blocks: Vec<Block>, setup: &mut Setup) {
        add_actions(setup);
        let (mut casts, mut addresses) = (self.casts, BTreeMap::new());
        for block in &blocks {
            if casts.iter().any(|cast| cast.name() == block.name.text) {
                let message = format!("two protocols are declared as `{}`", block.name.text);
                setup.report(Diagnostic::error("duplicate-name", message).at(block.name.span));
            }
            match declare(block, setup, &mut addresses) {
                Ok(cast) => casts.push(cast),
                Err(error) => error.into_iter().for_each(|error| setup.report(error)),
            }
        }
        let agents: BTreeSet<_> = casts.iter().flat_map(|cast| &cast.0.agents).collect();
        agents.iter().for_each(|agent| setup.faculty(agent, Roles::new(Player::new(agent, &casts))));
        if addresses.is_empty() {
            return;
        }
        let mut udp = Udp::new(&casts);
        for (agent, address) in addresses {
            if setup.runs_here(&agent) {
                udp = udp.listen(&agent, address);
            } else if !setup.has_agent(&agent) {
                udp = udp.peer(&agent, address);
            }
        }
        setup.on_launch(move |system| udp.start(system).map_err(|error| error.to_string()));
    }
}

/// With no error, it has been reported.
fn declare(
    block: &Block,
    setup: &mut Setup,
    addresses: &mut BTreeMap<String, SocketAddr>,
) -> Result<Cast, Option<Diagnostic>> {
    block.settings.iter().try_for_each(check_form)?;
    let single =
        |key| block.settings.iter().rfind(|setting| setting.key.text == key).map(|setting| &setting.value);
    let pairs = |key| {
        let settings = block.settings.iter().filter(move |setting| setting.key.text == key);
        settings.filter_map(|setting| Some((setting.name.as_ref()?, &setting.value)))
    };
    let file = setup.load(block).ok_or(None)?;
    let (sources, diagnostics) = setup.files();
    let protocols = folkmoot_bspl::read(sources, file, diagnostics).ok_or(None)?;
    let protocol =
        folkmoot_bspl::choose(&protocols, single("name").map(|name| &*name.text)).map_err(|error| {
            error.at(single("name").unwrap_or(&block.file).span).hint("choose one with `name:`")
        })?;
    let roles: Vec<_> = pairs("roles").map(|(role, agent)| (&*role.text, &*agent.text)).collect();
    let mut cast = Cast::checked(&block.name.text, protocol, &roles).map_err(|(at, error)| {
        error.at(at.and_then(|at| pairs("roles").nth(at)).map_or(block.name.span, |(role, _)| role.span))
    })?;
    for (agent, written) in pairs("udp") {
        let refuse =
            |problem| Diagnostic::error("bad-option", format!("`{}` {problem}", agent.text)).at(agent.span);
        if roles.iter().all(|(_, player)| *player != agent.text) {
            return Err(Some(
                refuse("plays no role here").suggest(&agent.text, roles.iter().map(|role| role.1)),
            ));
        }
        let address = address(written)?;
        if addresses.insert(agent.text.clone(), address).is_some_and(|other| other != address) {
            return Err(Some(refuse("already has another address")));
        }
    }
    check_reach(&cast, &pairs("roles").map(|(_, agent)| agent).collect::<Vec<_>>(), setup, addresses)?;
    for (key, apply) in [
        ("retention", Cast::retention as fn(_, _) -> _),
        ("abandon", Cast::abandon),
        ("shuffle", Cast::shuffle),
    ] {
        if let Some(written) = single(key) {
            cast = apply(cast, seconds(written)?);
        }
    }
    Ok(cast)
}

/// Each agent must be here or have an address, and so must whoever a peer sends to.
fn check_reach(
    cast: &Cast,
    agents: &[&Word],
    setup: &Setup,
    addresses: &BTreeMap<String, SocketAddr>,
) -> Result<(), Diagnostic> {
    let (script, players) = (&cast.layout().script, &cast.0.agents);
    for Word { text: agent, span } in agents.iter().filter(|agent| !addresses.contains_key(&agent.text)) {
        let port = format!("give its port: `udp: {agent} = 8001`");
        if !setup.has_agent(agent) {
            let error = Diagnostic::error("unknown-agent", format!("there is no agent `{agent}`")).at(*span);
            return Err(error
                .hint(format!("declare it or, if it runs elsewhere, {port}"))
                .suggest(agent, setup.agents()));
        }
        let is_peer = |&role: &usize| {
            addresses.contains_key(players[role].as_str()) && !setup.has_agent(&players[role])
        };
        let hears =
            |message| cast.layout().message(message).recipients.iter().any(|&role| players[role] == **agent);
        if let Some(peer) = (0..players.len()).filter(is_peer).find(|&role| script.sent_by(role).any(hears)) {
            let error =
                Diagnostic::error("bad-option", format!("`{}` cannot reach `{agent}`", players[peer]));
            return Err(error.at(*span).hint(port));
        }
    }
    Ok(())
}

fn check_form(Setting { key, name, value }: &Setting) -> Result<(), Diagnostic> {
    let problem = match (&*key.text, name) {
        ("roles", None) => "expected `Role = agent`".into(),
        ("udp", None) => "expected `agent = port` or `agent = \"host:port\"`".into(),
        ("roles" | "udp", Some(_)) => return Ok(()),
        (other, _) if !KEYS.contains(&other) => {
            let error = Diagnostic::error("bad-option", format!("a protocol has no setting `{other}`"));
            return Err(error.at(key.span).hint(format!("it has {}", KEYS.join(", "))).suggest(other, KEYS));
        }
        (_, None) => return Ok(()),
        (other, Some(_)) => format!("`{other}` takes a plain value"),
    };
    Err(Diagnostic::error("bad-option", problem).at(value.span))
}

fn seconds(written: &Word) -> Result<Duration, Diagnostic> {
    let duration = written.text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or_else(|| Diagnostic::error("bad-option", "expected a number of seconds").at(written.span))
}

/// A bare port is on loopback. Of a host's addresses IPv4 is preferred, since Python agents use no other.
fn address(written: &Word) -> Result<SocketAddr, Diagnostic> {
    let found = match written.text.parse::<u16>() {
        Ok(port) => Some((Ipv4Addr::LOCALHOST, port).into()),
        Err(_) => written.text.to_socket_addrs().ok().and_then(|all| all.min_by_key(SocketAddr::is_ipv6)),
    };
    found.filter(|address| address.port() != 0).ok_or_else(|| {
        let message = format!("`{}` is neither a port nor the \"host:port\" of a known host", written.text);
        Diagnostic::error("bad-option", message).at(written.span)
    })
}
