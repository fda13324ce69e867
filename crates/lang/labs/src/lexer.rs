//! The tokens of LAbS. Words that are keywords only by position are lexed as names.

use folkmoot_source::{LexError, TokenKind};
use logos::{Lexer, Logos};

macro_rules! tokens {
    ($($kind:ident = $text:literal $(| $other:literal)?,)*) => {
        #[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
        #[logos(error = LexError)]
        #[logos(skip r"\s+")]
        #[logos(skip(r"#[^\r\n]*", allow_greedy = true))]
        pub(crate) enum Kind {
            /// Starts with a lower-case letter, or with one that has no case.
            #[regex(r"\p{XID_Start}\p{XID_Continue}*", classify_word, priority = 1)]
            Variable,
            /// Starts with an upper-case letter.
            Name,
            #[regex(r"_\p{XID_Continue}+")]
            Extern,
            #[regex(r"\$[A-Za-z_][A-Za-z0-9_]*")]
            Function,
            /// Takes the letters that follow, so that `1x` is one bad number.
            #[regex(r"[0-9]\p{XID_Continue}*")]
            Number,
            $(#[token($text)] $(#[token($other)])? $kind,)*
            End,
        }

        impl TokenKind for Kind {
            const END: Self = Self::End;

            fn describe(self) -> &'static str {
                match self {
                    Self::Variable => "a variable, which starts with a lower-case letter",
                    Self::Name => "a name that starts with a capital letter",
                    Self::Extern => "an extern, such as `_n`",
                    Self::Function => "a function",
                    Self::Number => "a number",
                    Self::End => "the end of the input",
                    $(Self::$kind => concat!("`", $text, "`"),)*
                }
            }
        }
    };
}

tokens! {
    Abs = "abs", And = "and", Count = "count", Else = "else", Exists = "exists", False = "false",
    Forall = "forall", Id = "id", If = "if", Max = "max", Min = "min", Of = "of", Or = "or", Pick = "pick",
    Then = "then", True = "true", Undef = "undef", Where = "where", Skip = "Skip", Nil = "Nil",
    EnvironmentArrow = "<--", AttributeArrow = "<-", StigmergyArrow = "<~", LocalArrow = ":=",
    Guard = "->", Optional = "=>" | "?>", Choice = "++", Parallel = "||" | "|", Both = "&&" | "&", Range = "..",
    LessEqual = "<=", GreaterEqual = ">=", NotEqual = "!=", Equal = "=", Less = "<", Greater = ">",
    Plus = "+", Minus = "-", Star = "*", Slash = "/", Colon = ":", Percent = "%", Not = "!",
    Comma = ",", Semicolon = ";", OpenParen = "(", CloseParen = ")", OpenBracket = "[", CloseBracket = "]",
    OpenBrace = "{", CloseBrace = "}",
}

fn classify_word(lexer: &mut Lexer<'_, Kind>) -> Kind {
    // A title-case letter is not upper case, but has a lower-case form.
    let capital = |first: char| first.is_uppercase() || first.to_lowercase().ne([first]);
    if lexer.slice().starts_with(capital) { Kind::Name } else { Kind::Variable }
}

#[cfg(test)]
mod tests {
    use super::{Kind::*, *};

    fn kinds(text: &str) -> Vec<Kind> {
        Kind::lexer(text).map(Result::unwrap).collect()
    }

    #[test]
    fn the_longest_operator_wins() {
        assert_eq!(kinds("x<-1"), [Variable, AttributeArrow, Number]);
        assert_eq!(kinds("x<--1"), [Variable, EnvironmentArrow, Number]);
        assert_eq!(kinds("x < -1"), [Variable, Less, Minus, Number]);
        assert_eq!(kinds("0.._n # to the end"), [Number, Range, Extern]);
    }

    #[test]
    fn the_first_letter_classes_a_word() {
        assert_eq!(kinds("vélocité 速度 iffy order idLeft"), [Variable; 5]);
        assert_eq!(kinds("Émetteur ǅ Skipper"), [Name; 3]);
    }
}
