//! Finds an agent's mailbox by its name or address.

use std::collections::hash_map::Entry;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashMap;
use foldhash::fast::FixedState;
use folkmoot_acl::Text;
use parking_lot::{Mutex, RwLock};

use super::mailbox::{Body, Mailbox, MailboxGuard, MailboxLock, Own};
use super::transport::{Route, Routes};
use super::{Machine, Transport};

const SHARDS: usize = 32;

/// One agent, for as long as it lives. A later agent of the same name has another address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Address {
    pub index: u32,
    pub generation: u32,
}

impl Address {
    pub(super) fn life(self) -> u64 {
        u64::from(self.generation) << 32 | u64::from(self.index)
    }
}

/// The last look-up of a name.
#[derive(Clone, Debug, Default)]
pub(super) struct Recent {
    name: Text,
    address: Option<Address>,
    freed: u64,
}

/// Has a cache line to itself, so that threads that look up different names do not meet.
#[derive(Default)]
#[repr(align(64))]
struct Shard(RwLock<HashMap<Text, Address>>);

#[derive(Default)]
pub(super) struct Registry {
    mailboxes: boxcar::Vec<MailboxLock>,
    vacant: Mutex<Vec<u32>>,
    names: [Shard; SHARDS],
    /// Counts the names that have been freed. A look-up stays right for as long as this is unchanged.
    freed: AtomicU64,
    pub routes: RwLock<Routes>,
    /// Where agents start to count their ids: zero, until a transport is attached.
    first_id: AtomicU64,
}

impl Registry {
    #[inline]
    pub fn mailbox(&self, index: u32) -> MailboxGuard<'_> {
        self.mailboxes[index as usize].lock()
    }

    /// Loads mailboxes into the cache all at once. Locking them would wait for memory once for each.
    #[inline]
    pub fn warm(&self, addresses: impl Iterator<Item = Address> + Clone) {
        let mailboxes = addresses.map(|address| &self.mailboxes[address.index as usize]);
        mailboxes.clone().for_each(MailboxLock::warm);
        mailboxes.for_each(MailboxLock::warm_queue);
    }

    pub fn mailboxes(&self) -> impl Iterator<Item = &MailboxLock> {
        self.mailboxes.iter().map(|(_, mailbox)| mailbox)
    }

    #[inline]
    pub fn find(&self, name: &str) -> Option<Address> {
        let known = self.shard(name).read().get(name).copied();
        known.or_else(|| self.find_abroad(name))
    }

    #[cold]
    fn find_abroad(&self, name: &str) -> Option<Address> {
        self.routes.read().claimant(name)
    }

    /// Like `find`, but takes no lock if `recent` is the same look-up.
    #[inline]
    pub fn find_again(&self, name: &Text, recent: &mut Recent) -> Option<Address> {
        let freed = self.freed.load(Ordering::Acquire);
        if recent.address.is_none() || recent.freed != freed || recent.name != *name {
            *recent = Recent { name: name.clone(), address: self.find(name), freed };
        }
        recent.address
    }

    /// The living agents, in the order of their mailboxes.
    pub fn living(&self) -> Vec<(Text, Address)> {
        let mut living = Vec::new();
        for shard in &self.names {
            living.extend(shard.0.read().iter().map(|(name, address)| (name.clone(), *address)));
        }
        living.sort_unstable_by_key(|(_, address)| *address);
        living
    }

    /// Adds an agent that the caller must put in a run queue, unless the name is taken.
    pub fn add(&self, name: &Text, machine: Box<dyn Machine>) -> Option<Address> {
        let mut names = self.shard(name).write();
        let Entry::Vacant(entry) = names.entry(name.clone()) else { return None };
        let (address, mut mailbox) = self.vacancy();
        let own = Own { ids_made: self.first_id.load(Ordering::Relaxed), ..Own::new(address, name.clone()) };
        (mailbox.alive, mailbox.scheduled, mailbox.body) =
            (true, true, Some(Box::new(Body { machine, own })));
        Some(*entry.insert(address))
    }

    /// A new address, and its mailbox, which accepts nothing yet.
    fn vacancy(&self) -> (Address, MailboxGuard<'_>) {
        let index =
            self.vacant.lock().pop().unwrap_or_else(|| self.mailboxes.push(MailboxLock::default()) as u32);
        let mut mailbox = self.mailbox(index);
        *mailbox = Mailbox { generation: mailbox.generation.wrapping_add(1), ..Mailbox::default() };
        (Address { index, generation: mailbox.generation }, mailbox)
    }

    /// Gives an agent elsewhere an address here, unless its name is taken.
    pub fn add_stand_in(&self, route: Route) -> Option<Address> {
        let mut names = self.shard(&route.agent).write();
        let Entry::Vacant(entry) = names.entry(route.agent.clone()) else { return None };
        let address = self.vacancy().0;
        self.routes.write().by_address.insert(address, route);
        Some(*entry.insert(address))
    }

    pub fn add_catch_all(&self, transport: Arc<dyn Transport>) -> Address {
        let address = self.vacancy().0;
        let mut routes = self.routes.write();
        routes.by_address.insert(address, Route { agent: Text::default(), transport });
        routes.catch_alls.push(address);
        address
    }

    pub fn route(&self, address: Address) -> Option<Route> {
        self.routes.read().by_address.get(&address).cloned()
    }

    /// Returns whether there was one.
    pub fn remove_route(&self, address: Address) -> bool {
        let mut routes = self.routes.write();
        routes.catch_alls.retain(|&other| other != address);
        routes.by_address.remove(&address).is_some()
    }

    /// Has agents count their ids from a random number, since those of other processes have the same addresses.
    pub fn scatter_ids(&self) {
        let first = RandomState::new().hash_one(()) >> 28 | 1;
        if self.first_id.compare_exchange(0, first, Ordering::Relaxed, Ordering::Relaxed).is_ok() {
            for mailbox in self.mailboxes() {
                mailbox.lock().body.iter_mut().for_each(|body| body.own.ids_made += first);
            }
        }
    }

    /// Whether a transport has ever been attached.
    #[inline]
    pub fn is_networked(&self) -> bool {
        self.first_id.load(Ordering::Relaxed) != 0
    }

    /// Frees the name, unless it has already passed to another agent.
    pub fn remove_name(&self, name: &str, address: Address) {
        let mut names = self.shard(name).write();
        if names.get(name) == Some(&address) {
            names.remove(name);
            self.note_freed();
        }
    }

    pub fn note_freed(&self) {
        self.freed.fetch_add(1, Ordering::Release);
    }

    pub fn recycle(&self, index: u32) {
        self.vacant.lock().push(index);
    }

    #[inline]
    fn shard(&self, name: &str) -> &RwLock<HashMap<Text, Address>> {
        &self.names[FixedState::default().hash_one(name) as usize % SHARDS].0
    }
}
