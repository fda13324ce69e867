//! ATL as JSON, with players and propositions given by number.

use folkmoot_model::{Expr, Formula, Hazard, Path, PlayerId, Property, Quantifier};
use folkmoot_source::{Diagnostic, Diagnostics, FileId, MAX_NESTING};
use serde::de::IgnoredAny;

use super::Located;
use crate::Game;

const PATHS: [&str; 4] = ["next", "eventually", "invariant", "until"];

pub fn read_formula(
    game: &mut Game,
    file: FileId,
    source: &str,
    diagnostics: &mut Diagnostics,
) -> Option<Property> {
    let json = Located::whole(file, source);
    let mut reader = Reader { game, hazards: Vec::new(), errors: Diagnostics::new() };
    match json.read::<IgnoredAny>().and_then(|_| reader.formula(json, 0)) {
        Ok((formula, text)) if reader.errors.is_empty() => {
            return Some(Property {
                span: Some(json.span()),
                hazards: reader.hazards,
                ..Property::new(text, formula)
            });
        }
        outcome => diagnostics.extend(reader.errors.into_iter().chain(outcome.err())),
    }
    None
}

/// A formula, and how it is written as text.
type Read = Result<(Formula, String), Diagnostic>;

struct Reader<'g> {
    game: &'g mut Game,
    hazards: Vec<Hazard>,
    /// Bad indices, past which reading goes on.
    errors: Diagnostics,
}

impl Reader<'_> {
    fn formula(&mut self, json: Located, depth: usize) -> Read {
        if depth > MAX_NESTING {
            return Err(Diagnostic::error(
                "limit",
                format!("this nests more than {MAX_NESTING} levels deep"),
            )
            .at(json.span()));
        }
        if let word @ ("true" | "false") = json.text.trim_matches('"') {
            return Ok(self.constant(word));
        }
        let fields = if json.text.starts_with('{') { json.fields()? } else { Vec::new() };
        let [(key, body)] = &fields[..] else {
            return Err(json.error("a formula is \"true\", \"false\" or an object with exactly one key"));
        };
        match (key.as_str(), key.split_once(' ')) {
            ("true" | "false", _) => body.read::<()>().map(|()| self.constant(key)),
            ("proposition", _) => self.proposition(*body),
            ("not", _) => {
                self.formula(*body, depth + 1).map(|(formula, text)| (!formula, format!("!{text}")))
            }
            ("and" | "or", _) => {
                let [left, right] = body.items()?[..] else {
                    return Err(body.error(format!("\"{key}\" takes exactly two formulas")));
                };
                let (left, right) = (self.formula(left, depth + 1)?, self.formula(right, depth + 1)?);
                Ok(match key.as_str() {
                    "and" => (
                        self.game.model.conjunction([left.0, right.0]),
                        format!("({} && {})", left.1, right.1),
                    ),
                    _ => (
                        self.game.model.disjunction([left.0, right.0]),
                        format!("({} || {})", left.1, right.1),
                    ),
                })
            }
            (_, Some(("enforce", path))) if PATHS.contains(&path) => {
                self.temporal(Quantifier::Enforce, path, *body, depth)
            }
            (_, Some(("despite", path))) if PATHS.contains(&path) => {
                self.temporal(Quantifier::Despite, path, *body, depth)
            }
            _ => {
                let temporal =
                    PATHS.iter().flat_map(|path| [format!("enforce {path}"), format!("despite {path}")]);
                let known = temporal.chain(["proposition", "not", "and", "or"].map(String::from));
                Err(json.error(format!("\"{key}\" is not an operator")).suggest(key, known))
            }
        }
    }

    fn constant(&mut self, word: &str) -> (Formula, String) {
        (self.game.model.atom(Expr::TRUE).being(word == "true"), word.into())
    }

    fn proposition(&mut self, json: Located) -> Read {
        let number = self.index(json, "proposition", self.game.symbols.labels.len())?;
        Ok(match self.game.symbols.labels.get(number) {
            Some(label) => {
                self.hazards.extend(label.hazards.iter().cloned());
                (self.game.model.atom(label.condition), label.name.clone())
            }
            None => self.constant("false"),
        })
    }

    fn index(&mut self, json: Located, what: &str, count: usize) -> Result<usize, Diagnostic> {
        const HINT: &str = "`folkmoot index MODEL` lists the numbers, which start at 0";
        let number: usize = json.read().map_err(|error| error.hint(HINT))?;
        if number >= count {
            let message = format!("there is no {what} {number}: the game has {count}");
            self.errors.push(Diagnostic::error("unknown-index", message).at(json.span()).hint(HINT));
        }
        Ok(number)
    }

    fn temporal(&mut self, quantifier: Quantifier, path: &str, body: Located, depth: usize) -> Read {
        let names: &[&str] =
            if path == "until" { &["players", "pre", "until"] } else { &["players", "formula"] };
        let parts = match body.text.starts_with('[') {
            true => body.items()?,
            false => names.iter().map(|name| body.field(name)).collect::<Result<_, _>>()?,
        };
        if parts.len() != names.len() {
            return Err(body.error(format!("expected [{}]", names.join(", "))));
        }
        let (mut coalition, mut members) = (Vec::new(), Vec::new());
        for player in parts[0].items()? {
            let number = self.index(player, "player", self.game.model.players.len())?;
            coalition.push(PlayerId(number as u32));
            members.extend(self.game.model.players.get(number).map(|player| player.name.clone()));
        }
        let (first, text) = self.formula(parts[1], depth + 1)?;
        let (path, text) = match path {
            "next" => (Path::Next(first), format!("X {text}")),
            "eventually" => (Path::Eventually(first), format!("F {text}")),
            "invariant" => (Path::Always(first), format!("G {text}")),
            _ => self
                .formula(parts[2], depth + 1)
                .map(|(goal, end)| (Path::Until(first, goal), format!("({text} U {end})")))?,
        };
        let text = match quantifier {
            Quantifier::Enforce => format!("<<{}>> {text}", members.join(", ")),
            Quantifier::Despite => format!("[[{}]] {text}", members.join(", ")),
        };
        Ok((self.game.model.temporal(quantifier, coalition, path, text.clone()), format!("({text})")))
    }
}
