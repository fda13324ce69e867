//! Selects messages.

use std::ops::{BitAnd, BitOr, Not};
use std::sync::Arc;

use folkmoot_acl::{Force, Message, Performative, Text};

type Test = Arc<dyn Fn(&Message) -> bool + Send + Sync>;

/// A test on messages. Each method narrows it; `&`, `|` and `!` combine templates.
#[derive(Clone, Default)]
pub struct Template {
    performative: Option<Performative>,
    test: Option<Test>,
}

macro_rules! parameters {
    ($($name:ident),*) => {$(
        pub fn $name(self, value: impl Into<Text>) -> Self {
            let value = value.into();
            self.filter(move |message| message.$name() == Some(&value))
        }
    )*};
}

impl Template {
    pub fn any() -> Self {
        Self::default()
    }

    /// Matches a FIPA act, and the KQML messages that it carries: `inform` matches `tell`.
    pub fn new(performative: Performative) -> Self {
        Self { performative: Some(performative), test: None }
    }

    parameters!(topic, conversation_id, protocol, ontology, language, in_reply_to);

    pub fn sender(self, name: impl Into<Text>) -> Self {
        let name = name.into();
        self.filter(move |message| message.sender_name() == name)
    }

    pub fn content(self, text: impl Into<Text>) -> Self {
        let text = text.into();
        self.filter(move |message| message.text() == text.as_str())
    }

    pub fn filter(self, test: impl Fn(&Message) -> bool + Send + Sync + 'static) -> Self {
        let test: Test = match self.test {
            Some(earlier) => Arc::new(move |message| earlier(message) && test(message)),
            None => Arc::new(test),
        };
        Self { performative: self.performative, test: Some(test) }
    }

    #[inline]
    pub fn matches(&self, message: &Message) -> bool {
        self.performative.is_none_or(|act| act == message.performative())
            && self.test.as_ref().is_none_or(|test| test(message))
    }
}

impl From<Performative> for Template {
    fn from(performative: Performative) -> Self {
        Self::new(performative)
    }
}

impl<const N: usize> From<[Performative; N]> for Template {
    fn from(acts: [Performative; N]) -> Self {
        Self::any().filter(move |message| acts.contains(&message.performative()))
    }
}

impl From<Force> for Template {
    fn from(force: Force) -> Self {
        Self::any().filter(move |message| message.force() == force)
    }
}

impl<T: Into<Template>> BitAnd<T> for Template {
    type Output = Self;

    fn bitand(self, other: T) -> Self {
        let other = other.into();
        self.filter(move |message| other.matches(message))
    }
}

impl<T: Into<Template>> BitOr<T> for Template {
    type Output = Self;

    fn bitor(self, other: T) -> Self {
        let other = other.into();
        Self::any().filter(move |message| self.matches(message) || other.matches(message))
    }
}

impl Not for Template {
    type Output = Self;

    fn not(self) -> Self {
        Self::any().filter(move |message| !self.matches(message))
    }
}
