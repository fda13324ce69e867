//! Presence (RFC 6121): how one of our agents shows itself, and whose presence it follows.
//!
//! A server keeps a client's subscribers for it. A component must keep its own.

use std::collections::{BTreeMap, BTreeSet};

use folkmoot_runtime::{Force, Message, Text};

use super::line::Line;
use super::peers::Peers;
use super::xml::{Element, Markup};

/// The name that agents send their orders to.
pub(super) const SERVICE: &str = "presence";

/// SPADE goes by the highest priority, and at a tie by the `unavailable` that Prosody answers a subscription with.
pub(super) const PRIORITY: &str = "<priority>1</priority>";

const AVAILABLE: &str = "available";
const UNAVAILABLE: &str = "unavailable";
const SHOWS: [&str; 6] = [AVAILABLE, "chat", "away", "xa", "dnd", UNAVAILABLE];
const MOST_SUBSCRIBERS: usize = 1 << 14;

#[derive(Clone, PartialEq, Eq)]
struct Showing {
    show: &'static str,
    status: Text,
}

pub(super) struct Presence {
    showing: Showing,
    subscribers: BTreeSet<Text>,
    /// By bare JID, with what the agent was last told.
    followed: BTreeMap<Text, Option<Showing>>,
}

/// Where an agent's presence is written.
#[derive(Clone, Copy)]
pub(super) struct Outlet<'a> {
    pub line: &'a Line,
    pub jid: &'a str,
}

impl Outlet<'_> {
    fn is_component(self) -> bool {
        self.line.user.is_empty()
    }

    fn start(self, to: Option<&str>, kind: Option<&str>) -> Markup {
        Markup::tag("presence")
            .maybe("from", self.is_component().then_some(self.jid))
            .maybe("to", to)
            .maybe("type", kind)
    }

    pub fn tell(self, to: &str, kind: &str) {
        self.line.tell(self.start(Some(to), Some(kind)).raw("/>"));
    }

    fn show(self, to: Option<&str>, Showing { show, status }: &Showing) -> Markup {
        let mut markup = self.start(to, (*show == UNAVAILABLE).then_some(UNAVAILABLE)).raw(">");
        if *show != UNAVAILABLE {
            markup = markup.raw(PRIORITY);
        }
        if ![AVAILABLE, UNAVAILABLE].contains(show) {
            markup = markup.element("show", show);
        }
        if status.is_empty() { markup } else { markup.element("status", status) }.raw("</presence>")
    }
}

impl Default for Presence {
    fn default() -> Self {
        let showing = Showing { show: AVAILABLE, status: Text::default() };
        Self { showing, subscribers: BTreeSet::new(), followed: BTreeMap::new() }
    }
}

impl Presence {
    fn broadcast(&self, outlet: Outlet) {
        match outlet.is_component() {
            true => {
                self.subscribers.iter().for_each(|to| outlet.line.tell(outlet.show(Some(to), &self.showing)))
            }
            false => outlet.line.tell(outlet.show(None, &self.showing)),
        }
    }

    pub fn come_online(&self, outlet: Outlet) {
        self.broadcast(outlet);
        self.followed.keys().for_each(|jid| outlet.tell(jid, "subscribe"));
    }

    pub fn go_offline(&mut self, outlet: Outlet) {
        self.showing = Showing { show: UNAVAILABLE, status: Text::default() };
        self.broadcast(outlet);
    }

    /// Obeys `follow(Who)`, `unfollow(Who)`, or a show such as `away` or `away("at lunch")`.
    pub fn obey(&mut self, outlet: Outlet, order: &str, peers: &mut Peers) -> Result<(), String> {
        let (verb, argument) =
            order.strip_suffix(')').and_then(|order| order.split_once('(')).unwrap_or((order, ""));
        let argument = argument.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(argument);
        match (verb, SHOWS.into_iter().find(|show| *show == verb)) {
            ("follow", _) => {
                let jid = peers.address(argument)?.bare;
                outlet.tell(&jid, "subscribe");
                self.followed.insert(jid, None);
            }
            ("unfollow", _) => {
                let jid = peers.address(argument)?.bare;
                outlet.tell(&jid, "unsubscribe");
                self.followed.remove(&jid);
            }
            (_, Some(show)) => {
                let showing = Showing { show, status: argument.into() };
                outlet.show(None, &showing).finish(1 << 12)?;
                self.showing = showing;
                self.broadcast(outlet);
            }
            _ => {
                return Err(format!(
                    "expected `follow(Who)`, `unfollow(Who)` or one of {}",
                    SHOWS.join(", ")
                ));
            }
        }
        Ok(())
    }

    /// Takes a presence stanza from the bare JID `from`. Returns the news in it for the agent, if there is any.
    pub fn take(&mut self, outlet: Outlet, from: &Text, stanza: &Element) -> Option<Message> {
        let show = match stanza.attribute("type") {
            // A probe comes from the server of one who subscribed in an earlier run.
            Some(kind @ ("subscribe" | "probe")) => {
                if kind == "subscribe" {
                    outlet.tell(from, "subscribed");
                }
                if outlet.is_component() && self.subscribers.len() < MOST_SUBSCRIBERS {
                    self.subscribers.insert(from.clone());
                }
                outlet.line.tell(outlet.show(Some(from), &self.showing));
                return None;
            }
            Some("unsubscribe") => {
                self.subscribers.remove(from);
                return None;
            }
            Some(UNAVAILABLE | "unsubscribed" | "error") => UNAVAILABLE,
            Some(_) => return None,
            None => SHOWS.into_iter().find(|show| stanza.text_of("show") == Some(show)).unwrap_or(AVAILABLE),
        };
        let showing = Showing { show, status: stanza.text_of("status").unwrap_or_default().into() };
        let is_news =
            self.followed.get_mut(from)?.replace(showing.clone()).is_none_or(|known| known != showing);
        is_news.then(|| news(&showing))
    }
}

/// The signal `presence(Show, "status")`. Its parameters hold the same, for Rust.
fn news(Showing { show, status }: &Showing) -> Message {
    let quoted = status.replace('\\', "\\\\").replace('"', "\\\"").replace(['\r', '\n'], " ");
    let signal = Message::kqml(Force::Signal)
        .with_topic(SERVICE)
        .with_content(format!("{SERVICE}({show},\"{quoted}\")"));
    signal.with_parameter("show", *show).with_parameter("status", status)
}
