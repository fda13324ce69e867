//! The statements of one action.

use std::rc::Rc;

use folkmoot_source::Diagnostic;

use super::term::{Argument, Binding, Context, Scope};
use crate::program::{Access, At, Statement, Symbol, Target, Term};
use crate::syntax::{self, Place, Sort};

impl Scope<'_> {
    pub fn block(&mut self, actor: usize, statements: &[syntax::Statement]) -> Rc<[Statement]> {
        let outer = self.bindings.len();
        let statements = statements.iter().map(|statement| self.statement(actor, statement)).collect();
        self.bindings.truncate(outer);
        statements
    }

    fn statement(&mut self, actor: usize, statement: &syntax::Statement) -> Statement {
        match statement {
            syntax::Statement::Assign { targets, arrow, values } => {
                let values = self.choosing(|scope| scope.terms(values));
                let targets: Vec<_> = targets.iter().map(|place| self.target(actor, place, *arrow)).collect();
                for target in targets.iter().flatten() {
                    if let Target::Local(name, _) = target {
                        self.bindings.push((name.clone(), Binding::Local));
                    }
                }
                Statement::Assign(
                    targets.into_iter().zip(values).filter_map(|(to, value)| Some((to?, value))).collect(),
                )
            }
            syntax::Statement::Pick { name, count, agent_type, filter } => {
                let count = self.constant(count, "the number of agents to pick", 0);
                let agent_type = agent_type.as_ref().and_then(|name| self.agent_type(name));
                let filter = filter.as_ref().map_or(Term::Number(1), |filter| {
                    self.within(Context::Filter(actor, agent_type), |scope| scope.term(filter))
                });
                let name = Symbol::from(name.text.as_str());
                self.bindings.push((name.clone(), Binding::Picked(agent_type)));
                Statement::Pick { name, count, agent_type, filter }
            }
        }
    }

    fn target(&mut self, actor: usize, place: &Place, arrow: Option<Sort>) -> Option<Target> {
        let name = place.name.text.as_str();
        let local = Target::Local(name.into(), At(place.span));
        let visible =
            [&self.program.types[actor].variables, &self.program.environment, &self.program.stigmergic];
        let is_variable = visible.iter().any(|variables| variables.contains_key(name));
        let error = match self.binding(name).cloned() {
            Some(Binding::Parameter(argument, declared)) => {
                let wanted = arrow.map_or("a local", Sort::noun);
                let (span, found) = match argument {
                    Argument::Value(_, at) => (at.0, "not a variable"),
                    Argument::Variable(passed) => match self.extended(passed, place) {
                        access if Some(self.writable(actor, &access)?) == arrow => {
                            return Some(Target::Variable(access));
                        }
                        access => (access.at.0, self.writable(actor, &access)?.noun()),
                    },
                };
                Diagnostic::error(
                    "argument",
                    format!("the argument for `{name}` must be {wanted}, and this is {found}"),
                )
                .at(span)
                .label(declared, "the parameter")
                .label(place.span, format!("assigned with `{}` here", arrow.map_or(":=", Sort::arrow)))
                .hint(format!("pass {wanted}, or change the arrow"))
            }
            None if is_variable || arrow.is_some() => {
                let access = self.access(place);
                let sort = self.writable(actor, &access)?;
                if arrow != Some(sort) {
                    self.warn_of_arrow(place, sort.noun(), sort.arrow());
                }
                return Some(Target::Variable(access));
            }
            Some(Binding::Picked(_)) => {
                Diagnostic::error("shape", format!("`{name}` can be set only by `pick`")).at(place.span)
            }
            _ if !place.subscripts.is_empty() => {
                Diagnostic::error("shape", "a local cannot be an array").at(place.span)
            }
            _ => {
                if arrow.is_some() {
                    self.warn_of_arrow(place, "a local", ":=");
                }
                return Some(local);
            }
        };
        self.fail(error);
        None
    }

    fn warn_of_arrow(&mut self, place: &Place, noun: &str, arrow: &str) {
        let message = format!("`{}` is {noun}, and is assigned as one whatever the arrow", place.name.text);
        self.findings
            .report(Diagnostic::warning("arrow", message).at(place.span).hint(format!("write `{arrow}`")));
    }

    /// The sort of a variable that the actor can write.
    fn writable(&mut self, actor: usize, access: &Access) -> Option<Sort> {
        if self.means_id(&access.name) {
            self.fail(Diagnostic::error("misplaced", "an agent's id cannot be assigned").at(access.at.0));
            return None;
        }
        match self.read(access.clone(), None) {
            Term::Environment(_) => Some(Sort::Environment),
            Term::Owned(..) => {
                let own = self.program.types[actor].variables.get(&access.name);
                Some(own.map_or(Sort::Stigmergic, |&variable| self.program.variables[variable].sort))
            }
            _ => None,
        }
    }
}
