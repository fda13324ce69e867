//! Blocks of a project file that bring a model into the run, and the Rust code that gives them meaning.
//!
//! Both formats write them alike:
//!
//! ```text
//! protocol shop: purchase.bspl {
//!     roles: Buyer = ada, Seller = bert
//!     retention: 60
//! }
//! ```

use std::path::PathBuf;

use foldhash::HashMap;
use folkmoot_runtime::Handle;
use folkmoot_source::{Diagnostic, Diagnostics, FileId, Parsed, Sources, Span};

use super::Project;
use super::reader::Reader;
use crate::syntax::Token;
use crate::{Call, Environment, Faculty, Fault};

const KEYWORDS: [&str; 2] = ["protocol", "game"];

/// A name, number, path or string in a project file.
#[derive(Clone, Debug)]
pub struct Word {
    pub text: String,
    pub span: Span,
}

/// `keyword name: file { settings }`
#[derive(Clone, Debug)]
pub struct Block {
    pub name: Word,
    pub file: Word,
    /// Where `file` is, as seen from the working directory.
    pub path: PathBuf,
    pub settings: Vec<Setting>,
}

/// `key: value` or `key: name = value`. A key with several values gives a setting for each.
#[derive(Clone, Debug)]
pub struct Setting {
    pub key: Word,
    pub name: Option<Word>,
    pub value: Word,
}

/// Gives meaning to one kind of block.
pub trait Extension: 'static {
    /// `protocol` or `game`.
    fn keyword(&self) -> &str;

    /// Called once as the project starts, even with no blocks, and before any agent's source is read.
    fn install(self: Box<Self>, blocks: Vec<Block>, setup: &mut Setup);
}

type Launch = Box<dyn FnOnce(&Handle) -> Result<(), String>>;

#[derive(Default)]
pub(super) struct Extensions {
    all: Vec<Box<dyn Extension>>,
    blocks: Vec<(Word, Block)>,
    pub faculties: HashMap<String, Box<dyn Faculty>>,
    pub launches: Vec<Launch>,
}

/// The project, as an [`Extension`] sees it.
pub struct Setup<'a> {
    project: &'a mut Project,
    system: &'a Handle,
}

impl Setup<'_> {
    pub fn system(&self) -> &Handle {
        self.system
    }

    /// The project's files, and its problems. An error keeps it from starting.
    pub fn files(&mut self) -> (&mut Sources, &mut Diagnostics) {
        (&mut self.project.loader.sources, &mut self.project.loader.diagnostics)
    }

    pub fn report(&mut self, problem: Diagnostic) {
        self.project.loader.diagnostics.push(problem);
    }

    /// Reads a block's file, or reports why that failed.
    pub fn load(&mut self, block: &Block) -> Option<FileId> {
        let file = self.project.loader.sources.load(&block.path);
        file.map_err(|error| self.report(Diagnostic { span: error.span.or(Some(block.file.span)), ..error }))
            .ok()
    }

    /// The AgentSpeak agents, on all nodes.
    pub fn agents(&self) -> impl Iterator<Item = &str> {
        self.project.declarations.iter().flat_map(|agent| agent.names()).map(String::as_str)
    }

    /// Whether the project has this agent, or the system has it already.
    pub fn has_agent(&self, name: &str) -> bool {
        self.agents().any(|agent| agent == name) || self.system.exists(name)
    }

    /// Whether an agent is in this process, and not on another node or nowhere.
    pub fn runs_here(&mut self, name: &str) -> bool {
        let Project { declarations, placement, .. } = &mut *self.project;
        match declarations.iter().find(|agent| agent.names().iter().any(|own| own == name)) {
            Some(agent) => placement.runs_here(name, &agent.name, agent.node.as_deref()),
            None => self.system.exists(name),
        }
    }

    /// See [`Project::action`].
    pub fn action(
        &mut self,
        name: &str,
        action: impl Fn(&mut Call) -> Result<bool, Fault> + Send + Sync + 'static,
    ) {
        *self.project = std::mem::take(self.project).action(name, action);
    }

    /// See [`Project::environment`].
    pub fn environment(&mut self, environment: impl Environment) {
        self.project.environment = Some(Box::new(environment));
    }

    /// Gives an AgentSpeak agent its one faculty.
    pub fn faculty(&mut self, agent: &str, faculty: impl Faculty) {
        self.project.extensions.faculties.insert(agent.into(), Box::new(faculty));
    }

    /// Runs `launch` once the project is known to be sound, just before its agents are added.
    pub fn on_launch(&mut self, launch: impl FnOnce(&Handle) -> Result<(), String> + 'static) {
        self.project.extensions.launches.push(Box::new(launch));
    }
}

impl Project {
    /// Gives meaning to a kind of block in project files. It replaces any other for the same keyword.
    pub fn extension(mut self, extension: impl Extension) -> Self {
        self.extensions.all.retain(|other| other.keyword() != extension.keyword());
        self.extensions.all.push(Box::new(extension));
        self
    }

    pub(super) fn install_extensions(&mut self, system: &Handle) {
        let mut blocks = std::mem::take(&mut self.extensions.blocks);
        for extension in std::mem::take(&mut self.extensions.all) {
            let own = blocks.extract_if(.., |(keyword, _)| keyword.text == extension.keyword());
            let own = own.map(|(_, block)| block).collect();
            extension.install(own, &mut Setup { project: self, system });
        }
        for (Word { text, span }, _) in blocks {
            let error = Diagnostic::error("no-extension", format!("this program cannot run a {text}"));
            self.loader.diagnostics.push(error.at(span).hint("start from `folkmoot::agents::project()`"));
        }
    }
}

impl Reader<'_> {
    /// Whether `keyword name:` is next.
    pub(super) fn at_block(&self) -> bool {
        let cursor = &self.parser.cursor;
        let name = if cursor.look(1).kind == Token::String { 1 } else { self.word_length(1) };
        KEYWORDS.iter().any(|keyword| cursor.at_word(keyword))
            && self.word_length(0) == 1
            && name > 0
            && cursor.look(1 + name).kind == Token::Colon
    }

    pub(super) fn block(&mut self) -> Parsed<()> {
        let (keyword, name) = (self.spanned("a keyword")?, self.spanned("a name")?);
        self.expect(Token::Colon)?;
        let file = self.spanned("a file")?;
        let path = self.project.loader.home.join(self.folder).join(&file.text);
        let (mut settings, mut key) = (Vec::new(), None);
        self.expect(Token::OpenBrace)?;
        while !self.eat(Token::CloseBrace) {
            if self.at_key() {
                key = Some(self.spanned("a key")?);
                self.expect(Token::Colon)?;
            }
            let Some(key) = key.clone() else {
                return Err(self.parser.cursor.expected("a key and `:`, or `}`"));
            };
            let first = self.spanned("a value")?;
            settings.push(match self.eat(Token::Unify) {
                true => Setting { key, name: Some(first), value: self.spanned("a value")? },
                false => Setting { key, name: None, value: first },
            });
            if self.parser.cursor.at(Token::Colon) {
                let error = self.parser.cursor.unexpected("`,` or `}`");
                return Err(self
                    .parser
                    .cursor
                    .fail(error.hint("put a value that holds `:` in double quotes")));
            }
            let _ = self.eat(Token::Comma) || self.eat(Token::Semicolon);
        }
        self.project.extensions.blocks.push((keyword, Block { name, file, path, settings }));
        Ok(())
    }

    fn spanned(&mut self, what: &str) -> Parsed<Word> {
        self.word(what).map(|(text, span)| Word { text, span })
    }
}
