//! The tokens of LCGS.

use folkmoot_source::{LexError, TokenKind, skip_block_comment};
use logos::Logos;

use crate::syntax::Operator;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(error = LexError, skip r"[ \t\r\n\f]+", skip(r"//[^\r\n]*", allow_greedy = true))]
pub enum Kind {
    #[regex("[A-Za-z][A-Za-z0-9_]*")]
    Name,
    #[regex("[0-9]+")]
    Number,
    #[token("const")]
    Const,
    #[token("label")]
    Label,
    #[token("player")]
    Player,
    #[token("template")]
    Template,
    #[token("endtemplate")]
    EndTemplate,
    #[token("init")]
    Init,
    #[token("min")]
    Min,
    #[token("max")]
    Max,
    #[token("true")]
    True,
    #[token("false")]
    False,
    #[token("*", |_| Operator::Times)]
    #[token("/", |_| Operator::Divide)]
    #[token("+", |_| Operator::Plus)]
    #[token("-", |_| Operator::Minus)]
    #[token("<", |_| Operator::Less)]
    #[token("<=", |_| Operator::AtMost)]
    #[token(">", |_| Operator::Greater)]
    #[token(">=", |_| Operator::AtLeast)]
    #[token("==", |_| Operator::Equal)]
    #[token("!=", |_| Operator::Unequal)]
    #[regex("&&?", |_| Operator::And)]
    #[regex(r"\|\|?", |_| Operator::Or)]
    #[token("^", |_| Operator::Xor)]
    #[token("->", |_| Operator::Implies)]
    Operator(Operator),
    #[token("!")]
    Not,
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[token("[")]
    OpenSquare,
    #[token("]")]
    CloseSquare,
    #[token("?")]
    Question,
    #[token("=")]
    Assign,
    #[token(",")]
    Comma,
    #[token(".")]
    Dot,
    #[token("..")]
    Dots,
    #[token(";")]
    Semicolon,
    #[token(":")]
    Colon,
    #[token("'")]
    Prime,
    #[token("/*", |lexer| skip_block_comment(lexer, true))]
    End,
}

impl TokenKind for Kind {
    const END: Self = Self::End;

    fn describe(self) -> &'static str {
        match self {
            Self::Name => "a name",
            Self::EndTemplate => "`endtemplate`",
            Self::Init => "`init`",
            Self::Open => "`(`",
            Self::Close => "`)`",
            Self::OpenSquare => "`[`",
            Self::CloseSquare => "`]`",
            Self::Assign => "`=`",
            Self::Comma => "`,`",
            Self::Dots => "`..`",
            Self::Semicolon => "`;`",
            Self::Colon => "`:`",
            _ => "an operator",
        }
    }
}
