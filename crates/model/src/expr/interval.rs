//! Interval arithmetic: bounds on what an operator gives, from bounds on its operands.

use super::{Binary, Unary};

/// The integers from `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    pub low: i32,
    pub high: i32,
}

impl Interval {
    pub const ALL: Self = Self::new(i32::MIN, i32::MAX);
    pub const SHORT: Self = Self::new(i16::MIN as i32, i16::MAX as i32);
    pub const BOOLEAN: Self = Self::new(0, 1);

    pub const fn new(low: i32, high: i32) -> Self {
        Self { low, high }
    }

    pub const fn point(value: i32) -> Self {
        Self::new(value, value)
    }

    /// The only value, if there is just one.
    pub fn value(self) -> Option<i32> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn size(self) -> u64 {
        (i64::from(self.high) - i64::from(self.low) + 1).max(0) as u64
    }

    /// How many bits tell the values apart.
    pub fn bits(self) -> u32 {
        self.size().next_power_of_two().trailing_zeros()
    }

    pub fn values(self) -> std::ops::RangeInclusive<i32> {
        self.low..=self.high
    }

    pub fn contains(self, value: i32) -> bool {
        self.low <= value && value <= self.high
    }

    pub fn within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn meet(self, other: Self) -> Option<Self> {
        Some(Self::new(self.low.max(other.low), self.high.min(other.high)))
            .filter(|both| both.low <= both.high)
    }

    pub(super) fn unary(self, operator: Unary) -> Self {
        match operator {
            Unary::Not => Self::new(1 - self.high, 1 - self.low),
            Unary::Wrap16 if self.within(Self::SHORT) => self,
            Unary::Wrap16 => self.value().map_or(Self::SHORT, |value| Self::point(operator.apply(value))),
        }
    }

    #[inline]
    pub fn binary(self, operator: Binary, other: Self) -> Self {
        if let (Some(a), Some(b)) = (self.value(), other.value()) {
            return Self::point(operator.apply(a, b));
        }
        let (a, b, c, d) = (self.low as i64, self.high as i64, other.low as i64, other.high as i64);
        match operator {
            Binary::Add => Self::spanning([a + c, b + d]),
            Binary::Sub => Self::spanning([a - d, b - c]),
            Binary::Mul => Self::spanning([a * c, a * d, b * c, b * d]),
            Binary::Div if other.contains(0) => Self::spanning([a, b, -a, -b]),
            Binary::Div => Self::spanning([a / c, a / d, b / c, b / d]),
            Binary::Mod if 0 <= a && b < c => self,
            Binary::Mod => Self::spanning([(c + 1).min(0), (d - 1).max(0)]),
            Binary::Min | Binary::And => Self::spanning([a.min(c), b.min(d)]),
            Binary::Max | Binary::Or => Self::spanning([a.max(c), b.max(d)]),
            Binary::Eq => Self::new(0, (a <= d && c <= b).into()),
            Binary::Lt => Self::new((b < c).into(), (a < d).into()),
        }
    }

    /// Tighter than a product of the interval with itself, which could be negative.
    pub(super) fn square(self) -> Self {
        let (a, b) = (self.low as i64, self.high as i64);
        match self.value() {
            Some(value) => Self::point(value.wrapping_mul(value)),
            None => Self::spanning([a * a, b * b, if self.contains(0) { 0 } else { a * a }]),
        }
    }

    /// What covers these exact results; everything, if one of them wraps.
    fn spanning<const N: usize>(values: [i64; N]) -> Self {
        let (low, high) =
            values.iter().fold((i64::MAX, i64::MIN), |(low, high), &v| (low.min(v), high.max(v)));
        match (i32::try_from(low), i32::try_from(high)) {
            (Ok(low), Ok(high)) => Self::new(low, high),
            _ => Self::ALL,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounds_cover_every_result() {
        use Binary::*;
        let starts = [i32::MIN, -4, -2, -1, 0, 1, 3, i32::MAX - 3];
        let intervals: Vec<_> =
            starts.iter().flat_map(|&low| (0..4).map(move |n| Interval::new(low, low + n))).collect();
        for operator in [Add, Sub, Mul, Div, Mod, Min, Max, Eq, Lt] {
            for (&left, &right) in intervals.iter().flat_map(|a| intervals.iter().map(move |b| (a, b))) {
                let bounds = left.binary(operator, right);
                for (a, b) in left.values().flat_map(|a| right.values().map(move |b| (a, b))) {
                    assert!(bounds.contains(operator.apply(a, b)), "{a} {operator:?} {b} outside {bounds:?}");
                    assert!(left.square().contains(a.wrapping_mul(a)));
                }
            }
        }
    }
}
