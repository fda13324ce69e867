//! A node among others: it finds them, notices when they go, and agrees with them on when the run is over.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use folkmoot_runtime::acl::packed::Codec;
use folkmoot_runtime::{Ending, Handle, Hold};
use futures_util::{FutureExt, StreamExt};
use tokio::sync::Notify;
use tokio::time::{MissedTickBehavior, interval};

use super::Settings;
use super::broker::{Broker, Inbox};
use super::frame::{EVERYONE, Frame, Status, Tally};
use super::link::{HEARTBEAT, Link};
use crate::ConnectError;
use crate::network::{Closing, Opening};

/// Time is counted in ticks, so that a process that was suspended does not take the others for dead.
const TICK: Duration = Duration::from_millis(20);
/// A node that has been silent for so long gives way to a new process of the same name.
const REPLACEABLE: Duration = Duration::from_secs(2);
/// Every running node has answered a greeting after this.
const SETTLED: Duration = Duration::from_millis(200);
/// A longer wait for other nodes is mentioned.
const NOTICEABLE: Duration = Duration::from_secs(3);
/// The epoch of a session that has ended.
const GONE: u64 = u64::MAX;
/// The most frames to take before sending again.
const BURST: usize = 16;

struct Node<C> {
    settings: Settings,
    session: u64,
    system: Handle,
    hold: Hold,
    broker: Broker,
    bell: Arc<Notify>,
    /// By session.
    links: BTreeMap<u64, Link<C>>,
    /// For a session whose link was given up, the epoch of the next.
    epochs: HashMap<u64, u64>,
    quiet: Option<Vec<Tally>>,
    age: Duration,
    /// Present until this node has joined, or failed to.
    opening: Option<Opening>,
    is_closing: bool,
}

pub(super) async fn run<C: Codec>(settings: Settings, system: Handle, opening: Opening, closing: Closing) {
    // Later sessions have higher numbers.
    let session = (system.date().0 as u64) << 20 | RandomState::new().hash_one(()) >> 44 | 1;
    let (broker, inbox) = match Broker::connect(&settings, session, &system).await {
        Ok(connected) => connected,
        Err(error) => return opening.send(Err(error)).unwrap_or(()),
    };
    let node = Node::<C> {
        settings,
        session,
        hold: system.hold(),
        system,
        broker,
        bell: Arc::default(),
        links: BTreeMap::new(),
        epochs: HashMap::new(),
        quiet: None,
        age: Duration::ZERO,
        opening: Some(opening),
        is_closing: false,
    };
    node.serve(inbox, closing).await;
}

impl<C: Codec> Node<C> {
    async fn serve(mut self, mut inbox: Inbox, mut closing: Closing) {
        let (mut ticks, bell) = (interval(TICK), Arc::clone(&self.bell));
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        while !(self.is_closing && self.links.values().all(Link::has_all_arrived)) {
            tokio::select! {
                Some(first) = inbox.next() => {
                    let more = std::iter::from_fn(|| inbox.next().now_or_never()?).take(BURST);
                    for message in Vec::from_iter([first].into_iter().chain(more)) {
                        self.receive(&message.payload).await;
                    }
                }
                () = bell.notified() => {}
                _ = ticks.tick() => self.tick().await,
                ending = &mut closing, if !self.is_closing => {
                    self.is_closing = true;
                    self.links.values_mut().for_each(|link| link.close(ending.clone().unwrap_or(None)));
                }
            }
            self.check_clashes();
            self.check_joined();
            self.send().await;
        }
        self.links.values_mut().for_each(|link| link.owes_status = true);
        self.send().await;
        self.broker.flush().await;
    }

    async fn send(&mut self) {
        if !self.broker.is_connected() {
            return;
        }
        for (&to, link) in &mut self.links {
            while let Some(status) = link.next_status(self.broker.payload_limit()) {
                let status = Some(Status { quiet: self.quiet.clone(), ..status });
                if !self
                    .broker
                    .publish(to, Frame { node: &self.settings.node, session: self.session, status }.encode())
                    .await
                {
                    break;
                }
            }
        }
    }

    async fn receive(&mut self, bytes: &[u8]) {
        let Frame { node, session, status } = match Frame::decode(bytes) {
            Ok(frame) => frame,
            Err(error) => return self.system.warn_user(&format!("a NATS message is rejected: {error}")),
        };
        if node == self.settings.node {
            return self.meet_namesake(session).await;
        }
        let epoch = status.as_ref().map_or(0, |status| status.epoch);
        if self.links.get(&session).is_some_and(|link| epoch > link.epoch) {
            self.lose(session, "has given this node up for lost");
        }
        if !self.links.contains_key(&session) {
            self.meet(node, session, epoch);
        }
        let (Some(link), Some(status)) =
            (self.links.get_mut(&session).filter(|link| link.epoch == epoch), status)
        else {
            return;
        };
        match link.receive(status) {
            Ok(None) => {}
            Ok(Some(ending)) => self.see_off(session, ending).await,
            Err(error) => self.lose(session, &format!("is at fault ({error})")),
        }
    }

    fn meet(&mut self, node: &str, session: u64, epoch: u64) {
        let epoch = epoch.max(self.epochs.get(&session).copied().unwrap_or_default());
        if self.is_closing || self.system.is_stopping() || epoch == GONE {
            return;
        }
        match self.links.iter().find(|(_, link)| link.node == node) {
            Some((_, namesake)) if namesake.silence < REPLACEABLE => return,
            Some((&namesake, _)) => self.lose(namesake, "has been restarted"),
            None => {}
        }
        self.links.insert(session, Link::new(node, epoch, &self.system, Arc::clone(&self.bell)));
    }

    /// Of two processes with one name, the younger gives way.
    async fn meet_namesake(&mut self, session: u64) {
        let node = &self.settings.node;
        if session > self.session {
            self.broker.greet(node, self.session, session).await;
        } else if session < self.session {
            let error =
                ConnectError::new(format!("join as `{node}`"), "a node of that name is running", NAME_ADVICE);
            self.opening.take().into_iter().for_each(|opening| _ = opening.send(Err(error.clone())));
        }
    }

    /// Takes leave of a node whose run has ended. A stop ends all runs, and so does quiet that all agreed on.
    async fn see_off(&mut self, session: u64, ending: Ending) {
        match ending {
            Ending::Stopped(code) => self.system.stop_system(code),
            Ending::Quiet if self.quiet.is_some() => self.hold.end_quietly(),
            _ => {}
        }
        // It waits to hear that its last record has arrived.
        self.links.entry(session).and_modify(|link| link.owes_status = true);
        self.send().await;
        self.check_clashes();
        self.check_joined();
        self.epochs.insert(session, GONE);
        if let Some(link) =
            self.links.remove(&session).filter(|_| !self.system.is_stopping() && !self.is_closing)
        {
            let why = format!("node `{}` has left", link.node);
            self.system.warn_user(&why);
            self.return_unread(link, &why);
        }
    }

    /// Gives a link up. Its messages are returned, and its agents end, as far as those here can tell.
    fn lose(&mut self, session: u64, reason: &str) {
        let Some(mut link) = self.links.remove(&session) else { return };
        self.epochs.insert(session, link.epoch.saturating_add(1));
        let why = format!("node `{}` {reason}", link.node);
        if !self.is_closing {
            self.system.report_outage(why.clone());
            return self.return_unread(link, &format!("{why}, and may not have read it"));
        }
        let unread = link.take_unread(&why).len();
        self.system
            .report_outage(format!("{why}, and has missed the end of the run and up to {unread} messages"));
    }

    fn return_unread(&self, mut link: Link<C>, why: &str) {
        link.take_unread(why).iter().for_each(|message| self.system.report_undelivered(message, why));
    }

    async fn tick(&mut self) {
        if self.age.as_millis() % HEARTBEAT.as_millis() < TICK.as_millis()
            && !self.is_closing
            && self.broker.is_connected()
        {
            self.broker.greet(&self.settings.node, self.session, EVERYONE).await;
        }
        self.age += TICK;
        self.links.values_mut().for_each(|link| link.tick(TICK));
        let patience = self.settings.patience.max(HEARTBEAT * 4);
        while let Some((&session, _)) = self.links.iter().find(|(_, link)| link.silence >= patience) {
            let cause =
                if self.broker.is_connected() { "silent" } else { "out of reach with the NATS server" };
            self.lose(session, &format!("has been {cause} for {patience:?}"));
        }
        if self.age == NOTICEABLE && self.opening.is_some() {
            self.system.warn_user(&format!("waiting for {}", self.missing().unwrap_or_default()));
        }
        self.check_quiet();
    }

    /// The run is over when all nodes have been quiet, and by their counts nothing was under way between any
    /// two of them: Mattern's channel counting.
    fn check_quiet(&mut self) {
        let tallies = || self.links.iter().map(|(&session, link)| link.tally(session)).collect();
        let quiet = self.hold.is_all_that_is_left().then(tallies);
        if quiet != self.quiet && !self.system.is_stopping() {
            self.quiet = quiet;
            self.links.values_mut().for_each(|link| link.owes_status = true);
        }
        let of = |session| {
            if session == self.session {
                &self.quiet
            } else {
                self.links.get(&session).map_or(&None, |link| &link.quiet)
            }
        };
        let is_settled = |&session: &u64| {
            let is_matched = |tally: &Tally| {
                let mirror = Tally { session, written: tally.taken, taken: tally.written };
                of(tally.session).as_ref().is_some_and(|theirs| theirs.contains(&mirror))
            };
            of(session).as_ref().is_some_and(|tallies| tallies.iter().all(is_matched))
        };
        if self.links.keys().chain([&self.session]).all(is_settled) {
            self.hold.end_quietly();
        }
    }

    fn check_clashes(&mut self) {
        for link in self.links.values_mut() {
            let Some((agent, is_new)) = link.clashes.first() else { continue };
            let clash = match link.clashes.len() - 1 {
                0 => format!("node `{}` has an agent `{agent}` too", link.node),
                more => {
                    format!("node `{}` has an agent `{agent}` too, and {more} more of this one's", link.node)
                }
            };
            match self.opening.take() {
                Some(opening) => _ = opening.send(Err(ConnectError::new("join", clash, PLACE_ADVICE))),
                None if self.is_closing => {}
                // Both run on, each with an agent that the other cannot reach.
                None if *is_new => self.system.report_outage(format!("{clash}, as both made one at once")),
                None => self.system.warn_user(&format!("{clash}, whose messages are rejected")),
            }
            link.clashes.clear();
        }
    }

    fn check_joined(&mut self) {
        let Some(opening) = &self.opening else { return };
        match self.missing() {
            _ if self.system.is_stopping() => {}
            None if !self.settings.expected.is_empty() || self.age >= SETTLED => {}
            Some(missing) if self.age >= self.settings.wait.max(SETTLED) => {
                if !self.settings.wait.is_zero() || !self.settings.expected.is_empty() {
                    self.system.report_outage(format!("{missing} did not join in {:?}", self.settings.wait));
                }
            }
            _ => return,
        }
        let _ = opening.send(Ok(()));
        self.opening = None;
    }

    /// Whom this node still waits for, in words.
    fn missing(&self) -> Option<String> {
        let is_there = |node: &str| self.links.values().any(|link| link.node == node && link.is_introduced);
        let expected = self.settings.expected.iter().filter(|node| **node != self.settings.node);
        let mut missing =
            Vec::from_iter(expected.chain(self.links.values().map(|link| &link.node)).map(String::as_str));
        missing.retain(|node| !is_there(node));
        missing.sort_unstable();
        missing.dedup();
        match missing[..] {
            [] if self.links.is_empty() => {
                Some(format!("another node of the system `{}`", self.settings.system))
            }
            [] => None,
            _ => Some(format!("node `{}`", missing.join("` and `"))),
        }
    }
}

const NAME_ADVICE: &str = "give each node its own name (--node), or each system (--system)";
const PLACE_ADVICE: &str =
    "place each agent on one node, the same on all of them (--place AGENT=NODE, or in the project file)";
