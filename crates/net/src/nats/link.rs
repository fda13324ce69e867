//! An ordered stream each way between two nodes, over frames that may be lost, late or repeated.
//!
//! A record is kept until the other node's agents have *read* it, not merely until it has arrived. So when
//! that node dies, even the mail that lay in its mailboxes can be returned.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use bytes::{Buf, BytesMut};
use folkmoot_runtime::acl::DecodeError;
use folkmoot_runtime::acl::packed::Codec;
use folkmoot_runtime::{Change, Ending, Gateway, Handle, Message, Parcel, Receipt, Text, Transport};
use tokio::sync::Notify;

use super::frame::{Status, Tally};
use super::outbox::Outbox;
use super::record::{self, Record};

/// The most bytes on their way.
const WINDOW: u64 = 1 << 20;
/// News of less than this waits for a frame that is sent anyway, or for the next tick.
const WORTH_TELLING: u64 = 32 << 10;
pub(super) const HEARTBEAT: Duration = Duration::from_millis(250);
/// What is not acknowledged in this time is sent again. The time doubles, up to the second.
const STALL: (Duration, Duration) = (Duration::from_millis(250), Duration::from_secs(2));

pub(super) struct Link<C> {
    pub node: String,
    pub epoch: u64,
    pub is_introduced: bool,
    /// The agents that both nodes have, each with whether it was made after they met.
    pub clashes: Vec<(Text, bool)>,
    /// What the other node last said of itself, if that it was quiet.
    pub quiet: Option<Vec<Tally>>,
    pub silence: Duration,
    pub owes_status: bool,
    system: Handle,
    gateway: Gateway,
    outbox: Arc<Outbox<C>>,
    outgoing: Outgoing,
    incoming: Incoming,
    since_status: Duration,
    is_closing: bool,
}

/// Places in the stream satisfy `read <= received <= sent`.
#[derive(Default)]
struct Outgoing {
    /// The stream from `read` on.
    unread: BytesMut,
    read: u64,
    received: u64,
    sent: u64,
    stalled: Duration,
    repeats: u32,
}

#[derive(Default)]
struct Incoming {
    /// The start of a record whose end has yet to arrive.
    partial: Vec<u8>,
    received: u64,
    read: u64,
    /// Each is for the stream up to its place.
    receipts: VecDeque<(u64, Receipt)>,
    /// The sum of `received` and `read` in the last status.
    told: u64,
}

impl<C: Codec> Link<C> {
    pub fn new(node: &str, epoch: u64, system: &Handle, bell: Arc<Notify>) -> Self {
        let outbox = Arc::new(Outbox::new(bell));
        let gateway = system.attach(outbox.clone());
        let _ = outbox.write(record::write_introduced);
        Self {
            node: node.into(),
            epoch,
            is_introduced: false,
            clashes: Vec::new(),
            quiet: None,
            silence: Duration::ZERO,
            owes_status: true,
            system: system.clone(),
            gateway,
            outbox,
            outgoing: Outgoing::default(),
            incoming: Incoming::default(),
            since_status: Duration::ZERO,
            is_closing: false,
        }
    }

    /// Takes a frame of this epoch. Returns how the other node's run has ended, if it has. An error breaks the link.
    pub fn receive(&mut self, status: Status) -> Result<Option<Ending>, DecodeError> {
        (self.silence, self.quiet) = (Duration::ZERO, status.quiet);
        self.outgoing.acknowledge(status.received, status.read)?;
        self.outbox.note_read(self.outgoing.read);
        let known =
            self.incoming.received.checked_sub(status.offset).and_then(|known| usize::try_from(known).ok());
        let Some(new) = known.and_then(|known| status.payload.get(known..)).filter(|new| !new.is_empty())
        else {
            // A repeat, or a frame after a gap. Either way the other end should learn where this one stands.
            self.owes_status |= !status.payload.is_empty();
            return Ok(None);
        };
        self.incoming.received += new.len() as u64;
        let mut partial = std::mem::take(&mut self.incoming.partial);
        partial.extend_from_slice(new);
        let (mut rest, mut ending) = (&partial[..], None);
        while let (None, Some(record)) = (ending, record::split_off(&mut rest)?) {
            match Record::decode::<C>(record) {
                Ok(Record::End(how)) => ending = Some(how),
                Ok(_) if self.is_closing => {}
                Ok(record) => self.act_on(record),
                Err(error) => {
                    self.system.warn_user(&format!("a record from node `{}` is rejected: {error}", self.node))
                }
            }
        }
        partial.drain(..partial.len() - rest.len());
        if !self.is_closing {
            self.incoming
                .receipts
                .push_back((self.incoming.received - partial.len() as u64, self.gateway.receipt()));
        }
        self.incoming.partial = partial;
        Ok(ending)
    }

    #[inline]
    fn act_on(&mut self, record: Record) {
        let (system, node) = (&self.system, &self.node);
        let reject =
            |why: &str| system.warn_user(&format!("a message from node `{node}` is rejected: {why}"));
        match record {
            Record::Message(message) => {
                if let Err((rejection, message)) = self.gateway.deliver(message) {
                    let why = rejection.to_string();
                    reject(&why);
                    let _ = self.outbox.carry(Parcel::Returned { message: &message, why: &why });
                }
            }
            Record::Overheard { agent, message } => {
                self.gateway
                    .overhear(&agent, message)
                    .unwrap_or_else(|rejection| reject(&rejection.to_string()));
            }
            Record::Returned { why, message } if !system.is_remote(message.sender_name()) => {
                system.report_undelivered(&message, &format!("on node `{node}`, {why}"));
            }
            Record::Returned { .. } => reject("it is returned, but was not sent from here"),
            Record::Kill(agent) if !system.is_remote(&agent) => _ = system.kill(&agent),
            Record::Change(change) => self.apply(change),
            Record::Introduced => self.is_introduced = true,
            Record::Kill(_) | Record::End(_) => {}
        }
    }

    fn apply(&mut self, change: Change) {
        if let Err(taken) = self.gateway.apply(change) {
            self.clashes.push((taken.0, self.is_introduced));
        }
    }

    /// The next frame's status, if there is anything to send or to tell.
    pub fn next_status(&mut self, payload_limit: usize) -> Option<Status<'_>> {
        let (outgoing, incoming) = (&mut self.outgoing, &mut self.incoming);
        incoming.collect_receipts();
        let room =
            WINDOW.saturating_sub(outgoing.sent - outgoing.received).min(payload_limit as u64) as usize;
        let (offset, start) = (outgoing.sent, (outgoing.sent - outgoing.read) as usize);
        if room > 0 {
            self.outbox.drain_into(&mut outgoing.unread);
        }
        let payload = &outgoing.unread[start..outgoing.unread.len().min(start + room)];
        if payload.is_empty() && !self.owes_status && incoming.news() < WORTH_TELLING {
            return None;
        }
        outgoing.sent += payload.len() as u64;
        (incoming.told, self.owes_status, self.since_status) =
            (incoming.received + incoming.read, false, Duration::ZERO);
        let Incoming { received, read, .. } = *incoming;
        Some(Status { epoch: self.epoch, received, read, quiet: None, offset, payload })
    }

    pub fn tick(&mut self, passed: Duration) {
        self.silence += passed;
        self.since_status += passed;
        self.incoming.collect_receipts();
        self.owes_status |= self.since_status >= HEARTBEAT || self.incoming.news() > 0;
        self.outgoing.tick(passed);
    }

    pub fn tally(&self, session: u64) -> Tally {
        Tally { session, written: self.outbox.written(), taken: self.incoming.received }
    }

    /// Writes the last record. What arrives from now on stays unread, so that the other node will return it.
    pub fn close(&mut self, ending: Option<Ending>) {
        let _ = self.outbox.write(|out| record::write_end(out, ending));
        self.outbox.close("this node's run has ended");
        self.is_closing = true;
    }

    pub fn has_all_arrived(&self) -> bool {
        self.outgoing.received == self.outbox.written()
    }

    /// Takes no more mail, and returns the messages that are not known to have been read.
    pub fn take_unread(&mut self, why: &str) -> Vec<Message> {
        self.outbox.close(why);
        self.outbox.drain_into(&mut self.outgoing.unread);
        let mut stream = &self.outgoing.unread[..];
        let records = std::iter::from_fn(|| record::split_off(&mut stream).ok()?).map(Record::decode::<C>);
        records
            .filter_map(|record| if let Ok(Record::Message(message)) = record { Some(message) } else { None })
            .collect()
    }
}

impl Outgoing {
    fn acknowledge(&mut self, received: u64, read: u64) -> Result<(), DecodeError> {
        if read > received || received > self.read + self.unread.len() as u64 {
            return Err(DecodeError::new("it acknowledges what was never sent"));
        }
        if received > self.received {
            (self.received, self.sent) = (received, self.sent.max(received));
            (self.stalled, self.repeats) = (Duration::ZERO, 0);
        }
        self.unread.advance(read.saturating_sub(self.read) as usize);
        self.read = self.read.max(read);
        Ok(())
    }

    fn tick(&mut self, passed: Duration) {
        self.stalled = if self.sent > self.received { self.stalled + passed } else { Duration::ZERO };
        if self.stalled >= STALL.1.min(STALL.0 * (1 << self.repeats.min(8))) {
            (self.sent, self.stalled) = (self.received, Duration::ZERO);
            self.repeats += 1;
        }
    }
}

impl Incoming {
    fn collect_receipts(&mut self) {
        while let Some((place, _)) = self.receipts.pop_front_if(|(_, receipt)| receipt.is_signed()) {
            self.read = place;
        }
    }

    fn news(&self) -> u64 {
        self.received + self.read - self.told
    }
}

#[cfg(test)]
mod tests {
    use folkmoot_runtime::{Agent, Config, Performative::Inform, System, Transcript};
    use rand::{Rng, SeedableRng};

    use super::super::frame::Frame;
    use super::*;

    fn node() -> (System, Arc<Transcript>) {
        let transcript = Arc::new(Transcript::default());
        (System::new(Config { console: transcript.clone(), ..Config::default() }), transcript)
    }

    fn link(system: &System) -> Link<()> {
        Link::new("other", 0, system, Arc::default())
    }

    fn frames(link: &mut Link<()>, size: usize) -> Vec<Vec<u8>> {
        let encode = |status: Status| Frame { node: "n", session: 1, status: Some(status) }.encode();
        std::iter::from_fn(|| link.next_status(size).map(encode)).collect()
    }

    fn give(link: &mut Link<()>, frame: &[u8]) {
        link.receive(Frame::decode(frame).unwrap().status.unwrap()).unwrap();
    }

    fn pass(from: &mut Link<()>, to: &mut Link<()>) {
        from.tick(HEARTBEAT);
        frames(from, 1000).iter().for_each(|frame| give(to, frame));
    }

    fn printer() -> Agent {
        Agent::new(()).on(Inform, |me, message| me.print(message.text()))
    }

    #[test]
    fn each_message_arrives_once_and_in_order_however_frames_fare() {
        for seed in 0..20 {
            let random = &mut rand_xoshiro::SplitMix64::seed_from_u64(seed);
            let ((here, _), (mut there, heard)) = (node(), node());
            there.spawn("b", printer()).unwrap();
            let mut links = [link(&here), link(&there)];
            let [near, far] = &mut links;
            pass(far, near);
            (0..200).for_each(|number| here.inject(Message::new(Inform).to("b").with_content(number)));
            let mut under_way: Vec<(usize, Vec<u8>)> = Vec::new();
            while !links[0].has_all_arrived() {
                let end = random.random_range(0..2);
                links[end].tick(HEARTBEAT);
                under_way.extend(
                    frames(&mut links[end], random.random_range(1..900))
                        .into_iter()
                        .map(|frame| (1 - end, frame)),
                );
                under_way.retain(|(to, frame)| {
                    if random.random_bool(0.8) {
                        give(&mut links[*to], frame);
                    }
                    random.random_bool(0.2)
                });
            }
            there.run();
            assert_eq!(
                heard.lines(),
                Vec::from_iter((0..200).map(|number| format!("[b] {number}"))),
                "seed {seed}"
            );
        }
    }

    #[test]
    fn a_message_is_kept_until_it_has_been_read() {
        for is_read in [false, true] {
            let ((here, _), (mut there, _)) = (node(), node());
            there.spawn("b", printer()).unwrap();
            let (mut near, mut far) = (link(&here), link(&there));
            pass(&mut far, &mut near);
            here.inject(Message::new(Inform).to("b"));
            pass(&mut near, &mut far);
            if is_read {
                there.run();
            }
            far.tick(HEARTBEAT);
            drop(there);
            pass(&mut far, &mut near);
            assert!(near.has_all_arrived());
            assert_eq!(near.take_unread("").len(), usize::from(!is_read));
        }
    }

    #[test]
    fn a_node_cannot_speak_for_an_agent_here() {
        let ((here, _), (mut there, heard)) = (node(), node());
        there.spawn("b", printer()).unwrap();
        let (mut near, mut far) = (link(&here), link(&there));
        pass(&mut far, &mut near);
        for sender in ["b", "self", "percept", "visitor"] {
            here.inject(Message::new(Inform).with_sender(sender).to("b").with_content(sender));
        }
        pass(&mut near, &mut far);
        there.run();
        assert_eq!(heard.lines(), ["[b] visitor"]);
        assert_eq!(heard.warnings().iter().filter(|warning| warning.contains("passes as")).count(), 3);
    }

    #[test]
    fn a_faulty_record_is_skipped_and_a_huge_one_breaks_the_link() {
        let (system, transcript) = node();
        let mut link = link(&system);
        let payload = [1, 0, 0, 0, 99, 1, 0, 0, 0, 9];
        assert_eq!(link.receive(Status { payload: &payload, ..Status::default() }), Ok(None));
        assert!(link.is_introduced);
        assert_eq!(transcript.warnings(), ["[ams] a record from node `other` is rejected: unknown tag 99"]);
        assert!(link.receive(Status { offset: 10, payload: &[255; 4], ..Status::default() }).is_err());
        assert!(link.receive(Status { received: 99, ..Status::default() }).is_err());
    }
}
