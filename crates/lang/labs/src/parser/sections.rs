//! The sections of a file, and the declarations in them.

use folkmoot_source::{Diagnostic, Parsed, Span};

use super::{BRACKETS, Ending, Parser};
use crate::lexer::Kind;
use crate::syntax::{Agent, Declaration, Expr, File, Initialiser, Item, Stigmergy, System};

const SECTIONS: [&str; 5] = ["system", "stigmergy", "agent", "assume", "check"];
const FIELDS: [&str; 7] = ["extern", "environment", "spawn", "interface", "stigmergies", "behavior", "link"];

impl Parser<'_> {
    pub(super) fn file(&mut self) -> File {
        let mut file = File::default();
        let mut seen = Vec::new();
        if !self.cursor.at_word("system") {
            let hint = "a LAbS file starts with `system { spawn = ... }`";
            self.cursor.fail(self.cursor.unexpected("`system`").hint(hint));
            self.skip_to_section();
        }
        while !self.cursor.at_end() {
            let start = self.cursor.position();
            if self.section(&mut file, &mut seen).is_err() {
                if self.cursor.position() == start {
                    self.cursor.bump();
                }
                self.skip_to_section();
            }
        }
        file
    }

    fn section(&mut self, file: &mut File, seen: &mut Vec<(String, Span)>) -> Parsed<()> {
        let span = self.cursor.span();
        let word = self.cursor.text(span);
        if !SECTIONS.contains(&word) {
            let error = self.cursor.unexpected("`stigmergy`, `agent`, `assume` or `check`");
            return Err(self.cursor.fail(error.suggest(word, SECTIONS)));
        }
        if !matches!(word, "stigmergy" | "agent") {
            self.once(seen);
        }
        self.cursor.bump();
        match word {
            "system" => file.system = self.system(span)?,
            "stigmergy" => file.stigmergies.push(self.stigmergy()?),
            "agent" => file.agents.push(self.agent()?),
            "assume" => self.members(|parser| parser.assumption().map(|item| file.assumptions.push(item)))?,
            _ => self.members(|parser| parser.named_property().map(|item| file.properties.push(item)))?,
        }
        Ok(())
    }

    /// Reports the next word if it has headed a section or field before.
    fn once(&mut self, seen: &mut Vec<(String, Span)>) {
        let span = self.cursor.span();
        let word = self.cursor.text(span);
        match seen.iter().find(|(earlier, _)| earlier == word) {
            Some(&(_, first)) => self.cursor.report(
                Diagnostic::error("duplicate", format!("`{word}` is given twice"))
                    .at(span)
                    .label(first, "first given here")
                    .hint("merge the two"),
            ),
            None => seen.push((word.to_owned(), span)),
        }
    }

    fn at_section(&self) -> bool {
        match self.cursor.text(self.cursor.span()) {
            "stigmergy" | "agent" => self.kind(1) == Kind::Name && self.kind(2) == Kind::OpenBrace,
            word => SECTIONS.contains(&word) && self.kind(1) == Kind::OpenBrace,
        }
    }

    fn skip_to_section(&mut self) {
        while !self.cursor.at_end() && !self.at_section() {
            self.cursor.bump();
        }
    }

    fn at_field(&self, word: &str) -> bool {
        self.cursor.at_word(word) && self.kind(1) == Kind::Equal
    }

    /// Takes `word =`, if that comes next.
    fn eat_field(&mut self, word: &str, seen: &mut Vec<(String, Span)>) -> bool {
        let found = self.at_field(word);
        if found {
            self.once(seen);
            self.cursor.bump();
            self.cursor.bump();
        }
        found
    }

    /// The members of a section, between braces. After an error it goes on at the next `Name =` or field.
    fn members(&mut self, mut member: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        let opening = self.cursor.expect(Kind::OpenBrace)?;
        while !self.cursor.eat(Kind::CloseBrace) {
            if self.cursor.at_end() || self.at_section() {
                return Err(self.cursor.fail(self.cursor.unexpected("`}`").label(opening, "opened here")));
            }
            let start = self.cursor.position();
            let Err(reported) = member(self) else { continue };
            while self.cursor.position() == start
                || !(self.cursor.at(Kind::Name) && self.kind(1) == Kind::Equal
                    || FIELDS.iter().any(|field| self.at_field(field)))
            {
                if self.cursor.at_end() || self.at_section() {
                    return Err(reported);
                }
                self.cursor.bump();
            }
        }
        Ok(())
    }

    /// Items parted by `,` or `;`. A separator that no item follows is let pass.
    fn items<T>(&mut self, at_item: fn(&Self) -> bool, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.cursor.eat(Kind::Comma) || self.cursor.eat(Kind::Semicolon) {
            if !at_item(self) {
                break;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn unexpected_member(&mut self, fields: &[&str]) -> Parsed<()> {
        let listed: String = fields.iter().map(|field| format!("`{field} =`, ")).collect();
        let error = self.cursor.unexpected(&format!("{listed}a process definition or `}}`"));
        let error = match self.cursor.peek() {
            Kind::Variable if self.after_place(0) == Some(Kind::Colon) => {
                error.hint("put `;` between declarations")
            }
            Kind::Variable | Kind::Name | Kind::OpenParen | Kind::OpenBrace | Kind::Skip => {
                error.hint("put `;` between steps, and `,` between the items of a list")
            }
            _ => error,
        };
        let word = self.cursor.text(self.cursor.span());
        Err(self.cursor.fail(error.suggest(word, fields)))
    }

    fn system(&mut self, span: Span) -> Parsed<System> {
        let mut system = System { span, ..System::default() };
        let mut seen = Vec::new();
        self.members(|parser| {
            if parser.eat_field("extern", &mut seen) {
                system.externs = parser.items(|p| p.cursor.at(Kind::Extern), |p| p.name(Kind::Extern))?;
            } else if parser.eat_field("environment", &mut seen) {
                system.environment = parser.declarations()?;
            } else if parser.eat_field("spawn", &mut seen) {
                system.spawn = parser.items(
                    |p| p.kind(1) == Kind::Colon,
                    |p| Ok((p.name(Kind::Name)?, p.cursor.expect(Kind::Colon).and_then(|_| p.expression())?)),
                )?;
            } else if parser.at_definition() || parser.at_field("behavior") {
                system.definitions.push(parser.definition()?);
            } else {
                parser.unexpected_member(&["extern", "environment", "spawn"])?;
            }
            Ok(())
        })?;
        Ok(system)
    }

    fn agent(&mut self) -> Parsed<Agent> {
        let name = self.name(Kind::Name)?;
        let mut agent =
            Agent { name, interface: Vec::new(), stigmergies: Vec::new(), definitions: Vec::new() };
        let mut seen = Vec::new();
        let first_member = self.cursor.position() + 1;
        self.members(|parser| {
            let bare = parser.cursor.position() == first_member && parser.after_place(0) == Some(Kind::Colon);
            if bare || parser.eat_field("interface", &mut seen) {
                agent.interface.extend(parser.declarations()?);
            } else if parser.eat_field("stigmergies", &mut seen) {
                agent.stigmergies = parser
                    .items(|p| p.cursor.at(Kind::Name) && !p.at_definition(), |p| p.name(Kind::Name))?;
            } else if parser.at_definition() || parser.at_field("behavior") {
                agent.definitions.push(parser.definition()?);
            } else {
                parser.unexpected_member(&["interface", "stigmergies"])?;
            }
            Ok(())
        })?;
        Ok(agent)
    }

    fn stigmergy(&mut self) -> Parsed<Stigmergy> {
        let name = self.name(Kind::Name)?;
        self.cursor.expect(Kind::OpenBrace)?;
        self.keyword("link")?;
        self.cursor.expect(Kind::Equal)?;
        let link = self.ended_by(Ending::OpeningTuple, Self::expression)?;
        let mut tuples = Vec::new();
        loop {
            let _ = self.cursor.eat(Kind::Semicolon) || self.cursor.eat(Kind::Comma);
            if !tuples.is_empty() && self.cursor.eat(Kind::CloseBrace) {
                return Ok(Stigmergy { name, link, tuples });
            }
            tuples.push(match self.cursor.peek() {
                Kind::Less => self.angled_tuple()?,
                Kind::Variable => self.ended_by(Ending::OpeningTuple, Self::tuple)?,
                _ => {
                    let error = self.cursor.unexpected("a tuple, such as `x, y: 0, 0`");
                    let error = error.hint("a tuple has as many initialisers as variables");
                    return Err(self.cursor.fail(self.explain_arrow(error)));
                }
            });
        }
    }

    /// `a, b: 0, 1`
    fn tuple(&mut self) -> Parsed<Vec<Declaration>> {
        let places = self.separated(Kind::Comma, Self::place)?;
        self.cursor.expect(Kind::Colon)?;
        let mut declarations = Vec::new();
        for place in places {
            if !declarations.is_empty() && !self.cursor.eat(Kind::Comma) {
                return Err(self
                    .cursor
                    .expected(&format!("`,` and an initialiser for `{}`", place.name.text)));
            }
            declarations.push(Declaration { place, initialiser: self.initialiser()? });
        }
        Ok(declarations)
    }

    /// `<a: 0, b: 1>`
    fn angled_tuple(&mut self) -> Parsed<Vec<Declaration>> {
        self.enclosed((Kind::Less, Kind::Greater), |p| p.ended_by(Ending::ClosingTuple, Self::declarations))
    }

    fn declarations(&mut self) -> Parsed<Vec<Declaration>> {
        self.items(
            |parser| matches!(parser.kind(1), Kind::Colon | Kind::OpenBracket),
            |parser| {
                let place = parser.place()?;
                parser.cursor.expect(Kind::Colon)?;
                Ok(Declaration { place, initialiser: parser.initialiser()? })
            },
        )
    }

    fn initialiser(&mut self) -> Parsed<Initialiser> {
        let start = self.cursor.span();
        let bracketed = self.cursor.at(Kind::OpenBracket);
        let items = if self.cursor.eat(Kind::Undef) || self.cursor.eat_word("Undef") {
            Vec::new()
        } else if bracketed {
            self.enclosed(BRACKETS, |parser| parser.separated(Kind::Comma, Self::item))?
        } else {
            vec![self.item()?]
        };
        Ok(Initialiser { items, bracketed, span: self.cursor.since(start) })
    }

    fn item(&mut self) -> Parsed<Item<Expr>> {
        let first = self.expression()?;
        Ok(if self.cursor.eat(Kind::Range) {
            Item::Range(first, self.expression()?)
        } else {
            Item::Value(first)
        })
    }
}
