//! The project in which agents play a game.

use super::quoted;
use crate::File;

pub struct Contest<'a> {
    /// That of the game's file, without its extension.
    pub name: &'a str,
    /// From the project's folder to the game's file.
    pub path: &'a str,
    /// Of the game's text, so that a run can tell when the strategy is out of date.
    pub checksum: &'a str,
    pub formula: &'a str,
    pub values: &'a [(String, i32)],
    pub steps: Option<u32>,
    pub plays: u32,
    pub rounds: u32,
}

impl Contest<'_> {
    /// Each player comes with its name, its source, and whether it is an opponent, which users are to edit.
    pub fn project<'p>(&self, players: impl Iterator<Item = (&'p str, &'p str, bool)> + Clone) -> Vec<File> {
        let origin = self.name.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "_");
        let mut text = String::from("\nmas contest {\n");
        text.extend(players.clone().map(|(name, ..)| format!("    agent {name}\n")));
        text += &format!(
            "\n    game contest: {} {{\n        formula: {}\n",
            quoted(self.path),
            quoted(self.formula)
        );
        text.extend(self.values.iter().map(|(name, value)| format!("        values: {name} = {value}\n")));
        text.extend(self.steps.map(|steps| format!("        steps: {steps}\n")));
        text += &format!("        plays: {}\n        rounds: {}\n", self.plays, self.rounds);
        text += &format!("        checksum: {}\n    }}\n}}\n", quoted(self.checksum));
        let sources = players
            .map(|(name, text, is_opponent)| File::new(format!("{name}.asl"), text, &origin, is_opponent));
        [File::new(format!("{origin}.jcm"), &text, &origin, false)].into_iter().chain(sources).collect()
    }
}
