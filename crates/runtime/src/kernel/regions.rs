//! Situated speech: an agent is heard only in its own region, where public words are also overheard.
//!
//! One lock guards all regions. Speakers share it and a move takes it alone, so each send sees everyone
//! in exactly one place.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use folkmoot_acl::{Message, Text};

use super::registry::Address;
use super::{Context, Event, Handle, Loss, TraceEvent, UnknownAgent};

/// Whether bystanders overhear.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speech {
    Public,
    Private,
}

/// Who heard something said.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Heard {
    /// The addressees that were present.
    pub reached: Vec<Text>,
    pub overheard: usize,
}

#[derive(Default)]
pub(super) struct Regions {
    rooms: HashMap<Text, Vec<Occupant>>,
    places: HashMap<Text, Place>,
}

struct Occupant {
    name: Text,
    /// Absent if no agent had the name when it was placed.
    address: Option<Address>,
}

struct Place {
    region: Text,
    seat: usize,
}

impl Regions {
    fn region_of(&self, name: &str) -> Option<&Text> {
        self.places.get(name).map(|place| &place.region)
    }

    fn enter(&mut self, occupant: Occupant, region: Text) {
        let room = self.rooms.entry(region.clone()).or_default();
        self.places.insert(occupant.name.clone(), Place { region, seat: room.len() });
        room.push(occupant);
    }

    /// Returns the region that was left.
    fn leave(&mut self, name: &str) -> Option<Text> {
        let Place { region, seat } = self.places.remove(name)?;
        let room = self.rooms.get_mut(&region)?;
        room.swap_remove(seat);
        if let Some(moved) = room.get(seat) {
            self.places.get_mut(&moved.name)?.seat = seat;
        } else if room.is_empty() {
            self.rooms.remove(&region);
        }
        Some(region)
    }

    /// Removes an agent that has ended, but not a successor of the same name.
    pub fn withdraw(&mut self, name: &str, address: Address) {
        let occupant = self.places.get(name).map(|place| &self.rooms[&place.region][place.seat]);
        if occupant.is_some_and(|occupant| occupant.address.is_none_or(|placed| placed == address)) {
            self.leave(name);
        }
    }
}

impl Handle {
    /// Puts `name` in `region`. Anyone may move anyone, and the name need not be an agent's yet.
    pub fn place(&self, name: &str, region: &str) {
        let region = Text::from(region);
        let mut regions = self.0.regions.write();
        let from = regions.leave(name);
        self.0.trace(TraceEvent::Moved { agent: name, from: from.as_ref(), to: Some(&region) });
        regions.enter(Occupant { name: name.into(), address: self.0.registry.find(name) }, region);
    }

    /// Takes `name` out of its region.
    pub fn unplace(&self, name: &str) {
        let mut regions = self.0.regions.write();
        if let Some(from) = regions.leave(name) {
            self.0.trace(TraceEvent::Moved { agent: name, from: Some(&from), to: None });
        }
    }

    pub fn region_of(&self, name: &str) -> Option<Text> {
        self.0.regions.read().region_of(name).cloned()
    }

    pub fn occupants(&self, region: &str) -> Vec<Text> {
        let regions = self.0.regions.read();
        regions.rooms.get(region).into_iter().flatten().map(|occupant| occupant.name.clone()).collect()
    }
}

impl Context<'_> {
    /// Says `message` to those of its receivers that are in this agent's region. In public, everyone else
    /// there gets an [`Event::Overheard`]. If a receiver is no agent, nothing is said.
    pub fn say(&mut self, speech: Speech, message: Message) -> Result<Heard, UnknownAgent> {
        let shared = &*self.handle.0;
        let mut words = message.with_sender(self.own.name.clone());
        let receivers = words.take_receivers();
        let regions = shared.regions.read();
        if let Some(unknown) =
            receivers.iter().find(|receiver| shared.registry.find(&receiver.name).is_none())
        {
            return Err(UnknownAgent(unknown.name.clone()));
        }
        let here = regions.region_of(&self.own.name);
        let mut heard = Heard::default();
        for receiver in &receivers {
            let copy = words.clone().to(receiver.clone());
            let there = regions.region_of(&receiver.name);
            if here.is_none() || there != here {
                shared.lose(&copy, Loss::OutOfEarshot { speaker: here, receiver: there });
            } else if self.deliver(shared.registry.find(&receiver.name), copy) {
                heard.reached.push(receiver.name.clone());
            }
        }
        if receivers.is_empty() {
            shared.lose(&words, Loss::OutOfEarshot { speaker: here, receiver: None });
        }
        if let (Speech::Public, Some(here)) = (speech, here) {
            let words = Arc::new(words.to_each(receivers));
            heard.overheard = self.overhear(&regions.rooms[here], &heard.reached, &words);
        }
        let nowhere = here.is_none();
        drop(regions);
        self.warn_if_nowhere(nowhere);
        Ok(heard)
    }

    /// Says `message` to everyone else in this agent's region, so that nobody is left to overhear.
    pub fn say_to_all(&mut self, message: Message) -> Heard {
        let shared = &*self.handle.0;
        let mut words = message.with_sender(self.own.name.clone());
        words.take_receivers();
        let regions = shared.regions.read();
        let here = regions.region_of(&self.own.name);
        let mut heard = Heard::default();
        for occupant in here.map_or(&[][..], |here| &regions.rooms[here]) {
            let address = self.listener(occupant);
            if address.is_some() && self.deliver(address, words.clone().to(occupant.name.clone())) {
                heard.reached.push(occupant.name.clone());
            }
        }
        if heard.reached.is_empty() {
            shared.lose(&words, Loss::OutOfEarshot { speaker: here, receiver: None });
        }
        let nowhere = here.is_none();
        drop(regions);
        self.warn_if_nowhere(nowhere);
        heard
    }

    fn overhear(&mut self, room: &[Occupant], reached: &[Text], words: &Arc<Message>) -> usize {
        // A set pays only when the list is long.
        let many: Option<HashSet<&Text>> = (reached.len() > 8).then(|| reached.iter().collect());
        let was_reached =
            |name| many.as_ref().map_or_else(|| reached.contains(name), |many| many.contains(name));
        let mut count = 0;
        self.handle.0.registry.warm(room.iter().filter_map(|occupant| occupant.address));
        for occupant in room.iter().filter(|occupant| !was_reached(&occupant.name)) {
            let Some(address) = self.listener(occupant) else { continue };
            self.handle.0.trace(TraceEvent::Overheard { agent: &occupant.name, message: words });
            if let Ok(backlog) = self.handle.0.post(self.queue, address, Event::Overheard(words.clone())) {
                self.own.throttle.note_send(address, backlog);
                count += 1;
            }
        }
        count
    }

    /// The occupant's address, if it is an agent other than this one.
    fn listener(&self, occupant: &Occupant) -> Option<Address> {
        let address = occupant.address.or_else(|| self.handle.0.registry.find(&occupant.name));
        address.filter(|&address| address != self.own.address)
    }

    fn warn_if_nowhere(&self, nowhere: bool) {
        if nowhere {
            self.warn("spoke without being in a region, so nobody heard");
        }
    }
}
