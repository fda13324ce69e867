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
    /// As in Jason, variables keep their names within a function.
    functions_entered: u16,
    /// But not in a plan or a rule, whose text must call each variable by one name.
    clauses_entered: u16,
    pub cells: SmallVec<[u32; 4]>,
}

impl Renaming {
    pub fn starting_at(first: u32) -> Self {
        Self { first, ..Self::default() }
    }

    pub fn keeping_names() -> Self {
        Self { keeps_names: true, ..Self::default() }
    }

    /// Goes on from an earlier renaming of these cells.
    pub fn after(cells: SmallVec<[u32; 4]>) -> Self {
        Self { cells, ..Self::default() }
    }

    pub fn end(&self) -> u32 {
        self.first + self.cells.len() as u32
    }

    #[inline]
    fn rename(&mut self, cell: u32, name: Symbol) -> Variable {
        if cell < self.kept {
            return Variable { slot: cell, name };
        }
        let index = self.cells.iter().position(|&known| known == cell).unwrap_or_else(|| {
            self.cells.push(cell);
            self.cells.len() - 1
        });
        let keeps_name = self.keeps_names || (self.functions_entered > 0 && self.clauses_entered == 0);
        let name = if keeps_name { name } else { Symbol::NONE };
        Variable { slot: self.first + index as u32, name }
    }
}

/// Follows a variable to its value, or else to the free cell that it is an alias of.
#[inline(always)]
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
#[inline(always)]
pub fn number(cells: &[Option<Term>], term: &Term, base: u32) -> Option<f64> {
    match term {
        Term::Number(number) => Some(*number),
        Term::Variable(variable) => follow(cells, variable.slot + base).ok()?.as_number(),
        Term::Compound(compound) if compound.kind != Kind::Literal => calculate(cells, compound, base),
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
    let term = Copier::new(&cells, Some(&mut renaming)).leniently().copy(term, 0)?;
    Ok((term, renaming.end()))
}

/// Binds a free cell, which has nothing to drop.
#[inline(always)]
pub fn set(cells: &mut [Option<Term>], cell: u32, value: Term) {
    std::mem::forget(cells[cell as usize].replace(value));
}

/// Like `Vec::clear`, without a call for each cell that holds nothing to drop.
#[inline(always)]
pub(super) fn clear(cells: &mut Cells) {
    while let Some(last) = cells.last() {
        match last {
            None | Some(Term::Number(_) | Term::Atom(_) | Term::Variable(_)) => std::mem::forget(cells.pop()),
            Some(_) => cells.truncate(cells.len() - 1),
        }
    }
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
    #[inline(always)]
    pub fn restart(&mut self, inherited: &[Option<Term>], count: u32) {
        self.trail.clear();
        clear(&mut self.cells);
        if !inherited.is_empty() {
            self.cells.extend_from_slice(inherited);
        }
        (inherited.len()..count as usize).for_each(|_| self.cells.push(None));
    }

    /// Turns a failed unification into the fault that caused it, if any did.
    #[inline(always)]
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
        Copier::new(&self.cells, Some(&mut Renaming::keeping_names())).copy(term, 0)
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
        let mut renaming = Renaming { kept: count as u32, first: count as u32, ..Renaming::keeping_names() };
        for cell in &self.cells[..count] {
            let mut copier = Copier::new(&self.cells, Some(&mut renaming)).leniently();
            into.push(cell.as_ref().map(|_| copier.copy(&Term::variable(into.len() as u32), 0)).transpose()?);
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
        Self::new(cells, None).leniently()
    }

    pub fn leniently(self) -> Self {
        Self { quoted: true, ..self }
    }

    #[inline]
    pub fn copy(&mut self, term: &Term, base: u32) -> Fallible<Term> {
        let mut copy = Term::EmptyList;
        self.copy_into(term, base, &mut copy).map(|()| copy)
    }

    /// Writes the copy over a placeholder.
    #[inline(always)]
    pub fn copy_into(&mut self, term: &Term, base: u32, place: &mut Term) -> Fallible<()> {
        match term {
            Term::Number(number) => place.fill(Term::Number(*number)),
            Term::Atom(name) => place.fill(Term::Atom(*name)),
            Term::Variable(variable) => match follow(self.cells, variable.slot + base) {
                Ok(Term::Number(number)) => place.fill(Term::Number(*number)),
                Ok(Term::Atom(name)) => place.fill(Term::Atom(*name)),
                Ok(value) => self.copy_value(value, place)?,
                Err(cell) => place.fill(Term::Variable(match &mut self.renaming {
                    Some(renaming) => renaming.rename(cell, variable.name),
                    None => Variable { slot: cell, ..*variable },
                })),
            },
            _ => match number(self.cells, term, base) {
                Some(number) => place.fill(Term::Number(number)),
                None => self.copy_nested(term, base, place)?,
            },
        }
        Ok(())
    }

    /// A literal as a goal or belief: with `source(self)` if it has no source.
    #[inline(always)]
    pub fn copy_sourced(&mut self, literal: &Term) -> Fallible<Term> {
        match literal {
            Term::Compound(compound) if compound.kind == Kind::Literal => {
                self.copy_compound(compound, 0, true).map(Term::Compound)
            }
            _ => Ok(self.copy(literal, 0)?.sourced()),
        }
    }

    /// A value whose variables are all still free is shared: looking costs much less than copying.
    fn copy_value(&mut self, value: &Term, place: &mut Term) -> Fallible<()> {
        let kept = self.renaming.as_ref().map_or(u32::MAX, |renaming| renaming.kept);
        if kept > 0 && !value.is_ground() {
            let mut is_unchanged = true;
            value.each_variable(&mut |variable| {
                is_unchanged &= variable.slot < kept && self.cells[variable.slot as usize].is_none()
            });
            if is_unchanged {
                place.fill(value.clone());
                return Ok(());
            }
        }
        self.copy_nested(value, 0, place)
    }

    fn copy_nested(&mut self, term: &Term, base: u32, place: &mut Term) -> Fallible<()> {
        if term.summary().is_constant() {
            place.fill(term.clone());
            return Ok(());
        }
        if self.depth == MAX_TERM_DEPTH {
            return Err(Fault::too_deep());
        }
        self.depth += 1;
        match term {
            Term::Compound(compound)
                if compound.kind == Kind::Literal && !compound.arguments().is_empty() =>
            {
                place.fill(Term::Compound(self.copy_compound(compound, base, false)?));
            }
            Term::Compound(compound) => place.fill(self.copy_special(compound, base)?),
            _ => place.fill(self.copy_list(term, base)?),
        }
        self.depth -= 1;
        if place.summary().depth > MAX_TERM_DEPTH { Err(Fault::too_deep()) } else { Ok(()) }
    }

    #[inline(always)]
    fn copy_compound(&mut self, compound: &Compound, base: u32, sourced: bool) -> Fallible<Compound> {
        let mut outcome = Ok(());
        let copy = compound.build(compound.arguments().len(), |annotations, places| {
            for (argument, place) in compound.arguments().iter().zip(places) {
                if let Err(fault) = self.copy_into(argument, base, place) {
                    return outcome = Err(fault);
                }
            }
            match &compound.annotations {
                Annotations::None if sourced => *annotations = Annotations::Source(Symbol::SELF),
                Annotations::None => {}
                given => match self.copy_annotations(given, base) {
                    Ok(copy) => *annotations = if sourced { copy.sourced() } else { copy },
                    Err(fault) => outcome = Err(fault),
                },
            }
        });
        if copy.summary().depth > MAX_TERM_DEPTH { Err(Fault::too_deep()) } else { outcome.map(|()| copy) }
    }

    #[inline(never)]
    fn copy_special(&mut self, compound: &Compound, base: u32) -> Fallible<Term> {
        let outside = self.quoted;
        self.quoted |= !compound.kind.holds_data();
        let is_function = u16::from(matches!(compound.kind, Kind::Function(_)));
        let is_clause = u16::from(matches!(compound.kind, Kind::Plan | Kind::Rule));
        if let Some(renaming) = &mut self.renaming {
            renaming.functions_entered += is_function;
            renaming.clauses_entered += is_clause;
        }
        let copy = Term::Compound(self.copy_compound(compound, base, false)?);
        if let Some(renaming) = &mut self.renaming {
            renaming.functions_entered -= is_function;
            renaming.clauses_entered -= is_clause;
        }
        self.quoted = outside;
        Ok(match (compound.kind, copy.arguments()) {
            (Kind::Function(function), _) => match function.apply(&copy) {
                Err(fault) if !self.quoted => return Err(fault),
                value => value.ok().flatten().map_or(copy, Term::Number),
            },
            (Kind::Qualified, [core, namespace]) => {
                core.qualified(namespace.clone(), compound.negated, copy.annotation_set().clone())
            }
            // Without its annotations it may have become an atom.
            (Kind::Literal, _) => copy.with_head(|_| {}),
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

    #[inline(never)]
    fn copy_annotations(&mut self, all: &Annotations, base: u32) -> Fallible<Annotations> {
        if all.stored().iter().all(|term| term.summary().is_constant()) {
            return Ok(all.clone());
        }
        let mut terms =
            all.stored().iter().map(|term| self.copy(term, base)).collect::<Fallible<Vec<_>>>()?;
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
