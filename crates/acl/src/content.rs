//! What a message carries.

use std::any::Any;
use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use crate::Text;

/// A value that travels inside a process as it is, and is printed only for a trace or a wire.
pub trait Native: Any + fmt::Display + Send + Sync {}

impl<T: Any + fmt::Display + Send + Sync> Native for T {}

/// The payload of a message.
#[derive(Clone, Default)]
pub enum Content {
    #[default]
    Empty,
    Text(Text),
    Bytes(Arc<[u8]>),
    Native(Arc<dyn Native>),
}

impl Content {
    pub fn native(value: impl Native) -> Self {
        Self::Native(Arc::new(value))
    }

    /// The native value, if it is a `T`.
    #[inline]
    pub fn downcast<T: Any>(&self) -> Option<&T> {
        match self {
            Self::Native(value) => (&**value as &dyn Any).downcast_ref(),
            _ => None,
        }
    }

    /// The native value, if it is a `T` that no other message shares.
    #[inline]
    pub fn downcast_mut<T: Any>(&mut self) -> Option<&mut T> {
        match self {
            Self::Native(value) => (Arc::get_mut(value)? as &mut dyn Any).downcast_mut(),
            _ => None,
        }
    }

    /// The content as text. Bytes that are not UTF-8 show as replacement characters.
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Empty => "".into(),
            Self::Text(text) => text.as_str().into(),
            Self::Bytes(bytes) => String::from_utf8_lossy(bytes),
            Self::Native(value) => value.to_string().into(),
        }
    }

    /// The content as text to be read again: a native value in its alternate form, `{:#}`.
    pub fn source(&self) -> Cow<'_, str> {
        if let Self::Native(value) = self { format!("{value:#}").into() } else { self.text() }
    }
}

/// A native value equals the text that it prints as.
impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bytes(left), Self::Bytes(right)) => left == right,
            (Self::Bytes(_), _) | (_, Self::Bytes(_)) => false,
            _ => self.text() == other.text(),
        }
    }
}

impl fmt::Display for Content {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text())
    }
}

impl fmt::Debug for Content {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Bytes(bytes) => bytes.fmt(f),
            _ => self.text().fmt(f),
        }
    }
}

macro_rules! from_text {
    ($($source:ty),*) => {$(
        impl From<$source> for Content {
            #[inline]
            fn from(text: $source) -> Self {
                Self::Text(text.into())
            }
        }
    )*};
}
from_text!(&str, String, &String, Text, &Text, Cow<'_, str>);

macro_rules! from_value {
    ($($source:ty),*) => {$(
        impl From<$source> for Content {
            fn from(value: $source) -> Self {
                Self::Text(value.to_string().into())
            }
        }
    )*};
}
from_value!(bool, i32, i64, u32, u64, usize, f64);

impl From<Vec<u8>> for Content {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Bytes(bytes.into())
    }
}
