//! The stacks of many depth-first searches over one set of states.

use foldhash::HashMap;

/// The states that one search has yet to finish.
pub type Lane = Vec<u32>;

/// Marks a state in a lane whose successors lie above it.
const EXPANDED: u32 = 1 << 31;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Colour {
    New,
    Open,
    /// Open, and some lane waits for it.
    Awaited,
    Done,
}

#[derive(Default)]
pub struct Lanes {
    colours: Vec<Colour>,
    /// No state below this number is new.
    first_new: usize,
    ready: Vec<Lane>,
    /// By the state that they wait for.
    waiting: HashMap<u32, smallvec::SmallVec<[Lane; 1]>>,
    spare: Vec<Lane>,
    /// How many are ready, waiting or handed out.
    count: usize,
    entries: usize,
}

impl Lanes {
    /// Lanes that wait for one another are on a cycle. With so many, one is suspected.
    const MOST: usize = 1 << 12;

    pub fn bytes(&self) -> usize {
        2 * (self.colours.len() + self.entries * size_of::<u32>())
    }

    /// Takes note of the states that have been stored.
    pub fn cover(&mut self, states: u32) {
        self.colours.resize(states as usize, Colour::New);
    }

    pub fn are_all_done(&self) -> bool {
        self.colours.iter().all(|&colour| colour == Colour::Done)
    }

    pub fn has_room(&self) -> bool {
        self.count < Self::MOST
    }

    /// Starts a lane at the oldest state that none has begun, if there is one.
    pub fn start(&mut self) -> bool {
        self.first_new += self.colours[self.first_new..].iter().take_while(|&&it| it != Colour::New).count();
        let is_found = self.first_new < self.colours.len();
        if is_found {
            self.start_at(self.first_new as u32);
        }
        is_found
    }

    pub fn start_at(&mut self, state: u32) {
        let lane = self.spare.pop().unwrap_or_default();
        self.count += 1;
        self.resume(lane, &[state]);
    }

    /// Takes a lane back, with the successors of the state that it gave.
    #[inline]
    pub fn resume(&mut self, mut lane: Lane, successors: &[u32]) {
        let before = lane.len();
        lane.resize(before + successors.len(), 0);
        // Without a branch, so that the colours are fetched side by side.
        let height = successors.iter().fold(before, |height, &state| {
            lane[height] = state;
            height + usize::from(self.colours[state as usize] != Colour::Done)
        });
        lane.truncate(height);
        self.entries += height - before;
        self.ready.push(lane);
    }

    /// A lane, and the state that it needs expanded.
    #[inline]
    pub fn next(&mut self) -> Option<(Lane, u32)> {
        'lanes: while let Some(mut lane) = self.ready.pop() {
            while let Some(top) = lane.last_mut() {
                let state = *top & !EXPANDED;
                let colour = &mut self.colours[state as usize];
                if *top & EXPANDED != 0 {
                    if std::mem::replace(colour, Colour::Done) == Colour::Awaited {
                        self.ready.extend(self.waiting.remove(&state).into_iter().flatten());
                    }
                } else if *colour == Colour::New {
                    (*colour, *top) = (Colour::Open, state | EXPANDED);
                    return Some((lane, state));
                } else if *colour != Colour::Done {
                    *colour = Colour::Awaited;
                    self.waiting.entry(state).or_default().push(lane);
                    continue 'lanes;
                }
                lane.pop();
                self.entries -= 1;
            }
            self.count -= 1;
            self.spare.push(lane);
        }
        None
    }
}
