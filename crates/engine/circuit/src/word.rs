//! Integers as bits, and arithmetic on them.
//!
//! A word is an offset plus an unsigned number, so its width is just what its range needs. Each operation is
//! told the range of its result and works modulo that width, which also makes 32-bit wrapping come out right.

use folkmoot_model::Interval;

use crate::Gates;

#[derive(Clone, Debug)]
pub struct Word<B> {
    pub low: i64,
    /// The least significant first.
    pub bits: Vec<B>,
}

impl<B: Clone> Word<B> {
    pub fn constant(value: i32) -> Self {
        Self { low: value.into(), bits: Vec::new() }
    }

    pub fn boolean(bit: B) -> Self {
        Self { low: 0, bits: vec![bit] }
    }

    /// The word over these bits, whose codes past the end of the range all mean its last value.
    pub fn saturating<G: Gates<Bit = B>>(gates: &G, range: Interval, bits: Vec<B>) -> Self {
        let (word, last) = (Self { low: range.low.into(), bits }, Self::constant(range.high));
        if range.size().is_power_of_two() {
            word
        } else {
            Self::choose(gates, &last.less(gates, &word), &last, &word, range)
        }
    }

    /// Of a word that is 0 or 1.
    pub fn bit<G: Gates<Bit = B>>(&self, gates: &G) -> B {
        self.rebased(gates, 0, 1).remove(0)
    }

    /// The same value, which must lie in the range, as an offset from the start of it.
    pub fn within<G: Gates<Bit = B>>(&self, gates: &G, range: Interval) -> Self {
        Self { low: range.low.into(), bits: self.rebased(gates, range.low.into(), range.bits()) }
    }

    /// The value less `low`, modulo 2 to the `width`.
    fn rebased<G: Gates<Bit = B>>(&self, gates: &G, low: i64, width: u32) -> Vec<B> {
        let own = self.padded(gates, width);
        if self.low == low {
            own
        } else {
            sum(gates, &own, &constant_bits(gates, self.low - low, width), false)
        }
    }

    fn padded<G: Gates<Bit = B>>(&self, gates: &G, width: u32) -> Vec<B> {
        (0..width as usize)
            .map(|at| self.bits.get(at).cloned().unwrap_or_else(|| gates.constant(false)))
            .collect()
    }

    /// Both words as offsets from one number, with enough bits for whatever theirs can say.
    fn aligned<G: Gates<Bit = B>>(&self, gates: &G, other: &Self) -> (Vec<B>, Vec<B>) {
        let low = self.low.min(other.low);
        let end =
            [self, other].map(|word| word.low + (1 << word.bits.len())).into_iter().max().unwrap_or(low);
        let width = ((end - low) as u64).next_power_of_two().trailing_zeros();
        (self.rebased(gates, low, width), other.rebased(gates, low, width))
    }

    pub fn equals<G: Gates<Bit = B>>(&self, gates: &G, other: &Self) -> B {
        let (a, b) = match (self.bits.is_empty(), other.bits.is_empty()) {
            (true, false) => return other.equals(gates, self),
            (_, true) if !(0..1 << self.bits.len()).contains(&(other.low - self.low)) => {
                return gates.constant(false);
            }
            _ => self.aligned(gates, other),
        };
        gates.all(a.iter().zip(&b).map(|(a, b)| gates.not(&gates.xor(a, b))))
    }

    pub fn less<G: Gates<Bit = B>>(&self, gates: &G, other: &Self) -> B {
        let (a, b) = self.aligned(gates, other);
        is_below(gates, &a, &b)
    }

    pub fn choose<G: Gates<Bit = B>>(
        gates: &G,
        condition: &B,
        then: &Self,
        otherwise: &Self,
        range: Interval,
    ) -> Self {
        let (then, otherwise) = (then.within(gates, range), otherwise.within(gates, range));
        Self { bits: select(gates, condition, &then.bits, &otherwise.bits), ..then }
    }

    pub fn add<G: Gates<Bit = B>>(&self, gates: &G, other: &Self, range: Interval) -> Self {
        let bits = sum(gates, &self.padded(gates, range.bits()), &other.padded(gates, range.bits()), false);
        Self { low: self.low + other.low, bits }.within(gates, range)
    }

    pub fn subtract<G: Gates<Bit = B>>(&self, gates: &G, other: &Self, range: Interval) -> Self {
        let bits = difference(gates, &self.padded(gates, range.bits()), &other.padded(gates, range.bits()));
        Self { low: self.low - other.low, bits }.within(gates, range)
    }

    pub fn multiply<G: Gates<Bit = B>>(&self, gates: &G, other: &Self, range: Interval) -> Self {
        let width = range.bits();
        let (a, b) = (self.rebased(gates, 0, width), other.rebased(gates, 0, width));
        let bits = b.iter().enumerate().fold(constant_bits(gates, 0, width), |product, (shift, bit)| {
            let zeros = std::iter::repeat_n(gates.constant(false), shift);
            let row: Vec<_> = zeros.chain(a[..a.len() - shift].iter().map(|a| gates.and(a, bit))).collect();
            sum(gates, &product, &row, false)
        });
        Self { low: 0, bits }.within(gates, range)
    }

    /// The quotient, rounded toward zero, and the remainder with the sign of the divisor. Both are 0 if the
    /// divisor is. `ranges` are those of the operands.
    pub fn divide<G: Gates<Bit = B>>(
        &self,
        gates: &G,
        divisor: &Self,
        ranges: [Interval; 2],
    ) -> (Self, Self) {
        let largest =
            ranges.iter().flat_map(|range| [range.low, range.high]).map(i32::unsigned_abs).max().unwrap_or(0);
        let width = u32::BITS - largest.leading_zeros() + 1;
        let (zero, sign) = (constant_bits(gates, 0, width), width as usize - 1);
        let negated_if =
            |condition: &B, bits: &[B]| select(gates, condition, &difference(gates, &zero, bits), bits);
        let [(a_negative, a), (b_negative, b)] =
            [(self, ranges[0]), (divisor, ranges[1])].map(|(word, range)| {
                let bits = word.rebased(gates, 0, width);
                let is_negative = if range.low < 0 { bits[sign].clone() } else { gates.constant(false) };
                let magnitude = negated_if(&is_negative, &bits);
                (is_negative, magnitude)
            });
        let (mut quotient, mut rest) = (zero.clone(), zero.clone());
        for at in (0..sign).rev() {
            rest.insert(0, a[at].clone());
            rest.pop();
            quotient[at] = gates.not(&is_below(gates, &rest, &b));
            rest = select(gates, &quotient[at], &difference(gates, &rest, &b), &rest);
        }
        let differ = gates.xor(&a_negative, &b_negative);
        let wraps = gates.and(&differ, &gates.any(rest.iter().cloned()));
        let rest = select(gates, &wraps, &difference(gates, &b, &rest), &rest);
        let is_defined = gates.any(b.iter().cloned());
        let [quotient, rest] =
            [negated_if(&differ, &quotient), negated_if(&b_negative, &rest)].map(|signed| {
                let mut bits = select(gates, &is_defined, &signed, &zero);
                bits[sign] = gates.not(&bits[sign]);
                Self { low: -(1 << sign), bits }
            });
        (quotient, rest)
    }
}

fn constant_bits<G: Gates>(gates: &G, value: i64, width: u32) -> Vec<G::Bit> {
    (0..width).map(|at| gates.constant(value >> at & 1 != 0)).collect()
}

fn sum<G: Gates>(gates: &G, a: &[G::Bit], b: &[G::Bit], carry: bool) -> Vec<G::Bit> {
    let mut carry = gates.constant(carry);
    let mut column = |at: usize| {
        let half = gates.xor(&a[at], &b[at]);
        let bit = gates.xor(&half, &carry);
        if at + 1 < a.len() {
            carry = gates.ite(&half, &carry, &a[at]);
        }
        bit
    };
    (0..a.len()).map(&mut column).collect()
}

fn difference<G: Gates>(gates: &G, a: &[G::Bit], b: &[G::Bit]) -> Vec<G::Bit> {
    sum(gates, a, &b.iter().map(|bit| gates.not(bit)).collect::<Vec<_>>(), true)
}

fn is_below<G: Gates>(gates: &G, a: &[G::Bit], b: &[G::Bit]) -> G::Bit {
    a.iter().zip(b).fold(gates.constant(false), |below, (a, b)| gates.ite(&gates.xor(a, b), b, &below))
}

fn select<G: Gates>(gates: &G, condition: &G::Bit, then: &[G::Bit], otherwise: &[G::Bit]) -> Vec<G::Bit> {
    then.iter().zip(otherwise).map(|(then, otherwise)| gates.ite(condition, then, otherwise)).collect()
}
