//! The way in: what a transport does to the system on behalf of agents elsewhere.

use std::sync::Arc;
use std::sync::atomic::Ordering::Acquire;

use foldhash::{HashMap, HashSet};
use folkmoot_acl::{Message, Text};

use super::registry::{Address, Recent};
use super::scheduler::Queue;
use super::transport::Route;
use super::{Change, Ending, Event, Handle, Loss, NameTaken, TraceEvent, Transport};

/// Names that mean something else as the source of a belief or a message.
const RESERVED: [&str; 3] = ["", "self", "percept"];

/// Why a message from elsewhere is not taken.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    #[error("its sender passes as `{0}`")]
    Impostor(Text),
    #[error("it does not name exactly one receiver")]
    Receivers,
}

/// A transport's hold on a system. When it is dropped, the agents behind it end, as far as this system can tell.
pub struct Gateway {
    handle: Handle,
    transport: Arc<dyn Transport>,
    catch_all: Address,
    stand_ins: HashMap<Text, (u64, Address)>,
    /// The addresses of `stand_ins`, and `catch_all`.
    own: HashSet<Address>,
    sender: Recent,
    receiver: Recent,
    /// Who was given mail since the last receipt.
    served: Vec<Address>,
}

/// Shows when agents have read all that a gateway gave them before it.
pub struct Receipt(Arc<()>, Handle);

/// Follows mail through a mailbox as a signal. An agent has only to drop it.
pub(crate) struct ReceiptSlip(#[expect(dead_code, reason = "it is counted")] Arc<()>);

impl Receipt {
    /// Also true if a receiver has ended, since its mail was then returned.
    pub fn is_signed(&self) -> bool {
        Arc::strong_count(&self.0) == 1 && !self.1.0.is_dismantled.load(Acquire)
    }
}

impl Handle {
    /// Connects a transport, and tells it of this system's agents, offers and places.
    pub fn attach(&self, transport: Arc<dyn Transport>) -> Gateway {
        let shared = &self.0;
        let mut audience = shared.audience.write();
        shared.registry.scatter_ids();
        let is_local = |address| shared.registry.route(address).is_none();
        for (agent, address) in shared.registry.living().into_iter().filter(|(_, address)| is_local(*address))
        {
            transport.announce(&Change::Spawned { agent, life: address.life() });
        }
        let offers = shared.directory.lock().all_offers();
        for (_, offer) in offers.into_iter().filter(|(address, _)| is_local(*address)) {
            transport.announce(&Change::Offered(offer));
        }
        let places = shared.regions.read().all_places();
        for (agent, region, version) in places.into_iter().filter(|(agent, ..)| !self.is_remote(agent)) {
            transport.announce(&Change::Moved { agent, region: Some(region), version });
        }
        audience.0.push(Arc::clone(&transport));
        let catch_all = shared.registry.add_catch_all(Arc::clone(&transport));
        Gateway {
            handle: self.clone(),
            transport,
            catch_all,
            stand_ins: HashMap::default(),
            own: HashSet::from_iter([catch_all]),
            sender: Recent::default(),
            receiver: Recent::default(),
            served: Vec::new(),
        }
    }

    /// Says that this system is one node among several. The first name stays.
    pub fn name_node(&self, name: &str) {
        self.0.node.get_or_init(|| name.into());
    }

    /// This node's name, which no other bears: with it, names can be made up that are new on all nodes.
    pub fn node(&self) -> Option<&Text> {
        self.0.node.get()
    }

    /// Whether `name` is an agent in another process.
    #[inline]
    pub fn is_remote(&self, name: &str) -> bool {
        self.0.registry.is_networked() && self.0.route_to(name).is_some()
    }

    /// Whether `sender` may give agents code to run, and have them speak for it. All of this system's agents may,
    /// on any node.
    #[inline]
    pub fn trusts(&self, sender: &str) -> bool {
        !self.0.registry.is_networked()
            || self.0.route_to(sender).is_none_or(|route| route.transport.trusts(sender))
    }

    /// Has `close` called after the agents' last calls, or with `None` if the system is dropped without a run.
    /// It may block, to send what is left.
    pub fn on_end(&self, close: impl FnOnce(Option<Ending>) + Send + 'static) {
        self.0.closers.lock().push(Box::new(close));
    }

    /// Warns in the platform's name.
    pub fn warn_user(&self, warning: &str) {
        self.0.warn(Message::PLATFORM, warning);
    }

    /// Warns that a part of the system is out of reach, and keeps that for the [`Outcome`](super::Outcome).
    pub fn report_outage(&self, outage: String) {
        self.warn_user(&outage);
        self.0.outages.lock().push(outage);
    }

    /// Tells the sender of a message that a transport took, that it has not arrived, or may not have.
    pub fn report_undelivered(&self, message: &Message, why: &str) {
        self.0.bounce(Queue::Shared, message, Loss::Network(why));
    }
}

impl Gateway {
    /// Takes on a change that happened elsewhere.
    pub fn apply(&mut self, change: Change) -> Result<(), NameTaken> {
        let shared = &self.handle.0;
        let address = |agent: &Text| self.stand_ins.get(agent).map(|(_, address)| *address);
        match change {
            Change::Spawned { agent, life } => return self.admit(agent, life),
            Change::Ended { agent, life } => {
                if self.stand_ins.get(&agent).is_some_and(|(known, _)| *known == life) {
                    self.dismiss(&agent);
                }
            }
            Change::Offered(offer) => {
                if let Some(address) = address(&offer.agent).filter(|&at| shared.registry.route(at).is_some())
                {
                    shared.offer(Queue::Shared, address, &offer);
                }
            }
            Change::Withdrawn(offer) => {
                address(&offer.agent)
                    .into_iter()
                    .for_each(|address| shared.directory.lock().retract(address, &offer));
            }
            Change::Moved { agent, region, version } => shared.follow_move(&agent, region, version),
        }
        Ok(())
    }

    fn admit(&mut self, agent: Text, life: u64) -> Result<(), NameTaken> {
        self.dismiss(&agent);
        let shared = &self.handle.0;
        // News of the name's last bearer may still be on its way from a third node.
        if let Some(last) = shared.registry.find(&agent) {
            shared.bury(&agent, last);
        }
        let route = Route { agent: agent.clone(), transport: Arc::clone(&self.transport) };
        let address = if RESERVED.contains(&&*agent) { None } else { shared.registry.add_stand_in(route) };
        let address = address.ok_or_else(|| NameTaken(agent.clone()))?;
        self.own.insert(address);
        self.stand_ins.insert(agent, (life, address));
        Ok(())
    }

    fn dismiss(&mut self, agent: &str) {
        if let Some((_, address)) = self.stand_ins.remove(agent) {
            self.own.remove(&address);
            self.handle.0.bury(agent, address);
        }
    }

    /// Delivers a message to its one receiver. If that is not here, the transport gets the message back.
    #[inline]
    pub fn deliver(&mut self, message: Message) -> Result<(), (Rejection, Message)> {
        if let Err(rejection) = self.check_sender(&message) {
            return Err((rejection, message));
        }
        let [receiver] = message.receivers() else { return Err((Rejection::Receivers, message)) };
        let address = self.local(&receiver.name);
        self.handle.0.deliver(Queue::Shared, address, message);
        Ok(())
    }

    /// Lets `agent` overhear what was said in its region.
    pub fn overhear(&mut self, agent: &Text, message: Message) -> Result<(), Rejection> {
        self.check_sender(&message)?;
        if let Some(address) = self.local(agent) {
            self.handle.0.trace(TraceEvent::Overheard { agent, message: &message });
            let _ = self.handle.0.post(Queue::Shared, address, Event::Overheard(Arc::new(message)));
        }
        Ok(())
    }

    /// A receipt for all that has been delivered since the last.
    pub fn receipt(&mut self) -> Receipt {
        let receipt = Receipt(Arc::new(()), self.handle.clone());
        self.served.sort_unstable();
        self.served.dedup();
        for address in self.served.drain(..) {
            let slip = Box::new(ReceiptSlip(Arc::clone(&receipt.0)));
            let _ = self.handle.0.post(Queue::Shared, address, Event::Signal(slip));
        }
        receipt
    }

    /// For a transport that wants no receipts: forgets who has been served.
    pub fn waive_receipt(&mut self) {
        self.served.clear();
    }

    /// A sender is one of this gateway's agents, or else no agent at all: one that has ended, or the platform.
    #[inline]
    fn check_sender(&mut self, message: &Message) -> Result<(), Rejection> {
        let Some(sender) = message.sender() else { return Err(Rejection::Impostor(Text::default())) };
        let is_honest = match self.handle.0.registry.find_again(&sender.name, &mut self.sender) {
            Some(address) => self.own.contains(&address),
            None => !RESERVED.contains(&&*sender.name) && message.undelivered_to().is_none(),
        };
        if is_honest { Ok(()) } else { Err(Rejection::Impostor(sender.name.clone())) }
    }

    /// Mail is never passed on to a third process.
    #[inline]
    fn local(&mut self, name: &Text) -> Option<Address> {
        let registry = &self.handle.0.registry;
        let address = registry.find_again(name, &mut self.receiver)?;
        if self.served.last() != Some(&address) {
            if registry.route(address).is_some() {
                return None;
            }
            self.served.push(address);
        }
        Some(address)
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        let shared = &self.handle.0;
        shared.audience.write().0.retain(|transport| !Arc::ptr_eq(transport, &self.transport));
        // At the end of a run the others have not failed, and whoever waits for them should be reported as waiting.
        if shared.scheduler.is_ending() {
            return;
        }
        let mut stand_ins = Vec::from_iter(self.stand_ins.drain());
        stand_ins.sort_unstable_by_key(|(_, (_, address))| *address);
        stand_ins.iter().for_each(|(agent, (_, address))| shared.bury(agent, *address));
        shared.registry.remove_route(self.catch_all);
        shared.registry.note_freed();
    }
}

impl super::handle::Shared {
    /// Ends a stand-in. Any other address is left alone.
    pub(super) fn bury(&self, agent: &str, address: Address) {
        if self.registry.route(address).is_some_and(|route| route.agent == agent && !agent.is_empty()) {
            self.withdraw(agent, address);
            if self.registry.remove_route(address) {
                self.tell_watchers(Queue::Shared, &agent.into(), address);
                self.registry.recycle(address.index);
            }
        }
    }

    /// Lets the transports send what is left.
    pub(super) fn close_transports(&self, ending: Option<Ending>) {
        let closers = std::mem::take(&mut *self.closers.lock());
        closers.into_iter().for_each(|close| close(ending));
    }
}
