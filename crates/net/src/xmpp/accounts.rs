//! The way out: the address and the line of each of our agents, and what they send.

use std::sync::Arc;

use foldhash::HashMap;
use folkmoot_runtime::acl::spade::{self, Dialect};
use folkmoot_runtime::{Change, Message, Parcel, Performative, Text, Transport};
use jid::NodePart;
use parking_lot::Mutex;
use tokio::sync::mpsc::UnboundedSender;

use super::line::Line;
use super::peers::{Address, Peers};
use super::presence::{self, Outlet, Presence};
use super::stanza;

/// Prosody's limits, past which it ends the stream.
const LARGEST_FROM_CLIENT: usize = 256 << 10;
const LARGEST_FROM_COMPONENT: usize = 512 << 10;

/// What agents' threads leave for the network's, since they may neither wait nor call the system.
pub(super) enum Errand {
    Connect(Arc<Line>),
    Warn(String),
}

pub(super) struct Accounts {
    domain: String,
    /// A component's line, which all agents share. As clients they have one each.
    shared: Option<Arc<Line>>,
    errands: UnboundedSender<Errand>,
    pub book: Mutex<Book>,
}

pub(super) struct Book {
    /// By agent.
    pub accounts: HashMap<Text, Account>,
    /// By JID, in which letter case is lost.
    pub agents: HashMap<Text, Text>,
    pub peers: Peers,
}

pub(super) struct Account {
    life: u64,
    pub jid: Text,
    pub line: Arc<Line>,
    pub presence: Presence,
}

impl Account {
    pub fn presence(&mut self) -> (&mut Presence, Outlet<'_>) {
        (&mut self.presence, Outlet { line: &self.line, jid: &self.jid })
    }

    fn close(&mut self) {
        let (presence, outlet) = self.presence();
        presence.go_offline(outlet);
        if !self.line.user.is_empty() {
            self.line.close();
        }
    }
}

impl Accounts {
    pub fn new(domain: &str, is_component: bool, peers: Peers, errands: UnboundedSender<Errand>) -> Self {
        let shared = is_component.then(|| Arc::new(Line::new("", LARGEST_FROM_COMPONENT)));
        shared.iter().for_each(|line| _ = errands.send(Errand::Connect(Arc::clone(line))));
        let book = Book { accounts: HashMap::default(), agents: HashMap::default(), peers };
        Self { domain: domain.into(), shared, errands, book: Mutex::new(book) }
    }

    /// Shows the agents of a line that has just been connected.
    pub fn come_online(&self, line: &Arc<Line>) {
        let Book { accounts, agents, .. } = &mut *self.book.lock();
        let show = |account: &mut Account| {
            let (presence, outlet) = account.presence();
            presence.come_online(outlet);
        };
        match self.shared {
            Some(_) => accounts.values_mut().for_each(show),
            None => (agents.get(&*self.jid(&line.user)).and_then(|agent| accounts.get_mut(agent)))
                .into_iter()
                .for_each(show),
        }
    }

    pub fn jid(&self, user: &str) -> String {
        format!("{user}@{}", self.domain)
    }

    pub fn close(&self) {
        self.book.lock().accounts.values_mut().for_each(Account::close);
        self.shared.iter().for_each(|line| line.close());
    }

    fn open(&self, book: &mut Book, agent: &Text, life: u64) -> Result<(), String> {
        if let Some(account) = book.accounts.get_mut(agent) {
            account.life = life;
            return Ok(());
        }
        let user = NodePart::new(agent).map_err(|_| "a JID cannot hold that name")?;
        let jid = Text::from(self.jid(user.as_str()));
        if let Some(other) = book.agents.get(&jid) {
            return Err(format!("{jid} belongs to `{other}`"));
        }
        let line = self.shared.clone().unwrap_or_else(|| {
            let line = Arc::new(Line::new(user.as_str(), LARGEST_FROM_CLIENT));
            let _ = self.errands.send(Errand::Connect(Arc::clone(&line)));
            line
        });
        book.agents.insert(jid.clone(), agent.clone());
        book.accounts.insert(agent.clone(), Account { life, jid, line, presence: Presence::default() });
        Ok(())
    }

    fn send(&self, message: &Message) -> Result<usize, String> {
        let Book { accounts, peers, .. } = &mut *self.book.lock();
        let (sender, receiver) = (message.sender_name(), &message.receivers()[0].name);
        let homeless = || format!("`{sender}` has no XMPP address");
        if receiver == presence::SERVICE {
            let (presence, outlet) = accounts.get_mut(sender).ok_or_else(homeless)?.presence();
            return presence.obey(outlet, &message.text(), peers).map(|()| 0);
        }
        let Account { jid, line, .. } = accounts.get(sender).ok_or_else(homeless)?;
        let to = peers.address(receiver)?;
        peers.peer(&to.bare).name.clone_from(receiver);
        let address = |name: &str| match accounts.get(name) {
            Some(account) => Ok(account.jid.to_string()),
            None => peers.look_up(name).map(|address| address.full.into()),
        };
        write(line, jid, &to, message, peers.dialect(&to.bare), address)
    }

    /// Answers a message that no agent here has read with a `failure`, since SPADE shows its agents no bounce.
    /// It comes from `own`, the JID that was written to.
    pub fn bounce(
        line: &Line,
        own: &str,
        peers: &mut Peers,
        message: &Message,
        why: &str,
    ) -> Result<usize, String> {
        let is_report = matches!(message.performative(), Performative::Failure | Performative::NotUnderstood);
        if message.is_kqml() || is_report {
            return Err("its sender takes no failure".into());
        }
        let to = peers.address(message.sender_name())?;
        let report = format!("{} to `{own}` was not delivered: {why}", message.act_name());
        let mut failure = message.reply(Performative::Failure).with_content(report);
        failure.take_receivers();
        let failure = failure
            .with_sender(Message::PLATFORM)
            .to(message.sender_name())
            .with_parameter(Message::UNDELIVERED_TO, own);
        write(line, own, &to, &failure, peers.dialect(&to.bare), |name| Ok(name.into()))
    }
}

fn write(
    line: &Line,
    from: &str,
    to: &Address,
    message: &Message,
    dialect: Option<&Dialect>,
    address: impl Fn(&str) -> Result<String, String>,
) -> Result<usize, String> {
    let usual = Dialect::default();
    let parts = spade::encode(message, dialect.unwrap_or(&usual), |agent| address(&agent.name))?;
    // A server writes a client's address itself.
    let from = line.user.is_empty().then_some(from);
    line.send(Some((to.bare.clone(), message.clone())), |id| {
        stanza::write(from, &to.full, &id.to_string(), &parts)
    })
}

impl Transport for Accounts {
    fn carry(&self, parcel: Parcel) -> Result<usize, String> {
        match parcel {
            Parcel::Message(message) => self.send(message),
            Parcel::Returned { message, why } => {
                let Book { accounts, peers, .. } = &mut *self.book.lock();
                let account = message.receivers().first().and_then(|receiver| accounts.get(&receiver.name));
                let Account { line, jid, .. } = account.ok_or("its receiver has no XMPP address")?;
                Self::bounce(line, jid, peers, message, why)
            }
            Parcel::Overheard { .. } | Parcel::Kill { .. } => Err("XMPP cannot carry that".into()),
        }
    }

    fn backlog(&self) -> usize {
        let longest = || self.book.lock().accounts.values().map(|account| account.line.backlog()).max();
        self.shared.as_ref().map_or_else(|| longest().unwrap_or_default(), |line| line.backlog())
    }

    fn announce(&self, change: &Change) {
        match change {
            Change::Spawned { agent, life } => {
                if let Err(why) = self.open(&mut self.book.lock(), agent, *life) {
                    let _ = self.errands.send(Errand::Warn(format!("`{agent}` has no XMPP address: {why}")));
                }
            }
            Change::Ended { agent, life } => {
                let mut book = self.book.lock();
                if book.accounts.get(agent).is_some_and(|account| account.life == *life)
                    && let Some(mut account) = book.accounts.remove(agent)
                {
                    book.agents.remove(&account.jid);
                    account.close();
                }
            }
            _ => {}
        }
    }

    fn claims(&self, name: &str) -> bool {
        name.contains('@') || name == presence::SERVICE
    }

    fn trusts(&self, sender: &str) -> bool {
        self.book.lock().peers.trusts(sender)
    }
}
