//! Terms as bytes, for the nodes of one system. Printing would lose what has no syntax, such as an atom
//! with a hyphen, and parsing costs more than all else in a message.

use std::cmp::Reverse;

use folkmoot_runtime::Content;
use folkmoot_runtime::acl::packed::{Codec, Reader, Writer, unknown_tag};
use folkmoot_runtime::acl::{DecodeError, MAX_BYTES};

use crate::logic::Function;
use crate::mind::Utterance;
use crate::term::{
    Annotations, Contents, Head, Kind, MAX_TERM_DEPTH, StepKind, Symbol, Term, TriggerKind, Variable,
};

/// Carries AgentSpeak terms between nodes exactly. Sets, maps and queues are copied.
pub struct Terms;

/// A receiver makes room for as many variables as the highest number says.
const MAX_VARIABLES: u64 = 1 << 20;

const BARE: u64 = 0;
const SAID: u64 = 1;
const SAID_TO: u64 = 2;

const WHOLE: u64 = 0;
const NUMBER: u64 = 1;
const ATOM: u64 = 2;
const VARIABLE: u64 = 3;
const STRING: u64 = 4;
const LIST: u64 = 5;
const EMPTY_LIST: u64 = 6;
/// A literal with nothing but a name and arguments.
const STRUCTURE: u64 = 7;
const COMPOUND: u64 = 8;
const SET: u64 = 9;
const MAP: u64 = 10;
const QUEUE: u64 = 11;
const PRIORITY_QUEUE: u64 = 12;

/// Stands for every function that its name and arity identify.
const NAMED_FUNCTION: Kind = Kind::Function(Function::Abs);

/// Each kind, and the number of its arguments where that is fixed.
#[rustfmt::skip]
const KINDS: [(Kind, Option<usize>); 45] = {
    use {crate::logic::Function as F, Kind::*, crate::term::Relation as R, StepKind as S, TriggerKind as T};
    let (any, one, two) = (None, Some(1), Some(2));
    [
        (Literal, any), (Action, any), (Body, any), (Qualified, two), (Plan, Some(6)), (Rule, two),
        (And, two), (Or, two), (Not, one), (NAMED_FUNCTION, any), (Function(F::Registered), any),
        (Function(F::Negate), one), (Function(F::Add), two), (Function(F::Subtract), two), (Function(F::Mod), two),
        (Function(F::Multiply), two), (Function(F::Divide), two), (Function(F::Div), two), (Function(F::Power), two),
        (Relation(R::Less), two), (Relation(R::AtMost), two), (Relation(R::Greater), two), (Relation(R::AtLeast), two),
        (Relation(R::Equal), two), (Relation(R::Unequal), two), (Relation(R::Unify), two), (Relation(R::Parts), two),
        (Step(S::Act), one), (Step(S::Achieve), one), (Step(S::AchieveApart), one), (Step(S::Test), one),
        (Step(S::Add), one), (Step(S::AddLast), one), (Step(S::AddApart), one), (Step(S::Remove), one),
        (Step(S::RemoveApart), one), (Step(S::Replace), one),
        (Trigger(T::Added), one), (Trigger(T::Removed), one), (Trigger(T::Achieve), one), (Trigger(T::Test), one),
        (Trigger(T::AchieveFailed), one), (Trigger(T::AchieveState), one), (Trigger(T::TestFailed), one),
        (Trigger(T::TestState), one),
    ]
};

impl Codec for Terms {
    #[inline]
    fn pack(content: &Content, out: &mut Writer) -> Option<Result<(), String>> {
        let mut packer = Packer { limit: out.0.len() + MAX_BYTES, out };
        let Some(said) = content.downcast::<Utterance>() else {
            let term = content.downcast::<Term>()?;
            packer.out.number(BARE);
            return Some(packer.term(term, 0));
        };
        packer.out.number(if said.addressee.is_some() { SAID_TO } else { SAID }).text(&said.speaker.text());
        Some([&said.content].into_iter().chain(&said.addressee).try_for_each(|term| packer.term(term, 0)))
    }

    #[inline]
    fn unpack(input: &mut Reader) -> Result<Content, DecodeError> {
        let form = input.one_of(&[BARE, SAID, SAID_TO])?;
        if form == BARE {
            return read(input, 0).map(Content::from);
        }
        let (speaker, content) = (symbol(input)?, read(input, 0)?);
        let addressee = (form == SAID_TO).then(|| read(input, 0)).transpose()?;
        Ok(Content::native(Utterance { content, speaker, addressee }))
    }
}

struct Packer<'a> {
    out: &'a mut Writer,
    /// A term whose parts are shared can be vastly larger when written out.
    limit: usize,
}

impl Packer<'_> {
    fn term(&mut self, term: &Term, depth: u16) -> Result<(), String> {
        if depth > MAX_TERM_DEPTH {
            return Err(too_deep());
        }
        if self.out.0.len() > self.limit {
            return Err(format!("it has more than {MAX_BYTES} bytes"));
        }
        let out = &mut *self.out;
        match term {
            Term::Number(number) if f64::from(*number as u32).to_bits() == number.to_bits() => {
                out.number(WHOLE).number(*number as u64)
            }
            Term::Number(number) => out.number(NUMBER).number(number.to_bits().swap_bytes()),
            Term::Atom(name) => out.number(ATOM).text(&name.text()),
            Term::Variable(variable) => {
                out.number(VARIABLE).number(variable.slot.into()).text(&variable.name.text())
            }
            Term::String(text) => out.number(STRING).text(text),
            Term::EmptyList => out.number(EMPTY_LIST),
            Term::List(_) => {
                let mut items = term.items();
                out.number(LIST).number(items.clone().count() as u64);
                items.by_ref().try_for_each(|item| self.term(item, depth + 1))?;
                return self.term(items.rest(), depth + 1);
            }
            Term::Compound(compound) => {
                self.head(compound, depth)?;
                return self.terms(compound.arguments(), depth);
            }
            Term::Collection(collection) => {
                // A copy, since a collection may contain itself.
                let contents = collection.lock().clone();
                let (tag, members) = match contents {
                    Contents::Map(map) => (MAP, map.into_iter().flat_map(<[Term; 2]>::from).collect()),
                    Contents::Set(_) => (SET, contents.members()),
                    Contents::Queue(_) => (QUEUE, contents.members()),
                    Contents::PriorityQueue(_) => (PRIORITY_QUEUE, contents.members()),
                };
                out.number(tag);
                return self.terms(&members, depth);
            }
        };
        Ok(())
    }

    fn terms(&mut self, terms: &[Term], depth: u16) -> Result<(), String> {
        self.out.number(terms.len() as u64);
        terms.iter().try_for_each(|term| self.term(term, depth + 1))
    }

    fn head(&mut self, head: &Head, depth: u16) -> Result<(), String> {
        if head.annotations.is_empty() && !head.braced && head.same_name(&Head::literal(head.functor)) {
            self.out.number(STRUCTURE).text(&head.functor.text());
            return Ok(());
        }
        let index = |wanted| KINDS.iter().position(|(kind, _)| *kind == wanted);
        let kind = index(head.kind).or(index(NAMED_FUNCTION)).unwrap_or_default();
        self.out.number(COMPOUND).number(kind as u64).number(head.negated.into()).number(head.braced.into());
        self.out.text(&head.functor.text()).text(&head.namespace.text()).text(&head.origin.text());
        self.term(&head.annotations.to_list(), depth + 1)
    }
}

fn too_deep() -> String {
    format!("a term nests more than {MAX_TERM_DEPTH} levels deep")
}

#[inline]
fn symbol(input: &mut Reader) -> Result<Symbol, DecodeError> {
    input.text().map(Symbol::new)
}

fn read(input: &mut Reader, depth: u16) -> Result<Term, DecodeError> {
    if depth > MAX_TERM_DEPTH {
        return Err(DecodeError::new(too_deep()));
    }
    let parts = |input: &mut Reader| input.list(|input| read(input, depth + 1));
    Ok(match input.number()? {
        WHOLE => Term::Number(input.number()? as f64),
        NUMBER => Term::Number(f64::from_bits(input.number()?.swap_bytes())),
        ATOM => Term::Atom(symbol(input)?),
        VARIABLE => match input.number()? {
            slot @ ..MAX_VARIABLES => Term::Variable(Variable { slot: slot as u32, name: symbol(input)? }),
            _ => return Err(DecodeError::new(format!("a term has more than {MAX_VARIABLES} variables"))),
        },
        STRING => Term::string(input.text()?),
        EMPTY_LIST => Term::EmptyList,
        LIST => Term::list_with_tail(parts(input)?, read(input, depth + 1)?),
        STRUCTURE => Head::literal(symbol(input)?).apply(parts(input)?),
        COMPOUND => read_compound(input, depth)?,
        tag => read_collection(tag, parts(input)?)?.into(),
    })
}

#[cold]
fn read_compound(input: &mut Reader, depth: u16) -> Result<Term, DecodeError> {
    let (kind, arity) = input.one_of(&KINDS)?;
    let mut head = Head::new(kind);
    (head.negated, head.braced) = (input.number()? != 0, input.number()? != 0);
    (head.functor, head.namespace, head.origin) = (symbol(input)?, symbol(input)?, symbol(input)?);
    head.annotations = Annotations::from_list(&read(input, depth + 1)?);
    let arguments = input.list(|input| read(input, depth + 1))?;
    let misfit = || DecodeError::new(format!("a term of kind {kind:?} has {} arguments", arguments.len()));
    if kind == NAMED_FUNCTION {
        head.kind =
            Kind::Function(Function::named(&head.functor.text(), arguments.len()).ok_or_else(misfit)?);
    }
    if arity.is_some_and(|arity| arity != arguments.len()) {
        return Err(misfit());
    }
    Ok(head.apply(arguments))
}

#[cold]
fn read_collection(tag: u64, members: Vec<Term>) -> Result<Contents, DecodeError> {
    Ok(match tag {
        SET => Contents::Set(members.into_iter().collect()),
        MAP => {
            Contents::Map(members.as_chunks().0.iter().cloned().map(|[key, value]| (key, value)).collect())
        }
        QUEUE => Contents::Queue(members.into()),
        PRIORITY_QUEUE => Contents::PriorityQueue(members.into_iter().map(Reverse).collect()),
        _ => return Err(unknown_tag(tag)),
    })
}
