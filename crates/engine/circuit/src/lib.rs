//! Folkmoot models as Boolean circuits, written once for every symbolic engine.
//!
//! An engine supplies [`Gates`], and bits for the variables and the choices. A [`Circuit`] then gives the
//! bits of any expression, guard or step.

mod circuit;
mod word;

pub use circuit::{Circuit, Input, Transition};
pub use word::Word;

/// Boolean operations on whatever an engine takes for a bit.
pub trait Gates {
    type Bit: Clone;

    fn constant(&self, value: bool) -> Self::Bit;
    fn not(&self, a: &Self::Bit) -> Self::Bit;
    fn and(&self, a: &Self::Bit, b: &Self::Bit) -> Self::Bit;
    fn or(&self, a: &Self::Bit, b: &Self::Bit) -> Self::Bit;
    fn xor(&self, a: &Self::Bit, b: &Self::Bit) -> Self::Bit;
    fn ite(&self, condition: &Self::Bit, then: &Self::Bit, otherwise: &Self::Bit) -> Self::Bit;

    fn all(&self, bits: impl IntoIterator<Item = Self::Bit>) -> Self::Bit {
        bits.into_iter().fold(self.constant(true), |all, bit| self.and(&all, &bit))
    }

    fn any(&self, bits: impl IntoIterator<Item = Self::Bit>) -> Self::Bit {
        bits.into_iter().fold(self.constant(false), |any, bit| self.or(&any, &bit))
    }
}
