//! The text of names and parameters.
//!
//! A message is mostly short texts, so copying and comparing them is most of its cost. Here both work on
//! whole machine words. Small-string types that start with a tag byte make the processor stall on each
//! copy, which costs a fifth of a round trip.

use std::borrow::{Borrow, Cow};
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::mem::ManuallyDrop;
use std::num::NonZeroU64;
use std::ops::Deref;
use std::sync::Arc;

const INLINE: usize = 23;
/// The tail of a shared text. No inline text has it, since its last byte is at most `INLINE + 1`.
const SHARED: NonZeroU64 = NonZeroU64::MAX;

/// Immutable text that is cheap to clone: up to 23 bytes are stored in place, longer text is shared.
#[repr(C)]
pub struct Text {
    head: Head,
    /// [`SHARED`] exactly if `head` is `shared`. Otherwise the first 23 bytes of the struct are UTF-8 padded
    /// with zeros, and the last byte is the length plus one.
    tail: NonZeroU64,
}

#[repr(C)]
union Head {
    inline: [u64; 2],
    shared: ManuallyDrop<Arc<str>>,
}

/// Up to eight bytes from `start` on, as a little-endian word, without a call to `memcpy`.
#[inline(always)]
fn word(bytes: &[u8], start: usize) -> u64 {
    let bytes = bytes.get(start..).unwrap_or_default();
    if let Some(all) = bytes.first_chunk() {
        u64::from_le_bytes(*all)
    } else if let (Some(low), Some(high)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u64::from(u32::from_le_bytes(*low)) | u64::from(u32::from_le_bytes(*high)) << (8 * (bytes.len() - 4))
    } else {
        bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))
    }
}

impl Text {
    #[inline]
    pub fn new(text: impl AsRef<str>) -> Self {
        let text = text.as_ref();
        if text.len() > INLINE {
            return Self::shared(text.into());
        }
        let bytes = text.as_bytes();
        let tail = word(bytes, 16) | (bytes.len() as u64 + 1) << 56;
        Self {
            head: Head { inline: [word(bytes, 0).to_le(), word(bytes, 8).to_le()] },
            tail: NonZeroU64::new(tail.to_le()).expect("the last byte is not zero"),
        }
    }

    #[inline]
    fn shared(text: Arc<str>) -> Self {
        Self { head: Head { shared: ManuallyDrop::new(text) }, tail: SHARED }
    }

    #[inline]
    fn parts(&self) -> Result<[u64; 2], &Arc<str>> {
        // SAFETY: the tail says which field of the union is in use.
        unsafe { if self.tail == SHARED { Err(&self.head.shared) } else { Ok(self.head.inline) } }
    }

    #[inline]
    pub fn as_str(&self) -> &str {
        if let Err(shared) = self.parts() {
            return shared;
        }
        let length = usize::from(self.tail.get().to_ne_bytes()[7]) - 1;
        // SAFETY: the struct is three words with no padding, and `new` put `length` bytes of UTF-8 at its start.
        unsafe {
            str::from_utf8_unchecked(std::slice::from_raw_parts(std::ptr::from_ref(self).cast(), length))
        }
    }
}

impl Drop for Text {
    #[inline]
    fn drop(&mut self) {
        if self.tail == SHARED {
            // SAFETY: the tail says that this field is in use, and it is not touched again. Taking it, and
            // not dropping it in place, lets the compiler keep a text in registers.
            drop(unsafe { ManuallyDrop::take(&mut self.head.shared) });
        }
    }
}

impl Clone for Text {
    #[inline]
    fn clone(&self) -> Self {
        match self.parts() {
            Ok(inline) => Self { head: Head { inline }, tail: self.tail },
            Err(shared) => Self::shared(shared.clone()),
        }
    }
}

impl Default for Text {
    #[inline]
    fn default() -> Self {
        Self::new("")
    }
}

impl Deref for Text {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl AsRef<str> for Text {
    #[inline]
    fn as_ref(&self) -> &str {
        self
    }
}

impl Borrow<str> for Text {
    #[inline]
    fn borrow(&self) -> &str {
        self
    }
}

impl PartialEq for Text {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.tail == other.tail
            && match (self.parts(), other.parts()) {
                (Ok([a, b]), Ok([c, d])) => a == c && b == d,
                (left, right) => left == right,
            }
    }
}

impl Eq for Text {}

impl Ord for Text {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other)
    }
}

impl PartialOrd for Text {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Text {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}

macro_rules! equal_to {
    ($($other:ty),*) => {$(
        impl PartialEq<$other> for Text {
            #[inline]
            fn eq(&self, other: &$other) -> bool {
                self[..] == other[..]
            }
        }

        impl PartialEq<Text> for $other {
            #[inline]
            fn eq(&self, other: &Text) -> bool {
                self[..] == other[..]
            }
        }
    )*};
}
equal_to!(str, &str, String);

macro_rules! made_from {
    ($($source:ty),*) => {$(
        impl From<$source> for Text {
            #[inline]
            fn from(text: $source) -> Self {
                Self::new(text)
            }
        }
    )*};
}
made_from!(&str, String, &String, Cow<'_, str>, Box<str>, Arc<str>);

impl From<&Text> for Text {
    #[inline]
    fn from(text: &Text) -> Self {
        text.clone()
    }
}

impl From<Text> for String {
    fn from(text: Text) -> Self {
        text.as_str().to_owned()
    }
}
