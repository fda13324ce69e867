//! XMPP as SPADE speaks it. Our agent `ann` is `ann@domain` there, and theirs are known here by their JIDs.
//!
//! The way out is `accounts` and `line`; the way in is `reception`; a `session` drives both for one connection.

mod accounts;
mod line;
mod login;
mod peers;
mod presence;
mod reception;
mod session;
mod stanza;
mod xml;

use std::sync::Arc;
use std::time::Duration;

use folkmoot_runtime::acl::spade::Dialect;
use folkmoot_runtime::{Change, Handle, Text};
use futures_util::future::try_join_all;
use jid::DomainPart;
use tokio::sync::mpsc::unbounded_channel;
use tokio::task::JoinSet;

use self::accounts::{Accounts, Errand};
use self::login::Server;
use self::peers::Peers;
use self::reception::Reception;
use self::session::Session;
pub use self::stanza::decode;
pub use self::xml::{MAX_STANZA_BYTES, MAX_STANZA_DEPTH};
use crate::network::{self, Closing, Opening};
use crate::{ConnectError, Secret, Security};

const CLIENT_PORT: u16 = 5222;
const COMPONENT_PORT: u16 = 5347;

/// Puts a system's agents on an XMPP server.
pub struct Xmpp {
    server: String,
    domain: Option<String>,
    is_component: bool,
    secret: Secret,
    registers: bool,
    contacts: Vec<(String, String)>,
    dialects: Vec<(String, Dialect)>,
    trusted: Vec<String>,
    patience: Duration,
    security: Security,
}

impl Xmpp {
    /// Each agent logs in to an account of its own at `host` or `host:port`, all with one password.
    pub fn client(server: &str, password: Secret) -> Self {
        Self {
            server: server.into(),
            domain: None,
            is_component: false,
            secret: password,
            registers: false,
            contacts: Vec::new(),
            dialects: Vec::new(),
            trusted: Vec::new(),
            patience: Duration::from_secs(10),
            security: Security::default(),
        }
    }

    /// All agents share one connection, that of the server's component `domain`, and need no accounts.
    pub fn component(server: &str, domain: &str, secret: Secret) -> Self {
        Self { is_component: true, ..Self::client(server, secret).domain(domain) }
    }

    /// The domain of the accounts. By default: the server's host.
    pub fn domain(mut self, domain: &str) -> Self {
        self.domain = Some(domain.into());
        self
    }

    /// Creates the accounts that do not exist.
    pub fn register(mut self) -> Self {
        self.registers = true;
        self
    }

    /// Gives a JID a plain name. It then counts as one of the system's agents, and gets broadcasts.
    pub fn contact(mut self, name: &str, jid: &str) -> Self {
        self.contacts.push((name.into(), jid.into()));
        self
    }

    /// How to write to a contact, a JID, `*@domain` or `*`, before it has shown that by writing.
    pub fn dialect(mut self, whom: &str, dialect: Dialect) -> Self {
        self.dialects.push((whom.into(), dialect));
        self
    }

    /// Lets a contact, a JID, `*@domain` or `*` send plans and rules, and so run any code in the agents.
    pub fn trust(mut self, whom: &str) -> Self {
        self.trusted.push(whom.into());
        self
    }

    /// How long messages wait for a broken connection before they are returned. By default: ten seconds.
    pub fn patience(mut self, patience: Duration) -> Self {
        self.patience = patience;
        self
    }

    pub fn security(mut self, security: Security) -> Self {
        self.security = security;
        self
    }

    /// Connects the agents that exist, and waits for that. Later ones are connected as they are spawned.
    /// The system no longer ends by going quiet.
    pub fn connect(self, system: &Handle) -> Result<(), ConnectError> {
        let peers = self.peers().map_err(|cause| ConnectError::new("use an XMPP address", cause, ""))?;
        let (server, patience) = (Arc::new(self.server()?), self.patience);
        network::serve(system, |opening, closing| {
            run(server, peers, patience, system.clone(), opening, closing)
        })
    }

    fn peers(&self) -> Result<Peers, String> {
        let pattern = |whom: &String| {
            peers::pattern(self.contacts.iter().find(|(name, _)| name == whom).map_or(whom, |(_, jid)| jid))
        };
        let mut peers = Peers::default();
        for (name, jid) in &self.contacts {
            peers.contacts.push((name.into(), peers::parse(jid)?.bare));
        }
        for (whom, dialect) in &self.dialects {
            peers.dialects.push((pattern(whom)?, dialect.clone()));
        }
        peers.trusted = self.trusted.iter().map(pattern).collect::<Result<_, _>>()?;
        Ok(peers)
    }

    fn server(&self) -> Result<Server, ConnectError> {
        let refuse = |cause: &str, advice| ConnectError::new("use that XMPP server", cause, advice);
        let usual_port = if self.is_component { COMPONENT_PORT } else { CLIENT_PORT };
        let (host, port) = match self.server.rsplit_once(':').filter(|_| !self.server.ends_with(']')) {
            Some((host, port)) => (host, port.parse().ok()),
            None => (&*self.server, Some(usual_port)),
        };
        // The text is not shown, since it may hold a password.
        let port = port.filter(|_| !host.is_empty() && !host.contains(['@', '/']));
        let port =
            port.ok_or_else(|| refuse("its address is not a host and a port", "write HOST or HOST:PORT"))?;
        let domain = self.domain.as_deref().unwrap_or(host);
        let domain = DomainPart::new(domain).map_err(|_| refuse(&format!("`{domain}` is no domain"), ""))?;
        if self.is_component && !self.security.allows_plaintext_to(host) {
            let advice = "run on the server's machine or through a tunnel; on a network that you trust, allow plain text (--allow-plaintext)";
            return Err(refuse("a component's connection has no TLS, and that is another machine", advice));
        }
        let tls = (!self.is_component).then(|| self.security.tls()).transpose()?;
        let address = (host.trim_matches(['[', ']']).into(), port);
        Ok(Server::new(address, domain.as_str().into(), self.secret.clone(), tls, self.registers))
    }
}

async fn run(
    server: Arc<Server>,
    peers: Peers,
    patience: Duration,
    system: Handle,
    opening: Opening,
    mut closing: Closing,
) {
    let contacts = Vec::from_iter(peers.contacts.iter().map(|(name, _)| name.clone()));
    let (errand, mut errands) = unbounded_channel();
    let accounts = Arc::new(Accounts::new(&server.domain, server.is_component(), peers, errand));
    let (_hold, gateway) = (system.hold(), system.attach(accounts.clone()).into());
    let reception = Arc::new(Reception { system, accounts, gateway });
    let session =
        |line| Session { server: Arc::clone(&server), reception: Arc::clone(&reception), line, patience };
    let sort = |errand| match errand {
        Errand::Connect(line) => Some(line),
        Errand::Warn(warning) => {
            reception.system.warn_user(&warning);
            None
        }
    };
    let lines = Vec::from_iter(std::iter::from_fn(|| errands.try_recv().ok()).filter_map(sort));
    let opened = async {
        contacts.into_iter().try_for_each(|name| introduce(&reception, name))?;
        try_join_all(lines.iter().map(|line| server.open(&line.user))).await
    };
    let mut sessions: JoinSet<()> = match opened.await {
        Ok(streams) => {
            lines.into_iter().zip(streams).map(|(line, stream)| session(line).run(Some(stream))).collect()
        }
        Err(error) => return opening.send(Err(error)).unwrap_or(()),
    };
    let _ = opening.send(Ok(()));
    loop {
        tokio::select! {
            biased;
            Some(errand) = errands.recv() => sort(errand).into_iter().for_each(|line| _ = sessions.spawn(session(line).run(None))),
            Some(_) = sessions.join_next() => {}
            _ = &mut closing => break,
        }
    }
    reception.accounts.close();
    sessions.join_all().await;
}

fn introduce(reception: &Reception, agent: Text) -> Result<(), ConnectError> {
    let taken = |cause: &dyn std::fmt::Display| {
        ConnectError::new(format!("name a contact `{agent}`"), cause, "choose another name")
    };
    if reception.system.exists(&agent) {
        return Err(taken(&"that name is taken"));
    }
    reception
        .gateway
        .lock()
        .apply(Change::Spawned { agent: agent.clone(), life: 0 })
        .map_err(|error| taken(&error))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_component_leaves_this_machine_only_if_that_is_allowed() {
        let component = |server| Xmpp::component(server, "c.example.org", Secret::new("s"));
        let address =
            |xmpp: Xmpp| xmpp.server().map(|server| (server.host, server.port)).map_err(|error| error.cause);
        assert_eq!(address(component("[::1]")), Ok(("::1".into(), 5347)));
        assert!(address(component("example.org:1")).unwrap_err().contains("no TLS"));
        let lax = Security { allow_plaintext: true, ..Security::default() };
        assert_eq!(address(component("example.org:1").security(lax)), Ok(("example.org".into(), 1)));
    }
}
