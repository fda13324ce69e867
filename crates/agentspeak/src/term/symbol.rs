//! Names, interned once for the process so that they compare as integers.

use std::borrow::Cow;
use std::fmt;
use std::sync::{LazyLock, PoisonError, RwLock};

use foldhash::HashMap;

/// The name of an atom, functor, namespace or variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Symbol(u32);

/// Message ids are numbered, not stored, so that a long conversation does not fill the table.
const MESSAGE_ID: u32 = 0b10 << 30;
const BLOCKING_ASK_ID: u32 = 0b11 << 30;
const ID_NUMBER: u32 = (1 << 30) - 1;
const ID_PREFIXES: [(&str, u32); 2] = [("mid", MESSAGE_ID), ("samid", BLOCKING_ASK_ID)];

macro_rules! known_symbols {
    ($($constant:ident $text:literal)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Known { $($constant),* }
        impl Symbol {
            $(pub(crate) const $constant: Symbol = Symbol(Known::$constant as u32);)*
        }
        const KNOWN: &[&str] = &[$($text),*];
    };
}

known_symbols! {
    NONE "" DEFAULT "default" TRUE "true" FALSE "false" SOURCE "source" SELF "self" PERCEPT "percept"
    ATOMIC "atomic" SIGNAL "signal" ALL "all" AND "and" OR "or" TIMEOUT "timeout" NOTIFY "notify"
    TELL "tell" UNTELL "untell" ACHIEVE "achieve" UNACHIEVE "unachieve" ASK_ONE "askOne" ASK_ALL "askAll"
    ASK_HOW "askHow" TELL_HOW "tellHow" UNTELL_HOW "untellHow" KQML_RECEIVED "kqml_received"
    IF ".if_then_else" FOR ".foreach" WHILE ".loop" FORK ".fork" INCLUDE ".include"
    SEND ".send" PUBLIC "public" PRIVATE "private" HARD_DEADLINE "hard_deadline" SELECT_OPTION "select__option"
    ERROR "error" ERROR_MSG "error_msg" CODE "code" CODE_SRC "code_src" CODE_LINE "code_line"
    HAS_FAILURE_PLAN "has_failure_plan"
    SLEEPING "jag_sleeping" AWAKING "jag_awaking" SHUTTING_DOWN "jag_shutting_down"
}

struct Table {
    texts: boxcar::Vec<&'static str>,
    numbers: RwLock<HashMap<&'static str, u32>>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| Table {
    texts: KNOWN.iter().copied().collect(),
    numbers: RwLock::new(KNOWN.iter().copied().zip(0..).collect()),
});

impl Symbol {
    pub fn new(text: &str) -> Self {
        let known =
            || TABLE.numbers.read().unwrap_or_else(PoisonError::into_inner).get(text).copied().map(Self);
        Self::numbered(text).or_else(known).unwrap_or_else(|| {
            let mut numbers = TABLE.numbers.write().unwrap_or_else(PoisonError::into_inner);
            Self(numbers.get(text).copied().unwrap_or_else(|| {
                let text: &'static str = Box::leak(text.into());
                let number = TABLE.texts.push(text) as u32;
                numbers.insert(text, number);
                number
            }))
        })
    }

    fn numbered(text: &str) -> Option<Self> {
        for (prefix, tag) in ID_PREFIXES {
            if let Some(digits) = text.strip_prefix(prefix)
                && digits.starts_with(|first| ('1'..='9').contains(&first))
                && let Ok(number @ ..=ID_NUMBER) = digits.parse()
            {
                return Some(Self(tag | number));
            }
        }
        None
    }

    /// `midN`, or `samidN` for an ask that blocks its intention.
    pub(crate) fn message_id(number: u32, blocking: bool) -> Self {
        Self(if blocking { BLOCKING_ASK_ID } else { MESSAGE_ID } | (number % ID_NUMBER + 1))
    }

    /// The id of a blocking ask that `text` spells, if it does.
    pub(crate) fn blocking_ask_id(text: &str) -> Option<Self> {
        Self::numbered(text).filter(|id| id.0 & !ID_NUMBER == BLOCKING_ASK_ID)
    }

    #[inline]
    pub fn text(self) -> Cow<'static, str> {
        if self.0 < MESSAGE_ID { TABLE.texts[self.0 as usize].into() } else { self.id_text().into() }
    }

    fn id_text(self) -> String {
        let (prefix, _) = ID_PREFIXES[usize::from(self.0 >= BLOCKING_ASK_ID)];
        format!("{prefix}{}", self.0 & ID_NUMBER)
    }

    /// Differs from run to run: for hashing, never for ordering.
    pub(crate) fn number(self) -> u32 {
        self.0
    }
}

impl From<&str> for Symbol {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl Ord for Symbol {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        if self == other { std::cmp::Ordering::Equal } else { self.text().cmp(&other.text()) }
    }
}

impl PartialOrd for Symbol {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text())
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn message_ids_read_back_as_themselves() {
        for id in [Symbol::message_id(0, false), Symbol::message_id(u32::MAX, true)] {
            assert_eq!(Symbol::new(&id.text()), id);
        }
        for name in ["mid", "mid0", "mid007", "mid+1", "middle", "samid99999999999"] {
            assert_eq!(Symbol::new(name).text(), name);
        }
    }
}
