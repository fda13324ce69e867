//! Merging control points that offer the same steps for ever after: bisimulation by partition refinement.
//!
//! Only the predecessors of points that have just changed class are looked at again, so that a long
//! sequence of equal steps takes linear time.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;

/// The class of each point, given its (step, successor) pairs. Classes are numbered by their first points.
pub(super) fn classes(edges: &[Vec<(usize, usize)>]) -> Vec<usize> {
    let mut predecessors = vec![Vec::new(); edges.len()];
    for (point, leaving) in edges.iter().enumerate() {
        leaving.iter().for_each(|&(_, to)| predecessors[to].push(point));
    }
    let (mut class_of, mut sizes) = (vec![0; edges.len()], vec![edges.len()]);
    let mut suspects: BTreeSet<usize> = (0..edges.len()).collect();
    while !suspects.is_empty() {
        let mut splits = BTreeMap::<usize, BTreeMap<BTreeSet<_>, Vec<usize>>>::new();
        for point in std::mem::take(&mut suspects) {
            let signature = edges[point].iter().map(|&(step, to)| (step, class_of[to])).collect();
            splits.entry(class_of[point]).or_default().entry(signature).or_default().push(point);
        }
        for (class, parts) in splits {
            let mut parts: Vec<_> = parts.into_values().collect();
            // A suspect leads to a new class, so it differs from every member that is not one.
            if parts.iter().map(Vec::len).sum::<usize>() == sizes[class] {
                parts.sort_by_key(Vec::len);
                parts.pop();
            }
            for part in parts {
                sizes[class] -= part.len();
                sizes.push(part.len());
                for point in part {
                    class_of[point] = sizes.len() - 1;
                    suspects.extend(&predecessors[point]);
                }
            }
        }
    }
    let mut seen = IndexSet::new();
    class_of.into_iter().map(|class| seen.insert_full(class).0).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unrolled_loop_is_rolled_up() {
        assert_eq!(classes(&[vec![(7, 1)], vec![(8, 2)], vec![(7, 3)], vec![(8, 0)]]), [0, 1, 0, 1]);
    }

    #[test]
    fn equal_steps_at_different_distances_from_the_end_stay_apart() {
        let chain: Vec<_> = (1..20_000).map(|next| vec![(0, next)]).chain([vec![]]).collect();
        assert!(classes(&chain).into_iter().eq(0..20_000));
    }
}
