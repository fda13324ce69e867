//! A finer abstraction, which remembers the outcome of a test until a variable that it reads is written
//! (predicate abstraction: Graf and Saïdi, CAV 1997). So a link cannot flicker while both agents stand still.

use foldhash::HashMap;

use super::{Blur, MOST_TESTS, free_choice};
use crate::{Evaluator, Expr, Initial, Interval, Model, Role, Update, VarId, Variable};

/// Each remembered test doubles the states.
const MOST_REMEMBERED: usize = 12;
/// The most valuations on which two tests are compared.
const MOST_CASES: u64 = 1 << 18;

/// Adds a variable for each test of forgotten variables alone that several groups make. Gives, for each such
/// test, the expression that reads it. `None` if there are none, or too many.
pub(super) fn remember(model: &mut Model, blur: &mut Blur) -> Option<HashMap<Expr, Expr>> {
    let mut users = indexmap::IndexMap::<Expr, usize>::new();
    for group in &model.groups {
        let updates = group.commands.iter().flat_map(|command| &command.updates);
        let values =
            updates.filter(|update| blur.is_kept[update.variable.index()]).map(|update| update.value);
        blur.tests(&model.exprs, values.collect())?
            .into_iter()
            .for_each(|test| *users.entry(test).or_default() += 1);
    }
    let (mut classes, mut remembered) = (Vec::<(Expr, Vec<VarId>, VarId)>::new(), HashMap::default());
    for (test, _) in users.into_iter().filter(|&(_, groups)| groups > 1) {
        let mut reads = model.exprs.reads([test]);
        reads.sort_unstable();
        if reads.iter().any(|id| blur.is_kept[id.index()]) || !model.exprs.choices_read([test]).is_empty() {
            continue;
        }
        let same = classes
            .iter()
            .find(|(other, theirs, _)| *theirs == reads && agree(model, [test, *other], &reads));
        let variable = same.map(|class| class.2).unwrap_or_else(|| {
            let variable = model.add_variable(Variable {
                name: format!("(test {})", classes.len()),
                span: None,
                owner: None,
                role: Role::Bookkeeping,
                range: Interval::BOOLEAN,
                initial: Initial::AnyOf(vec![Interval::BOOLEAN]),
                defined: None,
            });
            classes.push((test, reads, variable));
            blur.is_kept.push(true);
            blur.ranges.push(Interval::BOOLEAN);
            variable
        });
        if classes.len() > MOST_REMEMBERED {
            return None;
        }
        remembered.insert(test, model.read(variable));
    }
    for command in model.groups.iter_mut().flat_map(|group| &mut group.commands) {
        let is_written = |id: &VarId| command.updates.iter().any(|update| update.variable == *id);
        let stale: Vec<_> = classes.iter().filter(|(_, reads, _)| reads.iter().any(is_written)).collect();
        if stale.len() > MOST_TESTS {
            return None;
        }
        for &(.., variable) in stale {
            let value = free_choice(&mut model.exprs, &mut command.choices);
            command.updates.push(Update { variable, value });
        }
    }
    blur.extend(&model.exprs);
    (!classes.is_empty()).then_some(remembered)
}

/// Whether two tests are found equal for all values of what they read, as a link and its reverse often are.
fn agree(model: &Model, tests: [Expr; 2], reads: &[VarId]) -> bool {
    let ranges: Vec<_> = reads.iter().map(|&id| model.variable(id).range).collect();
    let cases = ranges.iter().fold(1u64, |cases, range| cases.saturating_mul(range.size()));
    let (mut state, mut evaluator) = (vec![0; model.variables.len()], Evaluator::default());
    cases <= MOST_CASES
        && (0..cases).all(|mut case| {
            for (id, range) in reads.iter().zip(&ranges) {
                state[id.index()] = range.low + (case % range.size()) as i32;
                case /= range.size();
            }
            let [a, b] = tests.map(|test| evaluator.value(&model.exprs, test, &state, &[]));
            a == b
        })
}
