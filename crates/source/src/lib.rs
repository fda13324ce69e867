//! Source files, spans, diagnostics and the token cursor that Folkmoot's parsers share.
//!
//! A parser takes a file from [`Sources`], wraps it in a [`Cursor`] and reports what is wrong as
//! [`Diagnostic`]s. Those are data: [`Diagnostic::render`] and [`Diagnostic::to_json`] are views of them.

mod cursor;
mod diagnostic;
mod files;
mod lexing;
mod render;

pub use cursor::{Cursor, MAX_NESTING, Parsed, Reported, Token, TokenKind};
pub use diagnostic::{Diagnostic, Diagnostics, Severity, closest};
pub use files::{FileId, Location, MAX_FILE_BYTES, Sources, Span, extension};
pub use lexing::{LexError, skip_block_comment};
