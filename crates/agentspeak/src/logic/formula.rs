//! Formulas compiled to a row of goals.

use crate::actions::{self, Builtin};
use crate::term::{Kind, Relation, StepKind, Term};

#[derive(Clone)]
pub(super) enum Goal {
    Belief(Term),
    /// A literal that has to be instantiated first, or a variable that may hold any formula.
    Computed(Term),
    Relation(Relation, Term, Term),
    /// Without a built-in, the action is looked up among those registered from Rust.
    Action(Option<&'static Builtin>, Term),
    /// Goes on, and on backtracking goes to `otherwise`.
    Either {
        otherwise: u32,
    },
    Jump(u32),
    /// The formula under a `not` has held: drops all choices back to its `Either`, that too, and fails.
    Refute {
        otherwise: u32,
    },
    Fail,
    Exit,
}

#[derive(Clone)]
pub struct Formula {
    pub(super) goals: Vec<Goal>,
    /// A step passes its faults on. In a condition a faulty goal is only false, with a warning.
    pub(super) is_step: bool,
}

impl Formula {
    pub fn new(formula: &Term) -> Self {
        let mut compiled = Self { goals: Vec::with_capacity(2), is_step: false };
        compiled.emit(formula);
        compiled.goals.push(Goal::Exit);
        compiled
    }

    pub fn step(formula: &Term) -> Self {
        Self { is_step: true, ..Self::new(formula) }
    }

    fn emit(&mut self, formula: &Term) {
        let goal = match (formula.kind(), formula.arguments()) {
            _ if *formula == Term::TRUE => return,
            _ if *formula == Term::FALSE => Goal::Fail,
            (Some(Kind::Body | Kind::Step(StepKind::Act)), [only]) => return self.emit(only),
            (Some(Kind::And), [left, right]) => {
                self.emit(left);
                return self.emit(right);
            }
            (Some(Kind::Or), [left, right]) => {
                let jump = self.emit_branch(left, |_| Goal::Fail);
                self.emit(right);
                self.goals[jump] = Goal::Jump(self.goals.len() as u32);
                return;
            }
            (Some(Kind::Not), [inner]) => {
                self.emit_branch(inner, |otherwise| Goal::Refute { otherwise });
                return;
            }
            (Some(Kind::Relation(relation)), [left, right]) => {
                Goal::Relation(relation, left.clone(), right.clone())
            }
            (Some(Kind::Action), _) => {
                Goal::Action(formula.functor().and_then(actions::builtin), formula.clone())
            }
            (Some(Kind::Literal), _) if !formula.summary().has_arithmetic() => Goal::Belief(formula.clone()),
            _ => Goal::Computed(formula.clone()),
        };
        self.goals.push(goal);
    }

    /// Emits `Either`, the branch, and a last goal whose place is returned.
    fn emit_branch(&mut self, branch: &Term, last: impl Fn(u32) -> Goal) -> usize {
        let either = self.goals.len();
        self.goals.push(Goal::Fail);
        self.emit(branch);
        let otherwise = self.goals.len() as u32 + 1;
        self.goals[either] = Goal::Either { otherwise };
        self.goals.push(last(otherwise));
        self.goals.len() - 1
    }
}

pub struct Rule {
    pub head: Term,
    pub body: Term,
    pub(super) formula: Formula,
    pub(super) slots: u32,
}

impl Rule {
    /// The variables of `head` and `body` are numbered together.
    pub fn new(head: Term, body: Term) -> Self {
        Self { slots: head.slots().max(body.slots()), formula: Formula::new(&body), head, body }
    }

    /// From a detached `{ head :- body }`.
    pub fn from_term(rule: &Term) -> Option<Self> {
        match (rule.kind()?, rule.arguments()) {
            (Kind::Rule, [head, body]) if head.is_literal() => Some(Self::new(head.sourced(), body.clone())),
            _ => None,
        }
    }

    pub fn to_term(&self) -> Term {
        Term::rule(self.head.clone(), self.body.clone())
    }
}
