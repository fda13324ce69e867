//! Running engines side by side, inside one budget of threads and memory. The first verdict on a property
//! stands, and the engine that reached it works out the evidence.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use folkmoot_explicit::explain;
use folkmoot_model::simplify::{Slice, merge_moves};
use folkmoot_model::{Counts, Evidence, Findings, Halt, Model, Referee, Route, Verdict};

use crate::entrants::Entrant;
use crate::turns::Turns;
use crate::{Control, Options};

/// Engines recurse once for each player, each level of a formula and each level of a diagram.
const STACK_BYTES: usize = 32 << 20;

/// Small questions are answered by then, and setting up a symbolic engine would only delay them.
const HEAD_START: Duration = Duration::from_millis(1);

pub enum Event {
    Decided { property: usize, verdict: Verdict, engine: &'static str },
    Explained { property: usize, evidence: Result<Evidence, Halt> },
    Counted(Counts),
    Met(Route),
    Ended(Result<(), Halt>),
    Panicked(Box<dyn Any + Send>),
    Interrupted,
}

struct Shared {
    slice: Arc<Slice>,
    /// What the engines search, if it has fewer moves. Evidence must answer every move, so it uses the slice.
    merged: Option<Model>,
    options: Options,
    control: Control,
    open: Vec<AtomicBool>,
    is_over: AtomicBool,
    /// The memory of each engine, and of the evidence that it is working out.
    bytes: Vec<[AtomicUsize; 2]>,
    turns: Turns,
}

pub struct Race {
    shared: Arc<Shared>,
    events: Receiver<Event>,
    running: usize,
}

impl Race {
    pub fn start(slice: &Arc<Slice>, entrants: Vec<Entrant>, options: &Options, control: &Control) -> Self {
        let (sender, events) = channel();
        control.attach(sender.clone());
        let favourite = entrants
            .iter()
            .position(|entrant| entrant.engine == "explicit")
            .filter(|_| slice.model.scheduler.is_some());
        // On a game the explicit engine enters twice, so the other gets part of a second share.
        let weight =
            |entrant: &Entrant| if favourite.is_none() && entrant.engine != "explicit" { 1.25 } else { 1.0 };
        let shared = Arc::new(Shared {
            merged: options.simplify.then(|| merge_moves(&slice.model)).flatten(),
            slice: Arc::clone(slice),
            options: options.clone(),
            control: control.clone(),
            open: slice.model.properties.iter().map(|_| AtomicBool::new(true)).collect(),
            is_over: AtomicBool::new(false),
            bytes: entrants.iter().map(|_| Default::default()).collect(),
            turns: Turns::new(entrants.iter().map(weight), favourite, options.threads),
        });
        let (running, has_explicit) =
            (entrants.len(), entrants.iter().any(|entrant| entrant.engine == "explicit"));
        for (number, entrant) in entrants.into_iter().enumerate() {
            let seat =
                Seat { shared: Arc::clone(&shared), events: sender.clone(), number, engine: entrant.engine };
            let spawned = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
                if has_explicit && entrant.engine != "explicit" {
                    std::thread::sleep(HEAD_START);
                }
                seat.run(entrant)
            });
            if spawned.is_err() {
                shared.turns.leave(number);
                let _ = sender.send(Event::Ended(Err(Halt::OutOfMemory)));
            }
        }
        Self { shared, events, running }
    }

    /// `None` once every engine has ended, or the race has been stopped.
    pub fn next_event(&mut self) -> Option<Event> {
        if self.running == 0 || self.shared.control.stopped().is_some() {
            return None;
        }
        match self.events.recv().ok()? {
            Event::Interrupted => None,
            Event::Panicked(payload) => resume_unwind(payload),
            event => {
                self.running -= usize::from(matches!(event, Event::Ended(_)));
                Some(event)
            }
        }
    }
}

impl Drop for Race {
    fn drop(&mut self) {
        self.shared.is_over.store(true, Relaxed);
    }
}

/// One engine's place in a race.
struct Seat {
    shared: Arc<Shared>,
    events: Sender<Event>,
    number: usize,
    engine: &'static str,
}

impl Seat {
    fn run(self, entrant: Entrant) {
        let Shared { slice, merged, options, .. } = &*self.shared;
        let model = merged.as_ref().unwrap_or(&slice.model);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            self.poll(0).and_then(|()| (entrant.work)(model, options, &self))
        }));
        self.shared.bytes[self.number][0].store(0, Relaxed);
        self.shared.turns.leave(self.number);
        self.tell(match outcome {
            Ok(Ok(Some(counts))) => Event::Counted(counts),
            Ok(ending) => Event::Ended(ending.map(drop)),
            Err(payload) => Event::Panicked(payload),
        });
    }

    fn tell(&self, event: Event) {
        // Nobody listens once the race is over.
        let _ = self.events.send(event);
    }

    /// When the engines together want too much memory, the one that wants most gives up.
    fn account(&self, part: usize, bytes: usize) -> Result<(), Halt> {
        let Shared { bytes: all, options, turns, is_over, .. } = &*self.shared;
        turns.take(self.number, bytes.saturating_sub(all[self.number][part].load(Relaxed)));
        if is_over.load(Relaxed) {
            return Err(Halt::Stopped);
        }
        all[self.number][part].store(bytes, Relaxed);
        let used = |seat: &[AtomicUsize; 2]| seat[0].load(Relaxed).saturating_add(seat[1].load(Relaxed));
        let is_greediest = all.iter().all(|other| used(other) <= used(&all[self.number]));
        if is_greediest && all.iter().map(used).fold(0, usize::saturating_add) > options.memory {
            Err(Halt::OutOfMemory)
        } else {
            Ok(())
        }
    }

    fn decide(&self, property: usize, refuted_in: Option<&[i32]>, findings: &mut dyn Findings) {
        let Shared { slice, options, open, .. } = &*self.shared;
        if !open[property].swap(false, Relaxed) {
            return;
        }
        let verdict = if refuted_in.is_some() { Verdict::Violated } else { Verdict::Holds };
        self.tell(Event::Decided { property, verdict, engine: self.engine });
        let (formula, poll) = (slice.model.properties[property].formula, |bytes| self.account(1, bytes));
        let evidence =
            explain(&slice.model, &slice.kept, formula, refuted_in, findings, options.evidence, &poll);
        self.tell(Event::Explained { property, evidence });
    }
}

impl Referee for Seat {
    fn poll(&self, bytes: usize) -> Result<(), Halt> {
        self.account(0, bytes)
    }

    fn threads(&self) -> usize {
        self.shared.turns.share()
    }

    fn memory(&self) -> usize {
        self.shared.options.memory
    }

    fn progress(&self, states: u64, depth: Option<u32>) {
        self.shared.turns.note_progress(self.number, states);
        if !self.shared.is_over.load(Relaxed) {
            self.shared.control.advance(states, depth);
        }
    }

    fn is_open(&self, property: usize) -> bool {
        self.shared.open.get(property).is_none_or(|open| open.load(Relaxed))
    }

    fn holds(&self, property: usize, findings: &mut dyn Findings) {
        self.decide(property, None, findings);
    }

    fn violated(&self, property: usize, initial: &[i32], findings: &mut dyn Findings) {
        self.decide(property, Some(initial), findings);
    }

    fn met(&self, route: Route) {
        self.tell(Event::Met(route));
    }
}
