//! Steps, bodies, triggers and plans as terms.

use super::{Head, Kind, Symbol, Term};

/// The prefix of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum StepKind {
    /// No prefix: an action, a comparison, or a variable that holds a step.
    Act,
    Achieve,
    AchieveApart,
    Test,
    Add,
    AddLast,
    AddApart,
    Remove,
    RemoveApart,
    Replace,
}

impl StepKind {
    fn name(self, operand: &Term) -> &'static str {
        match self {
            Self::Act if operand.kind() == Some(Kind::Action) => "internalAction",
            Self::Act if matches!(operand.kind(), Some(Kind::Relation(_))) => "constraint",
            Self::Act => "action",
            Self::Achieve => "achieve",
            Self::AchieveApart => "achieveNF",
            Self::Test => "test",
            Self::Add => "addBel",
            Self::AddLast => "addBelEnd",
            Self::AddApart => "addBelNewFocus",
            Self::Remove => "delBel",
            Self::RemoveApart => "delBelNewFocus",
            Self::Replace => "delAddBel",
        }
    }

    pub fn prefix(self) -> &'static str {
        match self {
            Self::Act => "",
            Self::Achieve => "!",
            Self::AchieveApart => "!!",
            Self::Test => "?",
            Self::Add => "+",
            Self::AddLast => "+>",
            Self::AddApart => "++",
            Self::Remove => "-",
            Self::RemoveApart => "--",
            Self::Replace => "-+",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TriggerKind {
    Added,
    Removed,
    Achieve,
    AchieveFailed,
    AchieveState,
    Test,
    TestFailed,
    TestState,
}

impl TriggerKind {
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Added => "+",
            Self::Removed => "-",
            Self::Achieve => "+!",
            Self::AchieveFailed => "-!",
            Self::AchieveState => "^!",
            Self::Test => "+?",
            Self::TestFailed => "-?",
            Self::TestState => "^?",
        }
    }

    pub fn is_belief(self) -> bool {
        matches!(self, Self::Added | Self::Removed)
    }

    pub fn is_goal(self) -> bool {
        matches!(self, Self::Achieve | Self::Test)
    }

    pub fn is_failure(self) -> bool {
        matches!(self, Self::AchieveFailed | Self::TestFailed)
    }

    pub fn is_state(self) -> bool {
        matches!(self, Self::AchieveState | Self::TestState)
    }

    /// The event raised when a goal of this kind fails.
    pub fn failure(self) -> Option<Self> {
        match self {
            Self::Achieve => Some(Self::AchieveFailed),
            Self::Test => Some(Self::TestFailed),
            _ => None,
        }
    }

    /// The meta-event that reports on a goal of this kind.
    pub fn state(self) -> Option<Self> {
        match self {
            Self::Achieve | Self::AchieveFailed => Some(Self::AchieveState),
            Self::Test | Self::TestFailed => Some(Self::TestState),
            _ => None,
        }
    }

    pub fn of(self, literal: Term) -> Term {
        Head::new(Kind::Trigger(self)).apply([literal])
    }
}

/// The arguments of a plan term.
#[derive(Clone)]
pub struct PlanParts {
    pub label: Term,
    pub trigger: Term,
    pub context: Term,
    pub body: Term,
    pub goal_condition: Term,
    pub sub_plans: Term,
    pub origin: Symbol,
}

impl PlanParts {
    /// Stands for a label or a goal condition that was not given.
    pub const ABSENT: Term = Term::Atom(Symbol::NONE);
    /// The first four parts are those that unification and `=..` see.
    pub const VISIBLE: usize = 4;

    /// A plan with nothing to it, for filling in.
    pub fn blank() -> Self {
        Self {
            label: Self::ABSENT,
            trigger: Self::ABSENT,
            context: Term::TRUE,
            body: Term::body([]),
            goal_condition: Self::ABSENT,
            sub_plans: Term::EmptyList,
            origin: Symbol::NONE,
        }
    }

    pub fn of(plan: &Term) -> Option<Self> {
        let head = plan.head().filter(|head| head.kind == Kind::Plan)?;
        let parts: &[Term; 6] = plan.arguments().try_into().ok()?;
        let [label, trigger, context, body, goal_condition, sub_plans] = parts.clone();
        Some(Self { label, trigger, context, body, goal_condition, sub_plans, origin: head.origin })
    }

    pub fn into_term(self) -> Term {
        let mut head = Head::new(Kind::Plan);
        head.origin = self.origin;
        head.apply([self.label, self.trigger, self.context, self.body, self.goal_condition, self.sub_plans])
    }
}

impl Term {
    pub(crate) fn step(kind: StepKind, term: Term, origin: Symbol) -> Term {
        let mut head = Head::new(Kind::Step(kind));
        head.origin = origin;
        head.apply([term])
    }

    pub(crate) fn body(steps: impl IntoIterator<Item = Term, IntoIter: ExactSizeIterator>) -> Term {
        Head::new(Kind::Body).apply(steps)
    }

    pub(crate) fn rule(head: Term, formula: Term) -> Term {
        Head::new(Kind::Rule).apply([head, formula])
    }

    pub(crate) fn braced(&self) -> Term {
        self.with_head(|head| head.braced = true)
    }

    pub(crate) fn origin(&self) -> Symbol {
        if let Self::Compound(compound) = self { compound.origin } else { Symbol::NONE }
    }

    pub(crate) fn as_step(&self) -> Option<(StepKind, &Term)> {
        if let Some(Kind::Step(kind)) = self.kind() { Some((kind, &self.arguments()[0])) } else { None }
    }

    /// The structure that Jason takes code for: `plan(Label,Trigger,Context,Body)`, or `achieve(Goal,Rest)`.
    pub(crate) fn as_structure(&self) -> Option<Term> {
        let (name, arguments) = match (self.kind()?, self.arguments()) {
            (Kind::Plan, parts) => ("plan", parts[..PlanParts::VISIBLE].to_vec()),
            (Kind::Body, [first, rest @ ..]) => {
                let (kind, operand) = first.as_step()?;
                let rest = (!rest.is_empty()).then(|| Term::body(rest.iter().cloned()));
                (kind.name(operand), [operand.clone()].into_iter().chain(rest).collect())
            }
            _ => return None,
        };
        Some(Head::literal(name.into()).apply(arguments))
    }

    /// `{+b}` and `{-b}` are read as bodies, and serve as triggers too.
    pub(crate) fn as_trigger(&self) -> Option<(TriggerKind, &Term)> {
        match (self.kind()?, self.arguments()) {
            (Kind::Trigger(kind), [literal]) => Some((kind, literal)),
            (Kind::Body, [step]) => match step.as_step()? {
                (StepKind::Add, literal) => Some((TriggerKind::Added, literal)),
                (StepKind::Remove, literal) => Some((TriggerKind::Removed, literal)),
                _ => None,
            },
            _ => None,
        }
    }
}

impl Symbol {
    /// The file and the line of an origin.
    pub(crate) fn file_and_line(self) -> Option<(String, f64)> {
        let text = self.text();
        let (file, line) = text.rsplit_once(':')?;
        Some((["file:", file].concat(), line.parse().ok()?))
    }

    /// The `code_src` and `code_line` annotations of an origin.
    pub(crate) fn code_annotations(self) -> [Term; 2] {
        let nowhere = || Term::atom("no_code");
        let (file, line) = (self.file_and_line())
            .map_or_else(|| (nowhere(), nowhere()), |(file, line)| (Term::string(file), line.into()));
        [Term::structure(Symbol::CODE_SRC, [file]), Term::structure(Symbol::CODE_LINE, [line])]
    }
}
