//! Plans compiled to steps that name their successors.

use crate::code::{Code, Lifetime};
use crate::logic::Formula;
use crate::term::{Head, Kind, PlanParts, Predicate, StepKind, Symbol, Term, TriggerKind};

/// The successor of a body's last step.
pub const END: u32 = u32::MAX;

pub struct Plan {
    pub term: Term,
    pub label: Term,
    pub kind: TriggerKind,
    pub trigger: Term,
    pub context: Option<Formula>,
    pub goal_condition: Option<Formula>,
    pub body: Body,
    /// A plan and its sub-plans number their variables together, since those see its bindings.
    pub slots: u32,
    pub is_atomic: bool,
    pub sub_plans: Vec<Code<Plan>>,
}

impl Plan {
    /// Compiles a detached plan term.
    pub fn new(term: &Term, lifetime: Lifetime) -> Option<Code<Self>> {
        Self::with_slots(term, term.slots(), lifetime)
    }

    fn with_slots(term: &Term, slots: u32, lifetime: Lifetime) -> Option<Code<Self>> {
        let parts = PlanParts::of(term)?;
        let (kind, trigger) = parts.trigger.as_trigger()?;
        let sub_plans = parts.sub_plans.items().map(|plan| Self::with_slots(plan, slots, lifetime));
        let plan = Self {
            kind,
            trigger: trigger.clone(),
            context: (parts.context != Term::TRUE).then(|| Formula::new(&parts.context)),
            goal_condition: (parts.goal_condition != PlanParts::ABSENT)
                .then(|| Formula::new(&parts.goal_condition)),
            body: Body::new(&parts.body),
            slots,
            is_atomic: parts.label.annotation_set().named(Symbol::ATOMIC).is_some(),
            sub_plans: sub_plans.collect::<Option<_>>()?,
            label: parts.label.clone(),
            term: parts.into_term(),
        };
        Some(Code::new(plan, lifetime))
    }

    /// Whether this is one of the default plans that serve messages.
    pub fn is_built_in(&self) -> bool {
        self.term.origin() == Symbol::NONE
            && self.label.functor().is_some_and(|name| name.text().starts_with("kqml_"))
    }

    /// Whether this waits for `notify(Performative, Sender, Receiver, Content)`, as early KQML-S raised it.
    pub fn is_old_notify(&self) -> bool {
        self.kind == TriggerKind::Added
            && Predicate::of(&self.trigger) == Some(Predicate::new(Symbol::NOTIFY, 4))
    }

    /// Whether the two differ at most in their labels.
    pub fn does_the_same(&self, other: &Self) -> bool {
        self.term.arguments()[1..] == other.term.arguments()[1..]
    }
}

pub struct Body {
    pub steps: Vec<Step>,
    pub first: u32,
}

pub struct Step {
    pub op: Op,
    pub next: u32,
    /// As in the source, for reflection and for reports.
    pub written: Term,
}

pub enum Op {
    /// An internal action or a constraint.
    Solve(Formula),
    /// `.send` with a fixed performative and nothing to wait for. The formula serves for several receivers.
    Send {
        to: Term,
        force: Symbol,
        content: Term,
        in_general: Formula,
    },
    External(Term),
    /// A variable that holds steps.
    Splice(Term),
    Achieve(Term),
    AchieveApart(Term),
    Test(Formula, Term),
    /// Adds or removes a belief, a rule or a plan.
    Change(StepKind, Term),
    If {
        condition: Formula,
        then: u32,
        otherwise: u32,
    },
    /// The block leads to `Repeat`.
    Loop {
        each_solution: bool,
        condition: Formula,
        block: u32,
    },
    Repeat {
        entry: u32,
    },
    /// Each branch leads to `Join`.
    Fork {
        waits_for_all: bool,
        branches: Vec<u32>,
    },
    Join,
}

impl Body {
    pub fn new(body: &Term) -> Self {
        let mut compiled = Self { steps: Vec::new(), first: END };
        compiled.first = compiled.block(body, END);
        compiled
    }

    /// Compiles last step first, so that each knows its successor. Returns the entry.
    fn block(&mut self, block: &Term, next: u32) -> u32 {
        match block.kind() {
            Some(Kind::Body) => block.arguments().iter().rfold(next, |next, step| self.step(step, next)),
            _ => self.step(&Term::step(StepKind::Act, block.clone(), Symbol::NONE), next),
        }
    }

    fn push(&mut self, op: Op, next: u32, written: &Term) -> u32 {
        self.steps.push(Step { op, next, written: written.clone() });
        self.steps.len() as u32 - 1
    }

    fn step(&mut self, written: &Term, next: u32) -> u32 {
        let (kind, term) = written.as_step().unwrap_or((StepKind::Act, written));
        let op = match (kind, term.functor(), term.arguments()) {
            (StepKind::Achieve, ..) => Op::Achieve(term.clone()),
            (StepKind::AchieveApart, ..) => Op::AchieveApart(term.clone()),
            (StepKind::Test, ..) => Op::Test(Formula::new(term), term.clone()),
            (StepKind::Act, Some(Symbol::IF), [condition, then, otherwise @ ..]) if otherwise.len() <= 1 => {
                Op::If {
                    condition: Formula::new(condition),
                    then: self.block(then, next),
                    otherwise: otherwise.first().map_or(next, |block| self.block(block, next)),
                }
            }
            (StepKind::Act, Some(name @ (Symbol::FOR | Symbol::WHILE)), [condition, block]) => {
                let repeat = self.push(Op::Repeat { entry: END }, next, written);
                let block = self.block(block, repeat);
                self.steps[repeat as usize].op = Op::Repeat { entry: self.steps.len() as u32 };
                Op::Loop { each_solution: name == Symbol::FOR, condition: Formula::new(condition), block }
            }
            (StepKind::Act, Some(Symbol::FORK), [mode, branches @ ..]) if !branches.is_empty() => {
                let join = Head::named(Kind::Action, ".join".into()).apply([]);
                let join = self.push(Op::Join, next, &Term::step(StepKind::Act, join, written.origin()));
                let branches = branches.iter().map(|branch| self.block(branch, join)).collect();
                Op::Fork { waits_for_all: mode.as_atom() == Some(Symbol::AND), branches }
            }
            (StepKind::Act, Some(Symbol::SEND), [to, Term::Atom(force), content])
                if !content.summary().has_agent_function() =>
            {
                Op::Send {
                    to: to.clone(),
                    force: *force,
                    content: content.clone(),
                    in_general: Formula::step(term),
                }
            }
            (StepKind::Act, ..) if term.kind() == Some(Kind::Body) => return self.block(term, next),
            (StepKind::Act, ..) if term.is_variable() => Op::Splice(term.clone()),
            (StepKind::Act, Some(Symbol::TRUE | Symbol::FALSE), []) => Op::Solve(Formula::step(term)),
            (StepKind::Act, ..) if matches!(term.kind(), Some(Kind::Literal | Kind::Qualified)) => {
                Op::External(term.clone())
            }
            (StepKind::Act, ..) => Op::Solve(Formula::step(term)),
            (change, ..) => Op::Change(change, term.clone()),
        };
        self.push(op, next, written)
    }
}
