//! The checked program: every name is known, externs have values, and processes are automata.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use folkmoot_source::Span;
use indexmap::IndexMap;

use crate::syntax::{Item, Name, Operator, Property, Quantifier, Sort, Unary};

pub(crate) type Symbol = Rc<str>;

/// Variables by name, in the order of their declarations, as indices into [`Program::variables`].
pub(crate) type Variables = IndexMap<Symbol, usize>;

#[derive(Debug, Default)]
pub(crate) struct Program {
    pub externs: HashMap<String, i32>,
    pub variables: Vec<Variable>,
    pub environment: Variables,
    pub stigmergic: Variables,
    pub tuples: Vec<Tuple>,
    /// In the order of their names, and so of their ids.
    pub types: Vec<AgentType>,
    /// Types that behave alike share one.
    pub automata: Vec<Automaton>,
    pub assumptions: Vec<Assumption>,
    pub properties: Vec<NamedProperty>,
    /// Each variable comes after those that its initialiser reads.
    pub initialisation: Vec<usize>,
}

#[derive(Debug)]
pub(crate) struct Variable {
    pub name: Symbol,
    pub span: Span,
    pub sort: Sort,
    /// The tuple of a stigmergic variable.
    pub tuple: Option<usize>,
    pub dimensions: Vec<i32>,
    /// Empty for `undef`.
    pub initial: Vec<Item<Term>>,
    pub initial_span: Span,
    /// Whether it was declared as `x: [n]`, which is an array if anything subscripts it.
    pub could_be_array: bool,
}

#[derive(Debug)]
pub(crate) struct Tuple {
    pub stigmergy: usize,
    pub link: Term,
    pub link_span: Span,
    pub variables: Vec<usize>,
}

#[derive(Debug)]
pub(crate) struct AgentType {
    pub name: String,
    pub ids: Range<i32>,
    /// Its attributes, then the variables of its tuples.
    pub variables: Variables,
    pub tuples: Vec<usize>,
    pub automaton: usize,
    /// For each transition of the automaton, where the step is written for each point that it leaves.
    pub places: Vec<Vec<StepPlace>>,
}

/// An agent's control. It starts at point 0.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Automaton {
    pub points: usize,
    /// No two have the same step and successor.
    pub transitions: Vec<Transition>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Transition {
    pub from: Vec<usize>,
    pub step: Step,
    pub to: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Step {
    pub guards: Vec<Guard>,
    /// Empty for `Skip`.
    pub statements: Rc<[Statement]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Guard {
    pub condition: Rc<Term>,
    /// False on the branch of `=>` that is taken when the condition does not hold.
    pub must_hold: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct StepPlace {
    pub guards: Vec<Span>,
    pub action: Span,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) enum Statement {
    Assign(Vec<(Target, Term)>),
    Pick { name: Symbol, count: i32, agent_type: Option<usize>, filter: Term },
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    Local(Symbol, At),
    Variable(Access),
}

/// A place in the source, which has no part in equality: the same code written twice is the same.
#[derive(Clone, Copy, Debug)]
pub(crate) struct At(pub Span);

impl PartialEq for At {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for At {}

impl Hash for At {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

/// A variable or one of its elements. It goes by name, since agent types may each declare that name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    pub name: Symbol,
    pub indices: Vec<Term>,
    pub at: At,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Term {
    Number(i32),
    /// The id of the agent that acts, sends, picks or is being initialised.
    Actor,
    /// The id of a message's receiver, or of a pick's candidate.
    Peer,
    /// `id of e`, which is `e` if there is such an agent.
    IdOf(Box<Term>, At),
    Environment(Access),
    /// A variable of the agent with the given id.
    Owned(Access, Box<Term>),
    /// A local, or a name bound by a quantifier or `let`.
    Bound(Symbol),
    Picked(Access),
    Unary(Unary, Box<Term>),
    Chain(Box<Term>, Vec<(Operator, Term, At)>),
    Function(Symbol, Vec<Term>),
    Any(Box<[Term; 2]>),
    If(Box<[Term; 3]>),
    Quantified {
        quantifier: Quantifier,
        agent_type: usize,
        name: Symbol,
        body: Box<Term>,
    },
    Let(Symbol, Box<[Term; 2]>),
}

#[derive(Debug)]
pub(crate) struct Assumption {
    pub always: bool,
    pub predicate: Term,
}

#[derive(Debug)]
pub(crate) struct NamedProperty {
    pub name: Option<Name>,
    pub text: String,
    pub property: Property<Term>,
}

impl Program {
    pub fn agent_count(&self) -> i32 {
        self.types.last().map_or(0, |last| last.ids.end)
    }

    /// The ids of one type's agents, or of all.
    pub fn ids(&self, agent_type: Option<usize>) -> Range<i32> {
        agent_type.map_or(0..self.agent_count(), |index| self.types[index].ids.clone())
    }

    pub fn type_of(&self, id: i32) -> Option<usize> {
        let index = self.types.partition_point(|agent_type| agent_type.ids.end <= id);
        (id >= 0 && index < self.types.len()).then_some(index)
    }

    pub fn holders(&self, tuple: usize) -> Vec<i32> {
        let holding = self.types.iter().filter(|agent_type| agent_type.tuples.contains(&tuple));
        holding.flat_map(|agent_type| agent_type.ids.clone()).collect()
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.automata.iter().flat_map(|automaton| &automaton.transitions).map(|transition| &transition.step)
    }

    pub fn tuple_name(&self, tuple: usize) -> String {
        let names: Vec<_> =
            self.tuples[tuple].variables.iter().map(|&index| &*self.variables[index].name).collect();
        names.join(",")
    }

    /// The tuple that the variable of this name lies in, if it is stigmergic.
    pub fn tuple_of(&self, name: &str) -> Option<usize> {
        self.variables[*self.stigmergic.get(name)?].tuple
    }
}

impl Variable {
    /// How many numbers it holds.
    pub fn size(&self) -> u64 {
        self.dimensions.iter().fold(1, |size, &length| size.saturating_mul(length as u64))
    }

    /// The name of the number at this offset, such as `x` or `grid[1,2]`.
    pub fn element_name(&self, mut offset: usize) -> String {
        let mut indices = Vec::new();
        for &length in self.dimensions.iter().rev() {
            indices.insert(0, (offset % length as usize).to_string());
            offset /= length as usize;
        }
        if indices.is_empty() {
            self.name.to_string()
        } else {
            format!("{}[{}]", self.name, indices.join(","))
        }
    }

    pub fn initial_terms(&self) -> impl Iterator<Item = &Term> {
        self.initial.iter().flat_map(|item| match item {
            Item::Value(value) => vec![value],
            Item::Range(low, high) => vec![low, high],
        })
    }
}

impl Target {
    pub fn name(&self) -> &Symbol {
        match self {
            Self::Local(name, _) | Self::Variable(Access { name, .. }) => name,
        }
    }

    pub fn indices(&self) -> &[Term] {
        match self {
            Self::Local(..) => &[],
            Self::Variable(access) => &access.indices,
        }
    }
}

impl Term {
    pub fn operands(&self) -> Vec<&Term> {
        match self {
            Self::Number(_) | Self::Actor | Self::Peer | Self::Bound(_) => Vec::new(),
            Self::IdOf(operand, _) | Self::Unary(_, operand) | Self::Quantified { body: operand, .. } => {
                vec![operand]
            }
            Self::Environment(access) | Self::Picked(access) => access.indices.iter().collect(),
            Self::Owned(access, owner) => access.indices.iter().chain([&**owner]).collect(),
            Self::Chain(first, rest) => {
                [&**first].into_iter().chain(rest.iter().map(|link| &link.1)).collect()
            }
            Self::Function(_, arguments) => arguments.iter().collect(),
            Self::Any(parts) | Self::Let(_, parts) => parts.iter().collect(),
            Self::If(parts) => parts.iter().collect(),
        }
    }

    /// This term and all within it.
    pub fn subterms(&self) -> impl Iterator<Item = &Term> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|term| pending.extend(term.operands())))
    }

    /// The names of the variables that it mentions.
    pub fn variables(&self) -> impl Iterator<Item = &Symbol> {
        self.subterms().filter_map(|term| match term {
            Self::Environment(access) | Self::Owned(access, _) => Some(&access.name),
            _ => None,
        })
    }

    /// Whether it has the same value in every state. It may still depend on whose it is.
    pub fn is_constant(&self) -> bool {
        !self.subterms().any(|term| {
            matches!(term, Self::Environment(_) | Self::Owned(..) | Self::Any(_) | Self::Function(..))
        })
    }
}
