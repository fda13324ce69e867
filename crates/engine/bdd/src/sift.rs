//! Reordering by Rudell's sifting (ICCAD 1993): each pair of variables in turn moves through the order, and
//! stays where the diagrams are smallest. OxiDD offers only the swap of adjacent levels.

use folkmoot_model::Halt;
use oxidd::{Function, Manager};
use oxidd_core::LevelView;

use crate::diagrams::Bdd;

type Tables<'id> = <Bdd as Function>::Manager<'id>;

/// Only the pairs with the most nodes move, and no further than this, so that the cost stays near linear.
const MOST_PAIRS: usize = 128;
const FURTHEST: u32 = 96;

/// Gives the number of nodes left. Running out of nodes in a swap would abort the process, so no swap starts
/// that could take the table past `most_nodes`.
pub fn sift(
    manager: &mut Tables,
    most_nodes: usize,
    poll: &dyn Fn() -> Result<(), Halt>,
) -> Result<usize, Halt> {
    manager.reorder(|manager| {
        let pairs = manager.num_levels() / 2;
        let size = |pair: u32| manager.level(2 * pair).len() + manager.level(2 * pair + 1).len();
        let mut heaviest: Vec<_> =
            (0..pairs).map(|pair| (size(pair), manager.level_to_var(2 * pair))).collect();
        heaviest.sort_unstable_by(|a, b| b.cmp(a));
        let mut total = manager.num_inner_nodes();
        // Exchanges a pair with the one below it, if there is room, and keeps count of the nodes.
        let exchange = |upper: u32, total: &mut usize| {
            let before = size(upper) + size(upper + 1);
            let has_room = *total + 16 * before <= most_nodes;
            for level in [1, 0, 2, 1].into_iter().filter(|_| has_room) {
                // SAFETY: this is inside `reorder`, which has the manager to itself.
                unsafe { oxidd_reorder::level_down(&*manager, 2 * upper + level) };
            }
            *total = *total + size(upper) + size(upper + 1) - before;
            has_room
        };
        for (_, variable) in heaviest.into_iter().take(MOST_PAIRS) {
            poll()?;
            let start = manager.var_to_level(variable) / 2;
            let (mut at, mut best) = (start, (total, start));
            for end in [Some(start.saturating_sub(FURTHEST)), Some((start + FURTHEST).min(pairs - 1)), None] {
                let target = end.unwrap_or(best.1);
                while at != target {
                    let next = if at < target { at + 1 } else { at - 1 };
                    let is_hopeless = end.is_some()
                        && next.abs_diff(start) > at.abs_diff(start)
                        && total > best.0 + best.0 / 5;
                    if is_hopeless || !exchange(at.min(next), &mut total) {
                        break;
                    }
                    at = next;
                    if total < best.0 {
                        best = (total, at);
                    }
                }
            }
        }
        Ok(total)
    })
}
