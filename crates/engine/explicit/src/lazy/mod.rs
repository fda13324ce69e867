//! Local search of a concurrent game that never lists its joint moves.
//!
//! In a state, each update becomes a decision diagram over the players' moves. The players then choose one
//! at a time, and a vertex of the search is what is left of the diagrams, so choices with equal effect merge,
//! even across states. The search is depth first and guided toward the goal. Where every option must win it
//! follows just one that has not yet, as in Liu and Smolka's local algorithm (ICALP 1998).

pub(crate) mod diagram;
pub(crate) mod guide;
pub(crate) mod moves;
mod search;

use folkmoot_model::{
    Claim, Counts, Expr, Findings, Formula, Halt, InitialStates, Interpreter, Known, Model, Next, Path,
    Referee, Route,
};

use search::{Interrupt, Search};

/// Whether this search can take the model: it is concurrent, and no player has thousands of actions.
pub fn suits(model: &Model) -> bool {
    const MOST_MOVES: u64 = 4096;
    model.joint_command().is_some_and(|command| {
        command.choices.iter().all(|choice| choice.range(&model.exprs).size() <= MOST_MOVES)
    })
}

/// Decides the open properties of a model that [`suits`]. They take turns of growing length, so that a hard one
/// keeps no easy one waiting. What a turn has settled or expanded serves the next.
pub fn check(model: &Model, referee: &dyn Referee) -> Result<(), Halt> {
    let mut searches = Searches::new(model, referee);
    let mut polls_per_turn = 4usize;
    loop {
        let open: Vec<_> =
            (0..model.properties.len()).filter(|&property| referee.is_open(property)).collect();
        if open.is_empty() {
            return Ok(());
        }
        for &property in &open {
            (searches.property, searches.polls_left) =
                (property, if open.len() > 1 { polls_per_turn } else { usize::MAX });
            match searches.decide(property) {
                Err(Halt::Stopped) if !referee.is_open(property) || searches.polls_left == 0 => {}
                outcome => outcome?,
            }
        }
        polls_per_turn = polls_per_turn.saturating_mul(4);
    }
}

/// Counts the reachable states of a model that [`suits`], by looking for a goal that is nowhere.
pub fn count(model: &Model, referee: &dyn Referee) -> Result<Counts, Halt> {
    let mut model = model.clone();
    let nowhere = model.atom(Expr::FALSE);
    let formula = model.on_some_path(Path::Eventually(nowhere), String::new());
    model.properties = vec![folkmoot_model::Property::new(String::new(), formula)];
    let mut searches = Searches::new(&model, referee);
    let mut initial_states = 0u64;
    for state in InitialStates::new(&model) {
        initial_states += 1;
        searches.holds_initially(formula, &state)?;
    }
    Ok(Counts {
        states: searches.states.into(),
        initial_states: initial_states.into(),
        data_states: searches.states.into(),
    })
}

/// One search for each temporal claim. Each keeps what it has settled from one question to the next.
struct Searches<'a> {
    model: &'a Model,
    referee: &'a dyn Referee,
    interpreter: Interpreter<'a>,
    /// `None` before a claim's first question, and while its search runs.
    by_claim: Vec<Option<Box<Search<'a>>>>,
    /// The memory of each.
    bytes: Vec<usize>,
    property: usize,
    states: u64,
    work_since_poll: usize,
    /// In the present turn.
    polls_left: usize,
}

impl<'a> Searches<'a> {
    const WORK_BETWEEN_POLLS: usize = 1 << 10;

    fn new(model: &'a Model, referee: &'a dyn Referee) -> Self {
        let (by_claim, bytes) =
            ((0..model.claim_count()).map(|_| None).collect(), vec![0; model.claim_count()]);
        Self {
            model,
            referee,
            interpreter: Interpreter::new(model),
            by_claim,
            bytes,
            property: 0,
            states: 0,
            work_since_poll: 0,
            polls_left: usize::MAX,
        }
    }

    fn decide(&mut self, property: usize) -> Result<(), Halt> {
        let (mut initial, referee) = (InitialStates::new(self.model), self.referee);
        loop {
            self.poll()?;
            match initial.advance() {
                Next::State(state)
                    if !self.holds_initially(self.model.properties[property].formula, state)? =>
                {
                    break referee.violated(property, state, self);
                }
                Next::State(_) | Next::Searching => {}
                Next::Done => break referee.holds(property, self),
            }
        }
        Ok(())
    }

    fn holds_initially(&mut self, formula: Formula, state: &[i32]) -> Result<bool, Halt> {
        self.check_property(state).and_then(|()| self.holds(formula, state)).map_err(|interrupt| {
            match interrupt {
                Interrupt::Halt(halt) => halt,
                Interrupt::Hazard(route) => {
                    self.referee.met(Route { initial: state.to_vec(), ..route });
                    Halt::Stopped
                }
            }
        })
    }

    fn check_property(&self, state: &[i32]) -> Result<(), Interrupt> {
        let hazards = &self.model.properties[self.property].hazards;
        self.interpreter.check(hazards, state, &[]).map_err(|_| Interrupt::Hazard(Route::default()))
    }

    fn holds(&mut self, formula: Formula, state: &[i32]) -> Result<bool, Interrupt> {
        let truth = match self.model.claim(formula.claim) {
            Claim::Atom(atom) => self.interpreter.holds(*atom, state),
            Claim::DeadEnd => false,
            Claim::All(parts) => parts
                .iter()
                .try_fold(true, |all, &part| Ok::<_, Interrupt>(all && self.holds(part, state)?))?,
            Claim::Temporal(temporal) => {
                let stored = self.by_claim[formula.claim].take();
                let mut search =
                    stored.unwrap_or_else(|| Box::new(Search::new(self.model, formula.claim, temporal)));
                let outcome = search.solve(state, self);
                self.by_claim[formula.claim] = Some(search);
                outcome?
            }
        };
        Ok(truth != formula.negated)
    }

    fn poll(&mut self) -> Result<(), Halt> {
        self.work_since_poll = 0;
        self.referee.progress(self.states, None);
        self.referee.poll(self.bytes.iter().sum())?;
        self.polls_left -= 1;
        if self.polls_left > 0 && self.referee.is_open(self.property) { Ok(()) } else { Err(Halt::Stopped) }
    }
}

impl Findings for Searches<'_> {
    fn lookup(&mut self, claim: usize, steps_left: u32, state: &[i32]) -> Known {
        self.by_claim[claim].as_mut().map_or(Known::Unknown, |search| search.lookup(state, steps_left))
    }
}
