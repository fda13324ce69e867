//! Instantiating an agent type's processes: each definition once for each list of arguments.

use std::rc::Rc;

use folkmoot_source::{Diagnostic, Span};
use indexmap::IndexSet;

use super::Findings;
use super::recursion::{self, Definitions};
use super::term::{Argument, Binding, Context, Scope};
use crate::control::{MOST_POINTS, Process, ProcessId, Processes};
use crate::program::{At, Automaton, Program, StepPlace, Term};
use crate::syntax::{self, Agent, Expr, ExprKind};

/// Arguments can be passed on and doubled at each call.
const LARGEST_ARGUMENT: usize = 400;

pub(super) fn compile(
    program: &Program,
    findings: &mut Findings,
    actor: usize,
    agent: &Agent,
    shared: &Definitions,
) -> Option<(Automaton, Vec<Vec<StepPlace>>)> {
    let mut definitions = shared.clone();
    definitions.extend(findings.by_name(&agent.definitions, |definition| &definition.name));
    let behavior =
        definitions.get_index_of("Behavior").filter(|&index| definitions[index].parameters.is_empty());
    let Some(behavior) = behavior else {
        let error = Diagnostic::error("no-behavior", format!("`{}` has no `Behavior`", agent.name.text));
        findings.report(
            error.at(agent.name.span).hint("say what it does with `Behavior = ...`, without parameters"),
        );
        return None;
    };
    if !recursion::check(&definitions, behavior, findings) {
        return None;
    }
    let instantiator = Instantiator {
        scope: Scope::new(program, findings, Context::Process(actor)),
        actor,
        definitions: &definitions,
        instances: IndexSet::from([(behavior, Vec::new())]),
        processes: Processes::default(),
    };
    let automaton = instantiator.instantiate_all().and_then(|processes| processes.automaton().ok());
    if automaton.is_none() {
        let error =
            Diagnostic::error("limit", format!("the behaviour of `{}` is too large", agent.name.text));
        let hint = format!("an agent type can have {MOST_POINTS} control points, and `||` multiplies them");
        findings.report(error.at(agent.name.span).hint(hint));
    }
    automaton
}

struct Instantiator<'a> {
    scope: Scope<'a>,
    actor: usize,
    definitions: &'a Definitions<'a>,
    instances: IndexSet<(usize, Vec<Argument>)>,
    processes: Processes,
}

impl Instantiator<'_> {
    /// Gives `None` if there are too many instances.
    fn instantiate_all(mut self) -> Option<Processes> {
        while let Some((index, arguments)) = self.instances.get_index(self.processes.bodies.len()).cloned() {
            if self.instances.len() > MOST_POINTS {
                return None;
            }
            let definition = self.definitions[index];
            self.scope.findings.by_name(&definition.parameters, |parameter| parameter);
            let parameters = definition.parameters.iter().zip(arguments);
            self.scope.bindings = parameters
                .map(|(name, argument)| (name.text.as_str().into(), Binding::Parameter(argument, name.span)))
                .collect();
            let body = self.process(&definition.body);
            self.processes.bodies.push(body);
        }
        Some(self.processes)
    }

    fn process(&mut self, process: &syntax::Process) -> ProcessId {
        let process = match process {
            syntax::Process::Nil => Process::Nil,
            syntax::Process::Action(statements, span) => Process::Action(self.action(statements, *span)),
            syntax::Process::Call(name, arguments) => {
                let definition =
                    self.definitions.get_index_of(name.text.as_str()).expect("calls were checked");
                let arguments = arguments.iter().map(|argument| self.argument(argument)).collect();
                Process::Call(self.instances.insert_full((definition, arguments)).0)
            }
            syntax::Process::Guarded { guard, optional, body } => {
                let condition = self.processes.conditions.len();
                self.processes.conditions.push((Rc::new(self.scope.term(guard)), guard.span));
                let otherwise = optional.then(|| self.action(&[], guard.span));
                Process::Guarded { condition, otherwise, body: self.process(body) }
            }
            syntax::Process::Sequence(parts) => {
                let parts = self.parts(parts).into_iter().rev();
                return parts.reduce(|rest, part| self.processes.sequence(part, rest)).expect("it has parts");
            }
            syntax::Process::Choice(branches) => Process::Choice(self.parts(branches)),
            syntax::Process::Parallel(sides) => Process::Parallel(self.parts(sides)),
        };
        self.processes.add(process)
    }

    fn parts(&mut self, parts: &[syntax::Process]) -> Vec<ProcessId> {
        parts.iter().map(|part| self.process(part)).collect()
    }

    fn action(&mut self, statements: &[syntax::Statement], span: Span) -> usize {
        self.processes.actions.push((self.scope.block(self.actor, statements), span));
        self.processes.actions.len() - 1
    }

    fn argument(&mut self, expr: &Expr) -> Argument {
        let argument = self.scope.choosing(|scope| match &expr.kind {
            ExprKind::Reference(place, None) => match scope.binding(&place.name.text).cloned() {
                Some(Binding::Parameter(passed, _)) if place.subscripts.is_empty() => passed,
                Some(Binding::Parameter(Argument::Variable(passed), _)) => {
                    Argument::Variable(scope.extended(passed, place))
                }
                None if scope.is_declared(&place.name.text) => Argument::Variable(scope.access(place)),
                _ => Argument::Value(scope.term(expr), At(expr.span)),
            },
            _ => Argument::Value(scope.term(expr), At(expr.span)),
        });
        let terms = match &argument {
            Argument::Variable(access) => &access.indices[..],
            Argument::Value(term, _) => std::slice::from_ref(term),
        };
        if terms.iter().flat_map(Term::subterms).count() <= LARGEST_ARGUMENT {
            return argument;
        }
        let error = Diagnostic::error(
            "limit",
            format!("this argument expands to more than {LARGEST_ARGUMENT} terms"),
        );
        Argument::Value(self.scope.fail(error.at(expr.span)), At(expr.span))
    }
}
