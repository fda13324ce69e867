//! What waits for one connection, and what the server has yet to confirm.
//!
//! XMPP acknowledges nothing. But a server handles a stream in order, so its answer to a ping confirms all that
//! came before. Whatever is unconfirmed when a connection breaks is returned to its sender, and never sent
//! twice.

use std::collections::VecDeque;

use folkmoot_runtime::{Message, Text};
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::xml::Markup;

/// The most stanzas that go unconfirmed.
const WINDOW: usize = 512;
/// How many confirmed messages are kept, in case another server bounces them later.
const REMEMBERED: usize = 1024;

pub(super) struct Line {
    /// The account's name; empty for a component.
    pub user: String,
    /// The largest stanza that the server takes.
    limit: usize,
    queue: Mutex<Queue>,
    pub bell: Notify,
}

/// Stanzas are numbered in the order in which they are queued, and that is a message's id.
struct Stanza {
    number: u64,
    xml: String,
    /// The bare JID of the receiver, and the message.
    mail: Option<(Text, Message)>,
}

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Stanza>,
    unconfirmed: VecDeque<Stanza>,
    confirmed: VecDeque<Stanza>,
    numbered: u64,
    /// Why it takes no messages.
    refusal: Option<String>,
    is_closing: bool,
}

/// How a line stands after a batch was taken.
pub(super) struct Progress {
    /// The numbers of the first and the last stanza that are sent and unconfirmed.
    pub unconfirmed: Option<(u64, u64)>,
    pub is_closing: bool,
}

impl Line {
    pub fn new(user: &str, limit: usize) -> Self {
        Self { user: user.into(), limit, queue: Mutex::default(), bell: Notify::new() }
    }

    /// Queues the stanza that `write` makes from an id, and returns the backlog.
    pub fn send(
        &self,
        mail: Option<(Text, Message)>,
        write: impl FnOnce(u64) -> Markup,
    ) -> Result<usize, String> {
        let mut queue = self.queue.lock();
        if let Some(why) = &queue.refusal {
            return Err(why.clone());
        }
        let number = queue.numbered + 1;
        let xml = write(number).finish(self.limit)?;
        queue.numbered = number;
        queue.waiting.push_back(Stanza { number, xml, mail });
        if queue.waiting.len() == 1 {
            self.bell.notify_one();
        }
        Ok(queue.waiting.len())
    }

    /// Queues a stanza of the protocol's own, which nobody misses if it cannot be sent.
    pub fn tell(&self, markup: Markup) {
        let _ = self.send(None, |_| markup);
    }

    pub fn backlog(&self) -> usize {
        self.queue.lock().waiting.len()
    }

    /// Appends as much as the window allows to `batch`.
    pub fn take(&self, batch: &mut String) -> Progress {
        let Queue { waiting, unconfirmed, is_closing, .. } = &mut *self.queue.lock();
        for mut stanza in waiting.drain(..waiting.len().min(WINDOW - unconfirmed.len())) {
            batch.push_str(&std::mem::take(&mut stanza.xml));
            unconfirmed.push_back(stanza);
        }
        let ends = unconfirmed.front().zip(unconfirmed.back());
        Progress {
            unconfirmed: ends.map(|(first, last)| (first.number, last.number)),
            is_closing: *is_closing,
        }
    }

    /// The server has handled all up to this number.
    pub fn confirm(&self, number: u64) {
        let Queue { unconfirmed, confirmed, .. } = &mut *self.queue.lock();
        confirmed.extend(std::iter::from_fn(|| unconfirmed.pop_front_if(|stanza| stanza.number <= number)));
        confirmed.drain(..confirmed.len().saturating_sub(REMEMBERED));
        self.bell.notify_one();
    }

    /// The message with this id, if it went to `from` or to an agent of that server.
    pub fn take_bounced(&self, id: &str, from: &str) -> Option<Message> {
        let Queue { unconfirmed, confirmed, .. } = &mut *self.queue.lock();
        let number: u64 = id.parse().ok()?;
        let stanza = unconfirmed
            .iter_mut()
            .chain(confirmed.iter_mut().rev())
            .find(|stanza| stanza.number == number)?;
        let is_addressee =
            |to: &str| to == from || to.split_once('@').is_some_and(|(_, domain)| domain == from);
        stanza.mail.take_if(|(to, _)| is_addressee(to)).map(|(_, message)| message)
    }

    pub fn take_unconfirmed(&self) -> Vec<Message> {
        messages(&mut self.queue.lock().unconfirmed)
    }

    /// Takes no messages until it is opened, and returns those that wait.
    pub fn refuse(&self, why: &str) -> Vec<Message> {
        let mut queue = self.queue.lock();
        queue.refusal = Some(why.into());
        messages(&mut queue.waiting)
    }

    pub fn open(&self) {
        self.queue.lock().refusal = None;
    }

    /// Has the connection closed, after all that waits.
    pub fn close(&self) {
        self.queue.lock().is_closing = true;
        self.bell.notify_one();
    }

    /// Whether it is closing, and no message waits.
    pub fn is_spent(&self) -> bool {
        let queue = self.queue.lock();
        queue.is_closing && queue.waiting.iter().all(|stanza| stanza.mail.is_none())
    }
}

fn messages(stanzas: &mut VecDeque<Stanza>) -> Vec<Message> {
    stanzas.drain(..).filter_map(|stanza| Some(stanza.mail?.1)).collect()
}
