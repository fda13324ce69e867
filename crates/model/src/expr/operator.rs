//! The operators, and what each computes.
//!
//! All values are 32-bit integers, and every operator is total. What a language counts as an error, such
//! as a zero divisor, its front end states separately as a [`Hazard`](crate::Hazard).

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// Of 0 or 1.
    Not,
    /// The low 16 bits, as a signed number.
    Wrap16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    /// Rounds toward zero. A zero divisor gives 0.
    Div,
    /// Takes the sign of the divisor. A zero divisor gives 0.
    Mod,
    Min,
    Max,
    Eq,
    Lt,
    /// Of 0 or 1.
    And,
    /// Of 0 or 1.
    Or,
}

impl Unary {
    #[inline]
    pub fn apply(self, a: i32) -> i32 {
        match self {
            Self::Not => a ^ 1,
            Self::Wrap16 => a as i16 as i32,
        }
    }
}

impl Binary {
    #[inline]
    pub fn apply(self, a: i32, b: i32) -> i32 {
        match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::Div | Self::Mod if b == 0 => 0,
            Self::Div => a.wrapping_div(b),
            Self::Mod => match a.wrapping_rem(b) {
                rest if rest != 0 && (rest < 0) != (b < 0) => rest + b,
                rest => rest,
            },
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::Eq => (a == b).into(),
            Self::Lt => (a < b).into(),
            Self::And => a & b,
            Self::Or => a | b,
        }
    }

    pub fn commutes(self) -> bool {
        !matches!(self, Self::Sub | Self::Div | Self::Mod | Self::Lt)
    }
}
