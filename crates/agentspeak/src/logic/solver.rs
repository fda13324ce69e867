//! Depth-first search for the solutions of a formula.
//!
//! As in a Prolog machine, choice points and return addresses live on stacks of their own. So recursion is not
//! limited by the native stack, and a `for` loop can keep a search and draw on it later.

use std::ops::Range;
use std::sync::Arc;

use super::bindings::Mark;
use super::formula::Goal;
use super::table::{Clause, Probe, Rank};
use super::{Bindings, Cells, Formula, Rule};
use crate::code::{Code, Lifetime};
use crate::fault::{Fallible, Fault};
use crate::mind::Mind;
use crate::term::{Kind, Term};

/// How deep rules may call rules.
pub const MAX_RULE_DEPTH: u32 = 1_000_000;
/// How many variables one search may hold.
const MAX_CELLS: usize = 1 << 25;
/// How deep `.findall`, `.count` and the like may nest, since those do use the native stack.
const MAX_NESTED_SEARCHES: u32 = 250;
const NO_CALLER: u32 = u32::MAX;

#[derive(Clone, Default)]
pub struct Solver {
    pub bindings: Bindings,
    choices: Vec<Choice>,
    returns: Vec<Position>,
    nested: u32,
    /// The emptied cells of ended plans, to save allocating new ones.
    spare_cells: Vec<Cells>,
    /// Set when a search looks at something other than beliefs.
    pub looked_outside: bool,
}

#[derive(Clone)]
struct Position {
    /// Nothing stands for the formula that the search began with.
    rule: Option<Code<Rule>>,
    goal: u32,
    base: u32,
    caller: u32,
    depth: u32,
}

#[derive(Clone)]
struct Choice {
    at: Position,
    mark: Mark,
    returns: u32,
    rest: Rest,
}

/// What is left to try at a choice point.
#[derive(Clone)]
enum Rest {
    Branch,
    /// With the goal, if that is not the one written.
    Clauses(Scan, Option<Term>),
    Choices(Choices),
}

#[derive(Clone)]
struct Scan {
    tables: Range<u32>,
    probe: Option<Probe>,
    from: Rank,
}

/// The solutions of an action: each candidate that unifies with the pattern.
#[derive(Clone)]
pub struct Choices {
    pub pattern: Term,
    pub candidates: Candidates,
}

#[derive(Clone)]
pub enum Candidates {
    Items(Term),
    /// Made one at a time from their numbers.
    Numbered(Range<u64>, Arc<dyn Fn(u64) -> Term + Send + Sync>),
    /// So many random numbers, or random items of a list.
    Random(u64, Term),
}

impl Solver {
    pub fn over(cells: Cells) -> Self {
        let mut solver = Self::default();
        solver.bindings.cells = cells;
        solver
    }

    /// Gives a plan the first `count` cells to keep.
    #[inline(always)]
    pub fn hand_over_cells(&mut self, count: usize, cells: &mut Cells) {
        if self.bindings.cells.len() > count && self.bindings.export(count, cells).is_ok() {
            return;
        }
        self.bindings.swap_cells(cells);
    }

    #[inline(always)]
    pub fn spare_cells(&mut self) -> Cells {
        self.spare_cells.pop().unwrap_or_default()
    }

    #[inline(always)]
    pub fn recycle(&mut self, cells: &mut Cells) {
        const SPARES: usize = 32;
        if self.spare_cells.len() < SPARES && cells.capacity() <= SPARES {
            super::bindings::clear(cells);
            self.spare_cells.push(std::mem::take(cells));
        }
    }

    /// Gives back the memory of an unusually large search.
    pub fn trim(&mut self) {
        const KEPT: usize = 4096;
        if self.choices.capacity().max(self.returns.capacity()).max(self.bindings.cells.capacity()) > KEPT {
            *self = Self::default();
        }
    }

    #[inline]
    fn choose(&mut self, at: Position, mark: Mark, rest: Rest) {
        self.choices.push(Choice { at, mark, returns: self.returns.len() as u32, rest });
    }

    fn call(&mut self, at: &mut Position, is_last: bool, rule: Code<Rule>, base: u32) -> Fallible<()> {
        if at.depth == MAX_RULE_DEPTH || self.bindings.cells.len() > MAX_CELLS {
            let name = rule.head.functor().unwrap_or(crate::term::Symbol::NONE);
            return Err(Fault::limit(format!("the rules for `{name}` recurse without end, or too far")));
        }
        let mut caller = at.caller;
        if !is_last {
            caller = self.returns.len() as u32;
            self.returns.push(Position { goal: at.goal + 1, ..at.clone() });
        }
        *at = Position { rule: Some(rule), goal: 0, base, caller, depth: at.depth + 1 };
        Ok(())
    }

    fn return_to(&mut self, caller: u32) -> Position {
        let needed_again = self.choices.last().is_some_and(|choice| choice.returns > caller);
        let position = self.returns[caller as usize].clone();
        if !needed_again {
            self.returns.truncate(caller as usize);
        }
        position
    }
}

impl Mind<'_> {
    /// Whether `formula` has a solution. The bindings of the first stay.
    #[inline]
    pub fn holds(&mut self, solver: &mut Solver, formula: &Formula) -> Fallible<bool> {
        // Many steps and contexts are one comparison, which needs no search.
        let [Goal::Relation(relation, left, right), Goal::Exit] = &formula.goals[..] else {
            return self.first_solution(solver, formula);
        };
        let mark = solver.bindings.mark();
        let holds = match self.relate(solver, *relation, left, right, 0) {
            Ok(holds) => holds,
            Err(fault) => self.excuse(formula, fault)?,
        };
        if !holds {
            solver.bindings.undo(mark);
        }
        Ok(holds)
    }

    fn first_solution(&mut self, solver: &mut Solver, formula: &Formula) -> Fallible<bool> {
        let (choices, returns, mark) = (solver.choices.len(), solver.returns.len(), solver.bindings.mark());
        let found = self.search(solver, formula, choices, false);
        solver.choices.truncate(choices);
        solver.returns.truncate(returns);
        if !matches!(found, Ok(true)) {
            solver.bindings.undo(mark);
        }
        found
    }

    /// Calls `visit` at each solution, for as long as it returns true. Nothing stays bound.
    pub fn each_solution(
        &mut self,
        solver: &mut Solver,
        formula: &Formula,
        mut visit: impl FnMut(&mut Self, &mut Solver) -> Fallible<bool>,
    ) -> Fallible<()> {
        if solver.nested == MAX_NESTED_SEARCHES {
            return Err(Fault::limit(format!("searches nest more than {MAX_NESTED_SEARCHES} levels deep")));
        }
        let (choices, returns, mark) = (solver.choices.len(), solver.returns.len(), solver.bindings.mark());
        solver.nested += 1;
        let mut again = false;
        let result = loop {
            let found = self.search(solver, formula, choices, std::mem::replace(&mut again, true));
            match found.and_then(|found| Ok(found && visit(self, solver)?)) {
                Ok(true) => {}
                ended => break ended.map(drop),
            }
        };
        solver.nested -= 1;
        solver.choices.truncate(choices);
        solver.returns.truncate(returns);
        solver.bindings.undo(mark);
        result
    }

    /// Finds the first solution or, `again`, the next. Choices below `floor` belong to an outer search.
    pub fn search(
        &mut self,
        solver: &mut Solver,
        root: &Formula,
        floor: usize,
        again: bool,
    ) -> Fallible<bool> {
        let mut at = Position { rule: None, goal: 0, base: 0, caller: NO_CALLER, depth: 0 };
        let mut failed = again;
        loop {
            let mut rest = Rest::Branch;
            if failed {
                let Some(choice) = (solver.choices.len() > floor).then(|| solver.choices.pop()).flatten()
                else {
                    return Ok(false);
                };
                if self.context.is_stopping() {
                    return Err(Fault::limit("the run has ended"));
                }
                solver.bindings.undo(choice.mark);
                solver.returns.truncate(choice.returns as usize);
                (at, rest) = (choice.at, choice.rest);
            }
            let rule = at.rule.clone();
            let formula = rule.as_ref().map_or(root, |rule| &rule.formula);
            let (goal, base) = (&formula.goals[at.goal as usize], at.base);
            let is_last = || matches!(formula.goals[at.goal as usize + 1], Goal::Exit);
            let outcome = match (rest, goal) {
                (Rest::Choices(choices), _) => self.try_choices(solver, &mut at, choices),
                (Rest::Clauses(scan, Some(computed)), _) => {
                    self.try_clauses(solver, is_last(), &mut at, (&computed, true), scan)
                }
                (Rest::Clauses(scan, None), Goal::Belief(literal)) => {
                    self.try_clauses(solver, is_last(), &mut at, (literal, false), scan)
                }
                (_, Goal::Belief(literal)) => {
                    let scan = self.scan(&solver.bindings, literal, base);
                    self.try_clauses(solver, is_last(), &mut at, (literal, false), scan)
                }
                (_, Goal::Computed(term)) => self.try_computed(solver, is_last(), &mut at, term),
                (_, Goal::Relation(relation, left, right)) => {
                    at.goal += 1;
                    self.relate(solver, *relation, left, right, base)
                }
                (_, Goal::Action(builtin, action)) => {
                    let mut choices = None;
                    match (
                        self.perform(solver, *builtin, (action, base), formula.is_step, &mut choices),
                        choices,
                    ) {
                        (Ok(true), Some(choices)) => self.try_choices(solver, &mut at, choices),
                        (done, _) => {
                            at.goal += 1;
                            done
                        }
                    }
                }
                (_, Goal::Either { otherwise }) => {
                    solver.choose(
                        Position { goal: *otherwise, ..at.clone() },
                        solver.bindings.mark(),
                        Rest::Branch,
                    );
                    at.goal += 1;
                    Ok(true)
                }
                (_, Goal::Jump(target)) => {
                    at.goal = *target;
                    Ok(true)
                }
                (_, Goal::Refute { otherwise }) => {
                    let is_own = |choice: &Choice| {
                        matches!(choice.rest, Rest::Branch)
                            && (choice.at.goal, choice.at.depth) == (*otherwise, at.depth)
                    };
                    solver.choices.truncate(solver.choices.iter().rposition(is_own).unwrap_or(floor));
                    Ok(false)
                }
                (_, Goal::Fail) => Ok(false),
                (_, Goal::Exit) if at.caller == NO_CALLER => return Ok(true),
                (_, Goal::Exit) => {
                    at = solver.return_to(at.caller);
                    Ok(true)
                }
            };
            failed = !outcome.or_else(|fault| self.excuse(formula, fault))?;
        }
    }

    #[cold]
    fn excuse(&mut self, formula: &Formula, fault: Fault) -> Fallible<bool> {
        if formula.is_step || fault.is_limit() {
            return Err(fault);
        }
        self.context.warn(format!("a condition is taken as false: {fault}"));
        Ok(false)
    }

    #[inline]
    fn scan(&mut self, bindings: &Bindings, literal: &Term, base: u32) -> Scan {
        let tables = self.me.beliefs.tables_for(literal);
        let probe = match self.me.beliefs.tables.get_mut(tables.start as usize) {
            Some(table) if tables.len() == 1 && literal.is_literal() => {
                table.probe(literal.arguments(), &bindings.cells, base)
            }
            _ => None,
        };
        Scan { tables, probe, from: Rank::MIN }
    }

    fn try_computed(
        &mut self,
        solver: &mut Solver,
        is_last: bool,
        at: &mut Position,
        term: &Term,
    ) -> Fallible<bool> {
        let goal = self.instantiate(solver, term, at.base)?;
        match goal.kind() {
            _ if goal == Term::TRUE || goal == Term::FALSE => {
                at.goal += 1;
                Ok(goal == Term::TRUE)
            }
            Some(Kind::And | Kind::Or | Kind::Not | Kind::Relation(_) | Kind::Action) => {
                let formula = Code::new(Rule::new(Term::TRUE, goal), Lifetime::Added);
                solver.call(at, is_last, formula, 0).map(|()| true)
            }
            Some(Kind::Literal | Kind::Qualified) | None if goal.kind().is_some() || goal.is_variable() => {
                let scan = self.scan(&solver.bindings, &goal, 0);
                self.try_clauses(solver, is_last, at, (&goal, true), scan)
            }
            _ => Err(Fault::wrong_arguments(format!("{goal} is not a formula"))),
        }
    }

    #[inline]
    fn try_clauses(
        &mut self,
        solver: &mut Solver,
        is_last: bool,
        at: &mut Position,
        (goal, computed): (&Term, bool),
        mut scan: Scan,
    ) -> Fallible<bool> {
        let (base, mark) = (if computed { 0 } else { at.base }, solver.bindings.mark());
        let bindings = &mut solver.bindings;
        while !scan.tables.is_empty() {
            let table = &self.me.beliefs.tables[scan.tables.start as usize];
            let found = table.find(scan.probe, scan.from, |clause| {
                let (head, slots) = match clause {
                    Clause::Fact(fact) => (fact, fact.slots()),
                    Clause::Rule(rule) => (&rule.head, rule.slots),
                };
                let own_base = bindings.allocate(slots);
                if !bindings.unify((goal, base), (head, own_base)) {
                    bindings.undo(mark);
                    return None;
                }
                Some(match clause {
                    Clause::Rule(rule) => Match::Rule(rule.clone(), own_base),
                    Clause::Fact(fact) if has_readings(goal, fact) => Match::Readings(fact.clone()),
                    Clause::Fact(_) => Match::Fact,
                })
            });
            bindings.verdict(true)?;
            let Some((rank, found)) = found else {
                scan = Scan { tables: scan.tables.start + 1..scan.tables.end, probe: None, from: Rank::MIN };
                continue;
            };
            scan.from = rank + 1;
            if scan.tables.len() > 1 || table.find(scan.probe, scan.from, |_| Some(())).is_some() {
                solver.choose(at.clone(), mark, Rest::Clauses(scan, computed.then(|| goal.clone())));
            }
            match found {
                Match::Fact => at.goal += 1,
                Match::Rule(rule, base) => solver.call(at, is_last, rule, base)?,
                Match::Readings(fact) => {
                    solver.bindings.undo(mark);
                    let pattern = solver.bindings.resolve(goal, base)?;
                    let candidates = Candidates::Items(readings(&pattern, &solver.bindings.attach(fact)?));
                    return self.try_choices(solver, at, Choices { pattern, candidates });
                }
            }
            return Ok(true);
        }
        Ok(false)
    }

    fn try_choices(
        &mut self,
        solver: &mut Solver,
        at: &mut Position,
        mut choices: Choices,
    ) -> Fallible<bool> {
        let mark = solver.bindings.mark();
        loop {
            let (candidate, is_last) = match &mut choices.candidates {
                Candidates::Items(Term::List(cons)) => {
                    let (head, tail) = (cons.head.clone(), cons.tail.clone());
                    let is_last = !matches!(tail, Term::List(_));
                    choices.candidates = Candidates::Items(tail);
                    (head, is_last)
                }
                Candidates::Numbered(numbers, make) if !Range::is_empty(numbers) => {
                    numbers.start += 1;
                    (make(numbers.start - 1), Range::is_empty(numbers))
                }
                Candidates::Random(left @ 1.., among) => {
                    *left -= 1;
                    (self.random_choice(among), *left == 0)
                }
                _ => return Ok(false),
            };
            if solver.bindings.unifies((&choices.pattern, 0), (&candidate, 0))? {
                if !is_last {
                    solver.choose(at.clone(), mark, Rest::Choices(choices));
                }
                at.goal += 1;
                return Ok(true);
            }
            if self.context.is_stopping() {
                return Ok(false);
            }
        }
    }
}

enum Match {
    Fact,
    /// A fact whose annotations may match in several ways.
    Readings(Term),
    Rule(Code<Rule>, u32),
}

#[inline]
fn has_readings(goal: &Term, fact: &Term) -> bool {
    let wanted = goal.annotation_set();
    fact.annotation_set().stored().len() > wanted.stored().len()
        && wanted.tail().is_none()
        && !wanted.stored().iter().all(Term::is_ground)
}

/// `fact` with each choice of as many annotations as `goal` has: one solution for each source, say.
fn readings(goal: &Term, fact: &Term) -> Term {
    let wanted = goal.annotations();
    let may_match =
        |offered: &Term| wanted.iter().any(|one| one.is_variable() || one.functor() == offered.functor());
    let mut subsets = vec![Vec::new()];
    for annotation in fact.annotations().into_iter().filter(may_match).rev() {
        let larger = subsets.iter().filter(|subset| subset.len() < wanted.len());
        let larger: Vec<_> =
            larger.map(|subset| [std::slice::from_ref(&annotation), subset].concat()).collect();
        subsets.extend(larger);
    }
    let bare = fact.bare();
    let complete = subsets.into_iter().rev().filter(|subset| subset.len() == wanted.len());
    complete.map(|subset| bare.with_annotations(subset)).collect()
}
