//! The tokens of AgentSpeak and of its project files.

use folkmoot_source::{LexError, TokenKind, skip_block_comment};
use logos::Logos;

macro_rules! tokens {
    ($($name:ident $text:tt)*) => {
        #[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
        #[logos(error = LexError)]
        #[logos(skip r"[ \t\r\n\f]+")]
        #[logos(skip(r"//[^\r\n]*", allow_greedy = true))]
        pub enum Token {
            #[regex(r"([a-z]|\.[A-Za-z_])[A-Za-z0-9_]*(\.[A-Za-z0-9_]+)*")]
            #[regex(r"'[^']*'")]
            #[regex(r"'[^']*", |_| unclosed("a quoted atom"))]
            Atom,
            #[regex(r"[A-Z_][A-Za-z0-9_]*")]
            Variable,
            #[regex(r"([0-9]+(\.[0-9]+)?|\.[0-9]+)([eE][+-]?[0-9]+)?")]
            Number,
            #[regex(r#""([^"\\\r\n]|\\[^\r\n])*""#)]
            #[regex(r#""([^"\\\r\n]|\\[^\r\n])*"#, |_| unclosed("a string"))]
            String,
            $(#[token($text, priority = 20)] $name,)*
            /// Comments are skipped, so only the cursor yields this.
            #[token("/*", |lexer| skip_block_comment(lexer, false))]
            End,
        }

        impl TokenKind for Token {
            const END: Self = Self::End;

            fn describe(self) -> &'static str {
                match self {
                    Self::Atom => "a name",
                    Self::Variable => "a variable",
                    Self::Number => "a number",
                    Self::String => "a string",
                    $(Self::$name => concat!("`", $text, "`"),)*
                    Self::End => "the end of the input",
                }
            }
        }
    };
}

fn unclosed(what: &'static str) -> Result<(), LexError> {
    Err(LexError::Unclosed(what))
}

tokens! {
    Not "not" Div "div" Mod "mod" If "if" Elif "elif" Else "else" For "for" While "while"
    OpenParen "(" CloseParen ")" OpenBracket "[" CloseBracket "]" OpenBrace "{" CloseBrace "}"
    Dot "." Comma "," Semicolon ";" Colon ":" DoubleColon "::" Neck ":-" Arrow "<-" Until "<:" At "@"
    Bang "!" DoubleBang "!!" Question "?" Caret "^" Tilde "~" Hash "#" Dollar "$"
    Plus "+" Minus "-" Star "*" Slash "/" Power "**" And "&" Bar "|" ForkAll "|&|" ForkAny "|||"
    Less "<" AtMost "<=" Greater ">" AtLeast ">=" Equal "==" Unequal "\\==" Unify "=" Parts "=.."
}
