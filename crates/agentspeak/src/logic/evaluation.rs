//! Comparisons, and the functions that need an agent.

use super::bindings::number;
use super::{Formula, Function, Solver};
use crate::fault::{Fallible, Fault};
use crate::mind::Mind;
use crate::term::{Annotations, Head, Kind, PlanParts, Relation, Symbol, Term};

impl Mind<'_> {
    /// `term` with the values of its variables and of all its functions.
    #[inline]
    pub fn instantiate(&mut self, solver: &mut Solver, term: &Term, base: u32) -> Fallible<Term> {
        let term = solver.bindings.resolve(term, base)?;
        if term.summary().has_agent_function() { self.evaluate(solver, &term) } else { Ok(term) }
    }

    /// Calls the functions in a resolved term that need the agent.
    #[inline(never)]
    pub fn evaluate(&mut self, solver: &mut Solver, term: &Term) -> Fallible<Term> {
        if !term.summary().has_agent_function() {
            return Ok(term.clone());
        }
        let Some(head) = term.head() else {
            let mut items = term.items();
            let values =
                items.by_ref().map(|item| self.evaluate(solver, item)).collect::<Fallible<Vec<_>>>()?;
            return Ok(Term::list_with_tail(values, items.rest().clone()));
        };
        if head.kind == Kind::Function(Function::Count) {
            return self.count(solver, &term.arguments()[0]).map(Term::from);
        }
        let arguments = term.arguments().iter().map(|argument| self.evaluate(solver, argument));
        let mut arguments = arguments.collect::<Fallible<Vec<_>>>()?;
        match (head.kind, &arguments[..]) {
            (Kind::Function(Function::Random), []) => Ok(self.random().fraction().into()),
            (Kind::Function(Function::Random), [Term::Number(most)]) => {
                Ok((self.random().fraction() * most).into())
            }
            (Kind::Function(Function::Time), _) => {
                solver.looked_outside = true;
                Ok((self.context.date().0 as f64).into())
            }
            (Kind::Function(Function::Registered), _) => {
                let result = Term::variable(solver.bindings.allocate(1));
                arguments.push(result.clone());
                let kind = if head.functor.text().contains('.') { Kind::Action } else { Kind::Literal };
                let query = Head::named(kind, head.functor).apply(arguments);
                let mut value = None;
                self.each_solution(solver, &Formula::new(&query), |_, solver| {
                    value = solver.bindings.resolve(&result, 0)?.as_number();
                    Ok(false)
                })?;
                value.map(Term::from).ok_or_else(|| Fault::wrong_arguments(format!("{term} has no value")))
            }
            _ => {
                let annotations =
                    Annotations::from_list(&self.evaluate(solver, &head.annotations.to_list())?);
                solver.bindings.resolve(&head.with_annotations(annotations).apply(arguments), 0)
            }
        }
    }

    pub fn count(&mut self, solver: &mut Solver, formula: &Term) -> Fallible<usize> {
        let mut count = 0;
        self.each_solution(solver, &Formula::new(formula), |_, _| {
            count += 1;
            Ok(true)
        })?;
        Ok(count)
    }

    #[inline(always)]
    pub(super) fn relate(
        &mut self,
        solver: &mut Solver,
        relation: Relation,
        left: &Term,
        right: &Term,
        base: u32,
    ) -> Fallible<bool> {
        let bindings = &mut solver.bindings;
        if relation == Relation::Unify && !left.summary().with(right.summary()).has_agent_function() {
            let unified = match number(&bindings.cells, right, base) {
                Some(value) => bindings.unify((left, base), (&Term::Number(value), 0)),
                None => bindings.unify((left, base), (right, base)),
            };
            return bindings.verdict(unified);
        }
        let order = if let Some(a) = number(&bindings.cells, left, base)
            && let Some(b) = number(&bindings.cells, right, base)
            && let Some(order) = a.partial_cmp(&b)
        {
            order
        } else {
            let (left, right) =
                (self.instantiate(solver, left, base)?, self.instantiate(solver, right, base)?);
            match relation {
                Relation::Unify => return solver.bindings.unifies((&left, 0), (&right, 0)),
                Relation::Parts => return relate_parts(solver, &left, &right),
                Relation::Equal => return Ok(left == right),
                Relation::Unequal => return Ok(left != right),
                _ => left.cmp(&right),
            }
        };
        Ok(match relation {
            Relation::Less => order.is_lt(),
            Relation::AtMost => order.is_le(),
            Relation::Greater => order.is_gt(),
            Relation::AtLeast => order.is_ge(),
            Relation::Equal | Relation::Unify => order.is_eq(),
            Relation::Unequal => order.is_ne(),
            Relation::Parts => false,
        })
    }
}

/// `whole =.. list`
fn relate_parts(solver: &mut Solver, whole: &Term, list: &Term) -> Fallible<bool> {
    let given: Vec<&Term> = list.items().collect();
    let unfit =
        || Fault::wrong_arguments(format!("{whole} =.. {list} needs a literal, a plan, or the parts of one"));
    if whole.is_variable() {
        return solver.bindings.unifies((whole, 0), (&assemble(&given).ok_or_else(unfit)?, 0));
    }
    let head = whole.head().ok_or_else(unfit)?;
    let parts = match PlanParts::of(whole) {
        Some(plan) => Term::list([plan.label, plan.trigger, plan.context, plan.body]),
        None if let Some(structure) = whole.as_structure() => return relate_parts(solver, &structure, list),
        None => {
            let mut name = Head::literal(head.functor);
            name.negated = head.negated;
            let arguments = Term::list(whole.arguments().iter().cloned());
            let parts = [head.namespace.into(), name.apply([]), arguments, head.annotations.to_list()];
            Term::list(parts.into_iter().skip(usize::from(given.len() == 3)))
        }
    };
    solver.bindings.unifies((&parts, 0), (list, 0))
}

fn assemble(parts: &[&Term]) -> Option<Term> {
    let (namespace, name, arguments, annotations) = match *parts {
        [label, trigger, context, body] if let Some((kind, literal)) = trigger.as_trigger() => {
            let plan = PlanParts {
                label: label.clone(),
                trigger: kind.of(literal.clone()),
                context: context.clone(),
                body: body.with_head(|head| head.braced = false),
                ..PlanParts::blank()
            };
            return Some(plan.into_term().braced());
        }
        [name, arguments, annotations] => (Symbol::DEFAULT, name, arguments, annotations),
        [namespace, name, arguments, annotations] => (namespace.as_atom()?, name, arguments, annotations),
        _ => return None,
    };
    let mut head = name.as_str().map_or_else(|| name.head(), |name| Some(Head::literal(name.into())))?;
    head.namespace = namespace;
    head.annotations = Annotations::from_list(annotations);
    (arguments.is_list() && matches!(head.kind, Kind::Literal | Kind::Action))
        .then(|| head.apply(arguments.items().cloned().collect::<Vec<_>>()))
}
