//! IC3 (Bradley, VMCAI 2011), in the form of Eén, Mishchenko and Brayton (FMCAD 2011).
//!
//! Frame i over-approximates the states within i steps, as the cubes that are blocked in it or a later one.
//! When two frames agree, theirs is an inductive invariant, which a fresh solver checks. A counterexample is
//! left to bounded model checking, which finds a shortest one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use folkmoot_circuit::Gates;
use folkmoot_model::Halt;

use crate::quest::Quest;
use crate::solver::{Budget, FALSE, Literal};
use crate::unrolling::Unrolling;
use crate::{Advance, Method};

/// Bits of the state, each with a value, in ascending order.
type Cube = Vec<(usize, bool)>;

/// One step in a solver of its own.
struct Relation<'a> {
    path: Unrolling<'a>,
    /// The state's bits before the step, and after it.
    bits: [Vec<Literal>; 2],
    steps: Literal,
    bad: Literal,
}

impl<'a> Relation<'a> {
    fn new(quest: &'a Quest<'a>, budget: &'a Budget<'a>) -> Result<Self, Halt> {
        let mut path = Unrolling::free(quest, budget, true);
        path.extend()?;
        let bits = [0, 1].map(|frame| {
            path.frames[frame].words.iter().flat_map(|word| word.bits.iter().copied()).collect()
        });
        Ok(Self { bits, steps: path.last().reached, bad: path.bad_at(0), path })
    }

    fn literals(&self, cube: &[(usize, bool)], is_next: bool) -> Vec<Literal> {
        cube.iter()
            .map(|&(bit, value)| self.bits[usize::from(is_next)][bit] * if value { 1 } else { -1 })
            .collect()
    }

    /// The clause that rules a cube out.
    fn excluding(&self, cube: &[(usize, bool)], is_next: bool) -> Vec<Literal> {
        self.literals(cube, is_next).into_iter().map(|literal| -literal).chain([FALSE]).collect()
    }

    /// The part of the cube that the last, unsatisfiable query needed.
    fn core(&self, cube: &[(usize, bool)], is_next: bool) -> Cube {
        cube.iter()
            .zip(self.literals(cube, is_next))
            .filter(|&(_, literal)| self.path.solver.was_needed(literal))
            .map(|(&bit, _)| bit)
            .collect()
    }
}

pub struct Ic3<'a> {
    quest: &'a Quest<'a>,
    budget: &'a Budget<'a>,
    search: Option<Search<'a>>,
}

struct Search<'a> {
    main: Relation<'a>,
    /// Has no frames. It widens states to cubes, and tests cubes against the initial states.
    plain: Relation<'a>,
    /// For each frame from 1 on, the literal that switches its clauses on, and its cubes.
    frames: Vec<(Literal, Vec<Cube>)>,
    /// Cubes to block: lowest frame first, then the newest.
    obligations: BinaryHeap<(Reverse<usize>, usize, Cube)>,
    made: usize,
    /// How often each bit has been in a blocked cube. The rarest are tried for dropping first.
    activity: Vec<u32>,
}

impl<'a> Ic3<'a> {
    pub fn new(quest: &'a Quest<'a>, budget: &'a Budget<'a>) -> Self {
        Self { quest, budget, search: None }
    }

    /// Whether excluding the cubes is an inductive invariant that has no bad state.
    fn is_invariant(&self, cubes: &[&Cube]) -> Result<bool, Halt> {
        let fresh = Relation::new(self.quest, self.budget)?;
        let solver = &fresh.path.solver;
        let [now, next] = [false, true]
            .map(|is_next| solver.all(cubes.iter().map(|cube| solver.any(fresh.excluding(cube, is_next)))));
        let failures = [&[fresh.path.initial, -now][..], &[now, fresh.steps, -next], &[now, fresh.bad]];
        failures.into_iter().try_fold(true, |holds, failure| Ok(holds && !solver.is_satisfiable(failure)?))
    }
}

impl Method for Ic3<'_> {
    fn advance(&mut self) -> Result<Advance, Halt> {
        let Some(search) = &mut self.search else {
            let (main, plain) =
                (Relation::new(self.quest, self.budget)?, Relation::new(self.quest, self.budget)?);
            let starts_bad = plain.path.solver.is_satisfiable(&[plain.path.initial, plain.bad])?;
            let (frames, activity) =
                (vec![(main.path.solver.input(), Vec::new())], vec![0; main.bits[0].len()]);
            self.search =
                Some(Search { main, plain, frames, obligations: BinaryHeap::new(), made: 0, activity });
            return Ok(if starts_bad { Advance::Exhausted } else { Advance::Undecided });
        };
        if let Some((Reverse(frame), _, cube)) = search.obligations.pop() {
            return Ok(if search.block(cube, frame)? { Advance::Undecided } else { Advance::Exhausted });
        }
        let top = search.frames.len();
        if search.main.path.solver.is_satisfiable(&[search.frame(top), vec![search.main.bad]].concat())? {
            let cube = search.widen(&[-search.plain.bad])?;
            search.oblige(top, cube);
            return Ok(Advance::Undecided);
        }
        let Some(fixed) = search.propagate()? else { return Ok(Advance::Undecided) };
        let frames = std::mem::take(&mut search.frames);
        let cubes: Vec<_> = frames[fixed..].iter().flat_map(|frame| &frame.1).collect();
        Ok(if self.is_invariant(&cubes)? { Advance::NoPath } else { Advance::Exhausted })
    }
}

impl Search<'_> {
    /// The assumptions under which the state lies in a frame.
    fn frame(&self, frame: usize) -> Vec<Literal> {
        frame.checked_sub(1).map_or(vec![self.main.path.initial], |at| {
            self.frames[at..].iter().map(|frame| frame.0).collect()
        })
    }

    fn oblige(&mut self, frame: usize, cube: Cube) {
        self.made += 1;
        self.obligations.push((Reverse(frame), self.made, cube));
    }

    /// The state that the main solver has found, less the bits without which the same move still makes
    /// `clause`, which is the plain solver's, false.
    fn widen(&self, clause: &[Literal]) -> Result<Cube, Halt> {
        let (main, plain) = (&self.main, &self.plain);
        let state: Cube = main.bits[0].iter().map(|&bit| main.path.solver.value(bit)).enumerate().collect();
        let inputs = main.path.steps[0].inputs().zip(plain.path.steps[0].inputs());
        let inputs = inputs.map(|(found, own)| if main.path.solver.value(found) { own } else { -own });
        let assumptions: Vec<_> = inputs.chain(plain.literals(&state, false)).collect();
        Ok(if plain.path.solver.is_satisfiable_with(&assumptions, clause)? {
            state
        } else {
            plain.core(&state, false)
        })
    }

    fn meets_initial(&self, cube: &[(usize, bool)]) -> Result<bool, Halt> {
        self.plain
            .path
            .solver
            .is_satisfiable(&[vec![self.plain.path.initial], self.plain.literals(cube, false)].concat())
    }

    /// If no state of the frame before, outside the cube, leads into it: a part of the cube of which the same
    /// is true. The cube must hold no initial state, and then neither does that part.
    fn unreachable_part(&self, cube: &[(usize, bool)], frame: usize) -> Result<Option<Cube>, Halt> {
        let assumptions =
            [self.frame(frame - 1), vec![self.main.steps], self.main.literals(cube, true)].concat();
        if self.main.path.solver.is_satisfiable_with(&assumptions, &self.main.excluding(cube, false))? {
            return Ok(None);
        }
        let mut core = self.main.core(cube, true);
        if core.len() < cube.len() && self.meets_initial(&core)? && !self.meets_initial(cube)? {
            core.extend(self.plain.core(cube, false));
            core.sort_unstable();
            core.dedup();
        }
        Ok(Some(core))
    }

    /// Blocks the cube, or obliges its predecessor to be blocked first. False if an initial state leads to it.
    fn block(&mut self, cube: Cube, frame: usize) -> Result<bool, Halt> {
        if frame == 0 || self.meets_initial(&cube)? {
            return Ok(false);
        }
        if self.frames[frame - 1..].iter().flat_map(|frame| &frame.1).any(|blocked| subsumes(blocked, &cube))
        {
            return Ok(true);
        }
        let Some(part) = self.unreachable_part(&cube, frame)? else {
            let predecessor =
                self.widen(&[self.plain.excluding(&cube, true), vec![-self.plain.steps]].concat())?;
            self.oblige(frame, cube);
            self.oblige(frame - 1, predecessor);
            return Ok(true);
        };
        let (mut part, mut frame) = (self.generalise(part, frame)?, frame);
        while frame < self.frames.len()
            && let Some(smaller) = self.unreachable_part(&part, frame + 1)?
        {
            (part, frame) = (smaller, frame + 1);
        }
        part.iter().for_each(|&(bit, _)| self.activity[bit] += 1);
        self.add(part, frame);
        if frame < self.frames.len() {
            self.oblige(frame + 1, cube);
        }
        Ok(true)
    }

    fn generalise(&self, mut cube: Cube, frame: usize) -> Result<Cube, Halt> {
        let mut candidates = cube.clone();
        candidates.sort_by_key(|&(bit, _)| self.activity[bit]);
        for dropped in candidates {
            let smaller: Cube = cube.iter().copied().filter(|&kept| kept != dropped).collect();
            if smaller.len() < cube.len() && !self.meets_initial(&smaller)? {
                cube = self.unreachable_part(&smaller, frame)?.unwrap_or(cube);
            }
        }
        Ok(cube)
    }

    fn add(&mut self, cube: Cube, frame: usize) {
        self.frames[..frame].iter_mut().for_each(|frame| frame.1.retain(|other| !subsumes(&cube, other)));
        self.main
            .path
            .solver
            .clause(&[self.main.excluding(&cube, false), vec![-self.frames[frame - 1].0]].concat());
        self.frames[frame - 1].1.push(cube);
    }

    /// Opens a frame, and moves each cube on as far as it stays blocked. Gives a frame that has become equal
    /// to the next.
    fn propagate(&mut self) -> Result<Option<usize>, Halt> {
        self.frames.push((self.main.path.solver.input(), Vec::new()));
        for frame in 1..self.frames.len() {
            for cube in self.frames[frame - 1].1.clone() {
                if self.frames[frame - 1].1.contains(&cube)
                    && let Some(part) = self.unreachable_part(&cube, frame + 1)?
                {
                    self.add(part, frame + 1);
                }
            }
            if self.frames[frame - 1].1.is_empty() {
                return Ok(Some(frame));
            }
        }
        Ok(None)
    }
}

fn subsumes(part: &Cube, whole: &Cube) -> bool {
    part.len() <= whole.len() && part.iter().all(|bit| whole.binary_search(bit).is_ok())
}
