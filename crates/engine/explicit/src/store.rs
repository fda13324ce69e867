//! A set of equally long keys, numbered in the order of their arrival.
//!
//! The keys lie end to end in one array. An open-addressed table holds each key's hash beside its number,
//! so a miss seldom touches the keys and growing never does. Whole keys are compared: nothing is lost to a
//! collision. Unlike a general hash table, it lets a batch of lookups prefetch their slots.

use folkmoot_model::Halt;

pub struct Store<T> {
    width: usize,
    keys: Vec<T>,
    len: u32,
    /// The hash in the high half, and the number plus one in the low half. Zero is free.
    slots: Vec<u64>,
    /// Whether keys fit in 32 bits, where the hash is a bijection and so settles equality alone.
    is_narrow: bool,
}

impl<T: Copy + Eq + Into<u64>> Store<T> {
    /// The top bit of a number is left to its users.
    const MOST_KEYS: usize = (1 << 31) - 2;

    pub fn new(width: usize) -> Self {
        Self { width, keys: Vec::new(), len: 0, slots: vec![0; 256], is_narrow: false }
    }

    /// For keys that use only their lowest `bits` bits.
    pub fn of_bits(width: usize, bits: u32) -> Self {
        Self { is_narrow: width == 1 && bits <= 32, ..Self::new(width) }
    }

    pub fn len(&self) -> u32 {
        self.len
    }

    #[inline]
    pub fn key(&self, number: u32) -> &[T] {
        &self.keys[number as usize * self.width..][..self.width]
    }

    /// The most memory that it needs while `more` keys are added, old copies included.
    pub fn bytes_with(&self, more: usize) -> Result<usize, Halt> {
        let count = self.len as usize + more;
        if count > Self::MOST_KEYS {
            return Err(Halt::Beyond(format!("there are more than {} states", Self::MOST_KEYS)));
        }
        let keys = count * self.width;
        let copies = if keys > self.keys.capacity() { 2 } else { 1 };
        let tables = if self.is_crowded(count) { 3 } else { 1 };
        Ok(copies * keys * size_of::<T>() + tables * size_of_val(&self.slots[..]))
    }

    #[inline]
    pub fn hash(&self, key: &[T]) -> u32 {
        if self.is_narrow {
            let mixed = (key[0].into() as u32).wrapping_mul(0x9e37_79b1);
            return (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b);
        }
        let fold = |a: u64, b: u64| {
            let product = u128::from(a ^ 0x2d35_8dcc_aa6c_78a5) * u128::from(b ^ 0x9e37_79b9_7f4a_7c15);
            (product as u64 ^ (product >> 64) as u64).wrapping_add(a)
        };
        let (pairs, rest) = key.as_chunks::<2>();
        let hash = pairs.iter().fold(0, |hash: u64, &[a, b]| fold(hash.rotate_left(23) ^ a.into(), b.into()));
        (fold(hash ^ rest.first().map_or(0, |&last| last.into()), 0) >> 32) as u32
    }

    #[inline]
    pub fn prefetch(&self, hash: u32) {
        let _slot: *const u64 = &self.slots[self.home(hash)];
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch is only a hint, and SSE is part of x86-64.
        unsafe {
            std::arch::x86_64::_mm_prefetch(_slot.cast(), std::arch::x86_64::_MM_HINT_T0);
        }
    }

    pub fn find(&self, key: &[T]) -> Option<u32> {
        self.find_hashed(key, self.hash(key))
    }

    #[inline]
    pub fn find_hashed(&self, key: &[T], hash: u32) -> Option<u32> {
        self.probe(key, hash).ok()
    }

    /// The key's number, and whether it is new.
    pub fn insert(&mut self, key: &[T]) -> (u32, bool) {
        self.insert_hashed(key, self.hash(key))
    }

    #[inline]
    pub fn insert_hashed(&mut self, key: &[T], hash: u32) -> (u32, bool) {
        let free = match self.probe(key, hash) {
            Ok(number) => return (number, false),
            Err(free) => free,
        };
        match key {
            [word] => self.keys.push(*word),
            _ => self.keys.extend_from_slice(key),
        }
        self.len += 1;
        self.slots[free] = u64::from(hash) << 32 | u64::from(self.len);
        if self.is_crowded(self.len as usize) {
            self.grow();
        }
        (self.len - 1, true)
    }

    fn is_crowded(&self, count: usize) -> bool {
        count > self.slots.len() / 4 * 3
    }

    /// The top bits of the hash, so that growing reads and writes the tables in order.
    #[inline]
    fn home(&self, hash: u32) -> usize {
        ((u64::from(hash) * self.slots.len() as u64) >> 32) as usize
    }

    /// The key's number, or else the free slot where it belongs.
    #[inline]
    fn probe(&self, key: &[T], hash: u32) -> Result<u32, usize> {
        let mut at = self.home(hash);
        loop {
            let slot = self.slots[at];
            let Some(number) = (slot as u32).checked_sub(1) else { return Err(at) };
            if (slot >> 32) as u32 == hash
                && (self.is_narrow || self.key(number).iter().zip(key).all(|(a, b)| a == b))
            {
                return Ok(number);
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
    }

    #[cold]
    fn grow(&mut self) {
        let size = self.slots.len() * 2;
        for slot in std::mem::replace(&mut self.slots, vec![0; size]).into_iter().filter(|&slot| slot != 0) {
            let mut at = self.home((slot >> 32) as u32);
            while self.slots[at] != 0 {
                at = (at + 1) & (size - 1);
            }
            self.slots[at] = slot;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_keep_their_numbers_as_the_table_grows() {
        for (mut store, width) in [(Store::<u64>::of_bits(1, 32), 1), (Store::new(3), 3)] {
            let key = |n: u32| vec![u64::from(n) * 4096; width];
            (0..50_000).for_each(|n| assert_eq!(store.insert(&key(n)), (n, true)));
            (0..50_000)
                .for_each(|n| assert_eq!((store.insert(&key(n)), store.key(n)), ((n, false), &key(n)[..])));
            assert_eq!(store.find(&vec![1; width]), None);
        }
    }
}
