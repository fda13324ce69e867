//! Situated speech: an agent is heard only in its own region, where public words are also overheard.
//!
//! One lock guards all regions. Speakers share it and a move takes it alone, so each send sees everyone
//! in exactly one place. Each node has a copy of all regions, and a speaker goes by its own.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use folkmoot_acl::{AgentId, Message, Text};
use slab::Slab;
use smallvec::SmallVec;

use super::handle::Shared;
use super::registry::Address;
use super::{Change, Context, Event, Handle, Loss, TraceEvent, UnknownAgent};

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

/// Names are looked up once, and all else goes by index: in a large system each look-up waits for memory.
#[derive(Default)]
pub(super) struct Regions {
    rooms: Slab<Room>,
    room_named: HashMap<Text, usize>,
    places: Slab<Place>,
    place_of: HashMap<Text, usize>,
    /// How often each name has moved, counted only while there are other nodes.
    versions: HashMap<Text, u64>,
}

struct Room {
    name: Text,
    occupants: Vec<Occupant>,
}

struct Occupant {
    name: Text,
    /// Absent if no agent had the name when it was placed.
    address: Option<Address>,
    place: usize,
}

#[derive(Clone, Copy)]
struct Place {
    room: usize,
    seat: usize,
}

impl Regions {
    fn room_of(&self, name: &str) -> Option<&Room> {
        Some(&self.rooms[self.places[*self.place_of.get(name)?].room])
    }

    /// Returns the region that was left.
    fn put(&mut self, name: &str, region: &Text, address: Option<Address>) -> Option<Text> {
        let known = self.place_of.get(name).copied();
        let left = known.map(|place| self.vacate(place));
        let place = known.unwrap_or_else(|| {
            let place = self.places.insert(Place { room: 0, seat: 0 });
            self.place_of.insert(name.into(), place);
            place
        });
        let new_room = || self.rooms.insert(Room { name: region.clone(), occupants: Vec::new() });
        let room = *self.room_named.entry(region.clone()).or_insert_with(new_room);
        let occupants = &mut self.rooms[room].occupants;
        self.places[place] = Place { room, seat: occupants.len() };
        occupants.push(Occupant { name: name.into(), address, place });
        left
    }

    fn remove(&mut self, name: &str) -> Option<Text> {
        let place = self.place_of.remove(name)?;
        let left = self.vacate(place);
        self.places.remove(place);
        Some(left)
    }

    fn vacate(&mut self, place: usize) -> Text {
        let Place { room, seat } = self.places[place];
        let Room { name, occupants } = &mut self.rooms[room];
        let name = name.clone();
        occupants.swap_remove(seat);
        if let Some(moved) = occupants.get(seat) {
            self.places[moved.place].seat = seat;
        } else if occupants.is_empty() {
            self.rooms.remove(room);
            self.room_named.remove(&name);
        }
        name
    }

    /// Removes an agent that has ended, but not a successor of the same name.
    pub fn withdraw(&mut self, name: &str, address: Address) {
        let Some(Place { room, seat }) = self.place_of.get(name).map(|&place| self.places[place]) else {
            return;
        };
        if self.rooms[room].occupants[seat].address.is_none_or(|placed| placed == address) {
            self.remove(name);
            self.versions.remove(name);
        }
    }

    fn version(&self, name: &str) -> u64 {
        self.versions.get(name).copied().unwrap_or_default()
    }

    /// Each name, its region and its version.
    pub fn all_places(&self) -> Vec<(Text, Text, u64)> {
        let seats =
            self.rooms.iter().flat_map(|(_, room)| room.occupants.iter().map(move |seat| (room, seat)));
        seats.map(|(room, seat)| (seat.name.clone(), room.name.clone(), self.version(&seat.name))).collect()
    }
}

impl Shared {
    /// Makes a move, and announces it.
    fn make_move(&self, name: &str, region: Option<Text>) {
        let audience = self.audience.read();
        let mut regions = self.regions.write();
        self.relocate(&mut regions, name, region.as_ref());
        audience.announce(|| {
            let version = regions.version(name).saturating_add(1);
            regions.versions.insert(name.into(), version);
            Change::Moved { agent: name.into(), region, version }
        });
    }

    /// Repeats a move that another node made, unless a later one is known.
    pub fn follow_move(&self, name: &Text, region: Option<Text>, version: u64) {
        let mut regions = self.regions.write();
        if (version, region.as_ref()) > (regions.version(name), regions.room_of(name).map(|room| &room.name))
        {
            regions.versions.insert(name.clone(), version);
            self.relocate(&mut regions, name, region.as_ref());
        }
    }

    #[inline]
    fn relocate(&self, regions: &mut Regions, name: &str, to: Option<&Text>) {
        let from = match to {
            Some(region) => regions.put(name, region, self.registry.find(name)),
            None => regions.remove(name),
        };
        if from.is_some() || to.is_some() {
            self.trace(TraceEvent::Moved { agent: name, from: from.as_ref(), to });
        }
    }
}

impl Handle {
    /// Puts `name` in `region`. Anyone may move anyone, and the name need not be an agent's yet.
    pub fn place(&self, name: &str, region: &str) {
        self.0.make_move(name, Some(region.into()));
    }

    /// Takes `name` out of its region.
    pub fn unplace(&self, name: &str) {
        self.0.make_move(name, None);
    }

    pub fn region_of(&self, name: &str) -> Option<Text> {
        self.0.regions.read().room_of(name).map(|room| room.name.clone())
    }

    pub fn occupants(&self, region: &str) -> Vec<Text> {
        let regions = self.0.regions.read();
        let occupants =
            regions.room_named.get(region).map_or(&[][..], |&room| &regions.rooms[room].occupants);
        occupants.iter().map(|occupant| occupant.name.clone()).collect()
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
        let find = |agent: &AgentId| {
            shared.registry.find(&agent.name).ok_or_else(|| UnknownAgent(agent.name.clone()))
        };
        let addresses: SmallVec<[Address; 4]> = receivers.iter().map(find).collect::<Result<_, _>>()?;
        let room = regions.room_of(&self.own.name);
        let here = room.map(|room| &room.name);
        let audience = self.audience(room.filter(|_| speech == Speech::Public));
        let mut heard = Heard::default();
        for (receiver, address) in receivers.iter().zip(addresses) {
            let copy = words.clone().to(receiver.clone());
            // In a small room that is at hand, a search beats a look-up.
            let is_at_hand =
                audience.len() <= 32 && audience.iter().any(|occupant| occupant.name == receiver.name);
            let there =
                if is_at_hand { here } else { regions.room_of(&receiver.name).map(|room| &room.name) };
            if here.is_none() || there != here {
                shared.lose(&copy, Loss::OutOfEarshot { speaker: here, receiver: there });
            } else if self.deliver(Some(address), copy) {
                heard.reached.push(receiver.name.clone());
            }
        }
        if receivers.is_empty() {
            shared.lose(&words, Loss::OutOfEarshot { speaker: here, receiver: None });
        }
        if !audience.is_empty() {
            heard.overheard = self.overhear(audience, &heard.reached, &Arc::new(words.to_each(receivers)));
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
        let room = regions.room_of(&self.own.name);
        let here = room.map(|room| &room.name);
        let mut heard = Heard::default();
        for occupant in self.audience(room) {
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

    /// Those in the room, with their mailboxes brought into the cache.
    fn audience<'r>(&self, room: Option<&'r Room>) -> &'r [Occupant] {
        let occupants = room.map_or(&[][..], |room| &room.occupants);
        self.handle.0.registry.warm(occupants.iter().take(64).filter_map(|occupant| occupant.address));
        occupants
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
