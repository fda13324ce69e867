//! Games that agents play: the game as their environment, and a winning strategy as their plans.

mod declaration;
mod objective;
mod plans;
mod referee;
mod rules;
mod table;
mod vocabulary;

use std::sync::Arc;

pub use declaration::{Games, checksum};
use folkmoot_model::{Evidence, Model};
use folkmoot_source::Diagnostic;
use objective::Objective;
pub use referee::Referee;
use table::Positions;
use vocabulary::Vocabulary;

/// The most plans that one player is given.
pub const MAX_PLANS: usize = 20_000;

/// A game with the formula that a coalition plays for, and how long it is played.
pub struct Match {
    model: Arc<Model>,
    objective: Objective,
    /// How often the game is played from its start; at least once.
    pub plays: u32,
    /// After so many rounds a play ends: won if a condition had to be kept, lost if a goal had to be reached.
    /// It does not apply to a formula with a bound of its own.
    pub rounds: u32,
}

/// The agents for a strategy.
pub struct Cast {
    pub players: Vec<Player>,
    /// How many positions the strategy can reach. No play that must reach a goal takes more rounds.
    pub positions: usize,
}

pub struct Player {
    pub name: String,
    /// Its AgentSpeak source.
    pub text: String,
    /// How many plans hold its part of the strategy; `None` for an opponent.
    pub plans: Option<usize>,
}

impl Match {
    /// `model` is a game with one property.
    pub fn new(model: Model) -> Result<Self, Diagnostic> {
        Ok(Self { objective: Objective::of(&model)?, model: Arc::new(model), plays: 100, rounds: 100 })
    }

    /// Whether [`Match::rounds`] is a deadline, rather than just where a play is left off.
    pub fn has_deadline(&self) -> bool {
        self.objective.horizon().is_none() && !self.objective.wins_by_lasting()
    }

    /// The environment, for [`Project::environment`](folkmoot_agentspeak::Project::environment).
    pub fn referee(self) -> Referee {
        Referee::new(self)
    }

    /// Agents that play the whole evidence that the property holds, and opponents that play at random. `None` if a
    /// player would need more than [`MAX_PLANS`], or if `goes_on` says to stop.
    pub fn cast(&self, evidence: &Evidence, goes_on: &dyn Fn() -> bool) -> Option<Cast> {
        let words = Vocabulary::new(&self.model);
        let positions = Positions::new(&self.model, &self.objective, evidence);
        let player = |(at, name): (usize, &String)| {
            if !self.objective.is_ours[at] {
                return Some(Player { name: name.clone(), text: plans::opponent(&words, at), plans: None });
            }
            let table = positions.table(at);
            let rules = rules::learn(&table, MAX_PLANS, goes_on)?;
            let text = plans::strategist(&words, at, &self.model.properties[0].text, &table, &rules);
            Some(Player { name: name.clone(), text, plans: Some(rules.len().max(1)) })
        };
        let players = words.players.iter().enumerate().map(player).collect::<Option<_>>()?;
        Some(Cast { players, positions: positions.count() })
    }
}
