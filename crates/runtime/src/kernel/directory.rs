//! The service directory, and who watches whom.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use folkmoot_acl::Text;

use super::handle::Shared;
use super::registry::Address;
use super::scheduler::Queue;
use super::{Change, Context, Event, Handle};

/// A service that an agent offers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Offer {
    pub agent: Text,
    pub service: Text,
    /// Tells services of one name apart. A search for no kind finds all kinds.
    pub kind: Option<Text>,
}

#[derive(Default)]
pub(super) struct Directory {
    services: HashMap<Text, Service>,
    /// The services that each agent has offered or subscribed to, so that its end costs no search.
    involved: HashMap<Address, HashSet<Text>>,
    watchers: HashMap<Address, Vec<Address>>,
}

#[derive(Default)]
struct Service {
    providers: BTreeMap<Address, (Text, Vec<Option<Text>>)>,
    subscribers: BTreeMap<Address, Vec<Option<Text>>>,
}

fn matches(wanted: Option<&str>, offered: &Option<Text>) -> bool {
    wanted.is_none() || wanted == offered.as_deref()
}

impl Directory {
    fn join(&mut self, agent: Address, service: &str) -> &mut Service {
        self.involved.entry(agent).or_default().insert(service.into());
        self.services.entry(service.into()).or_default()
    }

    fn offers(&self, service: &str, kind: Option<&str>) -> impl Iterator<Item = (&Text, &Option<Text>)> {
        let providers = self.services.get(service).into_iter().flat_map(|entry| entry.providers.values());
        providers.filter_map(move |(name, kinds)| {
            Some((name, kinds.iter().find(|offered| matches(kind, offered))?))
        })
    }

    pub fn withdraw(&mut self, agent: Address) {
        for name in self.involved.remove(&agent).into_iter().flatten() {
            let Some(service) = self.services.get_mut(&name) else { continue };
            service.providers.remove(&agent);
            service.subscribers.remove(&agent);
            if service.providers.is_empty() && service.subscribers.is_empty() {
                self.services.remove(&name);
            }
        }
    }

    /// With no kind, withdraws all of the agent's offers of that service.
    pub fn retract(&mut self, agent: Address, offer: &Offer) {
        let entry = self.services.get_mut(&offer.service);
        if let Some((_, kinds)) = entry.and_then(|entry| entry.providers.get_mut(&agent)) {
            kinds.retain(|offered| !matches(offer.kind.as_deref(), offered));
        }
    }

    pub fn all_offers(&self) -> Vec<(Address, Offer)> {
        let mut offers = Vec::new();
        for (service, entry) in &self.services {
            for (&address, (agent, kinds)) in &entry.providers {
                let offer = |kind: &Option<Text>| Offer {
                    agent: agent.clone(),
                    service: service.clone(),
                    kind: kind.clone(),
                };
                offers.extend(kinds.iter().map(|kind| (address, offer(kind))));
            }
        }
        offers
    }

    pub fn take_watchers(&mut self, agent: Address) -> Vec<Address> {
        self.watchers.remove(&agent).unwrap_or_default()
    }
}

impl Shared {
    /// Enters an offer, and tells those who subscribed to it.
    pub fn offer(&self, queue: Queue, agent: Address, offer: &Offer) {
        let mut directory = self.directory.lock();
        let entry = directory.join(agent, &offer.service);
        let (_, kinds) = entry.providers.entry(agent).or_insert((offer.agent.clone(), Vec::new()));
        if kinds.contains(&offer.kind) {
            return;
        }
        kinds.push(offer.kind.clone());
        for (&subscriber, wanted) in &entry.subscribers {
            if wanted.iter().any(|wanted| matches(wanted.as_deref(), &offer.kind)) {
                let _ = self.post(queue, subscriber, Event::Offer(Box::new(offer.clone())));
            }
        }
    }
}

impl Handle {
    /// The agents that offer `service`.
    pub fn search(&self, service: &str, kind: Option<&str>) -> Vec<Text> {
        self.0.directory.lock().offers(service, kind).map(|(agent, _)| agent.clone()).collect()
    }
}

impl Context<'_> {
    /// Offers a service, until it is deregistered or this agent ends.
    pub fn register(&mut self, service: &str, kind: Option<&str>) {
        let (offer, audience) = (self.own_offer(service, kind), self.handle.0.audience.read());
        // Other nodes must know of it before a subscriber here can tell them.
        audience.announce(|| Change::Offered(offer.clone()));
        self.handle.0.offer(self.queue, self.own.address, &offer);
    }

    /// Withdraws an offer; with no kind, all of this agent's offers of that service.
    pub fn deregister(&mut self, service: &str, kind: Option<&str>) {
        let (offer, audience) = (self.own_offer(service, kind), self.handle.0.audience.read());
        self.handle.0.directory.lock().retract(self.own.address, &offer);
        audience.announce(|| Change::Withdrawn(offer));
    }

    fn own_offer(&self, service: &str, kind: Option<&str>) -> Offer {
        Offer { agent: self.own.name.clone(), service: service.into(), kind: kind.map(Text::from) }
    }

    /// Asks for an [`Event::Offer`] for each present and future provider of `service`.
    pub fn subscribe(&mut self, service: &str, kind: Option<&str>) {
        let mut directory = self.handle.0.directory.lock();
        let wanted =
            directory.join(self.own.address, service).subscribers.entry(self.own.address).or_default();
        if !wanted.iter().any(|wanted| wanted.as_deref() == kind) {
            wanted.push(kind.map(Text::from));
        }
        for (agent, kind) in directory.offers(service, kind) {
            let offer = Offer { agent: agent.clone(), service: service.into(), kind: kind.clone() };
            let _ = self.handle.0.post(self.queue, self.own.address, Event::Offer(Box::new(offer)));
        }
    }

    /// Asks for an [`Event::Ended`] when `agent` ends, after all that it sent; at once if there is none.
    pub fn watch(&mut self, agent: &str) {
        let shared = &self.handle.0;
        let mut directory = shared.directory.lock();
        match shared.registry.find(agent) {
            Some(address) => {
                let watchers = directory.watchers.entry(address).or_default();
                // A server outlives many watchers: before the list grows, drop those that have ended or repeat.
                if watchers.len() == watchers.capacity() {
                    watchers.retain(|&watcher| shared.registry.mailbox(watcher.index).accepts(watcher));
                    watchers.sort_unstable();
                    watchers.dedup();
                    watchers.reserve(watchers.len());
                }
                if watchers.last() != Some(&self.own.address) {
                    watchers.push(self.own.address);
                }
            }
            None => drop(shared.post(Queue::Shared, self.own.address, Event::Ended(Box::new(agent.into())))),
        }
    }
}
