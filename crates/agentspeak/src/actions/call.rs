//! What an internal action is given.

use std::any::Any;
use std::sync::Arc;

use folkmoot_runtime::Context;

use crate::faculty::{Awareness, Faculty};
use crate::fault::{Fallible, Fault};
use crate::logic::{Candidates, Choices, Formula, Solver};
use crate::mind::{Mind, Slot};
use crate::term::{Symbol, Term};

/// How many solutions `.findall` and the like may gather.
const MAX_SOLUTIONS: usize = 20_000_000;

/// One call of an internal action. The action returns whether it succeeded.
pub struct Call<'a> {
    pub(super) mind: Mind<'a>,
    pub(super) solver: &'a mut Solver,
    pub(super) name: Symbol,
    pub(super) arguments: &'a [Term],
    pub(super) choices: &'a mut Option<Choices>,
}

impl<'a> Call<'a> {
    /// The arguments, with their variables replaced by any values that they have.
    pub fn arguments(&self) -> &'a [Term] {
        self.arguments
    }

    #[inline]
    pub fn argument(&self, index: usize) -> Fallible<&'a Term> {
        self.arguments
            .get(index)
            .ok_or_else(|| self.unfit(&format!("needs at least {} arguments", index + 1)))
    }

    pub fn number(&self, index: usize) -> Fallible<f64> {
        self.argument(index)?.as_number().ok_or_else(|| self.expected(index, "a number"))
    }

    pub fn string(&self, index: usize) -> Fallible<&'a str> {
        self.argument(index)?.as_str().ok_or_else(|| self.expected(index, "a string"))
    }

    #[inline]
    pub fn atom(&self, index: usize) -> Fallible<Symbol> {
        self.argument(index)?.as_atom().ok_or_else(|| self.expected(index, "an atom"))
    }

    pub fn list(&self, index: usize) -> Fallible<Vec<Term>> {
        let list = self.argument(index)?;
        list.is_list().then(|| list.items().cloned().collect()).ok_or_else(|| self.expected(index, "a list"))
    }

    /// The fault of an argument that is not `what` it should be.
    pub fn expected(&self, index: usize, what: &str) -> Fault {
        let found = self.arguments.get(index).map_or("nothing".into(), Term::to_string);
        self.unfit(&format!("needs {what} as argument {}, not {found}", index + 1))
    }

    /// Unifies an argument with `value`, and returns whether that succeeded. Variables in `value` are new ones.
    pub fn unify(&mut self, index: usize, value: impl Into<Term>) -> Fallible<bool> {
        self.bind(self.argument(index)?, &value.into())
    }

    /// Like [`Call::unify`], for a part of an argument.
    pub fn bind(&mut self, part: &Term, value: &Term) -> Fallible<bool> {
        let value = self.attach(value)?;
        self.solver.bindings.unifies((part, 0), (&value, 0))
    }

    /// Gives the action one solution for each of `values` that unifies with an argument.
    pub fn solutions(&mut self, index: usize, values: impl IntoIterator<Item = Term>) -> Fallible<bool> {
        let values = values.into_iter().map(|value| self.attach(&value)).collect::<Fallible<Term>>()?;
        self.choose(self.argument(index)?.clone(), Candidates::Items(values))
    }

    /// The calling agent's view of the system: its name, the time, messages, regions.
    pub fn context(&mut self) -> &mut Context<'a> {
        &mut self.mind.context
    }

    /// Works with the calling agent's faculty, if it has one of this type.
    pub fn with_faculty<F: Faculty, T>(
        &mut self,
        work: impl FnOnce(&mut F, &mut Awareness) -> T,
    ) -> Option<T> {
        self.mind.with_faculty(|faculty, mind| Some(work((faculty as &mut dyn Any).downcast_mut()?, mind)))?
    }

    pub(super) fn unfit(&self, problem: &str) -> Fault {
        Fault::wrong_arguments(format!("`{}` {problem}", self.name))
    }

    pub(super) fn literal(&self, index: usize) -> Fallible<&'a Term> {
        let literal = &self.arguments[index];
        let fits = literal.is_literal()
            || literal.kind() == Some(crate::term::Kind::Qualified)
            || literal.is_variable();
        fits.then_some(literal).ok_or_else(|| self.expected(index, "a literal"))
    }

    /// Unifies an argument with a term made from the arguments.
    pub(super) fn give(&mut self, index: usize, value: &Term) -> Fallible<bool> {
        self.solver.bindings.unifies((&self.arguments[index], 0), (value, 0))
    }

    /// Unifies the last argument with a term made from the arguments.
    pub(super) fn result(&mut self, value: impl Into<Term>) -> Fallible<bool> {
        self.give(self.arguments.len() - 1, &value.into())
    }

    pub(super) fn attach(&mut self, detached: &Term) -> Fallible<Term> {
        self.solver.bindings.attach(detached.clone())
    }

    #[inline(always)]
    pub(super) fn detach(&self, term: &Term) -> Fallible<Term> {
        match term {
            Term::Compound(compound) if term.is_ground() => Ok(Term::Compound(compound.clone())),
            _ => self.solver.bindings.detach(term),
        }
    }

    pub(super) fn choose(&mut self, pattern: Term, candidates: Candidates) -> Fallible<bool> {
        *self.choices = Some(Choices { pattern, candidates });
        Ok(true)
    }

    /// One solution for each of `count` candidates, which are made only when they are reached.
    pub(super) fn choose_numbered(
        &mut self,
        pattern: Term,
        count: usize,
        make: impl Fn(usize) -> Term + Send + Sync + 'static,
    ) -> Fallible<bool> {
        self.choose(
            pattern,
            Candidates::Numbered(0..count as u64, Arc::new(move |number| make(number as usize))),
        )
    }

    /// One solution for each row, a list of values for the leading arguments, that unifies.
    pub(super) fn choose_rows(
        &mut self,
        width: usize,
        rows: impl IntoIterator<Item = Vec<Term>>,
    ) -> Fallible<bool> {
        let rows = rows.into_iter().map(|row| Term::list(row.into_iter().take(width))).collect();
        self.choose(Term::list(self.arguments[..width].iter().cloned()), Candidates::Items(rows))
    }

    /// Argument 0 at each solution of the formula in argument 1.
    pub(super) fn collect(&mut self) -> Fallible<Vec<Term>> {
        let (template, mut found) = (&self.arguments[0], Vec::new());
        self.mind.each_solution(self.solver, &Formula::new(&self.arguments[1]), |mind, solver| {
            if found.len() == MAX_SOLUTIONS {
                return Err(Fault::limit(format!("a search has more than {MAX_SOLUTIONS} solutions")));
            }
            let value = mind.instantiate(solver, template, 0)?;
            found.push(solver.bindings.detach(&value)?);
            Ok(true)
        })?;
        found.into_iter().map(|value| self.solver.bindings.attach(value)).collect()
    }

    pub(super) fn intention(&self) -> Fallible<Slot> {
        self.mind.me.current.ok_or_else(|| self.unfit("needs an intention, and none is running"))
    }
}
