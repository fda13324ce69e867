//! Arithmetic operators and functions.

use std::ops::RangeInclusive;

use crate::fault::{Fallible, Fault};
use crate::term::Term;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Function {
    Add,
    Subtract,
    Multiply,
    Divide,
    Div,
    Mod,
    Power,
    Negate,
    Abs,
    Floor,
    Ceil,
    Round,
    Sqrt,
    Log,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Pi,
    E,
    Min,
    Max,
    Sum,
    Mean,
    Median,
    StandardDeviation,
    Length,
    Random,
    Time,
    Count,
    /// The last argument of the predicate or action that is this term's functor.
    Registered,
}

impl Function {
    pub fn named(name: &str, arity: usize) -> Option<Self> {
        let (function, arities): (Self, RangeInclusive<usize>) = match name {
            "math.abs" => (Self::Abs, 1..=1),
            "math.floor" => (Self::Floor, 1..=1),
            "math.ceil" => (Self::Ceil, 1..=1),
            "math.round" => (Self::Round, 1..=1),
            "math.sqrt" => (Self::Sqrt, 1..=1),
            "math.log" => (Self::Log, 1..=1),
            "math.sin" => (Self::Sin, 1..=1),
            "math.cos" => (Self::Cos, 1..=1),
            "math.tan" => (Self::Tan, 1..=1),
            "math.asin" => (Self::Asin, 1..=1),
            "math.acos" => (Self::Acos, 1..=1),
            "math.atan" => (Self::Atan, 1..=1),
            "math.pi" => (Self::Pi, 0..=0),
            "math.e" => (Self::E, 0..=0),
            "math.min" => (Self::Min, 1..=2),
            "math.max" => (Self::Max, 1..=2),
            "math.sum" => (Self::Sum, 1..=1),
            "math.mean" | "math.average" => (Self::Mean, 1..=1),
            "math.median" => (Self::Median, 1..=1),
            "math.std_dev" => (Self::StandardDeviation, 1..=1),
            "math.random" => (Self::Random, 0..=1),
            "system.time" => (Self::Time, 0..=0),
            ".length" => (Self::Length, 1..=1),
            ".count" => (Self::Count, 1..=1),
            _ => return None,
        };
        arities.contains(&arity).then_some(function)
    }

    pub fn operator(self) -> Option<&'static str> {
        Some(match self {
            Self::Add => "+",
            Self::Subtract | Self::Negate => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Div => " div ",
            Self::Mod => " mod ",
            Self::Power => "**",
            _ => return None,
        })
    }

    pub fn needs_agent(self) -> bool {
        self >= Self::Random
    }

    #[inline]
    pub fn of_two(self, a: f64, b: f64) -> Option<f64> {
        Some(match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Div if b as i32 != 0 => (a as i32).wrapping_div(b as i32).into(),
            // The remainder of floats is many times slower than that of integers.
            Self::Mod if f64::from(a as u32) == a && f64::from(b as u32) == b && b != 0.0 => {
                (a as u32 % b as u32).into()
            }
            Self::Mod => a % b,
            Self::Power => a.powf(b),
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            _ => return None,
        })
    }

    pub fn of_one(self, x: f64) -> Option<f64> {
        Some(match self {
            Self::Negate => -x,
            Self::Abs => x.abs(),
            Self::Floor => x.floor(),
            Self::Ceil => x.ceil(),
            Self::Round => (if x - x.floor() >= 0.5 { x.ceil() } else { x.floor() }) as i64 as f64,
            Self::Sqrt => x.sqrt(),
            Self::Log => x.ln(),
            Self::Sin => x.sin(),
            Self::Cos => x.cos(),
            Self::Tan => x.tan(),
            Self::Asin => x.asin(),
            Self::Acos => x.acos(),
            Self::Atan => x.atan(),
            _ => return None,
        })
    }

    fn of_list(self, list: &Term) -> Option<f64> {
        let mut numbers: Vec<f64> = list.items().filter_map(Term::as_number).collect();
        let (count, sum) = (numbers.len(), numbers.iter().fold(0.0, |sum, number| sum + number));
        let mean = sum / count as f64;
        match self {
            Self::Sum => Some(sum),
            Self::Mean => Some(mean),
            Self::Min => numbers.into_iter().reduce(f64::min),
            Self::Max => numbers.into_iter().reduce(f64::max),
            Self::StandardDeviation => {
                let squares: f64 = numbers.iter().map(|number| (number - mean).powi(2)).sum();
                Some((squares / (count as f64 - 1.0)).sqrt())
            }
            Self::Median if count > 0 && count == list.items().count() => {
                numbers.sort_by(f64::total_cmp);
                Some((numbers[(count - 1) / 2] + numbers[count / 2]) / 2.0)
            }
            _ => None,
        }
    }

    /// The value for instantiated arguments, or nothing while `term` has to stay symbolic.
    pub fn apply(self, term: &Term) -> Fallible<Option<f64>> {
        let arguments = term.arguments();
        let unknown = |argument: &Term| !argument.summary().is_constant();
        let value = match (self, arguments) {
            _ if self.needs_agent() => return Ok(None),
            (Self::Pi, _) => Some(std::f64::consts::PI),
            (Self::E, _) => Some(std::f64::consts::E),
            (Self::Length, [sized]) => sized.length().map(|length| length as f64),
            (_, [Term::Number(x)]) => self.of_one(*x),
            (_, [Term::Number(a), Term::Number(b)]) => self.of_two(*a, *b),
            _ if self.operator().is_some() => return Ok(None),
            (_, [list]) if list.is_list() && !unknown(list) => self.of_list(list),
            _ => None,
        };
        if value.is_none() && !arguments.iter().any(unknown) {
            return Err(Fault::wrong_arguments(format!("{term} has no value")));
        }
        Ok(value)
    }
}

impl Term {
    /// The size of a list, a string or a collection.
    pub(crate) fn length(&self) -> Option<usize> {
        match self {
            Self::EmptyList | Self::List(_) => Some(self.items().count()),
            Self::String(text) => Some(text.chars().count()),
            Self::Collection(collection) => Some(collection.lock().len()),
            _ => None,
        }
    }
}
