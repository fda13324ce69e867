//! Messages on a wire. Each textual encoding turns its syntax into the same list of fields, and back.

mod fields;
pub mod fipa;
pub mod json;
pub mod kqml;
pub mod packed;
pub(crate) mod sexp;
pub mod spade;

/// The longest input that is decoded.
pub const MAX_BYTES: usize = 16 << 20;
/// The deepest nesting of brackets that is decoded.
pub const MAX_DEPTH: usize = 64;

/// Why some input is not a message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem}{}", offset.map(|offset| format!(" (at byte {offset})")).unwrap_or_default())]
pub struct DecodeError {
    pub problem: String,
    pub offset: Option<usize>,
}

impl DecodeError {
    pub fn new(problem: impl ToString) -> Self {
        Self { problem: problem.to_string(), offset: None }
    }

    /// Places the error, unless it has a place already.
    pub(crate) fn at(mut self, offset: usize) -> Self {
        self.offset.get_or_insert(offset);
        self
    }
}

/// The input without a byte-order mark, if it is not too long.
fn admit(input: &[u8]) -> Result<&[u8], DecodeError> {
    if input.len() > MAX_BYTES {
        return Err(DecodeError::new(format!(
            "the message has {} bytes; the limit is {MAX_BYTES}",
            input.len()
        )));
    }
    if input.starts_with(b"\xFF\xFE") || input.starts_with(b"\xFE\xFF") {
        return Err(DecodeError::new("the message is in UTF-16; it must be in UTF-8"));
    }
    Ok(input.strip_prefix("\u{feff}".as_bytes()).unwrap_or(input))
}
