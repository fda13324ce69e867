//! For each state of a breadth-first search, the one that first led to it, in two bits a state.
//!
//! States are numbered as they are found, so their parents' numbers never fall. Each state that is looked at
//! writes a one for each child, and then a zero.

#[derive(Default)]
pub struct Parents {
    bits: Vec<u64>,
}

impl Parents {
    /// `child` counts the states that are not initial.
    #[inline]
    pub fn add(&mut self, child: u32, parent: u32) {
        let at = child as usize + parent as usize;
        if at / 64 >= self.bits.len() {
            self.bits.resize(at / 64 + 64, 0);
        }
        self.bits[at / 64] |= 1 << (at % 64);
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.bits[..])
    }

    /// The state, its parent, and so on up to one of the first `initial_count`.
    pub fn ancestors(&self, state: u32, initial_count: u32) -> impl Iterator<Item = u32> {
        // The words in hand, and the ones in them. Ancestors lie ever further back, so one pass finds all.
        let (mut end, mut ones) =
            (self.bits.len(), self.bits.iter().map(|word| word.count_ones()).sum::<u32>());
        std::iter::successors(Some(state), move |&state| {
            let child = state.checked_sub(initial_count)?;
            while ones - self.bits[end - 1].count_ones() > child {
                end -= 1;
                ones -= self.bits[end].count_ones();
            }
            let word = self.bits[end - 1];
            let rest = (ones - word.count_ones()..child).fold(word, |rest, _| rest & (rest - 1));
            Some(((end - 1) * 64 + rest.trailing_zeros() as usize - child as usize) as u32)
        })
    }
}
