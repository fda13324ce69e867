//! Reading and writing variables, with computed indices and computed owners.

use folkmoot_model::{Binary, Expr, Gravity, Interval, Update, VarId};
use folkmoot_source::Span;

use super::Cell;
use super::evaluate::{Bound, Evaluation, Value};
use crate::program::{Access, Term};

/// Which cell of an array is meant.
#[derive(Clone, Copy)]
pub(super) struct Offset {
    position: Expr,
    valid: Expr,
    complete: Expr,
}

impl Evaluation<'_> {
    pub fn get(&mut self, variable: VarId) -> Expr {
        self.written.get(&variable).copied().unwrap_or_else(|| self.model.read(variable))
    }

    pub fn set(&mut self, variable: VarId, value: Expr) {
        self.written.insert(variable, value);
    }

    pub fn set_if(&mut self, condition: Expr, variable: VarId, value: Expr) {
        if condition != Expr::FALSE {
            let old = self.get(variable);
            let new = self.exprs().if_else(condition, value, old);
            self.set(variable, new);
        }
    }

    pub fn updates(&mut self) -> Vec<Update> {
        let changed = self.written.iter().filter(|&(&variable, &value)| self.model.read(variable) != value);
        changed.map(|(&variable, &value)| Update { variable, value }).collect()
    }

    pub fn get_cell(&mut self, cell: Cell) -> Value {
        let defined = cell.defined.map_or(Expr::TRUE, |defined| self.get(defined));
        Value { number: self.get(cell.value), defined, complete: defined }
    }

    pub fn set_cell_if(&mut self, condition: Expr, cell: Cell, value: Value) {
        self.set_if(condition, cell.value, value.number);
        if let Some(defined) = cell.defined {
            self.set_if(condition, defined, value.defined);
        }
    }

    /// The value as it is stored: in 16 bits, and 0 while it is undefined.
    pub fn stored(&mut self, value: Value, name: &str, span: Span) -> Value {
        let exprs = self.exprs();
        let number = exprs.if_else(value.defined, value.number, Expr::FALSE);
        let wraps = exprs.outside(number, Interval::SHORT);
        let message = || format!("`{name}` holds 16 bits, so it wraps around when it is given");
        self.hazard(Gravity::Warning, wraps, "wrap", message, Some(number), Some(span));
        Value { number: self.exprs().wrap16(number), defined: value.defined, complete: value.defined }
    }

    pub fn write(&mut self, cells: &[Cell], offset: Offset, value: Value) {
        let reached = self.exprs().range(offset.position).meet(Interval::new(0, cells.len() as i32 - 1));
        for position in reached.into_iter().flat_map(Interval::values) {
            let meant = self.exprs().is(offset.position, position);
            self.set_cell_if(meant, cells[position as usize], value);
        }
    }

    pub fn offset(&mut self, access: &Access, indices: &[Value], dimensions: &[i32]) -> Offset {
        let mut offset = Offset { position: Expr::FALSE, valid: Expr::TRUE, complete: Expr::TRUE };
        for (&index, &length) in indices.iter().zip(dimensions) {
            let message = || match length {
                0 => format!("`{}` is empty, so it has no element", access.name),
                _ => format!("an index of `{}` must be from 0 to {}, but is", access.name, length - 1),
            };
            let valid = self.check_number(index, length, "bad-index", message, access.at.0);
            let exprs = self.exprs();
            let length = exprs.constant(length);
            let row = exprs.binary(Binary::Mul, offset.position, length);
            offset = Offset {
                position: exprs.binary(Binary::Add, row, index.number),
                valid: exprs.and(offset.valid, valid),
                complete: exprs.and(offset.complete, index.complete),
            };
        }
        offset
    }

    /// That a value is defined and in `0..end`. Anything else is a fault.
    fn check_number(
        &mut self,
        value: Value,
        end: i32,
        code: &'static str,
        message: impl Fn() -> String,
        span: Span,
    ) -> Expr {
        let exprs = self.exprs();
        let (undefined, outside) =
            (exprs.not(value.defined), exprs.outside(value.number, Interval::new(0, end - 1)));
        self.fault(undefined, code, || format!("{} undefined", message()), None, span);
        self.fault(outside, code, message, Some(value.number), span);
        let invalid = self.exprs().or(undefined, outside);
        self.exprs().not(invalid)
    }

    /// An element that does not exist is not mentioned, so that only a needed one is a fault.
    fn element(
        &mut self,
        offset: Offset,
        count: usize,
        mut item: impl FnMut(&mut Self, usize) -> Value,
    ) -> Value {
        let found = match self.exprs().value(offset.position).map(|position| position as usize) {
            Some(position) if position < count => item(self, position),
            Some(_) => Value::known(Expr::FALSE),
            None => {
                let items: Vec<_> = (0..count).map(|position| item(self, position)).collect();
                let mut select = |part: fn(&Value) -> Expr| {
                    let parts: Vec<_> = items.iter().map(part).collect();
                    if parts.iter().all(|&part| part == Expr::TRUE) {
                        Expr::TRUE
                    } else {
                        self.exprs().select(offset.position, &parts)
                    }
                };
                Value {
                    number: select(|v| v.number),
                    defined: select(|v| v.defined),
                    complete: select(|v| v.complete),
                }
            }
        };
        let exprs = self.exprs();
        let complete = exprs.implies(offset.valid, found.complete);
        Value { complete: exprs.and(offset.complete, complete), ..found }
    }

    fn read_cells(&mut self, cells: &[Cell], offset: Offset) -> Value {
        self.element(offset, cells.len(), |this, position| this.get_cell(cells[position]))
    }

    pub fn read_environment(&mut self, access: &Access) -> Value {
        let (program, layout) = (self.program, self.layout);
        let (variable, indices) = (program.environment[&access.name], self.values(&access.indices));
        let offset = self.offset(access, &indices, &program.variables[variable].dimensions);
        self.read_cells(&layout.environment[&variable], offset)
    }

    pub fn read_picked(&mut self, access: &Access) -> Value {
        let Bound::Agents(agents) = self.bound(&access.name).clone() else {
            unreachable!("names were resolved")
        };
        let indices = self.values(&access.indices);
        let offset = self.offset(access, &indices, &[agents.len() as i32]);
        self.element(offset, agents.len(), |_, position| agents[position])
    }

    /// The value of a term that must be an agent's id.
    pub fn agent(&mut self, term: &Term, span: Span) -> Value {
        self.checked_agent(term, span).0
    }

    fn checked_agent(&mut self, term: &Term, span: Span) -> (Value, Expr) {
        let (id, count) = (self.value(term), self.program.agent_count());
        let message = || format!("an agent's id must be from 0 to {}, but is", count - 1);
        (id, self.check_number(id, count, "bad-agent", message, span))
    }

    pub fn read_owned(&mut self, access: &Access, owner: &Term) -> Value {
        let (program, layout) = (self.program, self.layout);
        let (id, valid) = self.checked_agent(owner, access.at.0);
        let indices = self.values(&access.indices);
        // For each type that the owner can be of: its variable, and where in that to read.
        let places: Vec<_> =
            (0..program.types.len()).map(|index| self.place_in(index, id, access, &indices)).collect();
        let owners = Offset {
            position: id.number,
            valid,
            complete: Value::from_all(self.exprs(), id.number, &indices).complete,
        };
        let found = self.element(owners, layout.agents.len(), |this, id| {
            match places[layout.agents[id].agent_type] {
                Some((variable, offset)) => this.read_cells(&layout.agents[id].cells[&variable], offset),
                None => Value::known(Expr::FALSE),
            }
        });
        Value { complete: self.exprs().and(id.complete, found.complete), ..found }
    }

    fn place_in(
        &mut self,
        agent_type: usize,
        id: Value,
        access: &Access,
        indices: &[Value],
    ) -> Option<(usize, Offset)> {
        let (program, agent_type) = (self.program, &self.program.types[agent_type]);
        let other =
            self.exprs().outside(id.number, Interval::new(agent_type.ids.start, agent_type.ids.end - 1));
        if other == Expr::TRUE || agent_type.ids.is_empty() {
            return None;
        }
        let is_of_type = self.exprs().not(other);
        let variable = agent_type.variables.get(&access.name).copied();
        match variable.filter(|&variable| program.variables[variable].dimensions.len() == indices.len()) {
            Some(variable) => {
                let dimensions = &program.variables[variable].dimensions;
                Some((variable, self.under(is_of_type, |this| this.offset(access, indices, dimensions))))
            }
            None => {
                let shape = if variable.is_some() { " of this shape" } else { "" };
                let message = || format!("there is no `{}`{shape} in {}", access.name, agent_type.name);
                self.fault(is_of_type, "missing-attribute", message, Some(id.number), access.at.0);
                None
            }
        }
    }
}
