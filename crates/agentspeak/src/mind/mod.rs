//! An agent's state, and the reasoning cycle that changes it.
//!
//! The cycle is Jason's, queue for queue, so that intentions interleave as they do there: each cycle reads one
//! message, handles one event and runs one step.

mod asking;
mod events;
mod failure;
mod goals;
mod intention;
mod mail;
mod random;
mod reflection;
mod selection;
mod steps;
mod strangers;
mod waiting;

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

pub use asking::Ask;
pub use events::{Event, Trigger, duration};
use folkmoot_runtime::{Context, Exit, Machine, Step};
pub use intention::{Place, Slot};
pub use mail::{Utterance, force_named};
pub use waiting::{Alarm, Until};

use crate::body::Embodiment;
use crate::environment::Senses;
use crate::faculty::Faculty;
use crate::logic::{Beliefs, Clause, Solver};
use crate::platform::Platform;
use crate::program::{Library, Program};
use crate::term::{Symbol, Term, TriggerKind};

/// The options of an agent in a project file.
#[derive(Clone, Copy)]
pub struct Settings {
    /// 0 prints without the agent's name, and 2 shows `.log(fine, ...)`.
    pub verbosity: u8,
    /// Whether a belief event with no plan is tried again later.
    pub requeues_events: bool,
    /// Whether a plan triggered by `+b` in a body runs on the same intention.
    pub same_focus: bool,
    pub replaces_tail_calls: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { verbosity: 1, requeues_events: false, same_focus: true, replaces_tail_calls: true }
    }
}

/// All that it takes to start an agent. The instances of one declaration share it.
#[derive(Default)]
pub struct Blueprint {
    pub program: Arc<Program>,
    pub beliefs: Vec<Term>,
    pub goals: Vec<Term>,
    pub settings: Settings,
    pub is_embodied: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Alertness {
    Awake,
    /// `jag_sleeping` has been raised, and its plan may still be running.
    Dozing,
    Asleep,
}

pub struct Agent {
    pub name: Symbol,
    pub platform: Arc<Platform>,
    pub settings: Settings,
    pub beliefs: Beliefs,
    pub library: Arc<Library>,
    pub namespace_properties: Vec<(Symbol, Symbol, Term)>,
    pub body: Option<Box<Embodiment>>,
    pub senses: Option<Box<Senses>>,
    pub faculty: Option<Box<dyn Faculty>>,
    /// Taken at the first step.
    blueprint: Option<Arc<Blueprint>>,
    events: events::Events,
    pub intentions: intention::Intentions,
    ready: VecDeque<Slot>,
    /// While an atomic intention is ready or waiting, nothing else happens.
    atomic: Option<Slot>,
    /// The intention that runs a step, or whose event is being handled.
    pub current: Option<Slot>,
    waits: waiting::Waits,
    mail: mail::Mail,
    random: Option<random::JavaRandom>,
    alertness: Alertness,
    /// Set when the agent kills itself, which ends its turn.
    pub is_killed: bool,
    has_scopes: bool,
    has_goal_conditions: bool,
}

/// An agent during its turn.
pub struct Mind<'a> {
    pub me: &'a mut Agent,
    pub context: Context<'a>,
}

impl Agent {
    pub fn new(name: &str, blueprint: Arc<Blueprint>, platform: Arc<Platform>) -> Self {
        Self {
            name: name.into(),
            platform,
            settings: blueprint.settings,
            beliefs: Beliefs::default(),
            library: Arc::clone(&blueprint.program.library),
            namespace_properties: Vec::new(),
            body: None,
            senses: None,
            faculty: None,
            blueprint: Some(blueprint),
            events: Default::default(),
            intentions: Default::default(),
            ready: VecDeque::new(),
            atomic: None,
            current: None,
            waits: Default::default(),
            mail: Default::default(),
            random: None,
            alertness: Alertness::Awake,
            is_killed: false,
            has_scopes: false,
            has_goal_conditions: false,
        }
    }

    /// A new agent with the beliefs and plans of this one, and the events that no intention waits on.
    pub fn twin(&self, name: &str) -> Self {
        let blueprint = Blueprint { settings: self.settings, ..Blueprint::default() };
        let mut twin = Self::new(name, Arc::new(blueprint), Arc::clone(&self.platform));
        twin.beliefs = self.beliefs.clone();
        twin.library = Arc::clone(&self.library);
        let external = self.events.iter().filter(|event| event.intention.is_none());
        twin.events.queue = external.map(|event| Event::external(event.trigger.clone())).collect();
        twin
    }
}

thread_local! {
    /// Working memory is the thread's, so that an idle agent holds none.
    static SOLVER: Cell<Option<Box<Solver>>> = const { Cell::new(None) };
}

impl Machine for Agent {
    fn step(&mut self, context: &mut Context, budget: u32) -> Step {
        let mut solver = SOLVER.take().unwrap_or_default();
        let step = Mind { me: self, context: context.reborrow() }.run(&mut solver, budget);
        solver.trim();
        SOLVER.set(Some(solver));
        step
    }

    fn waits(&self) -> Vec<folkmoot_runtime::Wait> {
        self.describe_waits().into_iter().chain(self.faculty.iter().flat_map(|own| own.waits())).collect()
    }

    fn exit(&mut self, _: &mut Context, _: Exit) {
        self.body.iter_mut().for_each(|body| body.close());
    }
}

impl Mind<'_> {
    fn run(&mut self, solver: &mut Solver, budget: u32) -> Step {
        if let Some(blueprint) = self.me.blueprint.take() {
            self.start(solver, &blueprint);
        }
        let mut began = None;
        for cycle in 1..=budget {
            let sensed = self.sense(solver);
            self.retest_waits(solver);
            let deliberated = self.deliberate(solver);
            let acted = self.act(solver);
            self.retest_waits(solver);
            let is_stuck =
                !(sensed || deliberated || acted || self.me.waits.has_woken()) || self.has_nothing_left();
            if is_stuck && !self.fall_asleep() {
                return Step::Idle;
            }
            let is_checked = cycle >= 4 && (cycle.is_power_of_two() || cycle.is_multiple_of(128));
            if is_checked && self.has_run_long(&mut began) || self.context.should_yield() || self.me.is_killed
            {
                break;
            }
        }
        Step::Busy
    }

    /// Cycles can be heavy, and other agents have timers to meet. Virtual time stands still during a turn.
    fn has_run_long(&self, began: &mut Option<Duration>) -> bool {
        const LONG_TURN: Duration = Duration::from_micros(250);
        let now = self.context.now();
        now - *began.get_or_insert(now) > LONG_TURN
    }

    /// Whether another cycle is sure to find nothing to do.
    #[inline]
    fn has_nothing_left(&self) -> bool {
        let me = &*self.me;
        me.intentions.is_empty()
            && me.events.is_empty()
            && me.body.is_none()
            && !me.library.has_sleep_plans
            && !self.context.has_events()
    }

    fn start(&mut self, solver: &mut Solver, blueprint: &Blueprint) {
        // As in Jason, the last of a project's beliefs ends up first, unlike those of a source.
        for belief in &blueprint.beliefs {
            self.adopt_belief(solver, belief);
        }
        self.adopt(solver, &blueprint.program, &blueprint.goals);
        self.open_senses();
        self.with_faculty(|faculty, mind| faculty.start(mind));
        if blueprint.is_embodied {
            self.embody();
        }
    }

    /// Takes on the beliefs of a program, then `first_goals`, then its goals.
    pub fn adopt(&mut self, solver: &mut Solver, program: &Program, first_goals: &[Term]) {
        for clause in program.beliefs.iter().rev() {
            match clause {
                Clause::Fact(fact) => self.adopt_belief(solver, fact),
                Clause::Rule(rule) => self.me.beliefs.add_rule(rule.clone(), false),
            }
        }
        for goal in first_goals.iter().chain(&program.goals) {
            let goal = self.evaluate_initial(solver, goal);
            self.post_goal(Event::external(Trigger::new(TriggerKind::Achieve, goal)));
        }
    }

    fn adopt_belief(&mut self, solver: &mut Solver, belief: &Term) {
        let belief = self.evaluate_initial(solver, belief);
        self.believe(belief, false);
    }

    /// Each agent draws its own numbers for `b(math.random)`.
    fn evaluate_initial(&mut self, solver: &mut Solver, literal: &Term) -> Term {
        if !literal.summary().has_arithmetic() {
            return literal.clone();
        }
        let base = solver.bindings.allocate(literal.slots());
        let value = self.instantiate(solver, literal, base).and_then(|value| solver.bindings.detach(&value));
        value.unwrap_or_else(|fault| {
            self.context.warn(fault.to_string());
            literal.clone()
        })
    }

    /// Adds a detached belief, with its event in an intention of its own.
    pub fn believe(&mut self, literal: Term, last: bool) {
        if let Some(news) = self.me.beliefs.add(literal, last) {
            self.raise_external(TriggerKind::Added, news);
        }
    }

    /// Returns whether `jag_sleeping` was raised.
    #[inline]
    fn fall_asleep(&mut self) -> bool {
        if !self.me.library.has_sleep_plans {
            return false;
        }
        let was_awake = self.me.alertness == Alertness::Awake;
        self.me.alertness = if was_awake { Alertness::Dozing } else { Alertness::Asleep };
        if was_awake {
            self.raise_external(TriggerKind::Added, Symbol::SLEEPING.into());
        }
        was_awake
    }

    /// Something has come from outside.
    #[inline]
    pub(crate) fn rouse(&mut self) {
        if self.me.alertness != Alertness::Awake {
            self.me.alertness = Alertness::Awake;
            self.raise_external(TriggerKind::Added, Symbol::AWAKING.into());
        }
    }

    /// Prints a line, as `verbose` has it.
    pub fn say(&self, text: &str, line_end: &str) {
        match self.me.settings.verbosity {
            0 => self.context.console().write(&format!("{text}{line_end}")),
            _ => self.context.print(text),
        }
    }
}
