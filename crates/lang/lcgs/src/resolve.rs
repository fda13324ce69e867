//! What each name means: the global namespace, one for each player, and a player's relabelling.

use foldhash::HashMap;
use folkmoot_model::{Expr, Hazard, PlayerId, VarId};
use folkmoot_source::{Diagnostic, Span};

use crate::syntax::{Definition, Form, Name, Term};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    /// Without a value until its declaration has been evaluated.
    Constant(Option<i32>),
    Variable(VarId),
    /// By its number among all labels.
    Label(usize),
    Action {
        player: PlayerId,
        index: usize,
        of: usize,
    },
    Player(PlayerId),
    Template(usize),
}

impl Symbol {
    pub fn kind(self) -> &'static str {
        match self {
            Self::Constant(_) => "a constant",
            Self::Variable(_) => "a variable",
            Self::Label(_) => "a label",
            Self::Action { .. } => "an action",
            Self::Player(_) => "a player",
            Self::Template(_) => "a template",
        }
    }
}

#[derive(Debug)]
pub struct Label {
    pub name: String,
    pub condition: Expr,
    pub hazards: Vec<Hazard>,
}

type Namespace = HashMap<String, (Symbol, Span)>;

#[derive(Debug, Default)]
pub struct Symbols {
    /// The global namespace is under `None`.
    namespaces: HashMap<Option<PlayerId>, Namespace>,
    pub labels: Vec<Label>,
}

impl Symbols {
    pub fn declare(&mut self, owner: Option<PlayerId>, name: Name, symbol: Symbol) -> Result<(), Diagnostic> {
        let namespace = self.namespaces.entry(owner).or_default();
        if let Some(&(_, other)) = namespace.get(name.text) {
            return Err(Diagnostic::error("duplicate-name", format!("`{}` is declared twice", name.text))
                .at(other.max(name.span))
                .label(other.min(name.span), "first declared here"));
        }
        namespace.insert(name.text.into(), (symbol, name.span));
        Ok(())
    }

    pub fn define_constant(&mut self, name: Name, value: i32) {
        self.namespaces
            .entry(None)
            .or_default()
            .insert(name.text.into(), (Symbol::Constant(Some(value)), name.span));
    }

    /// A bare name, seen from inside `player`'s template or from outside all templates.
    pub fn find(&self, player: Option<PlayerId>, name: Name) -> Result<Symbol, Diagnostic> {
        self.get(player, name.text).or_else(|| self.get(None, name.text)).ok_or_else(|| {
            let error =
                Diagnostic::error("unknown-name", format!("`{}` is not declared", name.text)).at(name.span);
            let owners = self.names(None).filter(|owner| self.member(owner, name.text).is_some());
            match owners.min() {
                Some(owner) => error.hint(format!("players have one: did you mean `{owner}.{}`?", name.text)),
                None => error.suggest(name.text, self.names(player).chain(self.names(None))),
            }
        })
    }

    /// `owner.name`.
    pub fn find_member(&self, owner: Name, name: Name) -> Result<Symbol, Diagnostic> {
        let player = self.find_player(owner)?;
        self.get(Some(player), name.text).ok_or_else(|| {
            Diagnostic::error("unknown-name", format!("player `{}` has no `{}`", owner.text, name.text))
                .at(name.span)
                .suggest(name.text, self.names(Some(player)))
        })
    }

    pub fn find_player(&self, name: Name) -> Result<PlayerId, Diagnostic> {
        self.find_global(
            name,
            "a player",
            |symbol| if let Symbol::Player(id) = symbol { Some(id) } else { None },
        )
    }

    pub fn find_template(&self, name: Name) -> Result<usize, Diagnostic> {
        self.find_global(
            name,
            "a template",
            |symbol| if let Symbol::Template(at) = symbol { Some(at) } else { None },
        )
    }

    fn find_global<T>(
        &self,
        name: Name,
        kind: &str,
        pick: impl Fn(Symbol) -> Option<T>,
    ) -> Result<T, Diagnostic> {
        let found = self.get(None, name.text);
        found.and_then(&pick).ok_or_else(|| {
            let message = match found {
                Some(other) => format!("`{}` is {}, not {kind}", name.text, other.kind()),
                None => format!("`{}` is not {kind}", name.text),
            };
            let candidates = self.names(None).filter(|other| self.get(None, other).and_then(&pick).is_some());
            Diagnostic::error("unknown-name", message).at(name.span).suggest(name.text, candidates)
        })
    }

    fn member(&self, owner: &str, name: &str) -> Option<Symbol> {
        if let Symbol::Player(player) = self.get(None, owner)? { self.get(Some(player), name) } else { None }
    }

    fn get(&self, owner: Option<PlayerId>, name: &str) -> Option<Symbol> {
        Some(self.namespaces.get(&owner)?.get(name)?.0)
    }

    fn names(&self, owner: Option<PlayerId>) -> impl Iterator<Item = &str> {
        self.namespaces.get(&owner).into_iter().flat_map(|namespace| namespace.keys().map(String::as_str))
    }
}

/// Where an expression stands: in a player's copy of a template, or outside all of them.
#[derive(Clone, Debug, Default)]
pub struct Scope<'p> {
    pub player: Option<PlayerId>,
    relabelling: HashMap<&'p str, &'p Term<'p>>,
}

impl<'p> Scope<'p> {
    pub fn of(player: Option<PlayerId>, relabelling: &'p [Definition<'p>]) -> Self {
        // In reverse, so that the first of two equal keys wins.
        Self {
            player,
            relabelling: relabelling.iter().rev().map(|pair| (pair.name.text, &pair.value)).collect(),
        }
    }

    pub fn replacement(&self, name: Name) -> Option<&'p Term<'p>> {
        self.relabelling.get(name.text).copied()
    }

    /// A name in a place where only a name can stand, after relabelling.
    pub fn rename(&self, name: Name<'p>) -> Result<Name<'p>, Diagnostic> {
        match self.replacement(name) {
            None => Ok(name),
            Some(Term { form: Form::Name { owner: None, name }, .. }) => Ok(*name),
            Some(other) => Err(Diagnostic::error(
                "relabelling",
                format!("`{}` must be replaced by one plain name", name.text),
            )
            .at(other.span)
            .label(name.span, "because only a name can stand here")),
        }
    }
}
