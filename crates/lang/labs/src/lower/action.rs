//! An agent's actions: one command for each transition of its automaton.

use std::collections::BTreeSet;

use folkmoot_model::{Choice, Command, Expr, Exprs, Group, Node};

use super::evaluate::{Bound, Evaluation, Value};
use super::{Lowering, Message};
use crate::narrator::{ActionStory, Sending, StepStory};
use crate::program::{Program, Statement, Step, StepPlace, Symbol, Target, Term, Transition};

impl Lowering<'_> {
    pub(super) fn add_actions(&mut self, actor: i32) {
        let (program, agent) = (self.program, self.layout.agent(actor));
        let agent_type = &program.types[agent.agent_type];
        let mut ready = Vec::new();
        if let Some(turn) = self.layout.turn {
            let turn = self.model.read(turn);
            ready.push(self.model.exprs.is(turn, actor));
        }
        for flag in agent.copies.values().flat_map(|copy| [copy.put, copy.query]) {
            let flag = self.model.read(flag);
            ready.push(self.model.exprs.not(flag));
        }
        let (name, owner, guard) = (agent.name.clone(), Some(agent.player), self.model.exprs.all(ready));
        let transitions = program.automata[agent_type.automaton].transitions.iter().zip(&agent_type.places);
        let (commands, stories) =
            transitions.map(|(transition, places)| self.action(actor, guard, transition, places)).unzip();
        self.model.groups.push(Group { name, owner, guard, commands });
        self.stories.push(stories);
    }

    fn action(
        &mut self,
        actor: i32,
        ready: Expr,
        transition: &Transition,
        places: &[StepPlace],
    ) -> (Command, StepStory) {
        let (sync, step) = (self.options.sync, &transition.step);
        let mut run = self.evaluation();
        run.actor = actor;
        let (guard, conditions) = run.guard(ready, transition);
        let guard_hazards = run.take_hazards();

        step.statements.iter().for_each(|statement| run.execute(statement));
        run.bindings.clear();
        let sendings = due_messages(run.program, actor, step);
        for &sending in &sendings {
            if sync { run.send(sending) } else { run.set(sending.flag(run.layout), Expr::TRUE) }
        }
        run.pass_control(transition.to);
        let mut command = run.command(guard);
        command.span = Some(places[0].action);
        let (feasible, picks) = (run.feasible, run.picks);
        self.picks.extend(picks);

        self.model.hazards.extend(guard_hazards);
        self.restrict(&mut command, ready, &feasible);
        let places = transition.from.iter().map(|&point| point as i32).zip(places.iter().cloned()).collect();
        let sendings = if sync { sendings } else { Vec::new() };
        (command, StepStory::Action(ActionStory { actor, places, conditions, sendings }))
    }
}

/// The messages that a step calls for: all its confirmations, then all its propagations.
pub(super) fn due_messages(program: &Program, actor: i32, step: &Step) -> Vec<Sending> {
    let guarding = || step.guards.iter().flat_map(|guard| guard.condition.variables());
    let (mut read, mut written) = (Vec::new(), Vec::new());
    for statement in step.statements.iter() {
        let Statement::Assign(pairs) = statement else { continue };
        let terms = pairs.iter().flat_map(|(target, value)| target.indices().iter().chain([value]));
        let mentioned = guarding().chain(terms.flat_map(Term::variables));
        read.extend(mentioned.filter(|&name| pairs.iter().all(|(target, _)| target.name() != name)));
        written.extend(
            pairs
                .iter()
                .map(|(target, _)| target)
                .filter(|to| matches!(to, Target::Variable(_)))
                .map(Target::name),
        );
    }
    if !step.statements.iter().any(|statement| matches!(statement, Statement::Assign(_))) {
        read.extend(guarding());
    }
    let held = &program.types[program.type_of(actor).expect("the actor exists")].tuples;
    let sendings = |message, names: Vec<&Symbol>| {
        let tuples: BTreeSet<_> = names.into_iter().filter_map(|name| program.tuple_of(name)).collect();
        tuples.into_iter().filter(|tuple| held.contains(tuple)).map(move |tuple| Sending {
            message,
            sender: actor,
            tuple,
        })
    };
    sendings(Message::Confirm, read).chain(sendings(Message::Propagate, written)).collect()
}

impl Evaluation<'_> {
    /// The transition's whole guard, and that each of its conditions is as it needs.
    fn guard(&mut self, ready: Expr, transition: &Transition) -> (Expr, Vec<Expr>) {
        let point = self.get(self.layout.agent(self.actor).point);
        let points: Vec<_> =
            transition.from.iter().map(|&from| self.exprs().is(point, from as i32)).collect();
        let (mut guard, mut conditions) = (self.exprs().any(points), Vec::new());
        for part in &transition.step.guards {
            let reached = self.exprs().and(ready, guard);
            let holds = self.under(reached, |this| this.holds(&part.condition));
            let met = if part.must_hold { holds } else { self.exprs().not(holds) };
            guard = self.exprs().and(guard, met);
            conditions.push(met);
        }
        (guard, conditions)
    }

    fn pass_control(&mut self, to: usize) {
        let to = self.exprs().constant(to as i32);
        self.set(self.layout.agent(self.actor).point, to);
        if let Some(turn) = self.layout.turn {
            let next = self.model.exprs.constant((self.actor + 1) % self.program.agent_count());
            self.set(turn, next);
        }
    }

    /// All that has been run, as one command.
    pub fn command(&mut self, guard: Expr) -> Command {
        self.rebase_clocks();
        let choices = std::mem::take(&mut self.choices);
        Command {
            name: String::new(),
            span: None,
            guard,
            choices,
            updates: self.updates(),
            hazards: self.take_hazards(),
        }
    }

    fn execute(&mut self, statement: &Statement) {
        match statement {
            Statement::Assign(pairs) => self.assign(pairs),
            Statement::Pick { name, count, agent_type, filter } => {
                self.pick(name, *count, *agent_type, filter)
            }
        }
    }

    fn assign(&mut self, pairs: &[(Target, Term)]) {
        let (program, layout) = (self.program, self.layout);
        let own = &program.types[layout.agent(self.actor).agent_type].variables;
        let (mut locals, mut writes, mut tuples) = (Vec::new(), Vec::new(), BTreeSet::new());
        for (target, value) in pairs {
            let value = self.value(value);
            match target {
                Target::Local(name, at) => {
                    locals.push((name.clone(), Bound::Value(self.stored(value, name, at.0))))
                }
                Target::Variable(access) => {
                    let shared = program.environment.get(&access.name);
                    let index = *shared.unwrap_or_else(|| &own[&access.name]);
                    let (variable, indices) = (&program.variables[index], self.values(&access.indices));
                    let offset = self.offset(access, &indices, &variable.dimensions);
                    let cells = &layout.cells(shared.is_none().then_some(self.actor))[&index];
                    writes.push((cells, offset, self.stored(value, &access.name, access.at.0)));
                    tuples.extend(variable.tuple);
                }
            }
        }
        self.bindings.extend(locals);
        writes.into_iter().for_each(|(cells, offset, value)| self.write(cells, offset, value));
        tuples.into_iter().for_each(|tuple| self.stamp(tuple));
    }

    fn pick(&mut self, name: &Symbol, count: i32, agent_type: Option<usize>, filter: &Term) {
        let ids = self.program.ids(agent_type);
        let mut eligible = vec![Expr::FALSE; ids.end as usize];
        for candidate in ids.clone() {
            if candidate != self.actor {
                self.peer = candidate;
                eligible[candidate as usize] = self.holds(filter);
            }
        }
        let exprs = self.exprs();
        let ends = [ids.start, ids.end - 1].map(|id| exprs.constant(id));
        let (available, wanted) = (exprs.sum(eligible.iter().copied()), exprs.constant(count));
        let (mut feasible, actor) = (exprs.at_most(wanted, available), self.actor);
        let unfiltered = ids.clone().all(|id| id == actor || eligible[id as usize] == Expr::TRUE);
        let mut picked = Vec::<Value>::new();
        // One choice more than there are candidates is enough to disable the step.
        for _ in 0..count.min(ids.len() as i32 + 1) {
            let chosen = self.choose(name.to_string(), ends, feasible, |exprs, chosen| {
                let allowed = match unfiltered {
                    true => {
                        let is_actor = exprs.is(chosen, actor);
                        exprs.not(is_actor)
                    }
                    false => exprs.select(chosen, &eligible),
                };
                let distinct: Vec<_> =
                    picked.iter().map(|earlier| exprs.differ(chosen, earlier.number)).collect();
                exprs.all([allowed].into_iter().chain(distinct))
            });
            self.picks.push((self.choices.len() - 1, self.model.exprs.range(chosen)));
            picked.push(Value::known(chosen));
            feasible = Expr::TRUE;
        }
        self.bindings.push((name.clone(), Bound::Agents(picked)));
    }
}

/// That the choices can all be made, as a condition on the state alone. A choice is spelt out value by
/// value only where it decides whether a later one can be made; `None` if that takes too many.
pub(super) fn some_choice(exprs: &mut Exprs, choices: &[Choice], feasible: &[Expr]) -> Option<Expr> {
    const MOST_CASES: u64 = 4096;
    let (mut possible, mut cases) = (Expr::TRUE, 1u64);
    for (index, choice) in choices.iter().enumerate().rev() {
        if exprs.choices_read([possible]).contains(&index) {
            let range = choice.range(exprs);
            cases = Some(cases * range.size()).filter(|&cases| cases <= MOST_CASES)?;
            let chosen = exprs.choice(index, range);
            let within = [
                exprs.at_most(choice.low, chosen),
                exprs.at_most(chosen, choice.high),
                choice.legal,
                possible,
            ];
            let works = exprs.all(within);
            possible = range.values().fold(Expr::FALSE, |any, value| {
                let case = exprs.substitute(&[works], |exprs, node| {
                    matches!(node, Node::Choice(this, _) if *this == index).then(|| exprs.constant(value))
                });
                exprs.or(any, case[0])
            });
        }
        possible = exprs.and(feasible[index], possible);
    }
    Some(possible)
}
