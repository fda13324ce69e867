//! What agents reach over the network.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use folkmoot_agentspeak::{Bodies, Link, Terms};
use folkmoot_net::Network;
pub use folkmoot_net::xmpp::Xmpp;
pub use folkmoot_net::{ConnectError, Secret, Security};
pub use folkmoot_runtime::acl::spade::Dialect;

/// Makes a system one node among several, which meet through a NATS server.
///
/// ```no_run
/// use folkmoot::agents::{Nats, Project, System};
///
/// let mut system = System::default();
/// let started = Project::new().file("office.jcm").place("nils", "annex").node("annex").start(&system)?;
/// Nats::new("nats://localhost:4222", "annex").system("office").expect(started.other_nodes()).join(&system)?;
/// system.run();
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub type Nats = folkmoot_net::nats::Nats<Terms>;

/// Bodies that are WebSocket servers, as VEsNA's are in Godot. Give it to [`Project::bodies`](super::Project::bodies).
pub struct GodotBodies {
    network: Mutex<Option<Network>>,
    problem: OnceLock<String>,
}

impl GodotBodies {
    pub fn new() -> std::io::Result<Arc<Self>> {
        Ok(Arc::new(Self { network: Mutex::new(Some(Network::new()?)), problem: OnceLock::new() }))
    }

    /// After the run: sends the last frames, and fails if the run was stopped because a body vanished.
    pub fn finish(&self) -> Result<(), String> {
        drop(self.network.lock().unwrap_or_else(PoisonError::into_inner).take());
        self.problem.get().cloned().map_or(Ok(()), Err)
    }
}

impl Bodies for GodotBodies {
    fn connect(
        &self,
        url: &str,
        mind: Box<dyn FnMut(Result<String, String>) + Send>,
    ) -> Result<Link, String> {
        let network = self.network.lock().unwrap_or_else(PoisonError::into_inner);
        let socket = network.as_ref().ok_or("the network has been shut down")?.websocket(url, mind)?;
        Ok(Box::new(move |frame| socket.send(frame)))
    }

    fn vanished(&self, problem: &str) {
        self.problem.get_or_init(|| problem.into());
    }
}
