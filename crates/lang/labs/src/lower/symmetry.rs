//! Which agents may be interchangeable. These are guesses: the model proves or drops them.

use foldhash::HashSet;
use folkmoot_model::{Peer, Symmetry, VarId};

use super::Lowering;
use super::layout::{Cell, assignments};
use crate::program::{Program, Symbol, Target, Term};

impl Lowering<'_> {
    pub(super) fn suggest_symmetries(&mut self) {
        let (program, layout) = (self.program, &self.layout);
        // Round robin tells all agents apart.
        if layout.turn.is_some() {
            return;
        }
        let (holding_ids, indexed_by_id) = names_with_ids(program);
        let all_cells = layout.agents.iter().flat_map(|agent| &agent.cells).chain(&layout.environment);
        let pointers = all_cells.filter(|(index, _)| holding_ids.contains(&program.variables[**index].name));
        let pointers: Vec<_> = pointers.flat_map(|(_, cells)| cells).map(|cell| cell.value).collect();
        let mut owned = vec![Vec::new(); self.model.players.len()];
        for (id, variable) in self.model.variable_ids().zip(&self.model.variables) {
            variable.owner.iter().for_each(|owner| owned[owner.index()].push(id));
        }
        let arrays = layout.environment.iter().filter(|(index, _)| {
            let variable = &program.variables[**index];
            variable.dimensions.len() == 1 && indexed_by_id.contains(&variable.name)
        });
        let arrays: Vec<&Vec<Cell>> = arrays.map(|(_, cells)| cells).collect();
        self.picks.sort_unstable_by_key(|&(index, range)| (index, range.low, range.high));
        self.picks.dedup();
        for agent_type in program.types.iter().filter(|agent_type| agent_type.ids.len() > 1) {
            let peer = |id: i32| {
                let player = layout.agent(id).player;
                let elements = arrays.iter().filter_map(|cells| cells.get(id as usize));
                let elements = elements.flat_map(|cell| cell.defined.into_iter().chain([cell.value]));
                let variables: Vec<VarId> = owned[player.index()].iter().copied().chain(elements).collect();
                Peer { id, player, variables }
            };
            let agents = agent_type.ids.clone().map(peer).collect();
            self.model.symmetries.push(Symmetry {
                agents,
                pointers: pointers.clone(),
                picks: self.picks.clone(),
            });
        }
    }
}

/// The variables and locals that an id is copied into, and the arrays that are written at an id.
fn names_with_ids(program: &Program) -> (HashSet<&Symbol>, HashSet<&Symbol>) {
    let assigned = || program.steps().flat_map(|step| assignments(&step.statements));
    let mut holding = HashSet::default();
    loop {
        let found = assigned().filter(|(to, value)| !holding.contains(to.name()) && is_id(value, &holding));
        let found: Vec<_> = found.map(|(to, _)| to.name()).collect();
        if found.is_empty() {
            break;
        }
        holding.extend(found);
    }
    let is_indexed = |to: &&Target| to.indices().iter().any(|index| is_id(index, &holding));
    let indexed = assigned().map(|(to, _)| to).filter(is_indexed).map(Target::name).collect();
    (holding, indexed)
}

fn is_id(term: &Term, holding: &HashSet<&Symbol>) -> bool {
    match term {
        Term::Actor | Term::Peer | Term::IdOf(..) | Term::Picked(_) => true,
        Term::Environment(access) | Term::Owned(access, _) => holding.contains(&access.name),
        Term::Bound(name) => holding.contains(name),
        Term::If(parts) => parts[1..].iter().any(|part| is_id(part, holding)),
        _ => false,
    }
}
