//! What the lexers of all languages have in common.

use logos::{Lexer, Logos};

use crate::{Diagnostic, Span};

/// The error type of every token enum: `#[logos(error = LexError)]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LexError {
    #[default]
    UnexpectedCharacter,
    /// A comment, string or the like, named with its article, has no end.
    Unclosed(&'static str),
}

impl LexError {
    pub(crate) fn diagnostic(self, text: &str, span: Span) -> Diagnostic {
        let first = text.chars().next().unwrap_or_default();
        let span = Span { end: span.start + first.len_utf8() as u32, ..span };
        match self {
            Self::Unclosed(what) => Diagnostic::error("syntax", format!("{what} is never closed")).at(span),
            Self::UnexpectedCharacter => {
                let message =
                    format!("unexpected character `{}` (U+{:04X})", first.escape_debug(), first as u32);
                let error = Diagnostic::error("syntax", message.replace("`\\'`", "`'`")).at(span);
                Diagnostic { hint: remedy(first), ..error }
            }
        }
    }
}

/// Advice on the characters that word processors and papers put in place of ASCII.
fn remedy(character: char) -> Option<String> {
    let plain = match character {
        '\0' => return Some("the file may be UTF-16 without a byte-order mark; save it as UTF-8".into()),
        '\u{a0}' | '\u{2002}'..='\u{200a}' | '\u{202f}' => return Some("type a plain space".into()),
        '\u{200b}'..='\u{200f}' | '\u{feff}' => return Some("delete this invisible character".into()),
        '‘' | '’' | '′' | '´' => "'",
        '“' | '”' | '„' => "\"",
        '–' | '—' | '−' => "-",
        '…' => "..",
        '→' | '⟶' | '⇒' => "->",
        '←' | '⟵' => "<-",
        '≤' => "<=",
        '≥' => ">=",
        '≠' => "!=",
        '¬' => return Some("type `!`, or in AgentSpeak `not` or `~`".into()),
        '×' => "*",
        '«' | '⟪' | '《' => "<<",
        '»' | '⟫' | '》' => ">>",
        '⟨' | '〈' => "<",
        '⟩' | '〉' => ">",
        '⟦' => "[[",
        '⟧' => "]]",
        _ => return None,
    };
    Some(format!("type `{plain}`"))
}

/// Consumes the rest of a comment whose `/*` has just been read.
pub fn skip_block_comment<'s, K>(lexer: &mut Lexer<'s, K>, nests: bool) -> Result<logos::Skip, LexError>
where
    K: Logos<'s, Source = str>,
{
    let rest = lexer.remainder().as_bytes();
    let (mut depth, mut at) = (1usize, 0);
    while depth > 0 && at < rest.len() {
        match &rest[at..] {
            [b'*', b'/', ..] => (depth, at) = (depth - 1, at + 2),
            [b'/', b'*', ..] if nests => (depth, at) = (depth + 1, at + 2),
            _ => at += 1,
        }
    }
    lexer.bump(at);
    if depth == 0 { Ok(logos::Skip) } else { Err(LexError::Unclosed("a comment")) }
}
