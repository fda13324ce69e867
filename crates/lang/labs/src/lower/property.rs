//! LAbS properties as ATL with an empty or a full coalition. Scopes add monitors to the state.

use folkmoot_model::{Expr, Exprs, Formula, Hazard, Path, Property, Role, Update};
use folkmoot_source::Diagnostic;

use super::{Lowering, check_size, layout};
use crate::program::{NamedProperty, Term};
use crate::questions::Questions;
use crate::syntax::{self, Modality, Pattern};

impl Lowering<'_> {
    /// Gives `None` for what a simulated run cannot settle.
    pub fn property(
        &mut self,
        named: &NamedProperty,
        questions: &Questions,
    ) -> Result<Option<Property>, Diagnostic> {
        let span = named.property.span;
        let bound = match (&named.property.modality, questions.steps) {
            (Modality::Fairly | Modality::FairlyInf, Some(_)) => {
                let error = Diagnostic::error(
                    "bound",
                    "this property speaks of unbounded runs, so `--steps` does not apply",
                );
                Err(error.hint("leave out `--steps`, or choose other properties with `--property`"))
            }
            (&Modality::After(Term::Number(needed)), Some(steps)) if steps < needed as u32 => {
                let error =
                    Diagnostic::error("bound", format!("this property needs {needed} steps, not {steps}"));
                Err(error.hint("raise `--steps`, or leave it out"))
            }
            (&Modality::After(Term::Number(needed)), _) => Ok(Some(needed as u32)),
            (_, steps) => Ok(steps),
        };
        let bound = match bound {
            Err(_) if questions.simulated => return Ok(None),
            bound => bound.map_err(|error| error.at(span))?,
        };

        named.property.predicates().into_iter().try_for_each(|term| check_size(self.program, term, span))?;
        let mut hazards = Vec::new();
        let conditions = named.property.map(
            &mut (&mut *self, &mut hazards),
            |_, _| Expr::TRUE,
            |(this, hazards): &mut (&mut Self, &mut Vec<Hazard>), term| {
                let (holds, faults) = super::predicate(&mut this.model, this.program, &this.layout, term);
                hazards.extend(faults);
                holds
            },
        );
        let mut judge = Judge {
            lowering: self,
            text: &named.text,
            bound,
            excuse_dead_ends: questions.excuse_dead_ends,
            scope: Vec::new(),
        };
        let formula = judge.formula(&conditions).map_err(|error| error.at(span))?;
        let name = named.name.as_ref().map_or(&named.text, |name| &name.text).clone();
        Ok(Some(Property {
            name,
            text: named.text.clone(),
            span: Some(span),
            formula,
            hazards,
            bound,
            scope: judge.scope,
        }))
    }
}

/// Builds the formula of one property.
struct Judge<'a, 'p> {
    lowering: &'a mut Lowering<'p>,
    text: &'a str,
    bound: Option<u32>,
    excuse_dead_ends: bool,
    scope: Vec<String>,
}

impl Judge<'_, '_> {
    fn formula(&mut self, property: &syntax::Property<Expr>) -> Result<Formula, Diagnostic> {
        let predicate = self.atom(property.predicate);
        Ok(match (&property.modality, self.bound) {
            (Modality::Always, _) => self.invariant(predicate),
            (Modality::Eventually | Modality::Finally | Modality::After(_), None) => {
                self.inevitable(predicate)?
            }
            (Modality::Eventually | Modality::Finally | Modality::After(_), Some(count)) => {
                let early = matches!(property.modality, Modality::Eventually).then_some(predicate);
                let excused = self.excused()?;
                let goal = self.lowering.model.disjunction(early.into_iter().chain([excused]));
                let hold = self.atom(Expr::TRUE);
                self.on_all_paths(Path::Bounded { goal, hold, count, last: predicate })
            }
            (Modality::Fairly, _) => {
                let reachable = self.reachable(predicate)?;
                self.on_all_paths(Path::WeakUntil(reachable, predicate))
            }
            (Modality::FairlyInf, _) => {
                let reachable = self.reachable(predicate)?;
                self.on_all_paths(Path::Always(reachable))
            }
            (Modality::Scoped { opens, closes, judges_unclosed, pattern }, _) => {
                self.scoped([*opens, *closes], *judges_unclosed, pattern, property.predicate)?
            }
        })
    }

    fn atom(&mut self, condition: Expr) -> Formula {
        self.lowering.model.atom(condition)
    }

    fn on_all_paths(&mut self, path: Path) -> Formula {
        self.lowering.model.on_all_paths(path, self.text.to_owned())
    }

    fn invariant(&mut self, kept: Formula) -> Formula {
        let goal = self.atom(Expr::FALSE);
        self.on_all_paths(self.bound.map_or(Path::Always(kept), |count| Path::Bounded {
            goal,
            hold: kept,
            count,
            last: kept,
        }))
    }

    fn inevitable(&mut self, goal: Formula) -> Result<Formula, Diagnostic> {
        let excused = self.excused()?;
        let goal = self.lowering.model.disjunction([goal, excused]);
        Ok(self.on_all_paths(Path::Eventually(goal)))
    }

    /// The goal can be reached, or else every run from here is cut by an assumption.
    fn reachable(&mut self, goal: Formula) -> Result<Formula, Diagnostic> {
        let reachable =
            self.lowering.model.on_some_path(Path::Eventually(goal), "the goal can be reached".into());
        if self.lowering.admitted == Expr::TRUE {
            return Ok(reachable);
        }
        let cut = self.cut()?;
        let all_cut =
            self.lowering.model.on_all_paths(Path::Eventually(cut), "an assumption cuts every run".into());
        Ok(self.lowering.model.disjunction([reachable, all_cut]))
    }

    /// The dead ends at which a run is no counterexample.
    fn excused(&mut self) -> Result<Formula, Diagnostic> {
        if !self.excuse_dead_ends {
            return self.cut();
        }
        self.scope.push("Runs that stop at a dead end are excused.".into());
        Ok(self.lowering.model.dead_end())
    }

    /// The dead ends that only `always` assumptions make.
    fn cut(&mut self) -> Result<Formula, Diagnostic> {
        let Lowering { model, unassumed_moves, .. } = &mut *self.lowering;
        let moves: Vec<_> = unassumed_moves.iter().copied().collect::<Option<_>>().ok_or_else(|| {
            let message = "a step chooses from a wide range that decides its later choices, so a run that an \
                           `always` assumption cuts cannot be told from one that is stuck";
            Diagnostic::error("limit", message).hint("split that step in two, or pass `--excuse-dead-ends`")
        })?;
        let could_move = model.exprs.any(moves);
        let parts = [model.atom(could_move), model.dead_end()];
        Ok(model.conjunction(parts))
    }

    /// Adds a bit that is, in each state, what `next` said of the one before. Gives both.
    fn monitor(&mut self, next: impl FnOnce(&mut Exprs, Expr) -> Expr) -> (Expr, Expr) {
        let model = &mut self.lowering.model;
        let variable = model.add_variable(layout::hidden(
            format!("(monitor {})", model.variables.len()),
            Role::Control,
            1,
            0,
        ));
        let before = model.read(variable);
        let value = next(&mut model.exprs, before);
        for command in model.groups.iter_mut().flat_map(|group| &mut group.commands) {
            command.updates.push(Update { variable, value });
        }
        (before, value)
    }

    /// Whether `event` has been true in the current scope, up to the previous state and up to this one.
    fn so_far(&mut self, inside: Expr, event: Expr) -> (Expr, Expr) {
        self.monitor(|exprs, before| {
            let ever = exprs.or(before, event);
            exprs.and(inside, ever)
        })
    }

    fn scoped(
        &mut self,
        [opens, closes]: [Expr; 2],
        judges_unclosed: bool,
        pattern: &Pattern<Expr>,
        predicate: Expr,
    ) -> Result<Formula, Diagnostic> {
        let stays_open = self.lowering.model.exprs.not(closes);
        let (was_inside, inside) = self.so_far(stays_open, opens);
        let allowed = match *pattern {
            Pattern::ThereIs => {
                return self.there_is([was_inside, inside], closes, judges_unclosed, predicate);
            }
            Pattern::Always => predicate,
            Pattern::PrecededBy(earlier) => {
                let (_, seen) = self.so_far(inside, earlier);
                self.lowering.model.exprs.implies(predicate, seen)
            }
        };
        let wrong = self.lowering.model.exprs.not(allowed);
        let violation =
            if judges_unclosed { [inside, wrong] } else { [self.so_far(inside, wrong).0, closes] };
        let violation = self.lowering.model.exprs.all(violation);
        let violation = self.atom(violation);
        Ok(self.invariant(!violation))
    }

    fn there_is(
        &mut self,
        [was_inside, inside]: [Expr; 2],
        closes: Expr,
        judges_unclosed: bool,
        wanted: Expr,
    ) -> Result<Formula, Diagnostic> {
        let (had_seen, seen) = self.so_far(inside, wanted);
        let exprs = &mut self.lowering.model.exprs;
        let (owed, owes) =
            (exprs.if_else(had_seen, Expr::FALSE, was_inside), exprs.if_else(seen, Expr::FALSE, inside));
        let closes_owing = exprs.and(owed, closes);
        let (closes_owing, owes) = (self.atom(closes_owing), self.atom(owes));
        let closed_scopes = self.invariant(!closes_owing);
        if !judges_unclosed {
            return Ok(closed_scopes);
        }
        let settled = match self.bound {
            None => self.inevitable(!owes)?,
            Some(_) => {
                self.scope.push("A scope that is still open after the last step is not judged.".into());
                let parts = [!owes, !self.lowering.model.dead_end(), self.excused()?];
                self.lowering.model.disjunction(parts)
            }
        };
        let open_scopes = self.invariant(settled);
        Ok(self.lowering.model.conjunction([closed_scopes, open_scopes]))
    }
}
