//! The agents of other platforms: what ours call them, how to write to them, and which are trusted.

use foldhash::HashMap;
use folkmoot_runtime::Text;
use folkmoot_runtime::acl::spade::Dialect;
use jid::Jid;

/// So that strangers cannot fill the memory, all that was learnt is forgotten at this many.
const MOST_REMEMBERED: usize = 1 << 16;
/// In a pattern: everyone, or before `@` everyone of a domain.
const ANYONE: &str = "*";

#[derive(Default)]
pub(super) struct Peers {
    /// Names for bare JIDs.
    pub contacts: Vec<(Text, Text)>,
    /// By pattern. The last that matches counts.
    pub dialects: Vec<(Text, Dialect)>,
    pub trusted: Vec<Text>,
    addresses: HashMap<Text, Address>,
    /// By bare JID.
    known: HashMap<Text, Peer>,
}

#[derive(Clone)]
pub(super) struct Address {
    pub full: Text,
    pub bare: Text,
}

pub(super) struct Peer {
    /// What our agents last called it, so that its replies come from the one whom they asked.
    pub name: Text,
    pub dialect: Dialect,
}

pub(super) fn bare(jid: &str) -> &str {
    jid.split_once('/').map_or(jid, |(bare, _)| bare)
}

/// Reads a JID that has a name. AgentSpeak keeps the quotes of an atom like `'ann@host'`.
pub(super) fn parse(text: &str) -> Result<Address, String> {
    let jid = Jid::new(text.trim_matches('\'')).ok().filter(|jid| jid.node().is_some());
    let jid = jid.ok_or_else(|| format!("`{text}` is no address like name@domain"))?;
    Ok(Address { full: jid.as_str().into(), bare: bare(jid.as_str()).into() })
}

/// Normalises `name@domain`, `*@domain` or `*`.
pub(super) fn pattern(text: &str) -> Result<Text, String> {
    if text == ANYONE { Ok(text.into()) } else { parse(text).map(|address| address.bare) }
}

fn matches(pattern: &str, jid: &str) -> bool {
    let is_of = |domain| jid.split_once('@').is_some_and(|(_, own)| own == domain);
    pattern == jid || pattern == ANYONE || pattern.strip_prefix("*@").is_some_and(is_of)
}

impl Peers {
    /// The address of a contact's name, or of a JID as an agent wrote it.
    pub fn address(&mut self, name: &str) -> Result<Address, String> {
        if let Some(address) = self.addresses.get(name) {
            return Ok(address.clone());
        }
        let address = self.look_up(name)?;
        if self.addresses.len() == MOST_REMEMBERED {
            self.addresses.clear();
        }
        self.addresses.insert(name.into(), address.clone());
        Ok(address)
    }

    pub fn look_up(&self, name: &str) -> Result<Address, String> {
        parse(self.contacts.iter().find(|(contact, _)| contact == name).map_or(name, |(_, jid)| jid))
    }

    pub fn peer(&mut self, jid: &Text) -> &mut Peer {
        if self.known.len() == MOST_REMEMBERED && !self.known.contains_key(jid) {
            self.known.clear();
        }
        self.known.entry(jid.clone()).or_insert_with(|| Peer {
            name: self.contacts.iter().find(|(_, known)| known == jid).map_or(jid, |(name, _)| name).clone(),
            dialect: self
                .dialects
                .iter()
                .rfind(|(pattern, _)| matches(pattern, jid))
                .map(|(_, dialect)| dialect.clone())
                .unwrap_or_default(),
        })
    }

    pub fn dialect(&self, jid: &Text) -> Option<&Dialect> {
        self.known.get(jid).map(|peer| &peer.dialect)
    }

    pub fn trusts(&mut self, name: &str) -> bool {
        !self.trusted.is_empty()
            && self
                .address(name)
                .is_ok_and(|address| self.trusted.iter().any(|pattern| matches(pattern, &address.bare)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trust_goes_by_the_whole_name_or_domain() {
        let trusted = ["Ann@Example.org", "*@lab.example.org"].map(|text| pattern(text).unwrap()).into();
        let mut peers =
            Peers { trusted, contacts: vec![("ann".into(), "ann@example.org".into())], ..Peers::default() };
        for name in ["ann", "ann@example.org/desk", "'ANN@example.org'", "bob@lab.example.org"] {
            assert!(peers.trusts(name), "{name}");
        }
        for name in [
            "bob@example.org",
            "ann@example.org.uk",
            "bob@xlab.example.org",
            "bob@x.org/ann@example.org",
            "lab.example.org",
        ] {
            assert!(!peers.trusts(name), "{name}");
        }
    }
}
