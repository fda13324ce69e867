//! Why a verdict is right, in a form that the reference interpreter can check.
//!
//! Showing a formula is a game between its prover and a refuter. Evidence is the prover's side of it: what
//! to choose at each position where the prover has a choice. Where the prover makes all choices, that is
//! one path.

use crate::{Model, Move, Temporal, Trace, VarId};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Evidence {
    /// Whether it shows that the property holds, rather than that it is violated.
    pub holds: bool,
    /// For a violation, always there: it names the initial state that fails, even if it has no step.
    pub trace: Option<Trace>,
    /// What each step of the trace is taken for.
    pub purposes: Vec<Purpose>,
    /// What is left to show of the trace's last state, which no single path can.
    pub beyond_trace: Vec<Purpose>,
    /// The prover's other choices. `None` if the trace, or no choice at all, tells the whole story.
    pub strategy: Option<Strategy>,
    /// For the strategy of a scheduled model: one play of it. It illustrates, and proves nothing.
    pub play: Option<Trace>,
    /// The variables that choices depend on.
    pub variables: Vec<VarId>,
}

/// A temporal claim that is being shown true or false, with so many steps left if it is bounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Purpose {
    pub claim: usize,
    pub truth: bool,
    /// 0 if it is unbounded.
    pub steps_left: u32,
}

impl Purpose {
    pub fn start(claim: usize, truth: bool, temporal: &Temporal) -> Self {
        Self { claim, truth, steps_left: temporal.steps().unwrap_or(0) }
    }

    pub fn after_step(self) -> Self {
        Self { steps_left: self.steps_left.saturating_sub(1), ..self }
    }

    pub fn temporal(self, model: &Model) -> &Temporal {
        model.temporal_claim(self.claim).expect("a purpose names a temporal claim")
    }

    /// Whether the prover decides this part of a move in `group`.
    pub fn is_provers(self, model: &Model, group: usize, slot: Slot) -> bool {
        let (temporal, group) = (self.temporal(model), &model.groups[group]);
        let is_led = match slot {
            Slot::Group => true,
            Slot::Choice(index) if model.scheduler.is_none() => {
                temporal.is_led(model, group, Some(&group.commands[0].choices[index]))
            }
            Slot::Command | Slot::Choice(_) => temporal.is_led(model, group, None),
        };
        is_led == (temporal.seekers_lead(model) == self.truth)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Strategy {
    /// In the order in which plays reach them.
    pub rules: Vec<Rule>,
    /// Shared by the rules. A plan refers only to earlier ones.
    pub plans: Vec<Plan>,
    /// False for a preview, which stops after the first rules.
    pub is_complete: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    pub purpose: Purpose,
    /// The values of [`Evidence::variables`].
    pub state: Vec<i32>,
    pub plan: usize,
}

/// One part of a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    Group,
    Command,
    Choice(usize),
}

impl Slot {
    /// In the order in which they are decided. A concurrent model has only choices, the coalition's first.
    pub fn of_concurrent(model: &Model, temporal: &Temporal) -> Vec<usize> {
        let choices = &model.groups[0].commands[0].choices;
        let mut order: Vec<_> = (0..choices.len()).collect();
        order.sort_by_key(|&index| !temporal.is_led(model, &model.groups[0], Some(&choices[index])));
        order
    }

    /// The slot that a scheduled model decides after `depth` others.
    pub fn at_depth(depth: usize) -> Self {
        match depth {
            0 => Self::Group,
            1 => Self::Command,
            _ => Self::Choice(depth - 2),
        }
    }

    pub fn read(self, by: &Move) -> Option<i32> {
        match self {
            Self::Group => Some(by.group as i32),
            Self::Command => Some(by.command as i32),
            Self::Choice(index) => by.choices.get(index).copied(),
        }
    }
}

/// How to make one move, slot by slot. In a slot that it skips, the prover takes the first legal value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Plan {
    Done,
    Pick {
        slot: Slot,
        value: i32,
        then: usize,
    },
    /// What follows each of the refuter's values. The last arm also serves any value that is not listed.
    Respond {
        slot: Slot,
        arms: Vec<(i32, usize)>,
    },
}

impl Plan {
    /// The values that a slot is given, out of the legal ones, each with the plan that follows: the prover's one, or
    /// all of the refuter's. `None` if the plan picks a value that is not legal.
    pub fn follow(
        plans: &[Self],
        plan: Option<usize>,
        slot: Slot,
        is_provers: bool,
        legal: Vec<i32>,
    ) -> Option<Vec<(i32, Option<usize>)>> {
        Some(match (plan.map(|plan| &plans[plan]), is_provers) {
            (Some(&Self::Pick { slot: here, value, then }), true) if here == slot => {
                legal.contains(&value).then(|| vec![(value, Some(then))])?
            }
            (Some(Self::Respond { slot: here, arms }), false) if *here == slot => {
                let arm = |value| arms.iter().find(|arm| arm.0 == value).or(arms.last()).map(|arm| arm.1);
                legal.into_iter().map(|value| (value, arm(value))).collect()
            }
            _ => {
                let most = if is_provers { 1 } else { usize::MAX };
                legal.into_iter().take(most).map(|value| (value, plan)).collect()
            }
        })
    }

    /// The numbers of the plans that can follow.
    pub fn continuations(&mut self) -> impl Iterator<Item = &mut usize> {
        let (one, many) = match self {
            Self::Done => (None, &mut [][..]),
            Self::Pick { then, .. } => (Some(then), &mut [][..]),
            Self::Respond { arms, .. } => (None, &mut arms[..]),
        };
        one.into_iter().chain(many.iter_mut().map(|(_, then)| then))
    }
}
