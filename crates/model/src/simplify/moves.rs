//! Equivalent moves: those of a player's moves that no update or hazard tells apart.

use foldhash::HashSet;

use crate::{Expr, Model};

/// A concurrent model in which each player keeps, of its moves that nothing mentions, just the first that is
/// legal. Every side can still bring about the same sets of states. `None` if there is nothing to merge.
pub fn merge_moves(model: &Model) -> Option<Model> {
    let command = model.joint_command()?;
    let roots: Vec<_> = command
        .updates
        .iter()
        .map(|update| update.value)
        .chain(command.hazards.iter().map(|hazard| hazard.condition))
        .collect();
    let mentions: HashSet<_> =
        model.exprs.choice_uses(&roots).map(|used| (used.index, used.tested)).collect();
    let mut merged = None;
    for (index, choice) in command.choices.iter().enumerate() {
        let range = choice.range(&model.exprs);
        let is_listed = range.low == 0
            && choice.move_names.len() as u64 == range.size()
            && !mentions.contains(&(index, None));
        let idle = || range.values().filter(|&value| !mentions.contains(&(index, Some(value))));
        if !is_listed || idle().nth(1).is_none() || model.exprs.value(choice.low).is_none() {
            continue;
        }
        let Model { exprs, groups, .. } = merged.get_or_insert_with(|| model.clone());
        let mut guards: Vec<_> =
            range.values().map(|value| exprs.with_choice(choice.legal, index, value)).collect();
        let mut is_covered = Expr::FALSE;
        for value in idle() {
            let (guard, is_first) = (guards[value as usize], exprs.not(is_covered));
            (guards[value as usize], is_covered) = (exprs.and(guard, is_first), exprs.or(is_covered, guard));
        }
        let chosen = exprs.choice(index, range);
        groups[0].commands[0].choices[index].legal = exprs.select(chosen, &guards);
    }
    merged
}
