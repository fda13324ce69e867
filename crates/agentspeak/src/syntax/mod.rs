//! From text to terms.

mod clauses;
mod lexer;
mod parser;

use std::str::FromStr;

pub use clauses::Item;
use folkmoot_source::{Diagnostics, FileId, Parsed, Span};
pub use lexer::Token;
pub use parser::{Functions, Parser};

use crate::term::Term;

/// Reads all of a text that is not from a file.
pub fn parse_text<T>(
    text: &str,
    production: impl FnOnce(&mut Parser) -> Parsed<T>,
) -> Result<T, SyntaxError> {
    let mut parser = Parser::new(Span::new(FileId::default(), 0..text.len()), text, None);
    let parsed = production(&mut parser).and_then(|parsed| parser.cursor.expect(Token::End).map(|_| parsed));
    let diagnostics = parser.cursor.finish();
    parsed.ok().filter(|_| !diagnostics.has_errors()).ok_or_else(|| diagnostics.into())
}

/// Why a text is not a term.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SyntaxError(String);

impl From<Diagnostics> for SyntaxError {
    fn from(diagnostics: Diagnostics) -> Self {
        Self(diagnostics.into_iter().next().map(|first| first.message).unwrap_or_default())
    }
}

impl FromStr for Term {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        parse_text(text, |parser| parser.formula())
    }
}
