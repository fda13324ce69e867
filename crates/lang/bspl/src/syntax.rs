//! A file as it was written.

use folkmoot_source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// That of the Python `bspl` package: `roles`, `parameters`, references.
    Python,
    /// That of SARL's protocol extension: `role`, `parameter`, Java types, cardinalities.
    Sarl,
    /// Bare lines `v : Type` and `R1 -> R2 : M [in v out w]`.
    Notation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Adornment {
    In,
    Out,
    Nil,
    Any,
    Opt,
}

impl Adornment {
    pub(crate) const ALL: [Self; 5] = [Self::In, Self::Out, Self::Nil, Self::Any, Self::Opt];

    pub fn word(self) -> &'static str {
        match self {
            Self::In => "in",
            Self::Out => "out",
            Self::Nil => "nil",
            Self::Any => "any",
            Self::Opt => "opt",
        }
    }
}

#[derive(Debug, Default)]
pub struct File {
    pub package: Option<String>,
    pub imports: Vec<String>,
    pub protocols: Vec<Protocol>,
}

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Debug)]
pub struct Protocol {
    pub name: Name,
    pub dialect: Dialect,
    pub is_public: bool,
    pub roles: Vec<Role>,
    pub public: Vec<Parameter>,
    pub private: Vec<Parameter>,
    pub items: Vec<Item>,
}

#[derive(Debug)]
pub struct Role {
    pub name: Name,
    /// The least and the most players.
    pub players: Option<(u32, u32)>,
}

/// A declaration or an argument.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Name,
    pub adornment: Option<Adornment>,
    pub is_key: bool,
    pub type_name: Option<String>,
}

#[derive(Debug)]
pub enum Item {
    Message(Message),
    Reference(Reference),
}

#[derive(Debug)]
pub struct Message {
    pub name: Name,
    pub sender: Name,
    pub recipients: Vec<Name>,
    pub arguments: Vec<Parameter>,
}

#[derive(Debug)]
pub struct Reference {
    pub name: Name,
    /// Roles first, then parameters.
    pub arguments: Vec<Parameter>,
}

impl Protocol {
    pub fn new(name: Name, dialect: Dialect) -> Self {
        Self { name, dialect, is_public: true, roles: vec![], public: vec![], private: vec![], items: vec![] }
    }

    pub fn declarations(&self) -> impl Iterator<Item = &Parameter> {
        self.public.iter().chain(&self.private)
    }

    pub fn messages(&self) -> impl Iterator<Item = &Message> {
        self.items.iter().filter_map(|item| if let Item::Message(found) = item { Some(found) } else { None })
    }

    pub fn references(&self) -> impl Iterator<Item = &Reference> {
        self.items
            .iter()
            .filter_map(|item| if let Item::Reference(found) = item { Some(found) } else { None })
    }

    /// Each item's name, with a number from the second of a name on.
    pub fn labels(&self) -> Vec<String> {
        let mut counts = foldhash::HashMap::<&str, u32>::default();
        let names = self.items.iter().map(|item| item.name().text.as_str());
        names
            .map(|name| match *counts.entry(name).and_modify(|count| *count += 1).or_insert(1) {
                1 => name.to_owned(),
                count => format!("{name}{count}"),
            })
            .collect()
    }
}

impl Item {
    pub fn name(&self) -> &Name {
        match self {
            Self::Message(message) => &message.name,
            Self::Reference(reference) => &reference.name,
        }
    }
}
