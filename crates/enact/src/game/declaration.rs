//! The `game` block of a project file.

use std::str::FromStr;

use folkmoot_agentspeak::{Block, Extension, Setting, Setup, Word};
use folkmoot_lcgs::Game;
use folkmoot_source::Diagnostic;

use super::Match;

const KEYS: [&str; 6] = ["formula", "values", "steps", "plays", "rounds", "checksum"];

/// What a project notes of the game's text when it is generated. Spacing and line endings do not count.
pub fn checksum(game: &str) -> String {
    let words: Vec<_> = game.split_whitespace().collect();
    format!("{:08x}", crc32fast::hash(words.join(" ").as_bytes()))
}

/// Makes a project's game its environment. Give it to [`Project::extension`](folkmoot_agentspeak::Project::extension).
pub struct Games;

impl Extension for Games {
    fn keyword(&self) -> &str {
        "game"
    }

    fn install(self: Box<Self>, blocks: Vec<Block>, setup: &mut Setup) {
        if let Some(second) = blocks.get(1) {
            return setup
                .report(Diagnostic::error("game", "a project can play only one game").at(second.name.span));
        }
        let Some((block, rules)) = blocks.first().and_then(|block| Some((block, read(block, setup)?))) else {
            return;
        };
        let referee = rules.referee();
        for player in referee.players() {
            let is_declared = setup.agents().any(|agent| agent == player);
            let why = match is_declared {
                false => "has no AgentSpeak agent of that name",
                true if !setup.runs_here(player) => {
                    "runs on another node, and a game is played in one process"
                }
                true => continue,
            };
            setup.report(
                Diagnostic::error("game", format!("the player `{player}` {why}")).at(block.name.span),
            );
        }
        setup.environment(referee);
    }
}

#[derive(Default)]
struct Settings<'b> {
    formula: Option<&'b Word>,
    checksum: Option<&'b Word>,
    values: Vec<(String, i32)>,
    steps: Option<u32>,
    plays: Option<u32>,
    rounds: Option<u32>,
}

impl<'b> Settings<'b> {
    fn set(&mut self, Setting { key, name, value }: &'b Setting) -> Result<(), Diagnostic> {
        let count = || number::<std::num::NonZeroU32>(value, "a whole number from 1 up").map(u32::from);
        let is_repeat = match (&*key.text, name) {
            ("values", Some(name)) => {
                let is_repeat = self.values.iter().any(|(known, _)| *known == name.text);
                self.values.push((name.text.clone(), number(value, "a whole number")?));
                is_repeat
            }
            ("formula", None) => self.formula.replace(value).is_some(),
            ("checksum", None) => self.checksum.replace(value).is_some(),
            ("steps", None) => self.steps.replace(count()?).is_some(),
            ("plays", None) => self.plays.replace(count()?).is_some(),
            ("rounds", None) => self.rounds.replace(count()?).is_some(),
            _ => {
                let error =
                    Diagnostic::error("game", format!("a game has no such setting as this `{}`", key.text));
                let hint = "it takes `formula: \"...\"`, `values: name = 3`, `steps: 5`, `plays: 100` and `rounds: 100`";
                return Err(error
                    .at(key.span)
                    .hint(hint)
                    .suggest(&key.text, KEYS.into_iter().filter(|&known| known != key.text)));
            }
        };
        if is_repeat { Err(Diagnostic::error("game", "this is set twice").at(value.span)) } else { Ok(()) }
    }
}

fn number<T: FromStr>(word: &Word, kind: &str) -> Result<T, Diagnostic> {
    word.text.parse().map_err(|_| {
        Diagnostic::error("game", format!("expected {kind}, found `{}`", word.text)).at(word.span)
    })
}

fn read(block: &Block, setup: &mut Setup) -> Option<Match> {
    let mut settings = Settings::default();
    let formula = block.settings.iter().try_for_each(|setting| settings.set(setting)).and_then(|()| {
        let missing = Diagnostic::error("game", "a game needs a `formula:`, which says when a play is won");
        settings.formula.ok_or(missing.at(block.name.span))
    });
    let (formula, file) = (formula.map_err(|error| setup.report(error)).ok()?, setup.load(block)?);
    let (sources, diagnostics) = setup.files();
    if let Some(noted) = settings.checksum.filter(|noted| noted.text != checksum(sources.text(file))) {
        let message = format!("{} has changed since the strategy was worked out", block.file.text);
        let warning = Diagnostic::warning("stale-strategy", message).at(noted.span);
        diagnostics.push(warning.hint("it may no longer win: run `folkmoot gen asl` again"));
    }
    let formula = sources.add("<formula>", &*formula.text);
    let mut game = Game::read(sources, file, &settings.values, diagnostics)?;
    game.add_formula(sources, formula, diagnostics);
    (!game.model.properties.is_empty()).then_some(())?;
    settings.steps.into_iter().for_each(|steps| game.model.limit_steps(0, steps));
    let mut rules = Match::new(game.model).map_err(|error| diagnostics.push(error)).ok()?;
    rules.plays = settings.plays.unwrap_or(rules.plays);
    rules.rounds = settings.rounds.unwrap_or(rules.rounds);
    Some(rules)
}
