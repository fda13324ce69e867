//! LCGS games, JSON games and ATL formulas for Folkmoot.
//!
//! ```
//! use folkmoot_lcgs::Game;
//! use folkmoot_source::{Diagnostics, Sources};
//!
//! let (mut sources, mut diagnostics) = (Sources::new(), Diagnostics::new());
//! let file = sources.add("count.lcgs", "x : [0 .. 3] init 0;  x' = min(x + 1, 3);");
//! let formula = sources.add("formula", "A F x == 3");
//! let mut game = Game::from_lcgs(&sources, file, &[], &mut diagnostics).unwrap();
//! game.add_formula(&sources, formula, &mut diagnostics);
//! assert_eq!(game.model.properties[0].text, "(A F (x == 3))");
//! ```

mod expression;
mod formula;
mod json;
mod lexer;
mod lower;
mod parser;
mod resolve;
mod syntax;

use folkmoot_model::{Model, atl};
use folkmoot_source::{Diagnostic, Diagnostics, FileId, Sources, Span, extension};

/// The most players that a game may have.
pub const MAX_PLAYERS: usize = 1000;

/// A game, to which formulas can be added. Each reader gives nothing exactly when it reports an error.
pub struct Game {
    pub model: Model,
    /// Where each action of each player is written. A JSON game has none.
    pub action_spans: Vec<Vec<Span>>,
    /// Likewise the update of each variable.
    pub update_spans: Vec<Span>,
    symbols: resolve::Symbols,
}

impl Game {
    /// Reads a JSON game if the file's name ends in `.json`, and else LCGS.
    pub fn read(
        sources: &Sources,
        file: FileId,
        values: &[(String, i32)],
        diagnostics: &mut Diagnostics,
    ) -> Option<Self> {
        if extension(sources.name(file)) != "json" {
            return Self::from_lcgs(sources, file, values, diagnostics);
        }
        let unknown = |(name, _): &(String, i32)| {
            Diagnostic::error("unknown-name", format!("a JSON game has no constant `{name}`"))
        };
        diagnostics.extend(values.iter().map(unknown));
        Self::from_json(sources, file, diagnostics).filter(|_| values.is_empty())
    }

    /// Reads LCGS. `values` replace those of the constants that they name.
    pub fn from_lcgs(
        sources: &Sources,
        file: FileId,
        values: &[(String, i32)],
        diagnostics: &mut Diagnostics,
    ) -> Option<Self> {
        let (program, mut found) = parser::parse(file, sources.text(file));
        if program.players.is_empty() && program.globals.variables.is_empty() && found.is_empty() {
            found.push(Diagnostic::warning(
                "empty",
                format!("{} has no player and no variable", sources.name(file)),
            ));
        }
        let game = (!found.has_errors()).then(|| lower::lower(&program, values, &mut found));
        let game = game.filter(|_| !found.has_errors());
        found.sort();
        diagnostics.extend(found);
        game
    }

    /// Reads a JSON game. Its players are `p0`, `p1`, ..., its labels `prop0`, ..., its variable `state`.
    pub fn from_json(sources: &Sources, file: FileId, diagnostics: &mut Diagnostics) -> Option<Self> {
        json::read_game(file, sources.text(file), diagnostics)
    }

    /// Adds the ATL text in `file` to the model's properties.
    pub fn add_formula(&mut self, sources: &Sources, file: FileId, diagnostics: &mut Diagnostics) {
        let mut vocabulary = formula::Names(&self.symbols);
        let property = atl::parse(&mut self.model, &mut vocabulary, file, sources.text(file), diagnostics);
        self.model.properties.extend(property);
    }

    /// Adds the JSON formula in `file` to the model's properties.
    pub fn add_json_formula(&mut self, sources: &Sources, file: FileId, diagnostics: &mut Diagnostics) {
        let property = json::read_formula(self, file, sources.text(file), diagnostics);
        self.model.properties.extend(property);
    }
}
