//! The tokens of all three surface forms. No word is reserved.

use folkmoot_source::{LexError, TokenKind, skip_block_comment};
use logos::Logos;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(error = LexError, skip r"[ \t\r\n\f]+", skip(r"(//|#)[^\r\n]*", allow_greedy = true))]
#[logos(subpattern letters = r"[\p{L}\p{M}\p{N}_@]+")]
pub enum Kind {
    #[regex(r"\^?(?&letters)((-+|>)(?&letters))*")]
    #[regex(r"\$\\(msf\{[A-Za-z0-9_@-]+\}|role|param)\$")]
    Word,
    #[regex(r"->|→|↦|\$\\(mapsto|mo)\$")]
    Arrow,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[token("[")]
    OpenSquare,
    #[token("]")]
    CloseSquare,
    #[token("<")]
    OpenAngle,
    #[token(">")]
    CloseAngle,
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token(";")]
    Semicolon,
    #[token("|")]
    Bar,
    #[token(".")]
    Dot,
    #[token("..")]
    Dots,
    #[token("*")]
    Star,
    #[token("?")]
    Question,
    #[token("/*", |lexer| skip_block_comment(lexer, false))]
    End,
}

impl TokenKind for Kind {
    const END: Self = Self::End;

    fn describe(self) -> &'static str {
        match self {
            Self::Word => "a name",
            Self::Arrow => "`->`",
            Self::OpenBrace => "`{`",
            Self::CloseBrace => "`}`",
            Self::Open => "`(`",
            Self::Close => "`)`",
            Self::CloseSquare => "`]`",
            Self::CloseAngle => "`>`",
            Self::Comma => "`,`",
            Self::Colon => "`:`",
            _ => "punctuation",
        }
    }
}

/// A word without its LaTeX markup, or the `^` that escapes a keyword.
pub fn spelling(word: &str) -> &str {
    match word {
        r"$\role$" => "roles",
        r"$\param$" => "parameters",
        _ => word.trim_start_matches('^').trim_start_matches(r"$\msf{").trim_end_matches("}$"),
    }
}
