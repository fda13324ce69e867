//! A set of equally long keys, numbered in the order of their arrival.
//!
//! The keys lie end to end in one array, and a table of 32-bit slots finds their numbers: 5 to 10 bytes a key.
//! The bits of a slot that a number cannot need hold part of the hash, so a miss seldom touches the keys.
//! Whole keys are compared: nothing is lost to a collision. Unlike a general hash table, it lets a batch of
//! lookups prefetch their slots and then their keys, and it never holds two tables at once.

use folkmoot_model::Halt;
use wide::u32x8;

const SLOTS: usize = 8;
/// How many lookups ahead memory is fetched.
pub const PREFETCH_DISTANCE: usize = 16;

pub struct Store<T> {
    width: usize,
    keys: Vec<T>,
    len: u32,
    /// Each fills from its start, and overflows into the next. A slot holds a number plus one; zero is free.
    buckets: Vec<u32x8>,
    /// The bits of a slot that hold a hash.
    tag_mask: u32,
}

impl<T: Copy + Eq + Into<u64>> Store<T> {
    /// The top bit of a number is left to its users.
    const MOST_KEYS: usize = (1 << 31) - 2;

    pub fn new(width: usize) -> Self {
        let mut store = Self { width, keys: Vec::new(), len: 0, buckets: Vec::new(), tag_mask: 0 };
        store.rebuild(32);
        store
    }

    pub fn len(&self) -> u32 {
        self.len
    }

    #[inline]
    pub fn key(&self, number: u32) -> &[T] {
        &self.keys[number as usize * self.width..][..self.width]
    }

    /// The most memory that it needs while `more` keys are added, an old copy of the keys included.
    pub fn bytes_with(&self, more: usize) -> Result<usize, Halt> {
        let count = self.len as usize + more;
        if count > Self::MOST_KEYS {
            return Err(Halt::Beyond(format!("there are more than {} states", Self::MOST_KEYS)));
        }
        let keys = count * self.width;
        let copies = if keys > self.keys.capacity() { 2 } else { 1 };
        let tables = if self.is_crowded(count) { 2 } else { 1 };
        Ok(copies * keys * size_of::<T>() + tables * size_of_val(&self.buckets[..]))
    }

    #[inline]
    pub fn prefetch_key(&self, number: u32) {
        prefetch(self.keys.as_ptr().wrapping_add(number as usize * self.width));
    }

    #[inline]
    pub fn prefetch_slots(&self, hash: u64) {
        prefetch(self.buckets.as_ptr().wrapping_add(self.home(hash)));
    }

    /// The number that a key with this hash probably has, or else `u32::MAX`. That key is prefetched.
    #[inline]
    pub fn guess(&self, hash: u64) -> u32 {
        let bucket = &self.buckets[self.home(hash)];
        // Without a branch, since hits and misses come in no order.
        let at = self.matches(bucket, hash).trailing_zeros() as usize;
        let slot = bucket.as_array()[at % SLOTS] & !self.tag_mask & u32::from(at < SLOTS).wrapping_neg();
        self.prefetch_key(slot.saturating_sub(1));
        slot.wrapping_sub(1)
    }

    /// Whether the key has this number.
    #[inline]
    pub fn has(&self, number: u32, key: &[T]) -> bool {
        match (self.key(number), key) {
            ([a], [b]) => a == b,
            ([a, b], [c, d]) => (a == c) & (b == d),
            (stored, _) => stored.iter().zip(key).all(|(a, b)| a == b),
        }
    }

    pub fn find(&self, key: &[T]) -> Option<u32> {
        self.probe(key, hash(key)).ok()
    }

    /// The key's number, and whether it is new.
    pub fn insert(&mut self, key: &[T]) -> (u32, bool) {
        self.insert_hashed(key, hash(key))
    }

    #[inline(always)]
    pub fn insert_hashed(&mut self, key: &[T], hash: u64) -> (u32, bool) {
        let (bucket, at) = match self.probe(key, hash) {
            Ok(number) => return (number, false),
            Err(free) => free,
        };
        match *key {
            [a] => self.keys.push(a),
            [a, b] => self.keys.extend([a, b]),
            _ => self.keys.extend_from_slice(key),
        }
        self.len += 1;
        self.buckets[bucket].as_mut_array()[at] = hash as u32 & self.tag_mask | self.len;
        if self.is_crowded(self.len as usize) {
            self.rebuild(2 * self.buckets.len());
        }
        (self.len - 1, true)
    }

    fn is_crowded(&self, count: usize) -> bool {
        count > self.buckets.len() * (SLOTS - 1)
    }

    #[inline]
    fn home(&self, hash: u64) -> usize {
        (hash >> 32) as usize & (self.buckets.len() - 1)
    }

    /// A bit for each slot that has the hash's tag. Free ones may be among them.
    #[inline]
    fn matches(&self, bucket: &u32x8, hash: u64) -> u32 {
        zeros((*bucket ^ u32x8::splat(hash as u32)) & u32x8::splat(self.tag_mask))
    }

    /// The key's number, or else the bucket and the free slot where it belongs.
    #[inline(always)]
    fn probe(&self, key: &[T], hash: u64) -> Result<u32, (usize, usize)> {
        let mut at = self.home(hash);
        loop {
            let bucket = &self.buckets[at];
            let free = zeros(*bucket);
            let mut matches = self.matches(bucket, hash) & !free;
            while matches != 0 {
                let number = (bucket.as_array()[matches.trailing_zeros() as usize] & !self.tag_mask) - 1;
                if self.has(number, key) {
                    return Ok(number);
                }
                matches &= matches - 1;
            }
            if free != 0 {
                return Err((at, free.trailing_zeros() as usize));
            }
            at = (at + 1) & (self.buckets.len() - 1);
        }
    }

    /// Fills a table of a new size, a power of two, from the keys.
    #[cold]
    fn rebuild(&mut self, size: usize) {
        self.buckets.clear();
        self.buckets.resize(size, u32x8::splat(0));
        self.tag_mask = !((size * SLOTS - 1) as u32);
        let mut hashes = [0; 4 * PREFETCH_DISTANCE];
        for first in (0..self.len).step_by(hashes.len()) {
            for (number, slot) in (first..self.len).zip(&mut hashes) {
                *slot = hash(self.key(number));
                self.prefetch_slots(*slot);
            }
            for (number, &hash) in (first..self.len).zip(&hashes) {
                let mut at = self.home(hash);
                while zeros(self.buckets[at]) == 0 {
                    at = (at + 1) & (size - 1);
                }
                let free = zeros(self.buckets[at]).trailing_zeros() as usize;
                self.buckets[at].as_mut_array()[free] = hash as u32 & self.tag_mask | (number + 1);
            }
        }
    }
}

#[inline]
pub fn hash<T: Copy + Into<u64>>(key: &[T]) -> u64 {
    let fold = |a: u64, b: u64| {
        let product = u128::from(a ^ 0x2d35_8dcc_aa6c_78a5) * u128::from(b ^ 0x9e37_79b9_7f4a_7c15);
        (product as u64 ^ (product >> 64) as u64).wrapping_add(a)
    };
    let mixed = match *key {
        [a] => fold(a.into(), 0),
        [a, b] => fold(a.into(), b.into()),
        _ => key.chunks(2).fold(0, |hash: u64, pair| {
            fold(hash.rotate_left(23) ^ pair[0].into(), pair.get(1).map_or(0, |&second| second.into()))
        }),
    };
    fold(mixed, 0)
}

/// A bit for each slot that is zero.
#[inline]
fn zeros(slots: u32x8) -> u32 {
    slots.simd_eq(u32x8::splat(0)).to_bitmask()
}

#[inline]
fn prefetch<T>(_address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is only a hint, for any address, and SSE is part of x86-64.
    unsafe {
        std::arch::x86_64::_mm_prefetch(_address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_keep_their_numbers_as_the_table_grows() {
        for width in 1..=3 {
            let (mut store, key) = (Store::new(width), |n: u32| vec![u64::from(n) * 4096; width]);
            (0..50_000).for_each(|n| assert_eq!(store.insert(&key(n)), (n, true)));
            (0..50_000)
                .for_each(|n| assert_eq!((store.insert(&key(n)), store.key(n)), ((n, false), &key(n)[..])));
            assert_eq!(store.find(&vec![1; width]), None);
            assert!(store.bytes_with(0).unwrap() <= 50_000 * (8 * width + 11));
        }
    }
}
