//! From what an engine found in the simplified model to the model as written.
//!
//! Every move is made again on the reference interpreter. An `Err` here means that an engine, or a
//! simplification, is wrong.

use foldhash::HashMap;
use folkmoot_model::{
    Evidence, Failure, Fault, Gravity, InitialStates, Interpreter, Model, Move, Route, State, Step, Trace,
    VarId,
};
use folkmoot_source::Diagnostics;

use crate::replay::{Objection, replay};

/// How many steps may be added so that a lasso closes in the variables that were sliced away, too.
const MOST_UNROLLED: usize = 500;
/// How many moves, beyond a trace's own, may go into re-checking what it claims.
const SPARE_MOVES: usize = 50;

pub struct Lifter<'a> {
    interpreter: Interpreter<'a>,
    kept: &'a [VarId],
    /// Supplies the variables that were sliced away.
    some_initial: State,
}

impl<'a> Lifter<'a> {
    pub fn new(model: &'a Model, kept: &'a [VarId], some_initial: State) -> Self {
        Self { interpreter: Interpreter::new(model), kept, some_initial }
    }

    pub fn evidence(
        &self,
        property: usize,
        mut evidence: Evidence,
        warnings: &mut Diagnostics,
    ) -> Result<Evidence, String> {
        if let Some(play) = &mut evidence.play {
            let Trace { initial, steps, .. } =
                self.follow(&play.initial, play.steps.iter().map(|step| &step.by))?;
            (play.initial, play.steps) = (initial, steps);
        }
        let Some(found) = evidence.trace.take() else { return Ok(evidence) };
        let model = self.interpreter.model;
        let mut trace = self.follow(&found.initial, found.steps.iter().map(|step| &step.by))?;
        (trace.loops_to, trace.ends_in_dead_end) = (found.loops_to, found.ends_in_dead_end);
        if let Some(closed) = self.closed(&trace)? {
            let lap = evidence.purposes[evidence.purposes.len() - 1];
            evidence.purposes.resize(closed.steps.len(), lap);
            trace = closed;
        }
        for (taken, step) in trace.steps.iter().enumerate() {
            warnings.extend(self.interpreter.warnings(trace.state(taken), &step.by));
        }
        let moves = trace.steps.len() + SPARE_MOVES;
        evidence.trace = Some(trace);
        if evidence.strategy.is_none()
            && let Err(Objection::Flaw(flaw)) = replay(model, &model.properties[property], &evidence, moves)
        {
            return Err(flaw);
        }
        Ok(evidence)
    }

    /// The hazard at the end of a route.
    pub fn hazard(&self, route: &Route) -> Result<(Gravity, Failure), String> {
        let (interpreter, trace) = (&self.interpreter, self.follow(&route.initial, route.moves.iter())?);
        let state = trace.last();
        let fault = match &route.last {
            Some(by) if !interpreter.is_legal(state, by) => None,
            Some(by) => interpreter.apply(state, by).err().or_else(|| {
                interpreter
                    .warnings(state, by)
                    .into_iter()
                    .next()
                    .map(|diagnostic| Fault { gravity: Gravity::Warning, diagnostic })
            }),
            None => {
                let mut hazards = interpreter
                    .model
                    .properties
                    .iter()
                    .map(|property| &property.hazards)
                    .chain([&interpreter.model.hazards]);
                hazards.find_map(|hazards| interpreter.check(hazards, state, &[]).err())
            }
        };
        let Fault { gravity, diagnostic } = fault.ok_or("a fault did not come about")?;
        Ok((gravity, Failure { diagnostic, trace: Some(trace), attempt: route.last.clone() }))
    }

    fn follow<'m>(&self, start: &[i32], mut moves: impl Iterator<Item = &'m Move>) -> Result<Trace, String> {
        let mut values = self.some_initial.clone();
        self.kept.iter().for_each(|id| values[id.index()] = start[id.index()]);
        let initial = InitialStates::extending(self.interpreter.model, |id| Some(values[id.index()])).next();
        let mut trace =
            Trace { initial: initial.ok_or("the first state is not initial")?, ..Trace::default() };
        moves.try_for_each(|by| self.extend(&mut trace, by)).map(|()| trace)
    }

    fn extend(&self, trace: &mut Trace, by: &Move) -> Result<(), String> {
        let to = crate::replay::step(&self.interpreter, trace.last(), by)?;
        trace.steps.push(Step { by: by.clone(), to });
        Ok(())
    }

    /// The lasso with its loop repeated until every variable comes round, if that is soon.
    fn closed(&self, trace: &Trace) -> Result<Option<Trace>, String> {
        let Some(start) = trace.loops_to else { return Ok(None) };
        let (mut longer, mut laps) =
            (trace.clone(), HashMap::from_iter([(trace.state(start).clone(), start)]));
        while longer.steps.len() <= trace.steps.len() + MOST_UNROLLED {
            if let Some(earlier) = laps.insert(longer.last().clone(), longer.steps.len()) {
                return Ok(Some(Trace { loops_to: Some(earlier), ..longer }));
            }
            trace.steps[start..].iter().try_for_each(|step| self.extend(&mut longer, &step.by))?;
        }
        Ok(None)
    }
}
