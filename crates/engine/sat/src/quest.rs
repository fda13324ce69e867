//! A property as the question whether one path exists, with conditions on each state of it.

use folkmoot_model::{
    Command, Expr, Exprs, Findings, Horizon, InitialStates, Model, Referee, State, Temporal,
};

/// The most combinations of choices that are spelt out to say whether a command has a move.
const MOST_COMBINATIONS: u64 = 4096;

pub struct Quest<'m> {
    pub model: &'m Model,
    pub property: usize,
    pub exprs: Exprs,
    /// The truth of the temporal claim that the path would show.
    pub truth: bool,
    pub steps: Option<u32>,
    /// The path may end in a state that meets the first while steps are left, and the second when none is.
    pub ends: [Expr; 2],
    /// It may take a step from a state that meets this.
    pub goes_on: Expr,
    /// If the path would show that the property holds, not that it is violated: the one initial state.
    witness_from: Option<State>,
}

impl<'m> Quest<'m> {
    pub fn of(model: &'m Model, property: usize) -> Option<Self> {
        let formula = model.properties[property].formula;
        let whole = model.temporal_claim(formula.claim);
        let is_atomic =
            || model.claims_of([formula]).into_iter().all(|claim| model.temporal_claim(claim).is_none());
        if !whole.map_or_else(is_atomic, |temporal| model.is_flat(temporal)) {
            return None;
        }
        // A formula without a temporal operator is violated by a path of no steps.
        let flat = Temporal {
            quantifier: folkmoot_model::Quantifier::Enforce,
            coalition: Vec::new(),
            goal: formula,
            hold: formula,
            horizon: Horizon::Steps { count: 0, last: formula },
            text: String::new(),
            text_is_negation: false,
        };
        let (temporal, refuting) = whole.map_or((&flat, false), |temporal| (temporal, formula.negated));
        let (truth, witness_from) = if temporal.is_controlled_by(model, refuting) {
            (refuting, None)
        } else {
            let mut initial = InitialStates::new(model);
            let is_one_path =
                temporal.is_controlled_by(model, !refuting) && initial.upper_bound() == 1u8.into();
            (!refuting, Some(is_one_path.then(|| initial.next())??))
        };

        let mut exprs = model.exprs.clone();
        let [moving, stuck] = [false, true].map(|dead_end| {
            let [now, at_end] = [false, true].map(|at_end| {
                model.settled(&mut exprs, temporal, at_end, Some(dead_end))[usize::from(!truth)]
            });
            let goes_on =
                model.surely(&mut exprs, if truth { temporal.hold } else { !temporal.goal }, Some(dead_end));
            // A dead end repeats for ever: to the last step, or without ever reaching the goal.
            let for_ever = if temporal.steps().is_some() { at_end } else { exprs.constant((!truth).into()) };
            let stays = if dead_end { exprs.and(goes_on, for_ever) } else { Expr::FALSE };
            [exprs.or(now, stays), at_end, if dead_end { Expr::FALSE } else { goes_on }]
        });
        let ends = if model.scheduler.is_none() || moving[..2] == stuck[..2] {
            [moving[0], moving[1]]
        } else {
            let (has_move, faulty) = (
                has_move(model, &mut exprs)?,
                exprs.any(model.hazards.iter().map(|hazard| hazard.condition)),
            );
            [0, 1].map(|at| {
                let (either_way, known) =
                    (exprs.and(moving[at], stuck[at]), exprs.if_else(has_move, moving[at], stuck[at]));
                exprs.if_else(faulty, either_way, known)
            })
        };
        let minds_moves = model.needs_moves(&mut exprs, formula);
        let unsettled = exprs.any(model.hazards.iter().map(|hazard| hazard.condition));
        let unsettled = exprs.and(unsettled, minds_moves);
        let goes_on = exprs.or(moving[2], unsettled);
        Some(Self { model, property, exprs, truth, steps: temporal.steps(), ends, goes_on, witness_from })
    }

    /// Whether there is no path if no state that could end one, early or late, can be reached at all.
    pub fn is_reachability(&self) -> bool {
        self.truth && self.steps != Some(0) && (self.steps.is_none() || self.ends[0] == self.ends[1])
    }

    pub fn has_hazards(&self) -> bool {
        let of_steps = self.model.commands().flat_map(|(_, command)| &command.hazards);
        of_steps
            .chain(&self.model.hazards)
            .chain(&self.model.properties[self.property].hazards)
            .any(|hazard| hazard.stops())
    }

    pub fn conclude(&self, path: Option<&[State]>, findings: &mut dyn Findings, referee: &dyn Referee) {
        match (path, &self.witness_from) {
            (Some(path), None) => referee.violated(self.property, &path[0], findings),
            (None, Some(initial)) => referee.violated(self.property, initial, findings),
            _ => referee.holds(self.property, findings),
        }
    }
}

fn has_move(model: &Model, exprs: &mut Exprs) -> Option<Expr> {
    model.commands().try_fold(Expr::FALSE, |any, (group, command)| {
        let completes = can_choose(command, exprs)?;
        let enabled = exprs.all([group.guard, command.guard, completes]);
        Some(exprs.or(any, enabled))
    })
}

/// Whether the command's choices can all be given legal values. They are eliminated from the last one back.
fn can_choose(command: &Command, exprs: &mut Exprs) -> Option<Expr> {
    let (mut rest, mut combinations) = (Expr::TRUE, 1);
    for (index, choice) in command.choices.iter().enumerate().rev() {
        let wanted = exprs.and(choice.legal, rest);
        if !exprs.choices_read([wanted]).contains(&index) {
            let has_candidate = exprs.at_most(choice.low, choice.high);
            rest = exprs.and(has_candidate, wanted);
            continue;
        }
        combinations *= choice.range(exprs).size();
        if combinations > MOST_COMBINATIONS {
            return None;
        }
        rest = choice.range(exprs).values().fold(Expr::FALSE, |any, value| {
            let (at, works) = (exprs.constant(value), exprs.with_choice(wanted, index, value));
            let conditions = [exprs.at_most(choice.low, at), exprs.at_most(at, choice.high), works];
            let works = exprs.all(conditions);
            exprs.or(any, works)
        });
    }
    Some(rest)
}
