//! How near a residue is to the goal, judged from the bounds of its diagrams.
//!
//! A comparison is as far from true as its sides are apart; a conjunction adds distances up, a disjunction
//! leans toward the least, and negation swaps the distances to true and to false.

use folkmoot_model::{Binary, Expr, Exprs, Horizon, Interval, Model, Node, Temporal, Unary};

use super::diagram::Diagram;
use super::moves::Moves;

/// The distance between neighbouring integers.
const UNIT: u32 = 256;

#[derive(Clone, Copy, Debug)]
pub struct Outlook {
    /// The claim's truth in the next state, if the rest of the move cannot change it and has no fault.
    pub settled: Option<bool>,
    pub distance: u32,
}

#[derive(Clone, Copy)]
struct Estimate {
    range: Interval,
    to_true: u32,
    to_false: u32,
}

struct Target {
    won: Expr,
    lost: Expr,
    hoped: Expr,
    cone: Vec<Expr>,
}

pub struct Guide {
    exprs: Exprs,
    /// While steps are left, and when none is.
    targets: [Target; 2],
    is_bounded: bool,
    /// Whether a state that the outlook does not settle is sure to need a step.
    pub is_exact: bool,
    /// Where each variable is in a residue.
    places: Vec<usize>,
    estimates: Vec<Estimate>,
}

impl Guide {
    pub fn new(model: &Model, temporal: &Temporal, moves: &Moves) -> Self {
        let mut exprs = model.exprs.clone();
        let hazards = exprs.any(
            model.properties.iter().flat_map(|property| &property.hazards).map(|hazard| hazard.condition),
        );
        let targets = [false, true].map(|at_end| {
            let is_sound = exprs.not(hazards);
            let [won, lost] = model
                .settled(&mut exprs, temporal, at_end, Some(false))
                .map(|settled| exprs.and(settled, is_sound));
            let aim = match temporal.horizon {
                Horizon::Steps { last, .. } if at_end || model.is_never(temporal.goal) => last,
                _ => temporal.goal,
            };
            let missed = model.surely(&mut exprs, !aim, Some(false));
            let hoped = exprs.not(missed);
            Target { won, lost, hoped, cone: exprs.cone([won, lost, hoped]) }
        });
        let mut places = vec![0; model.variables.len()];
        moves.variables.iter().enumerate().for_each(|(place, id)| places[id.index()] = place);
        let estimates = vec![Estimate { range: Interval::ALL, to_true: 0, to_false: 0 }; exprs.count()];
        let is_exact = model.is_flat(temporal) && hazards == Expr::FALSE;
        Self { exprs, targets, is_bounded: temporal.steps().is_some(), is_exact, places, estimates }
    }

    /// The outlook of a residue, with so many steps left once its move is complete.
    pub fn outlook(&mut self, moves: &Moves, residue: &[Diagram], steps_left: u32) -> Outlook {
        let target = &self.targets[usize::from(self.is_bounded && steps_left == 0)];
        for &expr in &target.cone {
            let node = self.exprs.node(expr);
            let of = |operand: Expr| self.estimates[operand.index()];
            let range = match *node {
                Node::Variable(id, _) => moves.diagrams.range(residue[self.places[id.index()]]),
                _ => self.exprs.bound(node, |operand| of(operand).range),
            };
            let gap = |from: i32, to: i32, more: i64| {
                (i64::from(to) - i64::from(from) + more).saturating_mul(UNIT.into()).clamp(0, u32::MAX.into())
                    as u32
            };
            let (to_true, to_false) = match *node {
                Node::Unary(Unary::Not, a) => (of(a).to_false, of(a).to_true),
                Node::Binary(Binary::And, a, b) => {
                    (of(a).to_true.saturating_add(of(b).to_true), either(of(a).to_false, of(b).to_false))
                }
                Node::Binary(Binary::Or, a, b) => {
                    (either(of(a).to_true, of(b).to_true), of(a).to_false.saturating_add(of(b).to_false))
                }
                Node::Binary(Binary::Lt, a, b) => {
                    (gap(of(b).range.high, of(a).range.low, 1), gap(of(a).range.high, of(b).range.low, 0))
                }
                Node::Binary(Binary::Eq, a, b) => {
                    let (a, b) = (of(a).range, of(b).range);
                    (gap(a.high, b.low, 0).max(gap(b.high, a.low, 0)), UNIT * range.low as u32)
                }
                _ => (UNIT * u32::from(range.high == 0), UNIT * u32::from(range.low != 0)),
            };
            self.estimates[expr.index()] = Estimate { range, to_true, to_false };
        }
        let is_sure =
            |expr: Expr| self.estimates[expr.index()].range.low == 1 && !moves.may_be_faulty(residue);
        let settled = if is_sure(target.won) { Some(true) } else { is_sure(target.lost).then_some(false) };
        Outlook { settled, distance: self.estimates[target.hoped.index()].to_true }
    }
}

/// The harmonic mean: near the lesser distance, but still falling with the other, so that every pursuer
/// closes in and not just the nearest.
fn either(a: u32, b: u32) -> u32 {
    let (a, b) = (f64::from(a), f64::from(b));
    (2.0 * a * b / (a + b).max(1.0)) as u32
}

/// The order in which to try moves: seekers the nearest first, their opponents the farthest and then the
/// most idle.
pub fn preference(is_seeker: bool, distance: u32, mentions: u32) -> (u32, u32) {
    if is_seeker { (distance, 0) } else { (!distance, mentions) }
}
