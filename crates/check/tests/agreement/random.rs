//! Small random models of both shapes, with random properties.

use folkmoot_model::{
    Binary, Choice, Command, Expr, Formula, Group, Hazard, Initial, Interval, Model, Path, PlayerId,
    Property, Quantifier, Role, Update, VarId, Variable,
};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub struct Generator {
    random: Xoshiro256PlusPlus,
    model: Model,
    /// The variables that any expression may use: all but time stamps.
    data: Vec<VarId>,
    /// Whether steps may be faulty.
    is_risky: bool,
}

impl Generator {
    fn new(seed: u64) -> Self {
        let mut this = Self {
            random: Xoshiro256PlusPlus::seed_from_u64(seed),
            model: Model::default(),
            data: Vec::new(),
            is_risky: seed % 8 == 7,
        };
        for player in 0..this.between(0, 3) {
            this.model.add_player(format!("p{player}"));
        }
        for _ in 0..this.between(1, 4) {
            let low = this.between(-2, 1);
            let range = Interval::new(low, low + this.between(1, 4));
            let initial = Initial::exactly(this.between(range.low, range.high));
            let id = this.variable(range, initial);
            this.data.push(id);
        }
        this
    }

    pub fn concurrent(seed: u64) -> Model {
        let mut this = Self::new(seed);
        let (mut choices, mut chosen) = (Vec::new(), Vec::new());
        for player in this.model.player_ids() {
            let last = this.between(0, 3);
            let mut guards: Vec<_> = (0..=last)
                .map(|_| if this.chance(0.5) { Expr::TRUE } else { this.condition(1, &[]) })
                .collect();
            let can_move = this.model.exprs.any(guards.clone());
            let stuck = this.model.exprs.not(can_move);
            if this.is_risky && this.chance(0.3) {
                this.model.hazards.push(Hazard::error(stuck, "no-move", "no move".into(), None));
            } else {
                let fallback = this.between(0, last) as usize;
                guards[fallback] = this.model.exprs.or(guards[fallback], stuck);
            }
            let value = this.model.exprs.choice(player.index(), Interval::new(0, last));
            let (high, legal) = (this.model.exprs.constant(last), this.model.exprs.select(value, &guards));
            choices.push(Choice {
                name: format!("p{}", player.0),
                player: Some(player),
                low: Expr::FALSE,
                high,
                legal,
                move_names: (0..=last).map(|value| format!("m{value}")).collect(),
            });
            let tested = this.between(0, last);
            chosen.push(if this.chance(0.5) { value } else { this.model.exprs.is(value, tested) });
        }
        let command = this.command(Expr::TRUE, choices, &chosen, 1.0);
        this.model.groups.push(Group {
            name: "all".into(),
            owner: None,
            guard: Expr::TRUE,
            commands: vec![command],
        });
        this.finish()
    }

    pub fn scheduled(seed: u64) -> Model {
        let mut this = Self::new(seed);
        let agents = this.model.players.len() as i32;
        this.model.scheduler = Some(this.model.add_player("scheduler"));
        this.vary_initial_states();
        if this.chance(0.4) {
            let count = this.between(2, 3);
            let stamps = (0..count)
                .map(|rank| this.variable(Interval::new(0, count - 1), Initial::exactly(rank)))
                .collect();
            this.model.orders.push(stamps);
        }
        for number in 0..this.between(1, 4) {
            let owner = u32::try_from(this.between(-1, agents - 1)).ok().map(PlayerId);
            let guard = if this.chance(0.6) { Expr::TRUE } else { this.condition(1, &[]) };
            let commands = (0..this.between(1, 3)).map(|_| this.scheduled_command()).collect();
            this.model.groups.push(Group { name: format!("g{number}"), owner, guard, commands });
        }
        this.finish()
    }

    fn vary_initial_states(&mut self) {
        let first = self.data[0];
        for id in self.data.clone() {
            let range = self.model.variable(id).range;
            if id != first && self.chance(0.15) {
                let source = self.model.read(first);
                self.model.variables[id.index()].initial = Initial::Computed(self.clamp(source, range));
            } else if self.chance(0.3) {
                self.model.variables[id.index()].initial = Initial::AnyOf(vec![
                    Interval::point(range.low),
                    Interval::new((range.low + 2).min(range.high), range.high),
                ]);
            }
        }
        if self.chance(0.25) {
            let constraint = self.condition(1, &[]);
            self.model.initial_constraints.push(constraint);
        }
    }

    fn scheduled_command(&mut self) -> Command {
        let (mut choices, mut chosen) = (Vec::new(), Vec::new());
        while choices.len() < 2 && self.chance(0.35) {
            let [low, high] = [Interval::new(-1, 1), Interval::new(0, 2)].map(|range| {
                let bound = self.number(0, &chosen);
                self.clamp(bound, range)
            });
            let mut choice = Choice {
                name: format!("c{}", choices.len()),
                player: None,
                low,
                high,
                legal: Expr::TRUE,
                move_names: Vec::new(),
            };
            chosen.push(self.model.exprs.choice(choices.len(), choice.range(&self.model.exprs)));
            if self.chance(0.4) {
                choice.legal = self.condition(0, &chosen);
            }
            choices.push(choice);
        }
        let guard = if self.chance(0.3) { Expr::TRUE } else { self.condition(1, &[]) };
        let mut command = self.command(guard, choices, &chosen, 0.5);
        if let Some(order) = self.model.orders.first().cloned().filter(|_| self.chance(0.6)) {
            let (variable, other) = (self.pick(&order), self.pick(&order));
            let value = if self.chance(0.5) {
                self.model.exprs.constant(order.len() as i32)
            } else {
                self.model.read(other)
            };
            command.updates.push(Update { variable, value });
        }
        command
    }

    fn command(&mut self, guard: Expr, choices: Vec<Choice>, chosen: &[Expr], share_updated: f64) -> Command {
        let (mut updates, mut hazards) = (Vec::new(), Vec::new());
        for variable in self.data.clone() {
            let range = self.model.variable(variable).range;
            let mut value = self.number(2, chosen);
            if self.chance(0.5) {
                let (old, step) = (self.model.read(variable), self.condition(1, chosen));
                let operator = self.pick(&[Binary::Add, Binary::Sub]);
                value = self.model.exprs.binary(operator, old, step);
            }
            if !self.chance(share_updated) {
                continue;
            } else if self.is_risky && self.chance(0.4) {
                hazards.push(Hazard::error(
                    self.model.exprs.outside(value, range),
                    "range",
                    "out of range".into(),
                    None,
                ));
            } else if self.chance(0.5) {
                value = self.clamp(value, range);
            } else {
                let [low, size] =
                    [range.low, range.size() as i32].map(|constant| self.model.exprs.constant(constant));
                let rest = self.model.exprs.binary(Binary::Mod, value, size);
                value = self.model.exprs.binary(Binary::Add, rest, low);
            }
            updates.push(Update { variable, value });
        }
        Command { name: String::new(), span: None, guard, choices, updates, hazards }
    }

    fn finish(mut self) -> Model {
        for number in 0..self.between(1, 3) {
            let formula = match self.between(0, 5) {
                0 => {
                    let (kept, never) = (self.formula(0), self.model.atom(Expr::FALSE));
                    let bounded = Path::Bounded {
                        goal: never,
                        hold: kept,
                        count: self.between(0, 4) as u32,
                        last: kept,
                    };
                    let path = if self.chance(0.5) { bounded } else { Path::Always(kept) };
                    self.model.on_all_paths(path, "invariant".into())
                }
                1 | 2 => self.temporal(0),
                3 => self.temporal(1),
                _ => self.formula(3),
            };
            self.model.properties.push(Property::new(format!("property {number}"), formula));
        }
        self.model
    }

    fn formula(&mut self, depth: u32) -> Formula {
        match if depth == 0 { 0 } else { self.between(0, 5) } {
            0 if self.model.scheduler.is_some() && self.chance(0.1) => {
                self.model.dead_end().being(self.chance(0.5))
            }
            0 => {
                let condition = self.condition(1, &[]);
                self.model.atom(condition)
            }
            1 | 2 => {
                let parts = [self.formula(depth - 1).being(self.chance(0.5)), self.formula(depth - 1)];
                self.model.conjunction(parts).being(self.chance(0.5))
            }
            _ => self.temporal(depth - 1).being(self.chance(0.7)),
        }
    }

    fn temporal(&mut self, depth: u32) -> Formula {
        let [a, b, c] = [(); 3].map(|()| self.formula(depth));
        let (always, count) = (self.model.atom(Expr::TRUE), self.between(0, 5) as u32);
        let path = self.pick(&[
            Path::Next(a),
            Path::Eventually(a),
            Path::Always(a),
            Path::Until(a, b),
            Path::WeakUntil(a, b),
            Path::Bounded { goal: a, hold: b, count, last: c },
            Path::Bounded { goal: !always, hold: always, count, last: c },
        ]);
        let share = self.pick(&[0.0, 0.5, 0.5, 1.0]);
        let coalition = self.model.player_ids().filter(|_| self.chance(share)).collect();
        let quantifier = self.pick(&[Quantifier::Enforce, Quantifier::Despite]);
        self.model.temporal(quantifier, coalition, path, format!("{path:?}"))
    }

    fn condition(&mut self, depth: u32, chosen: &[Expr]) -> Expr {
        let operator = self.pick(&[Binary::Eq, Binary::Lt, Binary::Lt, Binary::And, Binary::Or]);
        let [a, b] = match (operator, self.model.orders.first().cloned()) {
            (Binary::And | Binary::Or, _) if depth > 0 => [(); 2].map(|()| self.condition(depth - 1, chosen)),
            (Binary::Eq | Binary::Lt, Some(order)) if self.chance(0.2) => {
                [(); 2].map(|()| self.pick(&order)).map(|stamp| self.model.read(stamp))
            }
            _ => [self.number(depth, chosen), self.number(0, chosen)],
        };
        let condition = self.model.exprs.binary(operator, a, b);
        if self.chance(0.3) { self.model.exprs.not(condition) } else { condition }
    }

    fn number(&mut self, depth: u32, chosen: &[Expr]) -> Expr {
        use Binary::*;
        let kind = if depth == 0 { self.between(0, 3) } else { self.between(1, 11) };
        let operands =
            if kind > 3 { [(); 3].map(|()| self.number(depth - 1, chosen)) } else { [Expr::FALSE; 3] };
        match kind {
            0 => {
                let constant = if self.chance(0.05) {
                    self.pick(&[i32::MIN, i32::MAX, 40_000])
                } else {
                    self.between(-2, 3)
                };
                self.model.exprs.constant(constant)
            }
            1 if !chosen.is_empty() => self.pick(chosen),
            1..=3 => {
                let variable = self.pick(&self.data.clone());
                self.model.read(variable)
            }
            4 => {
                let condition = self.condition(depth - 1, chosen);
                self.model.exprs.if_else(condition, operands[0], operands[1])
            }
            5 => self.model.exprs.select(operands[0], &[operands[1], operands[2], operands[0]]),
            6 if self.chance(0.5) => self.model.exprs.wrap16(operands[0]),
            6 => {
                let values = (0..3).map(|_| self.between(-1, 3)).collect();
                let table = self.model.exprs.add_table(values);
                self.model.exprs.lookup(table, operands[0])
            }
            _ => {
                let operator = self.pick(&[Add, Add, Sub, Sub, Mul, Div, Mod, Min, Max]);
                self.model.exprs.binary(operator, operands[0], operands[1])
            }
        }
    }

    fn clamp(&mut self, value: Expr, range: Interval) -> Expr {
        [(Binary::Max, range.low), (Binary::Min, range.high)].into_iter().fold(
            value,
            |value, (operator, bound)| {
                let bound = self.model.exprs.constant(bound);
                self.model.exprs.binary(operator, value, bound)
            },
        )
    }

    fn variable(&mut self, range: Interval, initial: Initial) -> VarId {
        let (name, role) = (
            format!("v{}", self.model.variables.len()),
            if self.model.scheduler.is_some() { Role::Control } else { Role::Data },
        );
        self.model.add_variable(Variable {
            name,
            span: None,
            owner: None,
            role,
            range,
            initial,
            defined: None,
        })
    }

    fn between(&mut self, low: i32, high: i32) -> i32 {
        self.random.random_range(low..=high)
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.random.random_bool(probability)
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.random_range(0..items.len())]
    }
}
