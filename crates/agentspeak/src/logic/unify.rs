//! Unification. It is one-way on annotations: those on the left must be among those on the right.

use super::bindings::{Bindings, follow, number, set};
use crate::fault::{Fallible, Fault};
use crate::term::{
    Annotations, Compound, Head, Kind, MAX_TERM_DEPTH, PlanParts, StepKind, Symbol, Term, Variable,
};

/// A term and the base of its variables.
pub type At<'a> = (&'a Term, u32);

impl Bindings {
    /// Unifies two terms, and binds nothing if they do not.
    pub fn unifies(&mut self, left: At, right: At) -> Fallible<bool> {
        let mark = self.mark();
        let unified = self.unify(left, right);
        if !unified {
            self.undo(mark);
        }
        self.verdict(unified)
    }

    /// Unifies `left` with a detached term.
    pub fn matches(&mut self, left: &Term, detached: &Term) -> Fallible<bool> {
        let mark = self.mark();
        let base = self.allocate(detached.slots());
        let unified = self.unify((left, 0), (detached, base));
        if !unified {
            self.undo(mark);
        }
        self.verdict(unified)
    }

    /// Whether [`Self::matches`] would succeed. It binds nothing.
    pub fn could_match(&mut self, left: &Term, detached: &Term) -> bool {
        let mark = self.mark();
        let unified = self.matches(left, detached).unwrap_or(false);
        self.undo(mark);
        unified
    }

    /// Whether two terms at base 0 unify. It binds nothing.
    pub fn could_unify(&mut self, left: &Term, right: &Term) -> bool {
        let mark = self.mark();
        let unified = self.unifies((left, 0), (right, 0)).unwrap_or(false);
        self.undo(mark);
        unified
    }

    /// Unifies two terms. After a failure the caller must undo, and ask for the [`Self::verdict`].
    #[inline]
    pub fn unify(&mut self, left: At, right: At) -> bool {
        match (left.0, right.0) {
            (Term::Compound(a), Term::Compound(b)) if a.kind == Kind::Literal && b.kind == Kind::Literal => {
                self.unify_compounds((a, left.1), (b, right.1), 0)
            }
            _ => self.unify_at(left, right, 0),
        }
    }

    #[inline(always)]
    fn unify_at(&mut self, left: At, right: At, depth: u16) -> bool {
        let (cell, simple) = match (left.0, right.0) {
            (Term::Atom(a), Term::Atom(b)) => return a == b,
            (Term::Number(a), Term::Number(b)) => return a == b,
            (Term::Variable(variable), Term::Number(_) | Term::Atom(_)) => (variable.slot + left.1, right.0),
            (Term::Number(_) | Term::Atom(_), Term::Variable(variable)) => (variable.slot + right.1, left.0),
            (Term::Variable(a), Term::Variable(b))
                if let (Err(a), Err(b)) =
                    (follow(&self.cells, a.slot + left.1), follow(&self.cells, b.slot + right.1)) =>
            {
                return self.alias(a, b);
            }
            _ => return self.unify_general(left, right, depth),
        };
        // A variable against an atom or a number is most of all unification.
        match (follow(&self.cells, cell), simple) {
            (Err(free), Term::Number(number)) => self.bind(free, Term::Number(*number)),
            (Err(free), Term::Atom(name)) => self.bind(free, Term::Atom(*name)),
            (Ok(Term::Number(a)), Term::Number(b)) => a == b,
            (Ok(Term::Atom(a)), Term::Atom(b)) => a == b,
            (Ok(Term::Compound(_)), _) => self.unify_general(left, right, depth),
            _ => false,
        }
    }

    /// [`Self::unify_at`] for where speed does not matter, and size does.
    #[inline(never)]
    fn unify_inner(&mut self, left: At, right: At, depth: u16) -> bool {
        self.unify_at(left, right, depth)
    }

    #[inline(always)]
    fn bind(&mut self, cell: u32, value: Term) -> bool {
        set(&mut self.cells, cell, value);
        self.trail.push(cell);
        true
    }

    /// Aliases point to older cells, which outlive newer ones.
    #[inline(always)]
    fn alias(&mut self, a: u32, b: u32) -> bool {
        a == b || self.bind(a.max(b), Term::variable(a.min(b)))
    }

    #[cold]
    fn give_up(&mut self, fault: Fault) -> bool {
        self.fault = Some(fault);
        false
    }

    fn unify_general(&mut self, left: At, right: At, depth: u16) -> bool {
        if depth > MAX_TERM_DEPTH {
            return self.give_up(Fault::too_deep());
        }
        match (left.0, right.0) {
            (Term::Compound(a), Term::Compound(b)) if a.kind == Kind::Literal && b.kind == Kind::Literal => {
                self.unify_compounds((a, left.1), (b, right.1), depth)
            }
            (Term::Variable(variable), _) => match follow(&self.cells, variable.slot + left.1) {
                Ok(value) => self.unify_general((&value.clone(), 0), right, depth),
                Err(free) => self.unify_free(Variable { slot: free, ..*variable }, right),
            },
            (_, Term::Variable(variable)) => match follow(&self.cells, variable.slot + right.1) {
                Ok(value) => self.unify_general(left, (&value.clone(), 0), depth),
                Err(free) => self.unify_free(Variable { slot: free, ..*variable }, left),
            },
            (Term::List(_), Term::List(_)) => self.unify_lists(left, right, depth),
            (Term::Compound(special), _) | (_, Term::Compound(special)) if special.kind != Kind::Literal => {
                self.unify_special(left, right, depth + 1)
            }
            (Term::Atom(name), Term::Compound(literal)) => {
                literal.arguments().is_empty() && literal.same_name(&Head::literal(*name))
            }
            (Term::Compound(literal), Term::Atom(name)) => {
                literal.arguments().is_empty()
                    && literal.same_name(&Head::literal(*name))
                    && self.unify_annotations((&literal.annotations, left.1), (&Annotations::None, 0), depth)
            }
            (Term::Number(a), Term::Number(b)) => a == b,
            (a, b) => a == b,
        }
    }

    fn unify_free(&mut self, free: Variable, (term, base): At) -> bool {
        let value = match term {
            Term::Variable(variable) => match follow(&self.cells, variable.slot + base) {
                Err(other) => return self.alias(free.slot, other),
                Ok(value) => value.clone(),
            },
            _ if term.summary().depth > MAX_TERM_DEPTH => return self.give_up(Fault::too_deep()),
            _ if term.summary().is_constant() => term.clone(),
            // Code and long lists are not copied, or walking down one would copy the rest at each step.
            Term::List(_)
                if base == 0 && !term.summary().has_arithmetic() && term.items().nth(8).is_some() =>
            {
                term.clone()
            }
            Term::Compound(code) if base == 0 && matches!(code.kind, Kind::Body | Kind::Plan) => term.clone(),
            _ => match self.resolve(term, base) {
                Ok(value) if !value.is_ground() && occurs(free.slot, &value) => {
                    let itself =
                        value.is_variable() && value.arguments().first() == Some(&Term::Variable(free));
                    return itself || self.give_up(Fault::too_deep());
                }
                Ok(value) => value,
                Err(fault) => return self.give_up(fault),
            },
        };
        match &value {
            // As in Jason, only `NS::X` takes a literal from another namespace.
            Term::Compound(literal) if literal.namespace != Symbol::DEFAULT => false,
            _ => self.bind(free.slot, value),
        }
    }

    fn unify_compounds(&mut self, left: (&Compound, u32), right: (&Compound, u32), depth: u16) -> bool {
        let (a, b) = (left.0, right.0);
        a.same_name(b)
            && self.unify_all((a.arguments(), left.1), (b.arguments(), right.1), depth + 1)
            && (a.annotations.is_empty() && b.annotations.stored().is_empty()
                || self.unify_annotations((&a.annotations, left.1), (&b.annotations, right.1), depth + 1))
    }

    #[inline(always)]
    fn unify_all(&mut self, left: (&[Term], u32), right: (&[Term], u32), depth: u16) -> bool {
        if left.0.len() != right.0.len() {
            return false;
        }
        for (a, b) in left.0.iter().zip(right.0) {
            if !self.unify_at((a, left.1), (b, right.1), depth) {
                return false;
            }
        }
        true
    }

    #[inline(never)]
    fn unify_lists(&mut self, left: At, right: At, depth: u16) -> bool {
        let (mut held, mut bases) = (None::<[Term; 2]>, [left.1, right.1]);
        for _ in 0..=self.cells.len().saturating_mul(2) + 1 {
            let [mut a, mut b] = held.as_ref().map_or([left.0, right.0], |[a, b]| [a, b]);
            while let (Term::List(x), Term::List(y)) = (a, b) {
                if triomphe::Arc::ptr_eq(x, y) && a.summary().is_constant() {
                    return true;
                }
                if !self.unify_inner((&x.head, bases[0]), (&y.head, bases[1]), depth + 1) {
                    return false;
                }
                (a, b) = (&x.tail, &y.tail);
            }
            // A tail that is a bound variable goes on in this loop, since recursion would limit the length.
            match (self.linked_list((a, bases[0])), self.linked_list((b, bases[1]))) {
                (Some(a), Some(b)) => (bases, held) = ([a.1, b.1], Some([a.0.clone(), b.0.clone()])),
                _ => return self.unify_inner((a, bases[0]), (b, bases[1]), depth + 1),
            }
        }
        self.give_up(Fault::too_deep())
    }

    fn linked_list<'a>(&'a self, (term, base): At<'a>) -> Option<At<'a>> {
        let at = match term {
            Term::Variable(variable) => (follow(&self.cells, variable.slot + base).ok()?, 0),
            _ => (term, base),
        };
        matches!(at.0, Term::List(_)).then_some(at)
    }

    fn unify_annotations(
        &mut self,
        left: (&Annotations, u32),
        right: (&Annotations, u32),
        depth: u16,
    ) -> bool {
        match (left.0, right.0) {
            (Annotations::None, _) => true,
            (Annotations::Source(a), Annotations::Source(b)) => a == b,
            (wanted, Annotations::Source(name))
                if let [only] = wanted.stored()
                    && let Some(source) = only.plain_source() =>
            {
                self.unify_inner((source, left.1), (&Term::Atom(*name), 0), depth)
            }
            _ => self.pair_annotations(left, right, depth),
        }
    }

    /// Finds each annotation on the left a different one on the right. A tail takes those left over.
    #[inline(never)]
    fn pair_annotations(
        &mut self,
        left: (&Annotations, u32),
        right: (&Annotations, u32),
        depth: u16,
    ) -> bool {
        let (wanted, offered) = (left.0.items(), right.0.items());
        let mut spare: Vec<&Term> = offered.iter().collect();
        let mut missing = Vec::new();
        for annotation in wanted.iter() {
            let partner = spare.iter().position(|candidate| {
                let mark = self.mark();
                self.unify_inner((annotation, left.1), (candidate, right.1), depth) || {
                    self.undo(mark);
                    false
                }
            });
            match partner {
                Some(index) => drop(spare.remove(index)),
                None if right.0.tail().is_some() => missing.push(annotation.clone()),
                None => return false,
            }
        }
        if let Some(tail) = right.0.tail()
            && !missing.is_empty()
            && !self.unify_inner((&Term::list(missing), left.1), (tail, right.1), depth)
        {
            return false;
        }
        left.0.tail().is_none_or(|tail| {
            self.unify_inner((tail, left.1), (&Term::list(spare.into_iter().cloned()), right.1), depth)
        })
    }

    /// Unifies terms of which one is arithmetic, a qualified variable or code.
    #[inline(never)]
    fn unify_special(&mut self, left: At, right: At, depth: u16) -> bool {
        if let (Some(a), Some(b)) =
            (number(&self.cells, left.0, left.1), number(&self.cells, right.0, right.1))
        {
            return a == b;
        }
        // Plans and bodies are large, so they are instantiated only where that can change their shape.
        let instantiate = |(term, base): At| match (term.kind(), term.arguments()) {
            (Some(Kind::Plan), _) if base == 0 => Ok(term.clone()),
            (Some(Kind::Body), steps) if base == 0 && steps.iter().all(|step| hole(step).is_none()) => {
                Ok(term.clone())
            }
            _ => self.resolve(term, base),
        };
        let (a, b) = match instantiate(left).and_then(|a| Ok((a, instantiate(right)?))) {
            Ok(both) => both,
            Err(fault) => return self.give_up(fault),
        };
        match (a.kind(), b.kind(), &a, &b) {
            (Some(Kind::Qualified), ..) | (_, Some(Kind::Qualified), ..) => {
                self.unify_qualified(&a, &b, depth)
            }
            (Some(Kind::Body), Some(Kind::Body), ..) => self.unify_steps(a.arguments(), b.arguments(), depth),
            (Some(Kind::Plan), Some(Kind::Plan), ..) => {
                let [a, b] = [&a, &b].map(|plan| &plan.arguments()[..PlanParts::VISIBLE]);
                self.unify_all((a, 0), (b, 0), depth)
            }
            (_, Some(Kind::Literal), code, literal) | (Some(Kind::Literal), _, literal, code)
                if let Some(structure) = code.as_structure() =>
            {
                self.unify_inner((literal, 0), (&structure, 0), depth)
            }
            _ if let (Some(a), Some(b)) = (a.as_trigger(), b.as_trigger()) => {
                a.0 == b.0 && self.unify_inner((a.1, 0), (b.1, 0), depth)
            }
            (.., Term::Compound(a), Term::Compound(b)) => self.unify_compounds((a, 0), (b, 0), depth),
            _ => a == b,
        }
    }

    fn unify_qualified(&mut self, left: &Term, right: &Term, depth: u16) -> bool {
        let (Some(a), Some(b)) = (Parts::of(left), Parts::of(right)) else {
            // Namespaces qualify literals only: `NS::X` takes any other term as it is.
            let (variable, value) =
                if left.kind() == Some(Kind::Qualified) { (left, right) } else { (right, left) };
            return left.annotation_set().is_empty()
                && variable.head().is_some_and(|head| !head.negated)
                && self.unify_inner((&variable.arguments()[0], 0), (value, 0), depth);
        };
        // A variable without annotations takes those of the literal with it; one without `~` takes the sign.
        let core = |own: &Parts, other: &Parts| match own.core.is_variable() || !other.core.is_variable() {
            true => own.core.clone(),
            false => own.core.with_head(|head| {
                head.negated = own.negated && !other.negated;
                if other.annotations.is_empty() {
                    head.annotations = own.annotations.clone();
                }
            }),
        };
        let takes_sign =
            |own: &Parts, other: &Parts| own.core.is_variable() && !own.negated && !other.core.is_variable();
        let takes_annotations = b.core.is_variable() && b.annotations.is_empty();
        (a.negated == b.negated || takes_sign(&a, &b) || takes_sign(&b, &a))
            && self.unify_inner((&a.namespace, 0), (&b.namespace, 0), depth)
            && self.unify_inner((&core(&a, &b), 0), (&core(&b, &a), 0), depth)
            && (takes_annotations || self.unify_annotations((&a.annotations, 0), (&b.annotations, 0), depth))
    }

    /// A variable as a step takes one step, or all the rest if it comes last.
    fn unify_steps(&mut self, mut left: &[Term], mut right: &[Term], depth: u16) -> bool {
        let body = |steps: &[Term]| Term::body(steps.iter().cloned());
        loop {
            let unified = match (left, right) {
                ([], []) => return true,
                ([a], [b]) if let (Some(a), Some(b)) = (hole(a), hole(b)) => {
                    self.unify_inner((a, 0), (b, 0), depth)
                }
                ([last], rest) | (rest, [last]) if let Some(variable) = hole(last) => {
                    return self.unify_inner((variable, 0), (&body(rest), 0), depth);
                }
                ([], _) | (_, []) => return false,
                ([a, ..], [b, ..]) => match (hole(a), hole(b)) {
                    (Some(variable), None) => self.unify_inner((variable, 0), (&body(&right[..1]), 0), depth),
                    (None, Some(variable)) => self.unify_inner((variable, 0), (&body(&left[..1]), 0), depth),
                    _ => self.unify_inner((a, 0), (b, 0), depth),
                },
            };
            if !unified {
                return false;
            }
            (left, right) = (&left[1..], &right[1..]);
        }
    }
}

/// The variable that a step is, if it is one.
fn hole(step: &Term) -> Option<&Term> {
    step.as_step().filter(|(kind, term)| *kind == StepKind::Act && term.is_variable()).map(|(_, term)| term)
}

fn occurs(cell: u32, term: &Term) -> bool {
    let mut found = false;
    term.each_variable(&mut |variable| found |= variable.slot == cell);
    found
}

/// A literal or a qualified variable, taken apart.
struct Parts {
    core: Term,
    namespace: Term,
    negated: bool,
    annotations: Annotations,
}

impl Parts {
    fn of(term: &Term) -> Option<Self> {
        let head = term.head()?;
        let (core, namespace) = match (head.kind, term.arguments()) {
            (Kind::Qualified, [core, namespace]) => (core.clone(), namespace.clone()),
            (Kind::Literal, arguments) => {
                (Head::literal(head.functor).apply(arguments.iter().cloned()), head.namespace.into())
            }
            _ => return None,
        };
        Some(Self { core, namespace, negated: head.negated, annotations: head.annotations })
    }
}
