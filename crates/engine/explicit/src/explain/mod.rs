//! From an engine's findings to evidence.
//!
//! The prover's obligations are followed from the initial states. As long as the prover makes every choice,
//! they form the trace. The others are positions, each of which gets one rule of the strategy.

mod concurrent;
mod listed;

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use folkmoot_model::{
    Claim, Evidence, Findings, Formula, Halt, Horizon, InitialStates, Interpreter, Known, Model, Move, Plan,
    Purpose, Rule, Slot, State, Step, Strategy, Trace, VarId,
};

/// How much evidence to work out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// None: only the verdict is wanted.
    Verdict,
    /// The trace, and of a strategy only that there is one.
    Trace,
    /// Also so many rules, if they come cheaply.
    Preview(usize),
    Whole,
}

/// Evidence that the formula is true in every initial state or, given one, false in `refuted_in`. Choices
/// depend only on `variables`. `poll` is told of the memory in use, and may stop the work.
pub fn explain(
    model: &Model,
    variables: &[VarId],
    formula: Formula,
    refuted_in: Option<&[i32]>,
    findings: &mut dyn Findings,
    extent: Extent,
    poll: &dyn Fn(usize) -> Result<(), Halt>,
) -> Result<Evidence, Halt> {
    let judge = Judge {
        model,
        interpreter: Interpreter::new(model),
        findings,
        poll,
        work: 0,
        most_work: usize::MAX,
        bytes: 0,
    };
    let mut explainer = Explainer {
        judge,
        plans: Plans::default(),
        planners: HashMap::default(),
        seen: HashSet::default(),
        positions: VecDeque::new(),
    };
    let (holds, shown) = (refuted_in.is_none(), formula.being(refuted_in.is_none()));
    let mut evidence = Evidence { holds, variables: variables.to_vec(), ..Evidence::default() };
    if extent == Extent::Verdict {
        return Ok(evidence);
    }
    let mut initial = InitialStates::new(model);
    let only =
        refuted_in.map(<[i32]>::to_vec).or_else(|| initial.next().filter(|_| initial.next().is_none()));
    let mut others = InitialStates::new(model)
        .take(if only.is_none() && has_choices(model, shown) { usize::MAX } else { 0 })
        .peekable();
    if let Some(initial) = only {
        let mut trace = Trace { initial, ..Trace::default() };
        explainer.walk(shown, &mut trace, &mut evidence)?;
        if let Some((purpose, _)) =
            explainer.positions.front().filter(|_| model.scheduler.is_some() && trace.steps.is_empty())
        {
            evidence.play = explainer.play(*purpose, trace.clone()).ok();
        }
        evidence.trace = (!holds || !trace.steps.is_empty()).then_some(trace);
    }
    if explainer.positions.is_empty() && others.peek().is_none() {
        return Ok(evidence);
    }
    let most_rules = match extent {
        Extent::Verdict | Extent::Trace => 0,
        Extent::Preview(rules) => {
            explainer.judge.most_work = explainer.judge.work + Judge::WORK_FOR_PREVIEW;
            rules
        }
        Extent::Whole => usize::MAX,
    };
    let mut rules = Vec::new();
    let is_complete = match explainer.rules(shown, &mut others, variables, most_rules, &mut rules) {
        Err(_) if extent != Extent::Whole => false,
        outcome => outcome?,
    };
    evidence.strategy =
        (!is_complete || !rules.is_empty()).then(|| explainer.plans.strategy(rules, is_complete));
    Ok(evidence)
}

/// Whether showing the formula can ask the prover to choose a move.
fn has_choices(model: &Model, formula: Formula) -> bool {
    let truth = !formula.negated;
    match model.claim(formula.claim) {
        Claim::Atom(_) | Claim::DeadEnd => false,
        Claim::All(parts) => parts.iter().any(|part| has_choices(model, part.being(truth))),
        Claim::Temporal(temporal) => {
            !temporal.is_controlled_by(model, !truth)
                || temporal.parts().any(|part| has_choices(model, part.being(truth)))
        }
    }
}

/// The findings, completed by what a state shows by itself.
struct Judge<'a> {
    model: &'a Model,
    interpreter: Interpreter<'a>,
    findings: &'a mut dyn Findings,
    poll: &'a dyn Fn(usize) -> Result<(), Halt>,
    work: usize,
    most_work: usize,
    bytes: usize,
}

/// What a position asks of the prover.
struct Demand {
    /// To be shown in the same state.
    here: Vec<Formula>,
    needs_step: bool,
    is_dead_end: bool,
}

impl Judge<'_> {
    const WORK_FOR_PREVIEW: usize = 20_000;

    /// Notes one unit of work, which took so much memory.
    fn spend(&mut self, bytes: usize) -> Result<(), Halt> {
        self.work += 1;
        self.bytes += 2 * bytes;
        match self.work {
            work if work > self.most_work => Err(Halt::Stopped),
            work if work % 1024 == 0 => (self.poll)(self.bytes),
            _ => Ok(()),
        }
    }

    fn knows(&mut self, formula: Formula, state: &[i32]) -> bool {
        let truth = !formula.negated;
        match self.model.claim(formula.claim) {
            Claim::Atom(atom) => self.interpreter.holds(*atom, state) == truth,
            Claim::DeadEnd => {
                self.interpreter.check_state(state).is_ok() && self.interpreter.is_dead_end(state) == truth
            }
            Claim::All(parts) if truth => parts.iter().all(|&part| self.knows(part, state)),
            Claim::All(parts) => parts.iter().any(|&part| self.knows(!part, state)),
            Claim::Temporal(temporal) => {
                self.cost(Purpose::start(formula.claim, truth, temporal), state).is_some()
            }
        }
    }

    /// What is left to show if the position needs no step.
    fn ending(&mut self, purpose: Purpose, state: &[i32]) -> Option<Vec<Formula>> {
        let temporal = purpose.temporal(self.model);
        let parts = match temporal.horizon {
            Horizon::Steps { last, .. } if purpose.steps_left == 0 => vec![last.being(purpose.truth)],
            _ if purpose.truth => vec![temporal.goal],
            _ => vec![!temporal.hold, !temporal.goal],
        };
        parts.iter().all(|&part| self.knows(part, state)).then_some(parts)
    }

    /// `None` unless the prover is known to win the position. Zero if that takes no step.
    fn cost(&mut self, purpose: Purpose, state: &[i32]) -> Option<u32> {
        if self.ending(purpose, state).is_some() {
            return Some(0);
        }
        match (self.findings.lookup(purpose.claim, purpose.steps_left, state), purpose.truth) {
            (Known::True { rank }, true) => Some(rank + 1),
            (Known::False, false) => Some(1),
            _ => None,
        }
    }

    /// The cost that every successor must stay below. Only a least fixpoint has to make progress.
    fn ceiling(&mut self, purpose: Purpose, state: &[i32]) -> u32 {
        let must_progress = purpose.truth && purpose.temporal(self.model).steps().is_none();
        self.cost(purpose, state).filter(|_| must_progress).unwrap_or(u32::MAX)
    }

    fn demand(&mut self, purpose: Purpose, state: &[i32]) -> Demand {
        if let Some(here) = self.ending(purpose, state) {
            return Demand { here, needs_step: false, is_dead_end: false };
        }
        let temporal = purpose.temporal(self.model);
        let mut here = vec![if purpose.truth { temporal.hold } else { !temporal.goal }];
        let is_dead_end = self.model.scheduler.is_some() && self.interpreter.is_dead_end(state);
        if let (Horizon::Steps { last, .. }, true) = (temporal.horizon, is_dead_end) {
            here.push(last.being(purpose.truth));
        }
        Demand { here, needs_step: !is_dead_end, is_dead_end }
    }

    /// Breaks formulas that are known to be true down to the temporal claims that they rest on.
    fn purposes(
        &mut self,
        formulas: &[Formula],
        state: &[i32],
        rests_on_dead_end: &mut bool,
    ) -> Vec<Purpose> {
        let (mut found, mut pending) = (Vec::new(), formulas.iter().rev().copied().collect::<Vec<_>>());
        while let Some(formula) = pending.pop() {
            match self.model.claim(formula.claim) {
                Claim::Atom(_) => {}
                Claim::DeadEnd => *rests_on_dead_end |= !formula.negated,
                Claim::All(parts) if !formula.negated => pending.extend(parts.iter().rev()),
                Claim::All(parts) => {
                    pending.extend(parts.iter().map(|&part| !part).find(|&part| self.knows(part, state)))
                }
                Claim::Temporal(temporal) => {
                    found.push(Purpose::start(formula.claim, !formula.negated, temporal))
                }
            }
        }
        found
    }
}

/// The plans made so far, each once.
#[derive(Default)]
struct Plans {
    list: Vec<Plan>,
    numbers: HashMap<Plan, usize>,
}

impl Plans {
    fn add(&mut self, plan: Plan) -> usize {
        match plan {
            // Commands are numbered within their group, so equal plans in two groups mean different things.
            Plan::Respond { slot, ref arms }
                if arms.iter().all(|arm| arm.1 == arms[0].1)
                    && (slot != Slot::Group || self.list[arms[0].1] == Plan::Done) =>
            {
                arms[0].1
            }
            _ => *self.numbers.entry(plan).or_insert_with_key(|plan| {
                self.list.push(plan.clone());
                self.list.len() - 1
            }),
        }
    }

    /// Keeps the plans that the rules use.
    fn strategy(self, mut rules: Vec<Rule>, is_complete: bool) -> Strategy {
        let mut list = self.list;
        let mut is_used = vec![false; list.len()];
        rules.iter().for_each(|rule| is_used[rule.plan] = true);
        for at in (0..list.len()).rev() {
            if is_used[at] {
                list[at].continuations().for_each(|then| is_used[*then] = true);
            }
        }
        let numbers: Vec<_> = is_used
            .iter()
            .scan(0, |next, &used| Some(std::mem::replace(next, *next + usize::from(used))))
            .collect();
        rules.iter_mut().for_each(|rule| rule.plan = numbers[rule.plan]);
        let mut plans: Vec<_> =
            list.into_iter().zip(is_used).filter_map(|(plan, used)| used.then_some(plan)).collect();
        plans.iter_mut().flat_map(Plan::continuations).for_each(|then| *then = numbers[*then]);
        Strategy { rules, plans, is_complete }
    }
}

struct Explainer<'a> {
    judge: Judge<'a>,
    plans: Plans,
    /// By claim and truth.
    planners: HashMap<(usize, bool), concurrent::Planner>,
    seen: HashSet<(Purpose, State)>,
    positions: VecDeque<(Purpose, State)>,
}

impl Explainer<'_> {
    /// Extends the trace for as long as one path shows the formula.
    fn walk(&mut self, formula: Formula, trace: &mut Trace, evidence: &mut Evidence) -> Result<(), Halt> {
        let model = self.judge.model;
        let (holds, mut here) = (evidence.holds, vec![formula]);
        loop {
            let state = trace.last().clone();
            let mut found = self.judge.purposes(&here, &state, &mut trace.ends_in_dead_end);
            let is_path = |purpose: &Purpose| {
                // Without players all is one path; but an invariant that holds needs none, and may come with none.
                let is_wanted = !model.players.is_empty()
                    || (purpose.truth || !holds) && self.judge.cost(*purpose, &state).is_some();
                is_wanted && purpose.temporal(model).is_controlled_by(model, purpose.truth)
            };
            let followed = found.iter().position(is_path).map(|at| found.remove(at));
            found.iter().for_each(|&purpose| self.postpone(purpose, &state));
            evidence.beyond_trace = found;
            let Some(mut purpose) = followed else { return Ok(()) };
            let may_loop = !purpose.truth && purpose.temporal(model).steps().is_none();
            let mut on_path: HashMap<State, usize> = HashMap::default();
            here = loop {
                let state = trace.last().clone();
                if may_loop && let Some(earlier) = on_path.insert(state.clone(), trace.steps.len()) {
                    trace.loops_to = Some(earlier);
                    return Ok(());
                }
                let demand = self.judge.demand(purpose, &state);
                if !demand.needs_step {
                    trace.ends_in_dead_end |= demand.is_dead_end;
                    break demand.here;
                }
                self.postpone_all(&demand.here, &state);
                trace.steps.push(self.step(purpose, &state, &on_path)?);
                evidence.purposes.push(purpose);
                evidence.beyond_trace.clear();
                purpose = purpose.after_step();
            };
        }
    }

    /// Plays against a refuter who always takes the first option, until a state comes round or the purpose is met.
    fn play(&mut self, mut purpose: Purpose, mut play: Trace) -> Result<Trace, Halt> {
        const MOST_STEPS: usize = 200;
        let mut on_path = HashMap::default();
        loop {
            let state = play.last().clone();
            let demand = self.judge.demand(purpose, &state);
            play.loops_to =
                on_path.insert(state.clone(), play.steps.len()).filter(|_| purpose.steps_left == 0);
            play.ends_in_dead_end = demand.is_dead_end;
            if play.loops_to.is_some() || !demand.needs_step || play.steps.len() == MOST_STEPS {
                return Ok(play);
            }
            play.steps.push(self.step(purpose, &state, &on_path)?);
            purpose = purpose.after_step();
        }
    }

    fn step(
        &mut self,
        purpose: Purpose,
        state: &[i32],
        on_path: &HashMap<State, usize>,
    ) -> Result<Step, Halt> {
        let is_one_path =
            purpose.temporal(self.judge.model).is_controlled_by(self.judge.model, purpose.truth);
        let by = match is_one_path.then(|| self.judge.findings.suggest(purpose, state)).flatten() {
            Some(by) => by,
            None => self.plan(purpose, state, on_path).map(|(plan, _)| self.first_move(plan, state))?,
        };
        Ok(Step { to: self.judge.interpreter.apply(state, &by).expect("a plan makes no faulty move"), by })
    }

    /// The first move that a plan allows.
    fn first_move(&self, mut plan: usize, state: &[i32]) -> Move {
        let (model, interpreter) = (self.judge.model, &self.judge.interpreter);
        let mut picked = HashMap::default();
        loop {
            let (slot, (value, then)) = match &self.plans.list[plan] {
                Plan::Done => break,
                &Plan::Pick { slot, value, then } => (slot, (value, then)),
                Plan::Respond { slot, arms } => (*slot, arms[0]),
            };
            picked.insert(slot, value);
            plan = then;
        }
        let Some(command) = model.joint_command() else {
            let is_allowed = |by: &Move| picked.iter().all(|(slot, &value)| slot.read(by) == Some(value));
            return interpreter.moves(state).into_iter().find(is_allowed).expect("a plan allows a move");
        };
        let mut by = Move::default();
        for (index, choice) in command.choices.iter().enumerate() {
            let first_legal = || interpreter.legal_values(choice, state, &by.choices)[0];
            by.choices.push(picked.get(&Slot::Choice(index)).copied().unwrap_or_else(first_legal));
        }
        by
    }

    /// Adds rules until there are `most`. Says whether the strategy is then complete.
    fn rules(
        &mut self,
        formula: Formula,
        initial: &mut impl Iterator<Item = State>,
        variables: &[VarId],
        most: usize,
        rules: &mut Vec<Rule>,
    ) -> Result<bool, Halt> {
        let model = self.judge.model;
        loop {
            let Some((purpose, state)) = self.positions.pop_front() else {
                let Some(state) = initial.next() else { return Ok(true) };
                self.judge.spend(0)?;
                self.postpone_all(&[formula], &state);
                continue;
            };
            self.judge.spend(3 * (size_of_val(&state[..]) + size_of::<Rule>()))?;
            let demand = self.judge.demand(purpose, &state);
            self.postpone_all(&demand.here, &state);
            if !demand.needs_step {
                continue;
            }
            if rules.len() == most {
                return Ok(false);
            }
            let (plan, successors) = self.plan(purpose, &state, &HashMap::default())?;
            successors.iter().for_each(|next| self.postpone(purpose.after_step(), next));
            if !purpose.temporal(model).is_controlled_by(model, !purpose.truth) {
                rules.push(Rule {
                    purpose,
                    state: variables.iter().map(|id| state[id.index()]).collect(),
                    plan,
                });
            }
        }
    }

    fn postpone_all(&mut self, formulas: &[Formula], state: &State) {
        self.judge
            .purposes(formulas, state, &mut false)
            .into_iter()
            .for_each(|purpose| self.postpone(purpose, state));
    }

    fn postpone(&mut self, purpose: Purpose, state: &State) {
        let formula = Formula { claim: purpose.claim, negated: !purpose.truth };
        if has_choices(self.judge.model, formula) && self.seen.insert((purpose, state.clone())) {
            self.positions.push_back((purpose, state.clone()));
        }
    }

    /// A winning plan for the position, and the states that it can lead to, less some that were given before.
    fn plan(
        &mut self,
        purpose: Purpose,
        state: &[i32],
        preferred: &HashMap<State, usize>,
    ) -> Result<(usize, Vec<State>), Halt> {
        let (model, judge) = (self.judge.model, &mut self.judge);
        let found = if crate::lazy::suits(model) {
            let planner = self.planners.entry((purpose.claim, purpose.truth));
            planner.or_insert_with(|| concurrent::Planner::new(model, purpose)).plan(
                judge,
                &mut self.plans,
                purpose,
                state,
            )?
        } else {
            listed::plan(judge, &mut self.plans, purpose, state, preferred)?
        };
        found.ok_or_else(|| {
            (self.judge.poll)(0).err().unwrap_or_else(|| {
                Halt::Beyond("the findings do not support the verdict; this is a bug".into())
            })
        })
    }
}
