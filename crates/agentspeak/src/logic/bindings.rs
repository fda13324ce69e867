//! The values of variables.
//!
//! Compiled code numbers its variables from 0, and is read at a *base*: variable `n` is cell `base + n`. So a
//! rule is used without renaming it. Values in cells are always at base 0. A term that leaves these cells, as
//! a belief, goal or message, is *detached*: its variables are numbered afresh from 0.

use smallvec::SmallVec;

use crate::fault::{Fallible, Fault};
use crate::term::{Annotations, Compound, Kind, MAX_TERM_DEPTH, StepKind, Symbol, Term, Variable};

pub type Cells = Vec<Option<Term>>;

#[derive(Clone, Default)]
pub struct Bindings {
    pub cells: Cells,
    /// The cells bound so far, to be cleared on backtracking.
    pub(super) trail: Vec<u32>,
    /// Why a unification failed, if the cause was worse than a mismatch.
    pub(super) fault: Option<Fault>,
}

/// A state to go back to.
#[derive(Clone, Copy)]
pub struct Mark {
    trail: u32,
    cells: u32,
}

/// Gives free cells consecutive new numbers.
#[derive(Default)]
pub struct Renaming {
    /// Cells below this keep their numbers.
    kept: u32,
    first: u32,
    keeps_names: bool,
    pub cells: SmallVec<[u32; 4]>,
}

impl Renaming {
    pub fn starting_at(first: u32) -> Self {
        Self { first, ..Self::default() }
    }

    /// Goes on from an earlier renaming of these cells.
    pub fn after(cells: SmallVec<[u32; 4]>) -> Self {
        Self { cells, ..Self::default() }
    }

    pub fn end(&self) -> u32 {
        self.first + self.cells.len() as u32
    }

    #[inline]
    fn rename(&mut self, cell: u32, name: Symbol) -> Term {
        if cell < self.kept {
            return Term::Variable(Variable { slot: cell, name });
        }
        let index = self.cells.iter().position(|&known| known == cell).unwrap_or_else(|| {
            self.cells.push(cell);
            self.cells.len() - 1
        });
        let name = if self.keeps_names { name } else { Symbol::NONE };
        Term::Variable(Variable { slot: self.first + index as u32, name })
    }
}

/// Follows a variable to its value, or else to the free cell that it is an alias of.
#[inline]
pub fn follow(cells: &[Option<Term>], mut cell: u32) -> Result<&Term, u32> {
    loop {
        match &cells[cell as usize] {
            None => return Err(cell),
            Some(Term::Variable(alias)) => cell = alias.slot,
            Some(value) => return Ok(value),
        }
    }
}

/// The value of an arithmetic term, where that takes no allocation.
#[inline]
pub fn number(cells: &[Option<Term>], term: &Term, base: u32) -> Option<f64> {
    match term {
        Term::Number(number) => Some(*number),
        Term::Variable(variable) => follow(cells, variable.slot + base).ok()?.as_number(),
        Term::Compound(compound) => calculate(cells, compound, base),
        _ => None,
    }
}

fn calculate(cells: &[Option<Term>], compound: &Compound, base: u32) -> Option<f64> {
    let Kind::Function(function) = compound.kind else { return None };
    match compound.arguments() {
        [a, b] => function.of_two(number(cells, a, base)?, number(cells, b, base)?),
        [x] => function.of_one(number(cells, x, base)?),
        _ => None,
    }
}

/// `term` with nameless variables numbered from `first`, and the first number left over.
pub fn renumber(term: &Term, first: u32) -> Fallible<(Term, u32)> {
    let (cells, mut renaming) = (vec![None; term.slots() as usize], Renaming::starting_at(first));
    let term = Copier { quoted: true, ..Copier::new(&cells, Some(&mut renaming)) }.copy(term, 0)?;
    Ok((term, renaming.end()))
}

impl Bindings {
    #[inline]
    pub fn mark(&self) -> Mark {
        Mark { trail: self.trail.len() as u32, cells: self.cells.len() as u32 }
    }

    #[inline]
    pub fn undo(&mut self, mark: Mark) {
        while self.trail.len() > mark.trail as usize {
            let cell = self.trail.pop().unwrap_or_default();
            self.cells[cell as usize] = None;
        }
        self.cells.truncate(mark.cells as usize);
    }

    /// Adds free cells, and returns their base.
    #[inline]
    pub fn allocate(&mut self, count: u32) -> u32 {
        let base = self.cells.len();
        self.cells.resize_with(base + count as usize, || None);
        base as u32
    }

    #[inline]
    pub fn swap_cells(&mut self, cells: &mut Cells) {
        self.trail.clear();
        std::mem::swap(&mut self.cells, cells);
    }

    /// Starts afresh with `count` cells, of which the first are `inherited`.
    #[inline]
    pub fn restart(&mut self, inherited: &[Option<Term>], count: u32) {
        self.trail.clear();
        self.cells.clear();
        if !inherited.is_empty() {
            self.cells.extend_from_slice(inherited);
        }
        self.cells.resize_with(count as usize, || None);
    }

    /// Turns a failed unification into the fault that caused it, if any did.
    #[inline]
    pub fn verdict(&mut self, unified: bool) -> Fallible<bool> {
        if self.fault.is_some() { self.fault.take().map_or(Ok(unified), Err) } else { Ok(unified) }
    }

    /// `term` with its variables replaced by their values, and its arithmetic done.
    #[inline]
    pub fn resolve(&self, term: &Term, base: u32) -> Fallible<Term> {
        Copier::new(&self.cells, None).copy(term, base)
    }

    /// Like [`Self::resolve`] for a formula that is yet to run, where arithmetic may well have no value.
    pub fn resolve_formula(&self, term: &Term, base: u32) -> Fallible<Term> {
        Copier::lenient(&self.cells).copy(term, base)
    }

    #[inline]
    pub fn detach(&self, term: &Term) -> Fallible<Term> {
        if term.is_ground() {
            return Ok(term.clone());
        }
        Copier::new(&self.cells, Some(&mut Renaming { keeps_names: true, ..Renaming::default() }))
            .copy(term, 0)
    }

    /// Like [`Self::attach`], and the variables lose their names.
    pub fn attach_anonymous(&mut self, term: &Term) -> Fallible<Term> {
        let (term, end) = renumber(term, self.cells.len() as u32)?;
        self.cells.resize(end as usize, None);
        Ok(term)
    }

    /// Gives a detached term cells of its own here.
    #[inline]
    pub fn attach(&mut self, term: Term) -> Fallible<Term> {
        if term.is_ground() {
            return Ok(term);
        }
        let base = self.allocate(term.slots());
        self.resolve_formula(&term, base)
    }

    /// The first `count` cells, without those that rules added on the way to their values.
    pub fn export(&self, count: usize, into: &mut Cells) -> Fallible<()> {
        into.clear();
        if count == self.cells.len() {
            into.extend_from_slice(&self.cells);
            return Ok(());
        }
        let mut renaming = Renaming { kept: count as u32, ..Renaming::starting_at(count as u32) };
        for cell in &self.cells[..count] {
            let mut copier = Copier { quoted: true, ..Copier::new(&self.cells, Some(&mut renaming)) };
            into.push(cell.as_ref().map(|value| copier.copy(value, 0)).transpose()?);
        }
        into.resize(renaming.end() as usize, None);
        Ok(())
    }
}

/// Instantiates terms.
pub struct Copier<'a> {
    cells: &'a [Option<Term>],
    renaming: Option<&'a mut Renaming>,
    /// Inside code, arithmetic without a value is left for later.
    quoted: bool,
    depth: u16,
}

impl<'a> Copier<'a> {
    #[inline]
    pub fn new(cells: &'a [Option<Term>], renaming: Option<&'a mut Renaming>) -> Self {
        Self { cells, renaming, quoted: false, depth: 0 }
    }

    /// One that leaves arithmetic without a value as it is.
    pub fn lenient(cells: &'a [Option<Term>]) -> Self {
        Self { quoted: true, ..Self::new(cells, None) }
    }

    #[inline]
    pub fn copy(&mut self, term: &Term, base: u32) -> Fallible<Term> {
        match term {
            Term::Number(number) => Ok(Term::Number(*number)),
            Term::Atom(name) => Ok(Term::Atom(*name)),
            Term::Variable(variable) => match follow(self.cells, variable.slot + base) {
                Ok(Term::Number(number)) => Ok(Term::Number(*number)),
                Ok(value) if value.summary().is_constant() => Ok(value.clone()),
                Ok(value) => self.copy_nested(value, 0),
                Err(cell) => Ok(match &mut self.renaming {
                    Some(renaming) => renaming.rename(cell, variable.name),
                    None => Term::Variable(Variable { slot: cell, ..*variable }),
                }),
            },
            _ if term.summary().is_constant() => Ok(term.clone()),
            _ => match number(self.cells, term, base) {
                Some(number) => Ok(Term::Number(number)),
                None => self.copy_nested(term, base),
            },
        }
    }

    /// A literal as a goal or belief: with `source(self)` if it has no source.
    #[inline]
    pub fn copy_sourced(&mut self, literal: &Term) -> Fallible<Term> {
        match literal {
            Term::Compound(compound) if compound.kind == Kind::Literal => {
                let annotations = self.copy_annotations(&compound.annotations, 0)?.sourced();
                within_depth(self.copy_arguments(compound, annotations, 0)?)
            }
            _ => Ok(self.copy(literal, 0)?.sourced()),
        }
    }

    fn copy_nested(&mut self, term: &Term, base: u32) -> Fallible<Term> {
        if self.depth == MAX_TERM_DEPTH {
            return Err(Fault::too_deep());
        }
        self.depth += 1;
        let copy = match term {
            Term::Compound(compound) if compound.kind == Kind::Literal => {
                let annotations = self.copy_annotations(&compound.annotations, base)?;
                self.copy_arguments(compound, annotations, base)
            }
            Term::Compound(compound) => self.copy_special(compound, base),
            _ => self.copy_list(term, base),
        };
        self.depth -= 1;
        within_depth(copy?)
    }

    #[inline]
    fn copy_arguments(&mut self, compound: &Compound, annotations: Annotations, base: u32) -> Fallible<Term> {
        let mut fault = None;
        let arguments = compound.arguments().iter().map(|argument| match fault {
            Some(_) => Term::EmptyList,
            None => self.copy(argument, base).unwrap_or_else(|error| {
                fault = Some(error);
                Term::EmptyList
            }),
        });
        let copy = compound.with_annotations(annotations).apply(arguments);
        fault.map_or(Ok(copy), Err)
    }

    #[inline(never)]
    fn copy_special(&mut self, compound: &Compound, base: u32) -> Fallible<Term> {
        let outside = self.quoted;
        self.quoted |= !compound.kind.holds_data();
        let annotations = self.copy_annotations(&compound.annotations, base)?;
        let copy = self.copy_arguments(compound, annotations, base)?;
        self.quoted = outside;
        Ok(match (compound.kind, copy.arguments()) {
            (Kind::Function(function), _) => match function.apply(&copy) {
                Err(fault) if !self.quoted => return Err(fault),
                value => value.ok().flatten().map_or(copy, Term::Number),
            },
            (Kind::Qualified, [core, namespace]) => {
                core.qualified(namespace.clone(), compound.negated, copy.annotation_set().clone())
            }
            (Kind::Body, steps) => {
                let flat = steps.iter().flat_map(|step| match step.as_step() {
                    Some((StepKind::Act, inner)) if inner.kind() == Some(Kind::Body) => inner.arguments(),
                    _ => std::slice::from_ref(step),
                });
                compound.with_annotations(Annotations::None).apply(flat.cloned().collect::<Vec<_>>())
            }
            _ => copy,
        })
    }

    #[inline]
    fn copy_annotations(&mut self, annotations: &Annotations, base: u32) -> Fallible<Annotations> {
        match annotations.stored() {
            [] => Ok(annotations.clone()),
            stored => self.copy_stored_annotations(annotations, stored, base),
        }
    }

    #[inline(never)]
    fn copy_stored_annotations(
        &mut self,
        all: &Annotations,
        stored: &[Term],
        base: u32,
    ) -> Fallible<Annotations> {
        if stored.iter().all(|term| term.summary().is_constant()) {
            return Ok(all.clone());
        }
        let mut terms = stored.iter().map(|term| self.copy(term, base)).collect::<Fallible<Vec<_>>>()?;
        let tail = all.tail().and_then(|_| terms.pop()).unwrap_or(Term::EmptyList);
        Ok(Annotations::from_list(&Term::list_with_tail(terms, tail)))
    }

    #[inline(never)]
    fn copy_list(&mut self, list: &Term, mut base: u32) -> Fallible<Term> {
        let (cells, mut rest) = (self.cells, list);
        let mut items: SmallVec<[Term; 4]> = SmallVec::new();
        let mut links = 0;
        loop {
            match rest {
                Term::List(cons) if !rest.summary().is_constant() => {
                    items.push(self.copy(&cons.head, base)?);
                    rest = &cons.tail;
                }
                Term::Variable(tail) if let Ok(value @ Term::List(_)) = follow(cells, tail.slot + base) => {
                    links += 1;
                    if links > cells.len() {
                        return Err(Fault::too_deep());
                    }
                    (rest, base) = (value, 0);
                }
                _ => return Ok(Term::list_with_tail(items, self.copy(rest, base)?)),
            }
        }
    }
}

#[inline]
fn within_depth(term: Term) -> Fallible<Term> {
    if term.summary().depth > MAX_TERM_DEPTH { Err(Fault::too_deep()) } else { Ok(term) }
}
