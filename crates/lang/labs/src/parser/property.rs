//! Assumptions and properties.

use folkmoot_source::Parsed;

use super::expression::starts_expression;
use super::{PARENS, Parser};
use crate::lexer::Kind;
use crate::syntax::{Assumption, Expr, Modality, Name, Pattern, Property};

const MODALITIES: [&str; 8] =
    ["always", "eventually", "finally", "fairly", "fairly_inf", "after", "between", "from"];

impl Parser<'_> {
    pub(super) fn assumption(&mut self) -> Parsed<Assumption> {
        let name = self.heading()?;
        let always = self.eat_prefix("always");
        if !always {
            self.eat_prefix("initially");
        }
        Ok(Assumption { name, always, predicate: self.expression()? })
    }

    pub(super) fn named_property(&mut self) -> Parsed<(Name, Property<Expr>)> {
        Ok((self.heading()?, self.property()?))
    }

    /// A property outside a `check` section, where its name may be left out.
    pub(super) fn lone_property(&mut self) -> Parsed<(Option<Name>, Property<Expr>)> {
        let name = self.at_definition().then(|| self.heading()).transpose()?;
        Ok((name, self.property()?))
    }

    /// Whether a property's name or a modality comes next, or a word that can only be a misspelt one.
    pub(super) fn at_property(&self) -> bool {
        let word = self.cursor.text(self.cursor.span());
        let prefix = self.cursor.at(Kind::Variable) && word != "let" && self.at_prefix(word);
        self.at_definition() || prefix && (self.kind(1) != Kind::Minus || MODALITIES.contains(&word))
    }

    pub(super) fn property(&mut self) -> Parsed<Property<Expr>> {
        let start = self.cursor.span();
        let word = self.cursor.text(start);
        if !MODALITIES.contains(&word) {
            let hint = format!("a property starts with one of: {}", MODALITIES.join(", "));
            let error = self.cursor.unexpected("a modality").hint(hint).suggest(word, MODALITIES);
            return Err(self.cursor.fail(error));
        }
        self.cursor.bump();
        let modality = match word {
            "always" => Modality::Always,
            "eventually" => Modality::Eventually,
            "finally" => Modality::Finally,
            "fairly" => Modality::Fairly,
            "fairly_inf" => Modality::FairlyInf,
            "after" if matches!(self.cursor.peek(), Kind::Number | Kind::Extern) => {
                Modality::After(self.operand()?)
            }
            "after" => return Err(self.cursor.expected("a number of steps")),
            "between" => self.scope("and", false)?,
            _ => self.scope("until", true)?,
        };
        Ok(Property { modality, predicate: self.expression()?, span: self.cursor.since(start) })
    }

    fn scope(&mut self, joint: &str, judges_unclosed: bool) -> Parsed<Modality<Expr>> {
        let opens = self.enclosed(PARENS, Self::expression)?;
        self.keyword(joint)?;
        let closes = self.enclosed(PARENS, Self::expression)?;
        self.cursor.expect(Kind::Comma)?;
        let pattern = if self.eat_prefix("thereIs") {
            Pattern::ThereIs
        } else if self.eat_prefix("always") {
            Pattern::Always
        } else {
            let earlier = self.expression()?;
            if !self.cursor.eat_word("precedes") {
                let hint = "a scope is followed by `thereIs p`, `always p` or `q precedes p`";
                return Err(self.cursor.fail(self.cursor.unexpected("`precedes`").hint(hint)));
            }
            Pattern::PrecededBy(earlier)
        };
        Ok(Modality::Scoped { opens, closes, judges_unclosed, pattern })
    }

    fn heading(&mut self) -> Parsed<Name> {
        if !self.cursor.at(Kind::Name) {
            let error = self.cursor.unexpected("`}`, or a name that starts with a capital letter");
            return Err(self.cursor.fail(self.explain_arrow(error)));
        }
        let name = self.take_name();
        self.cursor.expect(Kind::Equal)?;
        Ok(name)
    }

    /// Whether `word` comes next as a keyword before an expression, and not as a variable within one.
    fn at_prefix(&self, word: &str) -> bool {
        self.cursor.at_word(word) && starts_expression(self.kind(1)) && self.kind(1) != Kind::OpenBracket
    }

    fn eat_prefix(&mut self, word: &str) -> bool {
        self.at_prefix(word) && self.cursor.eat_word(word)
    }
}
