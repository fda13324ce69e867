//! One system over several processes, through a NATS broker.
//!
//! The broker only passes frames on, and may lose any. Each pair of nodes keeps a `link` over it: a stream of
//! `record`s with acknowledgements and repeats, as in TCP. So the broker needs no JetStream and no storage.

mod broker;
mod frame;
mod link;
mod node;
mod outbox;
mod record;

use std::marker::PhantomData;
use std::time::Duration;

use folkmoot_runtime::Handle;
use folkmoot_runtime::acl::packed::Codec;

use self::frame::LONGEST_NAME;
pub use self::record::check_frame;
use crate::{ConnectError, Secret, Security, network};

/// Makes a system one node among several. `C` carries native contents as they are.
pub struct Nats<C> {
    settings: Settings,
    codec: PhantomData<fn() -> C>,
}

#[derive(Clone)]
struct Settings {
    url: String,
    node: String,
    system: String,
    expected: Vec<String>,
    wait: Duration,
    patience: Duration,
    user: Option<String>,
    secret: Option<Secret>,
    security: Security,
}

impl<C: Codec> Nats<C> {
    /// `url` is `nats://host:port` or `tls://host:port`, or several such, parted by commas.
    pub fn new(url: &str, node: &str) -> Self {
        let settings = Settings {
            url: url.into(),
            node: node.into(),
            system: "default".into(),
            expected: Vec::new(),
            wait: Duration::from_secs(60),
            patience: Duration::from_secs(10),
            user: None,
            secret: None,
            security: Security::default(),
        };
        Self { settings, codec: PhantomData }
    }

    /// Nodes meet only those of the same system, so that several can share a broker.
    pub fn system(mut self, name: &str) -> Self {
        self.settings.system = name.into();
        self
    }

    /// The nodes to wait for. By default: any one.
    pub fn expect(mut self, nodes: impl IntoIterator<Item: Into<String>>) -> Self {
        self.settings.expected.extend(nodes.into_iter().map(Into::into));
        self
    }

    /// How long to wait for them before going on without, with a warning. By default: a minute.
    pub fn wait(mut self, wait: Duration) -> Self {
        self.settings.wait = wait;
        self
    }

    /// How long a node, or the broker, may be silent before it counts as lost. By default: ten seconds.
    pub fn patience(mut self, patience: Duration) -> Self {
        self.settings.patience = patience;
        self
    }

    /// Logs in with a password or, with no user, a token.
    pub fn login(mut self, user: Option<&str>, secret: Secret) -> Self {
        (self.settings.user, self.settings.secret) = (user.map(String::from), Some(secret));
        self
    }

    pub fn security(mut self, security: Security) -> Self {
        self.settings.security = security;
        self
    }

    /// Connects, and waits for the other nodes. Spawn the first agents before this, so that those nodes know them
    /// from their start. The node leaves when the run ends.
    pub fn join(self, system: &Handle) -> Result<(), ConnectError> {
        let Settings { node, system: name, .. } = &self.settings;
        for (name, what) in [(node, "node"), (name, "system")] {
            if name.is_empty() || name.len() > LONGEST_NAME {
                let cause = format!("a {what}'s name has 1 to {LONGEST_NAME} bytes");
                return Err(ConnectError::new("join", cause, format!("give another (--{what})")));
            }
        }
        system.name_node(node);
        network::serve(system, |opening, closing| {
            node::run::<C>(self.settings, system.clone(), opening, closing)
        })
    }
}
