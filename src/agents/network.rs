//! What agents reach over the network.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use folkmoot_agentspeak::{Bodies, Link};
use folkmoot_net::Network;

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
