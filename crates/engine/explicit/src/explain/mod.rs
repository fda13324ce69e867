//! From an engine's findings to evidence.
//!
//! The prover's obligations are followed from the initial states. As long as the prover makes every choice,
//! they form the trace. The others are positions, each of which gets one rule of the strategy.

mod concurrent;
mod judge;
mod listed;
mod plans;

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use folkmoot_model::{
    Claim, Evidence, Findings, Formula, Halt, InitialStates, Interpreter, Model, Move, Next, Plan, Purpose,
    Rule, Slot, State, Step, Trace, VarId,
};
use judge::Judge;
use plans::Plans;

/// How much evidence to work out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// None: only the verdict is wanted.
    Verdict,
    /// The trace, and of a strategy only that there is one.
    Trace,
    /// Also so many rules, if they come cheaply. The work allowed grows with their number.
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
    let is_single = initial.upper_bound() == 1u8.into();
    let only = refuted_in.map(<[i32]>::to_vec).or_else(|| is_single.then(|| initial.next()).flatten());
    let others = (only.is_none() && has_choices(model, shown)).then_some(initial);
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
    if explainer.positions.is_empty() && others.is_none() {
        return Ok(evidence);
    }
    let most_rules = match extent {
        Extent::Verdict | Extent::Trace => 0,
        Extent::Preview(rules) => {
            // A unit of work evaluates the model's expressions, so a large model gets fewer.
            let work = Judge::WORK_FOR_PREVIEW * (1 + rules / 100) / (1 + model.exprs.count() / 5000);
            explainer.judge.most_work = explainer.judge.work + work;
            rules
        }
        Extent::Whole => usize::MAX,
    };
    let mut rules = Vec::new();
    let is_complete = match explainer.rules(shown, others, variables, most_rules, &mut rules) {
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
                // The trace is copied as it is replayed and shown.
                self.judge.spend(2 * size_of_val(&state[..]) + 8 * size_of::<Step>())?;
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
            return interpreter.find_move(state, is_allowed).expect("a plan allows a move");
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
        mut initial: Option<InitialStates>,
        variables: &[VarId],
        most: usize,
        rules: &mut Vec<Rule>,
    ) -> Result<bool, Halt> {
        let model = self.judge.model;
        loop {
            let Some((purpose, state)) = self.positions.pop_front() else {
                match initial.as_mut().map_or(Next::Done, InitialStates::advance) {
                    Next::State(state) => self.postpone_all(&[formula], &state.to_vec()),
                    Next::Searching if most < usize::MAX => return Ok(false),
                    Next::Searching => (self.judge.poll)(0)?,
                    Next::Done => return Ok(true),
                }
                self.judge.spend(0)?;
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
