//! What the two project formats have in common.

use std::path::Path;

use folkmoot_source::{Diagnostic, Parsed, Span};

use super::{Declaration, MAX_INSTANCES, Project, numbered};
use crate::program::needs_java;
use crate::syntax::{Parser, Token, parse_text};
use crate::term::Term;

pub struct Reader<'a> {
    pub parser: Parser<'a>,
    pub project: &'a mut Project,
    /// The project file's folder, as seen from the first file's.
    pub folder: &'a Path,
    text: &'a str,
}

impl Project {
    pub(super) fn read(
        &mut self,
        path: &Path,
        folder: &Path,
        wanted_at: Option<Span>,
        format: fn(&mut Reader) -> Parsed<()>,
    ) {
        let id = match self.loader.sources.load(path) {
            Ok(id) => id,
            Err(error) => {
                return self.loader.diagnostics.push(Diagnostic { span: error.span.or(wanted_at), ..error });
            }
        };
        self.files_read.extend(path.canonicalize());
        self.loader
            .source_path
            .extend(Some(folder.to_owned()).filter(|folder| !folder.as_os_str().is_empty()));
        let text = self.loader.sources.shared_text(id);
        let parser = Parser::new(Span::new(id, 0..text.len()), &text, None);
        let mut reader = Reader { parser, project: self, folder, text: &text };
        let _ = format(&mut reader).and_then(|()| reader.parser.cursor.expect(Token::End));
        let diagnostics = reader.parser.cursor.finish();
        self.loader.diagnostics.extend(diagnostics);
    }
}

impl<'a> Reader<'a> {
    pub fn eat(&mut self, token: Token) -> bool {
        self.parser.cursor.eat(token)
    }

    pub fn expect(&mut self, token: Token) -> Parsed<Span> {
        self.parser.cursor.expect(token)
    }

    /// How many tokens the next word has. A word is a name, path or class, such as `src/agt` or `white-pages`.
    pub fn word_length(&self, from: usize) -> usize {
        use Token::*;
        let cursor = &self.parser.cursor;
        let continues = |ahead: &usize| {
            let token = cursor.look(*ahead);
            (*ahead == from || cursor.look(ahead - 1).span.end == token.span.start)
                && matches!(
                    token.kind,
                    Atom | Variable
                        | Number
                        | Minus
                        | Slash
                        | Dot
                        | Dollar
                        | Star
                        | Not
                        | Div
                        | Mod
                        | If
                        | Elif
                        | Else
                        | For
                        | While
                )
        };
        (from..).take_while(continues).count()
    }

    /// A word, or a string.
    pub fn word(&mut self, what: &str) -> Parsed<(String, Span)> {
        let start = self.parser.cursor.span();
        if self.parser.cursor.at(Token::String) {
            return Ok((self.parser.string()?, start));
        }
        let length = self.word_length(0);
        if length == 0 {
            return Err(self.parser.cursor.expected(what));
        }
        (0..length).for_each(|_| _ = self.parser.cursor.bump());
        let span = self.parser.cursor.since(start);
        Ok((self.text[span.range()].into(), span))
    }

    /// Whether `key:` is next.
    pub fn at_key(&self) -> bool {
        let length = self.word_length(0);
        length > 0 && self.parser.cursor.look(length).kind == Token::Colon
    }

    pub fn starts_line(&self, previous: Span) -> bool {
        self.text[previous.end as usize..self.parser.cursor.span().start.max(previous.end) as usize]
            .contains(['\n', '\r'])
    }

    /// Skips a group that opens with the next token, if that is `open`.
    pub fn skip_group(&mut self, open: Token, close: Token) -> Parsed<()> {
        let mut depth = usize::from(self.eat(open));
        while depth > 0 {
            match self.parser.cursor.peek() {
                Token::End => return self.expect(close).map(drop),
                token if token == open => depth += 1,
                token if token == close => depth -= 1,
                _ => {}
            }
            self.parser.cursor.bump();
        }
        Ok(())
    }

    /// The name of a class. Its arguments are skipped.
    pub fn class(&mut self) -> Parsed<(String, Span)> {
        let class = self.word("the name of a class")?;
        self.skip_group(Token::OpenParen, Token::CloseParen).map(|()| class)
    }

    pub fn refuse(&mut self, role: &str, (class, span): (String, Span)) {
        self.parser.cursor.report(needs_java(role, &class).at(span));
    }

    pub fn agent_class(&mut self, agent: &mut Declaration, role: &str) -> Parsed<()> {
        let class = self.class()?;
        if !agent.blueprint.take_class(&class.0) {
            self.refuse(role, class);
        }
        Ok(())
    }

    pub fn system_name(&mut self) -> Parsed<()> {
        let (name, _) = self.word("the name of the system")?;
        self.project.name.get_or_insert(name);
        Ok(())
    }

    pub fn declaration(&mut self) -> Parsed<Declaration> {
        let (name, span) = self.word("the name of an agent")?;
        Ok(Declaration { name, span: Some(span), ..Declaration::default() })
    }

    pub fn instances(&mut self, agent: &mut Declaration) -> Parsed<()> {
        let span = self.expect(Token::Number)?;
        match self.text[span.range()].parse() {
            Ok(1) => agent.instances = None,
            Ok(count) if count <= MAX_INSTANCES - self.project.instances_declared => {
                self.project.instances_declared += count;
                agent.instances = Some(numbered(&agent.name, count));
            }
            _ => {
                return Err(self.parser.error(
                    span,
                    format!("expected a whole number of agents, at most {MAX_INSTANCES} in all"),
                ));
            }
        }
        Ok(())
    }

    pub fn add_source_folder(&mut self, folder: &str) {
        let folder = self.folder.join(folder.replace('\\', "/"));
        self.project.loader.source_path.push(folder);
    }

    /// Applies an option that both formats have. Others only tune Jason's scheduler, and are ignored.
    pub fn option(&mut self, agent: &mut Declaration, key: &str, (value, span): (String, Span)) {
        let blueprint = &mut agent.blueprint;
        match (key, &*value) {
            ("beliefs" | "goals", _) => match literals(&value) {
                Ok(literals) => if key == "beliefs" { &mut blueprint.beliefs } else { &mut blueprint.goals }
                    .extend(literals),
                Err(error) => self
                    .parser
                    .cursor
                    .report(Diagnostic::error("syntax", format!("in these {key}: {error}")).at(span)),
            },
            ("verbose", "0" | "1" | "2") => blueprint.settings.verbosity = value.as_bytes()[0] - b'0',
            ("events", "discard" | "requeue" | "retrieve") => {
                blueprint.settings.requeues_events = value == "requeue"
            }
            ("intBels", "sameFocus" | "newFocus") => blueprint.settings.same_focus = value == "sameFocus",
            ("tro", "true" | "false") => blueprint.settings.replaces_tail_calls = value == "true",
            ("verbose" | "events" | "intBels" | "tro", _) => {
                self.parser
                    .cursor
                    .report(Diagnostic::error("bad-option", format!("`{key}` cannot be `{value}`")).at(span));
            }
            _ => {}
        }
    }
}

/// An initial belief or goal.
pub fn literal(parser: &mut Parser) -> Parsed<Term> {
    parser.begin_clause();
    Ok(parser.named_literal("a belief or a goal")?.sourced())
}

fn literals(text: &str) -> Result<Vec<Term>, crate::syntax::SyntaxError> {
    parse_text(text, |parser| {
        if parser.cursor.at_end() { Ok(Vec::new()) } else { parser.separated(Token::Comma, literal) }
    })
}
