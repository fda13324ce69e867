//! External actions and percepts: the user's environment, and the WhitePages of KQML-S.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use folkmoot_runtime::Handle;

use crate::body::Frame;
use crate::fault::{Fallible, Fault};
use crate::logic::Bindings;
use crate::mind::Mind;
use crate::platform::{guarded, lock};
use crate::term::{Annotations, Symbol, Term, TriggerKind};

/// The world that agents act on and perceive.
pub trait Environment: Send + 'static {
    /// Sets the first percepts. An environment that changes by itself keeps `scene`, to update it from a thread
    /// or a Rust agent.
    fn start(&mut self, _percepts: &mut Percepts, _scene: Scene) {}

    /// Carries out an external action. A fault fails the agent's step.
    fn act(&mut self, agent: &str, action: &Term, percepts: &mut Percepts) -> Result<(), Fault>;
}

/// What the agents can perceive. They believe it with `source(percept)` for as long as it is here.
#[derive(Default)]
pub struct Percepts {
    common: BTreeSet<Term>,
    agents: BTreeMap<String, Perceiver>,
    is_common_changed: bool,
    changed: BTreeSet<String>,
}

#[derive(Default)]
struct Perceiver {
    own: BTreeSet<Term>,
    /// Shared with the agent, once that has started.
    is_stale: Option<Arc<AtomicBool>>,
}

impl Percepts {
    /// Adds a literal that every agent perceives.
    pub fn add(&mut self, percept: Term) {
        self.is_common_changed |= self.common.insert(percept);
    }

    /// Removes the common percepts that `pattern` matches: `at(robot,_)`, say.
    pub fn remove(&mut self, pattern: &Term) {
        self.is_common_changed |= remove_matches(&mut self.common, pattern);
    }

    pub fn add_for(&mut self, agent: &str, percept: Term) {
        if self.agents.entry(agent.into()).or_default().own.insert(percept) {
            self.changed.insert(agent.into());
        }
    }

    pub fn remove_for(&mut self, agent: &str, pattern: &Term) {
        if self.agents.get_mut(agent).is_some_and(|perceiver| remove_matches(&mut perceiver.own, pattern)) {
            self.changed.insert(agent.into());
        }
    }

    /// Removes all percepts, the common ones and each agent's own.
    pub fn clear(&mut self) {
        self.common.clear();
        self.agents.values_mut().for_each(|perceiver| perceiver.own.clear());
        self.is_common_changed = true;
    }

    /// Wakes the agents whose percepts have changed.
    fn publish(&mut self, system: &Handle) {
        let wake = |(name, perceiver): (&String, &Perceiver)| {
            if perceiver.is_stale.as_ref().is_some_and(|is_stale| !is_stale.swap(true, Ordering::AcqRel)) {
                let _ = system.signal(name, ());
            }
        };
        let changed = std::mem::take(&mut self.changed);
        match std::mem::take(&mut self.is_common_changed) {
            true => self.agents.iter().for_each(wake),
            false => changed.iter().filter_map(|name| self.agents.get_key_value(name)).for_each(wake),
        }
    }
}

fn remove_matches(percepts: &mut BTreeSet<Term>, pattern: &Term) -> bool {
    let (before, mut bindings) = (percepts.len(), Bindings::default());
    bindings.allocate(pattern.slots());
    if !percepts.remove(pattern) {
        percepts.retain(|percept| !bindings.could_match(pattern, percept));
    }
    percepts.len() < before
}

/// Changes percepts from outside an action.
#[derive(Clone)]
pub struct Scene {
    percepts: Arc<Mutex<Percepts>>,
    system: Handle,
}

impl Scene {
    /// Agents see all of `change` or none of it. An environment's own methods use the percepts that they are
    /// given instead, since those are locked meanwhile.
    pub fn update<T>(&self, change: impl FnOnce(&mut Percepts) -> T) -> T {
        let mut percepts = lock(&self.percepts);
        let result = change(&mut percepts);
        percepts.publish(&self.system);
        result
    }

    /// The system, which [`Handle::hold`] keeps running while more percepts may come.
    pub fn system(&self) -> &Handle {
        &self.system
    }
}

pub(crate) struct World {
    environment: Mutex<Box<dyn Environment>>,
    scene: Scene,
}

impl World {
    pub fn new(mut environment: Box<dyn Environment>, system: Handle) -> Self {
        let scene = Scene { percepts: Arc::default(), system };
        scene.update(|percepts| environment.start(percepts, scene.clone()));
        Self { environment: Mutex::new(environment), scene }
    }
}

/// What one agent has perceived.
pub(crate) struct Senses {
    is_stale: Arc<AtomicBool>,
    seen: BTreeSet<Term>,
}

impl Mind<'_> {
    pub(crate) fn open_senses(&mut self) {
        if let Some(world) = &self.me.platform.world {
            let is_stale = Arc::new(AtomicBool::new(true));
            let mut percepts = lock(&world.scene.percepts);
            percepts.agents.entry(self.context.name().to_string()).or_default().is_stale =
                Some(Arc::clone(&is_stale));
            self.me.senses = Some(Box::new(Senses { is_stale, seen: BTreeSet::new() }));
        }
    }

    /// Brings the beliefs up to date with the percepts. Returns whether those had changed.
    pub(crate) fn perceive(&mut self) -> bool {
        let (Some(world), Some(senses)) = (&self.me.platform.world, &mut self.me.senses) else {
            return false;
        };
        if !senses.is_stale.load(Ordering::Acquire) {
            return false;
        }
        let percepts = lock(&world.scene.percepts);
        senses.is_stale.store(false, Ordering::Release);
        let own =
            percepts.agents.get(&**self.context.name()).into_iter().flat_map(|perceiver| &perceiver.own);
        let present: BTreeSet<Term> =
            percepts.common.iter().chain(own).filter(|percept| percept.is_literal()).cloned().collect();
        drop(percepts);
        let perceived = |percept: &Term| percept.annotated(&Annotations::Source(Symbol::PERCEPT));
        let gone: Vec<_> = senses.seen.difference(&present).map(perceived).collect();
        let new: Vec<_> = present.difference(&senses.seen).map(perceived).collect();
        senses.seen = present;
        for percept in gone {
            let mut bindings = Bindings::default();
            bindings.allocate(percept.slots());
            if let Ok(Some(removed)) = self.me.beliefs.remove(&percept, &mut bindings) {
                self.raise_external(TriggerKind::Removed, removed);
            }
        }
        new.into_iter().for_each(|percept| self.believe(percept, false));
        true
    }

    pub(crate) fn act_externally(&mut self, bindings: &mut Bindings, action: &Term) -> Fallible<()> {
        self.context.note("action", action);
        let name = action.functor().unwrap_or(Symbol::NONE).text();
        let platform = &self.me.platform;
        match (&*name, action.arguments(), &platform.world) {
            ("update_location", [_, _], _) if platform.has_white_pages => {
                self.update_location(action.arguments())
            }
            ("get_location", [agent, region], _) if platform.has_white_pages => {
                let found = self.location(agent)?;
                let elsewhere =
                    || Fault::new("action_failed", format!("{agent} is in {found}, not in {region}"));
                bindings.unifies((region, 0), (&found, 0))?.then_some(()).ok_or_else(elsewhere)
            }
            ("use" | "free" | "grab" | "release", [artifact], None) if self.me.body.is_some() => {
                self.command_body(Frame::interact(&name, artifact))
            }
            (.., Some(world)) => {
                let (action, mut environment) = (bindings.detach(action)?, lock(&world.environment));
                world.scene.update(|percepts| {
                    guarded(&name, || environment.act(self.context.name(), &action, percepts))
                })
            }
            _ => Err(Fault::new("action_failed", "no environment configured!")
                .with_annotations([Term::atom("noenv")])),
        }
    }

    pub(crate) fn update_location(&mut self, agent_and_region: &[Term]) -> Fallible<()> {
        let (agent, region) = (self.receiver(&agent_and_region[0])?, &agent_and_region[1]);
        if !region.is_ground() {
            return Err(Fault::wrong_arguments(format!("the region {region} has no value")));
        }
        self.context.place(&agent.text(), &region.text());
        Ok(())
    }

    pub(crate) fn location(&self, agent: &Term) -> Fallible<Term> {
        Ok(Term::atom(self.context.region_of(&self.receiver(agent)?.text()).as_deref().unwrap_or("unknown")))
    }
}
