//! The way in: what each stanza means for our agents.

use std::sync::Arc;

use folkmoot_runtime::acl::spade;
use folkmoot_runtime::{Gateway, Handle, Message, Performative, Text};
use parking_lot::Mutex;

use super::accounts::{Accounts, Book};
use super::line::Line;
use super::peers::bare;
use super::presence::Outlet;
use super::stanza;
use super::xml::{Element, brief};

pub(super) struct Reception {
    pub system: Handle,
    pub accounts: Arc<Accounts>,
    pub gateway: Mutex<Gateway>,
}

impl Reception {
    pub fn take(&self, line: &Line, stanza: &Element) {
        // The server vouches for both addresses. A client's own may be left out.
        let from = Text::from(bare(stanza.attribute("from").unwrap_or_default()));
        let own = match &*line.user {
            "" => Text::from(bare(stanza.attribute("to").unwrap_or_default())),
            user => self.accounts.jid(user).into(),
        };
        let news = match (&*stanza.name, stanza.attribute("type")) {
            ("message", Some("error")) => return self.take_bounce(line, &from, stanza),
            ("message", _) => self.read_message(line, &from, &own, stanza),
            ("presence", _) => Ok(self.read_presence(line, &from, &own, stanza)),
            ("iq", Some("get" | "set")) => return answer_query(line, stanza),
            _ => return,
        };
        let deliver = |message: Message| {
            if let Some(report) = as_report(&message) {
                self.system.inject(report);
                return Ok(());
            }
            let mut gateway = self.gateway.lock();
            let delivered = gateway.deliver(message);
            gateway.waive_receipt();
            delivered.map_err(|(rejection, _)| rejection.to_string())
        };
        if let Err(why) = news.and_then(|news| news.map_or(Ok(()), deliver)) {
            self.reject(line, stanza, &why);
        }
    }

    pub fn reject(&self, line: &Line, stanza: &Element, why: &str) {
        let from = brief(stanza.attribute("from").unwrap_or("the server"));
        self.system.warn_user(&format!("a stanza from {from} is rejected: {}", brief(why)));
        if stanza.name == "message" && stanza.attribute("type") != Some("error") {
            line.tell(
                stanza::error(stanza::answer("message", stanza, "error"), "not-acceptable").raw("</message>"),
            );
        }
    }

    fn take_bounce(&self, line: &Line, from: &str, stanza: &Element) {
        let why = format!("the XMPP server says {}", stanza.condition());
        match stanza.attribute("id").and_then(|id| line.take_bounced(id, from)) {
            Some(message) => self.system.report_undelivered(&message, &why),
            None => self.system.warn_user(&format!("a message to {} was not delivered: {why}", brief(from))),
        }
    }

    fn read_message(
        &self,
        line: &Line,
        from: &Text,
        own: &Text,
        stanza: &Element,
    ) -> Result<Option<Message>, String> {
        let Some(parts) = stanza::read(stanza) else { return Ok(None) };
        // Every name of ours lacks an `@`, so no stranger can bear one, nor have replies sent to one.
        if !from.contains('@') {
            return Err("its sender is no agent".into());
        }
        let mut book = self.accounts.book.lock();
        let Book { agents, peers, .. } = &mut *book;
        let peer = peers.peer(from);
        let message = spade::decode(&parts, self.system.date(), &mut peer.dialect)
            .map_err(|error| error.to_string())?;
        if let Some(agent) = message.reply_to().iter().find(|agent| !agent.name.contains('@')) {
            return Err(format!("`{agent}` in its `reply-to` is no JID"));
        }
        let message = message.with_sender(peer.name.clone());
        if let Some(agent) = agents.get(own) {
            return Ok(Some(message.to(agent.clone())));
        }
        let why = "there is no such agent";
        if Accounts::bounce(line, own, peers, &message, why).is_err() {
            line.tell(
                stanza::error(stanza::answer("message", stanza, "error"), "service-unavailable")
                    .raw("</message>"),
            );
        }
        drop(book);
        self.system.warn_user(&format!(
            "a message from {} to {} was not delivered: {why}",
            brief(from),
            brief(own)
        ));
        Ok(None)
    }

    fn read_presence(&self, line: &Line, from: &Text, own: &Text, stanza: &Element) -> Option<Message> {
        let Book { accounts, agents, peers } = &mut *self.accounts.book.lock();
        let Some((agent, account)) =
            agents.get(own).and_then(|agent| Some((agent, accounts.get_mut(agent)?)))
        else {
            // A subscription outlasts the agent, since a later run may have one of that name.
            if matches!(stanza.attribute("type"), Some("subscribe" | "probe")) {
                Outlet { line, jid: own }.tell(from, "unavailable");
            }
            return None;
        };
        let (presence, outlet) = account.presence();
        Some(
            presence.take(outlet, from, stanza)?.with_sender(peers.peer(from).name.clone()).to(agent.clone()),
        )
    }
}

/// The `failure` by which another Folkmoot says that an agent is not there, as a report of this platform's. Only
/// its ids and its text are kept, so that a sender can report nothing but its own absence.
fn as_report(failure: &Message) -> Option<Message> {
    failure.parameter(Message::UNDELIVERED_TO).filter(|_| failure.performative() == Performative::Failure)?;
    let absent = failure.sender_name();
    let mut report = Message::new(Performative::Failure).to_each(failure.receivers().iter().cloned());
    report = failure.in_reply_to().into_iter().fold(report, Message::with_in_reply_to);
    report = failure.conversation_id().into_iter().fold(report, Message::with_conversation_id);
    report = failure.topic().into_iter().fold(report, Message::with_topic);
    let text = format!("`{absent}` is not there: {}", brief(&failure.text()));
    Some(report.with_content(text).with_parameter(Message::UNDELIVERED_TO, absent))
}

/// Every query must be answered. Only pings are served.
fn answer_query(line: &Line, query: &Element) {
    let answer = match query.child("ping") {
        Some(_) => stanza::answer("iq", query, "result"),
        None => stanza::error(stanza::answer("iq", query, "error"), "service-unavailable"),
    };
    line.tell(answer.raw("</iq>"));
}
