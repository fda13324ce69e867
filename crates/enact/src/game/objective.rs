//! What a coalition plays for, and when a play has decided that.

use folkmoot_model::{Claim, Formula, Horizon, Interpreter, Model, Purpose, Slot, Temporal};
use folkmoot_source::Diagnostic;

/// The one quantifier of a game's one property.
#[derive(Clone, Debug)]
pub struct Objective {
    /// As it stands at the start of a play.
    pub(super) purpose: Purpose,
    temporal: Temporal,
    /// For each player, whether it is on the side that plays for the objective.
    pub(super) is_ours: Vec<bool>,
}

impl Objective {
    /// Refuses a formula that no set of plans can play for.
    pub fn of(model: &Model) -> Result<Self, Diagnostic> {
        let [property] = &model.properties[..] else {
            let error = Diagnostic::error("objective", "agents play for exactly one formula");
            return Err(error.hint("give one formula file, or one -e FORMULA"));
        };
        let refusal = |why: &str, hint: &str| {
            let message = format!("agents cannot play for {}: {why}", property.text);
            Err(Diagnostic::error("objective", message).at(property.span).hint(hint))
        };
        let Formula { claim, negated } = property.formula;
        let Some(temporal) = model.temporal_claim(claim).filter(|temporal| model.is_flat(temporal)) else {
            return refusal(
                "it is not one quantifier over conditions on the state",
                "ask for one thing, as in `<<ann>> G ann.standing` or `<<ann, bob>> (safe U done)`",
            );
        };
        let purpose = Purpose::start(claim, !negated, temporal);
        let is_ours: Vec<_> = (0..model.players.len())
            .map(|player| purpose.is_provers(model, 0, Slot::Choice(player)))
            .collect();
        if !is_ours.contains(&true) {
            return refusal("it gives no player a choice", "name a coalition, as in `<<ann>>`");
        }
        if temporal.seekers_lead(model) != purpose.truth && is_ours.contains(&false) {
            return refusal(
                "it lets them see the others' moves before they choose, but players move at once",
                "name those who are to win between `<<` and `>>`",
            );
        }
        Ok(Self { purpose, temporal: temporal.clone(), is_ours })
    }

    /// The round in which a play ends at the latest, if the formula says.
    pub(super) fn horizon(&self) -> Option<u32> {
        self.temporal.steps()
    }

    /// Whether a play that never ends is won, as it is when a condition only has to be kept.
    pub(super) fn wins_by_lasting(&self) -> bool {
        !self.purpose.truth
    }

    /// Whether a play that is in this state after so many rounds is won, if it is decided.
    pub(super) fn judge(&self, interpreter: &Interpreter, state: &[i32], round: u32) -> Option<bool> {
        let is_true = |formula| is_true(interpreter, formula, state);
        let claim = match self.temporal.horizon {
            Horizon::Steps { count, last } if round == count => is_true(last),
            _ if is_true(self.temporal.goal) => true,
            _ if is_true(self.temporal.hold) => return None,
            _ => false,
        };
        Some(claim == self.purpose.truth)
    }
}

fn is_true(interpreter: &Interpreter, formula: Formula, state: &[i32]) -> bool {
    let Claim::Atom(condition) = interpreter.model.claim(formula.claim) else {
        unreachable!("in a game, logic over conditions is folded into one atom")
    };
    interpreter.holds(*condition, state) != formula.negated
}
