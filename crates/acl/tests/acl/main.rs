//! The crate's tests, in one program so that they link once.

mod conversations;
mod dates;
mod encodings;
mod spade;
mod text;
