//! Initial states: initialisers and assumptions.

use foldhash::HashMap;
use folkmoot_model::{Binary, Expr, Gravity, Hazard, Initial, Interval, Model, Node, Role, VarId};
use folkmoot_source::Diagnostic;

use super::evaluate::{Evaluation, Value};
use super::{Cell, Lowering, layout, stopping};
use crate::program::{Term, Variable};
use crate::syntax::{Item, Operator, Quantifier};

impl Lowering<'_> {
    pub(super) fn initialise(&mut self) -> Result<(), Diagnostic> {
        let program = self.program;
        let mut start = self.evaluation();
        let layout = start.layout;
        let mut rank = vec![0; program.variables.len()];
        program.initialisation.iter().enumerate().for_each(|(position, &index)| rank[index] = position);
        for owner in [None].into_iter().chain(program.ids(None).map(Some)) {
            start.actor = owner.unwrap_or(0);
            let mut variables: Vec<_> = layout.cells(owner).iter().collect();
            variables.sort_by_key(|(index, _)| rank[**index]);
            for (&index, cells) in variables {
                start.initialise(&program.variables[index], cells)?;
            }
        }
        let mut faults = start.take_hazards();
        for assumption in &program.assumptions {
            start.assume(&assumption.predicate, &mut faults);
        }
        faults.into_iter().filter(Hazard::stops).for_each(|fault| self.add_initial_fault(fault));

        for assumption in program.assumptions.iter().filter(|assumption| assumption.always) {
            let (holds, faults) =
                super::predicate(&mut self.model, program, &self.layout, &assumption.predicate);
            let admitted = self.model.exprs.any(stopping(&faults).chain([holds]));
            self.admitted = self.model.exprs.and(self.admitted, admitted);
            self.model.hazards.extend(faults);
        }
        Ok(())
    }

    /// A hazard is tested in every state, so a variable carries what was true of the first.
    fn add_initial_fault(&mut self, fault: Hazard) {
        let name = format!("(fault {})", self.model.hazards.len());
        let mut marker = layout::hidden(name, Role::Control, 1, 0);
        marker.initial = Initial::Computed(fault.condition);
        let marker = self.model.add_variable(marker);
        let condition = self.model.read(marker);
        self.model.hazards.push(Hazard { condition, gravity: Gravity::Error, ..fault });
    }
}

impl Evaluation<'_> {
    fn initialise(&mut self, variable: &Variable, cells: &[Cell]) -> Result<(), Diagnostic> {
        let (mut fixed, mut computed) = (Vec::new(), Vec::new());
        for item in &variable.initial {
            match item {
                Item::Range(low, end) => fixed.extend(self.fixed_values(variable, low, Some(end))?),
                Item::Value(value) if value.is_constant() => {
                    fixed.extend(self.fixed_values(variable, value, None)?)
                }
                Item::Value(value) => {
                    let value = self.value(value);
                    computed.push(self.stored(value, &variable.name, variable.initial_span));
                }
            }
        }
        let fixed = union(fixed);
        if variable.initial.is_empty() {
            computed.push(Value { defined: Expr::FALSE, ..Value::known(Expr::FALSE) });
        } else if fixed.is_empty() && computed.is_empty() {
            let error =
                Diagnostic::error("empty-range", format!("`{}` has no value to start with", variable.name));
            return Err(error
                .at(variable.initial_span)
                .hint("a range excludes its upper end: `0..1` is just 0"));
        }
        for &cell in cells {
            match (&fixed[..], &computed[..]) {
                (_, []) => {
                    self.start_as(cell.value, Initial::AnyOf(fixed.clone()));
                    cell.defined.into_iter().for_each(|defined| self.start_as(defined, Initial::exactly(1)));
                }
                ([], [only]) => {
                    self.start_as(cell.value, Initial::Computed(only.number));
                    cell.defined
                        .into_iter()
                        .for_each(|defined| self.start_as(defined, Initial::Computed(only.defined)));
                }
                _ => self.start_as_one_of(cell, &fixed, &computed),
            }
        }
        Ok(())
    }

    /// The values of a constant or of a range, unless there are none.
    fn fixed_values(
        &mut self,
        variable: &Variable,
        low: &Term,
        end: Option<&Term>,
    ) -> Result<Option<Interval>, Diagnostic> {
        // Apart from the faults that computed initialisers have left so far.
        let mut fresh = Evaluation::new(self.model, self.program, self.layout);
        fresh.actor = self.actor;
        let low = fresh.constant(low)?;
        let high = end.map_or(Ok(low), |end| fresh.constant(end).map(|end| end.saturating_sub(1)))?;
        if low <= high && !Interval::new(low, high).within(Interval::SHORT) {
            let message =
                format!("`{}` holds 16 bits, so it can start only from -32768 to 32767", variable.name);
            return Err(Diagnostic::error("range", message).at(variable.initial_span));
        }
        Ok((low <= high).then(|| Interval::new(low, high)))
    }

    /// Sets how a variable starts. What is not a free choice is substituted wherever it is read later.
    fn start_as(&mut self, variable: VarId, initial: Initial) {
        let known = match &initial {
            Initial::Computed(value) => Some(*value),
            Initial::AnyOf(values) => {
                hull(values.iter().copied()).value().map(|value| self.exprs().constant(value))
            }
        };
        let constant = known.and_then(|known| self.exprs().value(known));
        known.into_iter().for_each(|known| self.set(variable, known));
        self.model.variables[variable.index()].initial = constant.map_or(initial, Initial::exactly);
    }

    /// A list with computed members is a free choice under a constraint, so equal members count once.
    fn start_as_one_of(&mut self, cell: Cell, fixed: &[Interval], computed: &[Value]) {
        let bounds = computed.iter().map(|value| initial_bounds(self.model, value.number));
        let candidates = union(bounds.chain(fixed.iter().copied()).collect());
        self.start_as(cell.value, Initial::AnyOf(candidates));
        cell.defined
            .into_iter()
            .for_each(|defined| self.start_as(defined, Initial::AnyOf(vec![Interval::BOOLEAN])));
        let own = self.get_cell(cell);
        let exprs = self.exprs();
        let mut options = Vec::new();
        for &values in fixed {
            let outside = exprs.outside(own.number, values);
            options.push(exprs.if_else(outside, Expr::FALSE, own.defined));
        }
        for value in computed {
            let same = [exprs.equal(own.number, value.number), exprs.equal(own.defined, value.defined)];
            options.push(exprs.all(same));
        }
        let listed = exprs.any(options);
        self.model.initial_constraints.push(listed);
    }

    /// Adds an assumption as many small constraints. A state in which it is at fault is kept, to be reported.
    fn assume(&mut self, term: &Term, faults: &mut Vec<Hazard>) {
        match term {
            Term::Quantified { quantifier: Quantifier::Forall, agent_type, name, body } => {
                for id in self.program.ids(Some(*agent_type)) {
                    let id = self.number(id);
                    self.with(name, id, |this| this.assume(body, faults));
                }
            }
            Term::Chain(_, rest) if rest.iter().all(|(operator, ..)| *operator == Operator::And) => {
                term.operands().into_iter().for_each(|conjunct| self.assume(conjunct, faults));
            }
            _ => {
                let (holds, found) = (self.holds(term), self.take_hazards());
                let kept = self.exprs().any(stopping(&found).chain([holds]));
                let parts = self.exprs().flatten(Binary::And, kept);
                self.model.initial_constraints.extend(parts.into_iter().filter(|&part| part != Expr::TRUE));
                faults.extend(found);
            }
        }
    }
}

fn hull(intervals: impl Iterator<Item = Interval>) -> Interval {
    intervals.reduce(Interval::hull).expect("a variable has an initial value")
}

/// The same values, as disjoint intervals in ascending order.
fn union(mut intervals: Vec<Interval>) -> Vec<Interval> {
    intervals.sort_by_key(|interval| interval.low);
    intervals.dedup_by(|next, kept| {
        let touches = next.low <= kept.high + 1;
        if touches {
            *kept = kept.hull(*next);
        }
        touches
    });
    intervals
}

/// Bounds on an expression over freely chosen variables, in an initial state.
fn initial_bounds(model: &Model, root: Expr) -> Interval {
    let mut bounds = HashMap::default();
    for expr in model.exprs.cone([root]) {
        let node = model.exprs.node(expr);
        let bound = match node {
            Node::Variable(id, _) if let Initial::AnyOf(values) = &model.variable(*id).initial => {
                hull(values.iter().copied())
            }
            _ => model.exprs.bound(node, |operand| bounds[&operand]),
        };
        bounds.insert(expr, bound);
    }
    bounds[&root]
}
