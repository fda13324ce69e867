//! States and moves in the user's names.

use folkmoot_model::{Model, Move, Role, Slot, VarId};

/// The variables that traces show.
pub fn shown(model: &Model) -> impl Iterator<Item = VarId> {
    model.variable_ids().filter(|&id| model.variable(id).role == Role::Data)
}

/// `None` while the variable is undefined.
pub fn value(model: &Model, id: VarId, state: &[i32]) -> Option<i32> {
    model.variable(id).defined.is_none_or(|flag| state[flag.index()] != 0).then_some(state[id.index()])
}

/// The shown variables that differ from `before`, or all of them.
pub fn changed(model: &Model, before: Option<&[i32]>, state: &[i32]) -> Vec<VarId> {
    shown(model)
        .filter(|&id| before.is_none_or(|before| value(model, id, before) != value(model, id, state)))
        .collect()
}

/// `x = 1` for each variable.
pub fn assignments(model: &Model, ids: &[VarId], state: &[i32]) -> Vec<String> {
    let text = |id| value(model, id, state).map_or("undef".into(), |value| value.to_string());
    ids.iter().map(|&id| format!("{} = {}", model.variable(id).name, text(id))).collect()
}

/// What a scheduled model calls the move, apart from its choices.
pub fn move_name<'m>(model: &'m Model, by: &Move) -> &'m str {
    let name = &by.command(model).name;
    if name.is_empty() { &model.groups[by.group].name } else { name }
}

pub fn describe_move(model: &Model, by: &Move) -> String {
    describe_named_move(model, by, move_name(model, by))
}

pub fn describe_named_move(model: &Model, by: &Move, name: &str) -> String {
    let command = by.command(model);
    let choices = command.choices.iter().zip(&by.choices).map(|(choice, &value)| {
        // A number after `#` only keeps a step's choices apart, as their order does here.
        let name = choice.name.split_once('#').map_or(&*choice.name, |(name, _)| name);
        format!("{name}: {}", choice.describe(value))
    });
    let choices = choices.collect::<Vec<_>>().join(", ");
    match (model.scheduler, choices.is_empty()) {
        (None, true) => "time passes".into(),
        (None, false) => choices,
        (Some(_), true) => name.into(),
        (Some(_), false) => format!("{name} ({choices})"),
    }
}

/// A player of a concurrent model; else the part of the move.
pub fn slot_name(model: &Model, slot: Slot) -> String {
    match (slot, model.joint_command()) {
        (Slot::Choice(index), Some(command)) => command.choices[index].name.clone(),
        (Slot::Choice(index), None) => format!("choice {index}"),
        (Slot::Group, _) => "turn".into(),
        (Slot::Command, _) => "command".into(),
    }
}

pub fn slot_value(model: &Model, slot: Slot, value: i32) -> String {
    match (slot, model.joint_command()) {
        (Slot::Choice(index), Some(command)) => command.choices[index].describe(value),
        (Slot::Group, _) => model.groups[value as usize].name.clone(),
        _ => value.to_string(),
    }
}

/// The inverse of [`slot_name`] and [`slot_value`].
pub fn find_slot(model: &Model, name: &str, value: &str) -> Option<(Slot, i32)> {
    if let Some(command) = model.joint_command() {
        let index = command.choices.iter().position(|choice| choice.name == name)?;
        let named = command.choices[index].move_names.iter().position(|known| known == value);
        return Some((Slot::Choice(index), named.map(|at| at as i32).or_else(|| value.parse().ok())?));
    }
    match name {
        "turn" => Some((Slot::Group, model.groups.iter().position(|group| group.name == value)? as i32)),
        "command" => Some((Slot::Command, value.parse().ok()?)),
        _ => Some((Slot::Choice(name.strip_prefix("choice ")?.parse().ok()?), value.parse().ok()?)),
    }
}

/// The items joined by commas, with at most `most` of them spelt out.
pub fn abridge(items: &[String], most: usize) -> String {
    match items.len().checked_sub(most) {
        Some(more @ 2..) => format!("{} and {more} more", items[..most].join(", ")),
        _ => items.join(", "),
    }
}
