//! What agents call the players, variables, labels and moves of a game.

use foldhash::HashSet;
use folkmoot_agentspeak::Term;
use folkmoot_model::Model;

/// The referee's own name and percepts, and the words of AgentSpeak.
const RESERVED: [&str; 18] = [
    "referee", "round", "legal", "self", "percept", "ams", "df", "true", "false", "not", "div", "mod", "if",
    "elif", "else", "for", "while", "this_ns",
];

/// A variable or a label: `ann.life` is `life(ann, ...)`.
pub struct Name {
    pub functor: String,
    pub player: Option<usize>,
}

pub struct Vocabulary {
    pub players: Vec<String>,
    pub variables: Vec<Name>,
    pub labels: Vec<Name>,
    /// By player. A JSON game has none.
    moves: Vec<Vec<String>>,
}

impl Vocabulary {
    pub fn new(model: &Model) -> Self {
        let players = atoms(model.players.iter().map(|player| &*player.name));
        let owners: foldhash::HashMap<_, _> =
            model.players.iter().enumerate().map(|(at, player)| (&*player.name, at)).collect();
        let names = model.variables.iter().map(|variable| &variable.name);
        let parts: Vec<_> = names
            .chain(model.labels.iter().map(|(name, _)| name))
            .map(|name| name.split_once('.').map_or((None, &**name), |(player, own)| (Some(player), own)))
            .collect();
        // The query `x(X)` for a global variable would also find a player's label `x(ann)`, so that gets another
        // atom. No name has a dot, and `atoms` drops it.
        let (variables, labels) = parts.split_at(model.variables.len());
        let globals: HashSet<_> =
            variables.iter().filter(|part| part.0.is_none()).map(|part| part.1).collect();
        let label = |&(player, own): &(Option<&str>, &str)| match player.is_some() && globals.contains(own) {
            true => format!(".{own}"),
            false => own.to_owned(),
        };
        let spellings: Vec<_> =
            variables.iter().map(|part| part.1.into()).chain(labels.iter().map(label)).collect();
        let functors = atoms(spellings.iter().map(String::as_str));
        let mut names = parts.iter().zip(functors).map(|((player, _), functor)| Name {
            functor,
            player: player.and_then(|player| owners.get(player).copied()),
        });
        let choices = model.joint_command().map_or(&[][..], |command| &command.choices);
        Self {
            variables: names.by_ref().take(model.variables.len()).collect(),
            labels: names.collect(),
            moves: choices.iter().map(|choice| atoms(choice.move_names.iter().map(|name| &**name))).collect(),
            players,
        }
    }

    /// The literal, with `value` as its last argument if there is one.
    pub fn literal(&self, name: &Name, value: Option<Term>) -> Term {
        let (functor, player) = (&*name.functor, name.player.map(|at| Term::atom(&*self.players[at])));
        match (player, value) {
            (None, None) => Term::atom(functor),
            (Some(only), None) | (None, Some(only)) => Term::structure(functor, [only]),
            (Some(player), Some(value)) => Term::structure(functor, [player, value]),
        }
    }

    pub fn action(&self, player: usize, value: i32) -> Term {
        let name = self.moves[player].get(value as usize);
        name.map_or_else(|| Term::structure("move", [value.into()]), |name| Term::atom(&**name))
    }
}

/// An atom for each name: the same for equal names, and another for each other one.
fn atoms<'n>(names: impl Iterator<Item = &'n str> + Clone) -> Vec<String> {
    let is_atom = |name: &str| name.starts_with(char::is_lowercase) && !RESERVED.contains(&name);
    let mut taken: HashSet<String> = names.clone().filter(|name| is_atom(name)).map(Into::into).collect();
    let mut renamed = foldhash::HashMap::default();
    let mut rename = |name: &str| {
        let stem = name.trim_start_matches(['_', '.']);
        let mut atom = match stem.split_at_checked(1) {
            Some((first, rest)) if first.starts_with(char::is_alphabetic) => first.to_lowercase() + rest,
            _ => format!("v{}", name.trim_start_matches('.')),
        };
        while !is_atom(&atom) || !taken.insert(atom.clone()) {
            atom.push('_');
        }
        atom
    };
    let atom = |name| match is_atom(name) {
        true => name.into(),
        false => renamed.entry(name).or_insert_with(|| rename(name)).clone(),
    };
    names.map(atom).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_that_are_no_atoms_get_atoms_of_their_own() {
        let names = ["Life", "life", "round", "_x", "_1", "Life", "life_", "not"];
        assert_eq!(
            super::atoms(names.into_iter()),
            ["life__", "life", "round_", "x", "v_1", "life__", "life_", "not_"]
        );
    }
}
