//! What the kernel asks of a way to agents in other processes.
//!
//! Such an agent has a *stand-in* here: a name and an address like any other, whose mailbox accepts nothing.
//! So names, regions, the directory and watching treat it as they treat all agents, and its mail is handed to
//! a transport only where local delivery has already failed, at no cost to local messages.

use std::sync::Arc;

use foldhash::HashMap;
use folkmoot_acl::{Message, Text};

use super::handle::Shared;
use super::registry::Address;
use super::scheduler::Queue;
use super::{Event, Loss, Offer};

/// Carries what is meant for agents elsewhere. Calls come from several threads, in the order in which things
/// happened. They must neither block nor call back into the system.
pub trait Transport: Send + Sync + 'static {
    /// Takes a parcel and returns the backlog, or says why it cannot be carried.
    fn carry(&self, parcel: Parcel) -> Result<usize, String>;

    /// How much is on its way. Above 1,024, agents that keep sending are slowed.
    fn backlog(&self) -> usize;

    /// Told first how things stand in this system, and then of each change.
    fn announce(&self, change: &Change);

    /// Whether it reaches an agent of this name, of which the system has not been told.
    fn claims(&self, _name: &str) -> bool {
        false
    }

    /// Whether `sender` may give agents code to run, and have them speak for it.
    fn trusts(&self, sender: &str) -> bool;
}

/// Something for an agent elsewhere.
#[derive(Clone, Copy, Debug)]
pub enum Parcel<'a> {
    /// A message to its one receiver.
    Message(&'a Message),
    Overheard {
        agent: &'a str,
        message: &'a Message,
    },
    /// A message from there that reached nobody here.
    Returned {
        message: &'a Message,
        why: &'a str,
    },
    Kill {
        agent: &'a str,
    },
}

/// What the parts of a system must know of each other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    /// `life` tells apart agents that bear one name after each other.
    Spawned {
        agent: Text,
        life: u64,
    },
    Ended {
        agent: Text,
        life: u64,
    },
    Offered(Offer),
    Withdrawn(Offer),
    /// Of moves that cross, the one with the higher `version` counts everywhere.
    Moved {
        agent: Text,
        region: Option<Text>,
        version: u64,
    },
}

#[derive(Clone)]
pub(super) struct Route {
    pub agent: Text,
    pub transport: Arc<dyn Transport>,
}

#[derive(Default)]
pub(super) struct Routes {
    pub by_address: HashMap<Address, Route>,
    /// For each transport, the one address of all the names that it claims.
    pub catch_alls: Vec<Address>,
}

impl Routes {
    pub fn claimant(&self, name: &str) -> Option<Address> {
        self.catch_alls.iter().copied().find(|address| self.by_address[address].transport.claims(name))
    }
}

/// The transports. Their lock is held across a change and its announcement, so that one that is being attached
/// misses nothing.
#[derive(Default)]
pub(super) struct Audience(pub Vec<Arc<dyn Transport>>);

impl Audience {
    #[inline]
    pub fn announce(&self, change: impl FnOnce() -> Change) {
        if !self.0.is_empty() {
            let change = change();
            self.0.iter().for_each(|transport| transport.announce(&change));
        }
    }
}

impl Shared {
    /// Posts to a mailbox that accepts nothing: a stand-in's, or that of an agent that has ended.
    #[cold]
    pub fn post_abroad(&self, queue: Queue, address: Address, event: Event) -> Result<usize, Event> {
        let routes = self.registry.routes.read();
        let Some(Route { agent, transport }) = routes.by_address.get(&address) else { return Err(event) };
        match &event {
            Event::Message(message) => {
                let carried = transport.carry(Parcel::Message(message));
                drop(routes);
                Ok(carried.unwrap_or_else(|why| {
                    self.bounce(queue, message, Loss::Network(&why));
                    0
                }))
            }
            Event::Overheard(message) => transport.carry(Parcel::Overheard { agent, message }).or(Err(event)),
            _ => Err(event),
        }
    }

    /// The way to an agent, if it is elsewhere.
    pub fn route_to(&self, name: &str) -> Option<Route> {
        self.registry.route(self.registry.find(name)?)
    }
}
