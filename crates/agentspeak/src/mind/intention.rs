//! Intentions: stacks of plans under way.

use std::ops::{Index, IndexMut};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use smallvec::SmallVec;

use super::Trigger;
use super::waiting::Wait;
use crate::code::Code;
use crate::logic::{Bindings, Cells, Solver};
use crate::program::{Body, END, Plan, Step};
use crate::term::Term;

/// Where an intention is kept. It is reused once the intention ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Slot(u32);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Place {
    #[default]
    Vacant,
    /// In no queue: running a step, or on its way to one.
    InHand,
    Ready,
    /// Its event is waiting to be handled.
    Deliberating,
    Waiting,
    /// Its wait is over, and it will be ready in the next cycle.
    Woken,
    /// It would be ready, but is suspended.
    Held,
}

#[derive(Default)]
pub struct Intention {
    pub id: u32,
    pub place: Place,
    pub is_suspended: bool,
    pub frames: Vec<Frame>,
    /// The depth of the lowest atomic frame.
    atomic_from: Option<u32>,
    pub wait: Option<Box<Wait>>,
    /// The forks that this is a branch of, outermost first.
    pub forks: Vec<Arc<Fork>>,
    /// If this is a copy made to run a sub-plan: the original's id, and the depth of the enclosing goal.
    pub copy_of: Option<(u32, u32)>,
}

pub struct Fork {
    pub waits_for_all: bool,
    /// How many frames the branches have in common.
    pub shared_frames: usize,
    pub unfinished: AtomicUsize,
}

/// A plan under way.
#[derive(Clone)]
pub struct Frame {
    pub plan: Code<Plan>,
    pub trigger: Trigger,
    /// The plan's variables, and from `goal_base` on those of the trigger.
    pub cells: Cells,
    pub goal_base: u32,
    pub step: u32,
    /// Where to go on when the current step is done.
    pub next: u32,
    /// The cells that were free in the subgoal now being pursued.
    pub awaited: SmallVec<[u32; 4]>,
    pub ties: Option<Box<Ties>>,
}

/// What few frames need.
#[derive(Clone, Default)]
pub struct Ties {
    /// For a failure plan, the depth of the goal that failed: its end pops all from there up.
    pub unwind_to: Option<usize>,
    /// After tail calls, what each cell that the caller awaits has become: a value, or a variable of the trigger.
    pub results: Option<Vec<Option<Term>>>,
    /// The alarm for `hard_deadline`.
    pub deadline: Option<u64>,
    /// The bindings that sub-plans start from.
    pub scope_cells: Option<Cells>,
    /// For a sub-plan, the depth of the frame that it belongs to.
    pub scope: Option<u32>,
    /// The loops and spliced steps under way, outermost first.
    pub control: Vec<Control>,
}

#[derive(Clone)]
pub enum Control {
    /// The bindings from before a loop, and for `for` the search that it draws on.
    Loop { before: Cells, search: Option<Box<Solver>> },
    /// Steps held by a variable, and where to go on after them.
    Splice { body: Arc<Body>, then: u32 },
}

impl Frame {
    #[inline]
    pub fn control(&self) -> &[Control] {
        self.ties.as_ref().map_or(&[], |ties| &ties.control)
    }

    pub fn control_mut(&mut self) -> &mut Vec<Control> {
        &mut self.ties.get_or_insert_default().control
    }

    pub fn scope(&self) -> Option<u32> {
        self.ties.as_ref()?.scope
    }

    /// The steps held by a variable, if those are running.
    #[inline]
    pub fn splice(&self) -> Option<&Arc<Body>> {
        self.control().iter().rev().find_map(|control| match control {
            Control::Splice { body, .. } => Some(body),
            Control::Loop { .. } => None,
        })
    }

    pub fn current_step(&self) -> Option<&Step> {
        self.splice().map_or(&self.plan.body, |body| body).steps.get(self.step as usize)
    }

    #[inline]
    pub fn go_to(&mut self, step: u32) {
        self.step = step;
        while self.step == END
            && let Some(&Control::Splice { then, .. }) = self.control().last()
        {
            self.control_mut().pop();
            self.step = then;
        }
    }

    #[inline]
    pub fn advance(&mut self) {
        self.go_to(self.next);
    }

    #[inline]
    pub fn unwind_to(&self) -> Option<usize> {
        self.ties.as_ref()?.unwind_to
    }

    pub fn with_bindings<T>(&mut self, work: impl FnOnce(&mut Bindings) -> T) -> T {
        let mut bindings = Bindings::default();
        bindings.swap_cells(&mut self.cells);
        let result = work(&mut bindings);
        bindings.swap_cells(&mut self.cells);
        result
    }
}

impl Intention {
    #[inline]
    pub fn is_atomic(&self) -> bool {
        self.atomic_from.is_some_and(|depth| (depth as usize) < self.frames.len())
    }

    #[inline(always)]
    pub fn push(&mut self, frame: impl FnOnce() -> Frame) -> &mut Frame {
        let (depth, was_atomic) = (self.frames.len(), self.is_atomic());
        if self.frames.capacity() == 0 {
            self.frames.reserve_exact(1);
        }
        // Unlike `push`, this makes room first, so that the frame is built where it stays.
        self.frames.extend(std::iter::once_with(frame));
        let frame = &mut self.frames[depth];
        if !was_atomic {
            self.atomic_from = frame.plan.is_atomic.then_some(depth as u32);
        }
        frame
    }

    #[inline]
    pub fn top(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("an intention that runs or waits has a plan")
    }

    pub fn is_in(&self, fork: &Arc<Fork>) -> bool {
        self.forks.iter().any(|own| Arc::ptr_eq(own, fork))
    }
}

#[derive(Default)]
pub struct Intentions {
    slots: Vec<Intention>,
    vacant: Vec<Slot>,
    made: u32,
}

impl Intentions {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.vacant.len() == self.slots.len()
    }

    #[inline]
    pub fn create(&mut self) -> Slot {
        let slot = self.vacant.pop().unwrap_or_else(|| {
            if self.slots.is_empty() {
                self.slots.reserve_exact(1);
            }
            self.slots.push(Intention::default());
            Slot(self.slots.len() as u32 - 1)
        });
        self.made = self.made.wrapping_add(1);
        (self[slot].id, self[slot].place) = (self.made, Place::InHand);
        slot
    }

    /// A new intention with the stack of another.
    pub fn duplicate(&mut self, original: Slot) -> Slot {
        let copy = self.create();
        let original = &self[original];
        let same = (original.frames.clone(), original.atomic_from, original.forks.clone(), original.copy_of);
        let made = &mut self[copy];
        (made.frames, made.atomic_from, made.forks, made.copy_of) = same;
        copy
    }

    #[inline]
    pub fn vacate(&mut self, slot: Slot) {
        const FRAMES_KEPT: usize = 8;
        let intention = &mut self[slot];
        intention.frames.clear();
        intention.frames.shrink_to(FRAMES_KEPT);
        intention.forks.clear();
        (intention.place, intention.is_suspended, intention.copy_of) = (Place::Vacant, false, None);
        self.vacant.push(slot);
    }

    /// The living intentions that `wanted` accepts, oldest first.
    pub fn select(&self, wanted: impl Fn(&Intention) -> bool) -> Vec<Slot> {
        let slots = (0..self.slots.len() as u32).map(Slot);
        let mut slots: Vec<_> =
            slots.filter(|&slot| self[slot].place != Place::Vacant && wanted(&self[slot])).collect();
        slots.sort_by_key(|&slot| self[slot].id);
        slots
    }
}

impl Index<Slot> for Intentions {
    type Output = Intention;

    #[inline]
    fn index(&self, slot: Slot) -> &Intention {
        &self.slots[slot.0 as usize]
    }
}

impl IndexMut<Slot> for Intentions {
    #[inline]
    fn index_mut(&mut self, slot: Slot) -> &mut Intention {
        &mut self.slots[slot.0 as usize]
    }
}
