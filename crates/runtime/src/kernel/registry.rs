//! Finds an agent's mailbox by its name or address.

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashMap;
use foldhash::fast::FixedState;
use folkmoot_acl::Text;
use parking_lot::{Mutex, RwLock};

use super::Machine;
use super::mailbox::{Body, Mailbox, MailboxGuard, MailboxLock, Own};

const SHARDS: usize = 32;

/// One agent, for as long as it lives. A later agent of the same name has another address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Address {
    pub index: u32,
    pub generation: u32,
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
        self.shard(name).read().get(name).copied()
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
        let index =
            self.vacant.lock().pop().unwrap_or_else(|| self.mailboxes.push(MailboxLock::default()) as u32);
        let mut mailbox = self.mailbox(index);
        let address = Address { index, generation: mailbox.generation.wrapping_add(1) };
        *mailbox = Mailbox {
            generation: address.generation,
            alive: true,
            scheduled: true,
            body: Some(Box::new(Body { machine, own: Own::new(address, name.clone()) })),
            ..Mailbox::default()
        };
        Some(*entry.insert(address))
    }

    /// Frees the name, unless it has already passed to another agent.
    pub fn remove_name(&self, name: &str, address: Address) {
        let mut names = self.shard(name).write();
        if names.get(name) == Some(&address) {
            names.remove(name);
            self.freed.fetch_add(1, Ordering::Release);
        }
    }

    pub fn recycle(&self, index: u32) {
        self.vacant.lock().push(index);
    }

    #[inline]
    fn shard(&self, name: &str) -> &RwLock<HashMap<Text, Address>> {
        &self.names[FixedState::default().hash_one(name) as usize % SHARDS].0
    }
}
