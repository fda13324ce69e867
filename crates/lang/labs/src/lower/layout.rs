//! The model's variables and players, and which part of the swarm each stands for.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use folkmoot_model::{Initial, Interval, Model, PlayerId, Role, VarId, Variable};

use crate::program::{self, Program, Statement, Symbol, Term};
use crate::{Clock, Options};

/// How far Lamport counters may drift apart when no bound on the steps says how far they can.
pub(super) const LAMPORT_DRIFT: i32 = 63;

/// One number. While it is undefined its value is 0.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cell {
    pub value: VarId,
    /// Absent if it is never undefined.
    pub defined: Option<VarId>,
}

/// The cells of each variable, in row-major order, by its index in the program.
pub(crate) type Cells = BTreeMap<usize, Vec<Cell>>;

#[derive(Debug, Default)]
pub(crate) struct Layout {
    pub environment: Cells,
    pub agents: Vec<Agent>,
    /// Whose action comes next, under round robin.
    pub turn: Option<VarId>,
    pub clock: Clock,
    /// The highest Lamport stamp that a state can hold.
    pub latest: i32,
}

#[derive(Debug)]
pub(crate) struct Agent {
    /// Its type and id, as traces give them.
    pub name: String,
    pub agent_type: usize,
    pub player: PlayerId,
    pub point: VarId,
    pub cells: Cells,
    /// By tuple.
    pub copies: BTreeMap<usize, Replica>,
    /// Its Lamport counter.
    pub counter: Option<VarId>,
}

/// What an agent keeps beside the values of one tuple.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Replica {
    pub stamp: VarId,
    /// Who wrote it, where that breaks ties.
    pub writer: Option<VarId>,
    pub put: VarId,
    pub query: VarId,
}

impl Layout {
    pub(super) fn new(model: &mut Model, program: &Program, options: &Options, horizon: Option<u32>) -> Self {
        let holders: Vec<_> = (0..program.tuples.len()).map(|tuple| program.holders(tuple)).collect();
        let newest = holders.iter().map(|ids| ids.len() as i32 - 1).max().unwrap_or(0).max(0);
        let drift = horizon.map_or(0, |steps| i64::from(steps) * most_writes(program));
        let latest = newest + drift.clamp(LAMPORT_DRIFT.into(), 1 << 30) as i32;
        let mut layout = Self { clock: options.clock, latest, ..Self::default() };

        model.scheduler = Some(model.add_player("scheduler"));
        let undefinable = undefinable(program);
        let mut shared =
            Declarer { model, program, undefinable: &undefinable, owner: None, prefix: String::new() };
        layout.environment = shared.cells(program.environment.values());
        let last_id = program.agent_count() - 1;
        layout.turn =
            (options.fair && last_id > 0).then(|| shared.hidden("(turn)", Role::Bookkeeping, last_id, 0));
        for (index, agent_type) in program.types.iter().enumerate() {
            for id in agent_type.ids.clone() {
                let name = format!("{} {id}", agent_type.name);
                let player = model.add_player(format!("{}[{}]", agent_type.name, id - agent_type.ids.start));
                let mut own = Declarer {
                    model,
                    program,
                    undefinable: &undefinable,
                    owner: Some(player),
                    prefix: format!("{name}."),
                };
                let last_point = program.automata[agent_type.automaton].points as i32 - 1;
                let point = own.hidden("(point)", Role::Control, last_point, 0);
                let cells = own.cells(agent_type.variables.values());
                let replica = |&tuple: &usize| (tuple, own.replica(&layout, tuple, &holders[tuple], id));
                let copies: BTreeMap<_, _> = agent_type.tuples.iter().map(replica).collect();
                let counter = (layout.clock != Clock::Global && !copies.is_empty())
                    .then(|| own.hidden("(clock)", Role::Bookkeeping, latest, newest));
                layout.agents.push(Agent { name, agent_type: index, player, point, cells, copies, counter });
            }
        }
        for (tuple, ids) in
            holders.iter().enumerate().filter(|(_, ids)| options.clock == Clock::Global && ids.len() > 1)
        {
            model.orders.push(ids.iter().map(|&id| layout.agent(id).copies[&tuple].stamp).collect());
        }
        layout
    }

    pub fn agent(&self, id: i32) -> &Agent {
        &self.agents[id as usize]
    }

    /// The cells of an agent's variables, or of the environment.
    pub fn cells(&self, owner: Option<i32>) -> &Cells {
        owner.map_or(&self.environment, |id| &self.agent(id).cells)
    }
}

/// Adds the variables of one agent, or of the environment.
struct Declarer<'a> {
    model: &'a mut Model,
    program: &'a Program,
    undefinable: &'a HashSet<&'a Symbol>,
    owner: Option<PlayerId>,
    prefix: String,
}

impl Declarer<'_> {
    fn hidden(&mut self, name: &str, role: Role, highest: i32, initial: i32) -> VarId {
        self.model.add_variable(Variable {
            owner: self.owner,
            ..hidden(format!("{}{name}", self.prefix), role, highest, initial)
        })
    }

    fn cells<'v>(&mut self, variables: impl Iterator<Item = &'v usize>) -> Cells {
        let program = self.program;
        let cells = |&index: &usize| {
            let variable = &program.variables[index];
            (index, (0..variable.size() as usize).map(|offset| self.cell(variable, offset)).collect())
        };
        variables.map(cells).collect()
    }

    fn cell(&mut self, variable: &program::Variable, offset: usize) -> Cell {
        let name = variable.element_name(offset);
        let defined = self.undefinable.contains(&variable.name);
        let defined = defined.then(|| self.hidden(&format!("defined({name})"), Role::Bookkeeping, 1, 1));
        let value = self.model.add_variable(Variable {
            name: format!("{}{name}", self.prefix),
            span: Some(variable.span),
            owner: self.owner,
            role: Role::Data,
            range: Interval::SHORT,
            initial: Initial::exactly(0),
            defined,
        });
        Cell { value, defined }
    }

    fn replica(&mut self, layout: &Layout, tuple: usize, holders: &[i32], id: i32) -> Replica {
        let program = self.program;
        let name = &program.variables[program.tuples[tuple].variables[0]].name;
        let mut add = |what, highest, initial| {
            self.hidden(&format!("{what}({name})"), Role::Bookkeeping, highest, initial)
        };
        let highest = if layout.clock == Clock::Global { holders.len() as i32 - 1 } else { layout.latest };
        Replica {
            stamp: add("stamp", highest, holders.partition_point(|&other| other < id) as i32),
            writer: (layout.clock == Clock::LamportId).then(|| add("writer", program.agent_count() - 1, id)),
            put: add("put", 1, 0),
            query: add("query", 1, 0),
        }
    }
}

/// A variable that the user did not declare. It counts from 0.
pub(super) fn hidden(name: String, role: Role, highest: i32, initial: i32) -> Variable {
    let (range, initial) = (Interval::new(0, highest), Initial::exactly(initial));
    Variable { name, span: None, owner: None, role, range, initial, defined: None }
}

pub(super) fn assignments(statements: &[Statement]) -> impl Iterator<Item = &(program::Target, Term)> {
    statements.iter().flat_map(|statement| match statement {
        Statement::Assign(pairs) => &pairs[..],
        Statement::Pick { .. } => &[],
    })
}

/// A bound on how often one step can tick a counter.
fn most_writes(program: &Program) -> i64 {
    let writes = |step: &program::Step| {
        assignments(&step.statements).filter(|(to, _)| program.tuple_of(to.name()).is_some()).count()
    };
    program.steps().map(writes).max().unwrap_or(0) as i64
}

/// The names of the variables and locals that `undef` may flow into.
fn undefinable(program: &Program) -> HashSet<&Symbol> {
    let assigned =
        program.steps().flat_map(|step| assignments(&step.statements)).map(|(to, value)| (to.name(), value));
    let initialised =
        program.variables.iter().flat_map(|to| to.initial_terms().map(move |value| (&to.name, value)));
    let mut flows = HashMap::<&Symbol, Vec<&Symbol>>::default();
    for (to, value) in assigned.chain(initialised) {
        let locals =
            value.subterms().filter_map(|term| if let Term::Bound(name) = term { Some(name) } else { None });
        value.variables().chain(locals).for_each(|from| flows.entry(from).or_default().push(to));
    }
    let mut pending: Vec<_> =
        program.variables.iter().filter(|v| v.initial.is_empty()).map(|v| &v.name).collect();
    let mut found = HashSet::default();
    while let Some(name) = pending.pop() {
        found.insert(name);
        pending.extend(flows.remove(name).unwrap_or_default());
    }
    found
}
