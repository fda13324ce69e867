//! KQML performatives, and their FIPA equivalents as Jason maps them.

use std::fmt;

use crate::{Performative, Text};

/// A KQML performative. The set is open.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Force {
    Tell,
    Untell,
    Achieve,
    Unachieve,
    AskOne,
    AskAll,
    TellHow,
    UntellHow,
    AskHow,
    Signal,
    Other(Text),
}

impl Force {
    pub(crate) const STANDARD: [Self; 10] = [
        Self::Tell,
        Self::Untell,
        Self::Achieve,
        Self::Unachieve,
        Self::AskOne,
        Self::AskAll,
        Self::TellHow,
        Self::UntellHow,
        Self::AskHow,
        Self::Signal,
    ];

    /// The force that AgentSpeak writes exactly as `name`.
    pub fn named(name: &str) -> Self {
        let standard = Self::STANDARD.into_iter().find(|force| force.name() == name);
        standard.unwrap_or_else(|| Self::Other(name.into()))
    }

    /// The name as AgentSpeak writes it.
    pub fn name(&self) -> &str {
        match self {
            Self::Tell => "tell",
            Self::Untell => "untell",
            Self::Achieve => "achieve",
            Self::Unachieve => "unachieve",
            Self::AskOne => "askOne",
            Self::AskAll => "askAll",
            Self::TellHow => "tellHow",
            Self::UntellHow => "untellHow",
            Self::AskHow => "askHow",
            Self::Signal => "signal",
            Self::Other(name) => name,
        }
    }

    /// The FIPA act that carries this force: `inform-ref` where none means the same.
    #[inline]
    pub fn performative(&self) -> Performative {
        match self {
            Self::Tell => Performative::Inform,
            Self::Achieve => Performative::Request,
            Self::AskOne => Performative::QueryRef,
            Self::Other(name) => name.parse().unwrap_or(Performative::InformRef),
            _ => Performative::InformRef,
        }
    }
}

impl From<Performative> for Force {
    fn from(act: Performative) -> Self {
        match act {
            Performative::Inform => Self::Tell,
            Performative::Request => Self::Achieve,
            Performative::QueryRef => Self::AskOne,
            _ => Self::Other(act.name().replace('-', "_").into()),
        }
    }
}

impl fmt::Display for Force {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
