//! Keeps one connection going: writes its line, reads what comes, and reconnects.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::line::Line;
use super::login::{Input, Output, Server, Stream};
use super::reception::Reception;
use super::xml::{Item, Markup, Stanzas};

/// The first and the longest pause between attempts to connect.
const BACK_OFF: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(5));
/// A ping follows this many stanzas, or fewer after `PING_DELAY`; or none after `KEEP_ALIVE`.
const PING_EVERY: u64 = 128;
const PING_DELAY: Duration = Duration::from_millis(100);
const KEEP_ALIVE: Duration = Duration::from_secs(30);
/// A server may be slow on purpose: Debian's Prosody reads 10 kB a second from a client.
const SLOWEST_ANSWER: Duration = Duration::from_secs(60);
const PING_PREFIX: &str = "ping-";

pub(super) struct Session {
    pub server: Arc<Server>,
    pub reception: Arc<Reception>,
    pub line: Arc<Line>,
    pub patience: Duration,
}

impl Session {
    /// Runs until the line is closed. With no `stream` it connects first.
    pub async fn run(self, mut stream: Option<Stream<'static>>) {
        loop {
            let Some(Stream { mut input, mut output }) = (match stream.take() {
                Some(stream) => Some(stream),
                None => self.connect().await,
            }) else {
                return;
            };
            self.line.open();
            self.reception.accounts.come_online(&self.line);
            let answered = AtomicU64::new(0);
            let Err(cause) = (tokio::select! {
                Err(cause) = self.read(&mut input, &answered) => Err(cause),
                written = self.write(&mut output, &answered) => written,
            }) else {
                return;
            };
            self.reception.system.warn_user(&format!("{} is lost: {cause}", self.describe()));
            for message in self.line.take_unconfirmed() {
                self.reception
                    .system
                    .report_undelivered(&message, "the XMPP connection broke, and it may not have arrived");
            }
        }
    }

    fn describe(&self) -> String {
        let Server { host, port, domain, .. } = &*self.server;
        let account =
            if self.line.user.is_empty() { domain.clone() } else { format!("{}@{domain}", self.line.user) };
        format!("the connection of {account} to {host}:{port}")
    }

    /// Tries until it succeeds, or the line is closed. Messages wait for as long as the patience lasts.
    async fn connect(&self) -> Option<Stream<'static>> {
        let last_error = parking_lot::Mutex::new(String::from("no answer"));
        let mut attempts = std::pin::pin!(async {
            let mut pause = BACK_OFF.0;
            loop {
                sleep(pause).await;
                match self.server.open(&self.line.user).await {
                    Ok(stream) => return stream,
                    Err(error) => *last_error.lock() = format!("cannot {}: {}", error.step, error.cause),
                }
                pause = BACK_OFF.1.min(pause * 2);
            }
        });
        let mut patience = std::pin::pin!(sleep(self.patience));
        let mut is_patient = true;
        while !self.line.is_spent() {
            tokio::select! {
                stream = &mut attempts => return Some(stream),
                () = self.line.bell.notified() => {}
                () = &mut patience, if is_patient => {
                    is_patient = false;
                    let (system, why) = (&self.reception.system, "the XMPP server is out of reach");
                    system.report_outage(format!("{} has been down for {:?}: {}", self.describe(), self.patience, last_error.lock()));
                    self.line.refuse(why).iter().for_each(|message| system.report_undelivered(message, why));
                }
            }
        }
        None
    }

    async fn read(
        &self,
        input: &mut Stanzas<Input<'static>>,
        answered: &AtomicU64,
    ) -> Result<Infallible, String> {
        loop {
            match input.next().await? {
                Item::Stanza(stanza) if stanza.name == "error" => return Err(stanza.condition()),
                Item::Stanza(stanza) => {
                    let is_own = stanza.name == "iq"
                        && stanza.attribute("from").is_none_or(|from| from == self.server.domain);
                    let ping = stanza
                        .attribute("id")
                        .filter(|_| is_own)
                        .and_then(|id| id.strip_prefix(PING_PREFIX)?.parse().ok());
                    match ping {
                        Some(number) => {
                            answered.fetch_add(1, Relaxed);
                            self.line.confirm(number);
                        }
                        None => self.reception.take(&self.line, &stanza),
                    }
                }
                Item::Rejected(stanza, why) => self.reception.reject(&self.line, &stanza, &why),
                Item::Header(_) => return Err("the server started a second stream".into()),
            }
        }
    }

    /// Returns when the line is closed and all of it confirmed.
    async fn write(&self, output: &mut Output<'static>, answered: &AtomicU64) -> Result<(), String> {
        let mut batch = String::new();
        let (mut pings, mut answers, mut covered) = (0, 0, 0);
        // When the first stanza went out that no ping follows, and when the server last had nothing to answer.
        let (mut uncovered_since, mut heard) = (None, Instant::now());
        loop {
            let (progress, now) = (self.line.take(&mut batch), Instant::now());
            let is_answered = std::mem::replace(&mut answers, answered.load(Relaxed)) != answers;
            if is_answered {
                heard = now;
            }
            let uncovered =
                progress.unconfirmed.map_or(0, |(first, last)| last - covered.max(first - 1).min(last));
            let ping_at = match uncovered {
                0 => (answers >= pings).then_some(heard + KEEP_ALIVE),
                1..PING_EVERY if !progress.is_closing => {
                    Some(*uncovered_since.get_or_insert(now) + PING_DELAY)
                }
                _ => Some(now),
            };
            let is_pinging = ping_at.is_some_and(|time| time <= now);
            if is_pinging {
                covered = progress.unconfirmed.map_or(covered, |(_, last)| last);
                batch.push_str(&self.ping(covered)?);
                heard = if answers >= pings { now } else { heard };
                (pings, uncovered_since) = (pings + 1, None);
            }
            let is_done = progress.is_closing && progress.unconfirmed.is_none();
            if is_done {
                batch.push_str("</stream:stream>");
            }
            let longest = if progress.is_closing { self.patience } else { self.patience.max(SLOWEST_ANSWER) };
            let unanswered = || format!("no answer in {longest:?}");
            if !batch.is_empty() {
                let written = timeout(longest, async {
                    output.write_all(batch.as_bytes()).await.and(output.flush().await)
                });
                written.await.map_err(|_| unanswered())?.map_err(|error| error.to_string())?;
                batch.clear();
            }
            if is_done {
                let _ = timeout(PING_DELAY, output.shutdown()).await;
                return Ok(());
            }
            let give_up_at = (answers < pings).then_some(heard + longest);
            if give_up_at.is_some_and(|time| time <= now) {
                return Err(unanswered());
            }
            let wake_at = ping_at.filter(|_| !is_pinging).into_iter().chain(give_up_at).min().unwrap_or(now);
            let _ = timeout_at(wake_at, self.line.bell.notified()).await;
        }
    }

    /// A component knows no address but its own, so its ping comes back to it unanswered, which serves as well.
    fn ping(&self, number: u64) -> Result<String, String> {
        let domain = &*self.server.domain;
        let head = Markup::tag("iq type='get'")
            .maybe("from", self.server.is_component().then_some(domain))
            .attribute("to", domain);
        head.attribute("id", &format!("{PING_PREFIX}{number}"))
            .raw("><ping xmlns='urn:xmpp:ping'/></iq>")
            .finish(usize::MAX)
    }
}
