//! Agent types, variables and stigmergies.

use folkmoot_source::Diagnostic;
use indexmap::IndexMap;
use petgraph::graphmap::DiGraphMap;

use super::Findings;
use super::term::{Context, Scope, constant};
use crate::program::{AgentType, Program, Term, Tuple, Variable, Variables};
use crate::syntax::{Agent, Declaration, Expr, File, Item, Sort};

const MOST_AGENTS: i32 = 32_767;

/// The syntax of what has been declared, in the order of the program's lists.
pub(super) struct Declared<'f> {
    pub agents: Vec<&'f Agent>,
    variables: Vec<&'f Declaration>,
}

pub(super) fn declare<'f>(file: &'f File, program: &mut Program, findings: &mut Findings) -> Declared<'f> {
    let mut agents = findings.by_name(&file.agents, |agent| &agent.name);
    agents.sort_unstable_keys();
    spawn(file, &agents, program, findings);
    let mut declared = Declared { agents: agents.into_values().collect(), variables: Vec::new() };

    for declaration in &file.system.environment {
        let index = declared.add(declaration, Sort::Environment, program, findings);
        program.environment.insert(program.variables[index].name.clone(), index);
    }
    for (stigmergy, written) in file.stigmergies.iter().enumerate() {
        for declarations in &written.tuples {
            let mut variables = Vec::new();
            for declaration in declarations {
                let index = declared.add(declaration, Sort::Stigmergic, program, findings);
                program.variables[index].tuple = Some(program.tuples.len());
                program.stigmergic.insert(program.variables[index].name.clone(), index);
                variables.push(index);
            }
            program.tuples.push(Tuple {
                stigmergy,
                link: Term::Number(1),
                link_span: written.link.span,
                variables,
            });
        }
    }
    findings.by_name(&file.stigmergies, |stigmergy| &stigmergy.name);
    for (agent_type, agent) in declared.agents.clone().into_iter().enumerate() {
        for declaration in
            findings.by_name(&agent.interface, |declaration| &declaration.place.name).into_values()
        {
            let index = declared.add(declaration, Sort::Attribute, program, findings);
            program.types[agent_type].variables.insert(program.variables[index].name.clone(), index);
        }
        join(file, agent, agent_type, program, findings);
    }
    declared
}

fn spawn(file: &File, agents: &IndexMap<&str, &Agent>, program: &mut Program, findings: &mut Findings) {
    if file.system.spawn.is_empty() {
        let error = Diagnostic::error("no-agents", "`system` spawns nothing").at(file.system.span);
        findings.report(error.hint("add a line such as `spawn = Bird: 3`"));
    }
    let spawned = findings.by_name(&file.system.spawn, |(name, _)| name);
    for (name, _) in spawned.values().filter(|(name, _)| !agents.contains_key(name.text.as_str())) {
        let error = Diagnostic::error("unknown-name", format!("there is no agent type `{}`", name.text));
        let error =
            error.at(name.span).hint(format!("define it with `agent {} {{ Behavior = ... }}`", name.text));
        findings.report(error.suggest(&name.text, agents.keys()));
    }
    for &name in agents.keys() {
        let first = program.agent_count();
        let mut count = 0;
        if let Some((_, written)) = spawned.get(name) {
            let reported = findings.diagnostics.len();
            count = constant(program, findings, written, "a number of agents", 0);
            if count > MOST_AGENTS - first {
                let message = format!("a swarm can have at most {MOST_AGENTS} agents");
                findings.report(Diagnostic::error("limit", message).at(written.span));
                count = 0;
            } else if count == 0 && findings.diagnostics.len() == reported {
                findings.report(
                    Diagnostic::warning("no-agents", format!("no `{name}` is spawned")).at(written.span),
                );
            }
        }
        program.types.push(AgentType {
            name: name.to_owned(),
            ids: first..first + count,
            variables: Variables::new(),
            tuples: Vec::new(),
            automaton: 0,
            places: Vec::new(),
        });
    }
}

/// Gives an agent type the tuples of the stigmergies that it lists or uses.
fn join(file: &File, agent: &Agent, agent_type: usize, program: &mut Program, findings: &mut Findings) {
    let names: Vec<_> = file.stigmergies.iter().map(|stigmergy| &stigmergy.name.text).collect();
    for listed in agent.stigmergies.iter().filter(|listed| !names.contains(&&listed.text)) {
        let error = Diagnostic::error("unknown-name", format!("there is no stigmergy `{}`", listed.text));
        findings.report(error.at(listed.span).suggest(&listed.text, &names));
    }
    for (index, tuple) in program.tuples.iter().enumerate() {
        let name = names[tuple.stigmergy];
        if let Some(&used) = findings.joined.get(&(agent_type, tuple.stigmergy)) {
            let message = format!("`{}` uses the stigmergy `{name}` without listing it", agent.name.text);
            let warning = Diagnostic::warning("unlisted-stigmergy", message).at(used);
            findings.report(warning.hint(format!("it is taken to be a member; add `stigmergies = {name}`")));
        } else if !agent.stigmergies.iter().any(|listed| listed.text == *name) {
            continue;
        }
        let member = &mut program.types[agent_type];
        member.tuples.push(index);
        member.variables.extend(tuple.variables.iter().map(|&at| (program.variables[at].name.clone(), at)));
    }
}

impl<'f> Declared<'f> {
    fn add(
        &mut self,
        declaration: &'f Declaration,
        sort: Sort,
        program: &mut Program,
        findings: &mut Findings,
    ) -> usize {
        let (place, index) = (&declaration.place, program.variables.len());
        let name = place.name.text.as_str();
        if let Some(&other) = program.environment.get(name).or(program.stigmergic.get(name)) {
            findings.duplicate(&place.name, program.variables[other].span);
        }
        let size = sole_listed_value(declaration);
        let sizes = size
            .filter(|_| findings.arrays.contains(&index))
            .map_or(&place.subscripts[..], std::slice::from_ref);
        let dimensions =
            sizes.iter().map(|size| constant(program, findings, size, "an array's size", 1)).collect();
        program.variables.push(Variable {
            name: name.into(),
            span: place.name.span,
            sort,
            tuple: None,
            dimensions,
            initial: Vec::new(),
            initial_span: declaration.initialiser.span,
            could_be_array: size.is_some(),
        });
        self.variables.push(declaration);
        index
    }
}

/// The `n` of `x: [n]`.
fn sole_listed_value(declaration: &Declaration) -> Option<&Expr> {
    let listed = declaration.initialiser.bracketed && declaration.place.subscripts.is_empty();
    match &declaration.initialiser.items[..] {
        [Item::Value(value)] if listed => Some(value),
        _ => None,
    }
}

pub(super) fn resolve_links(file: &File, program: &mut Program, findings: &mut Findings) {
    for tuple in 0..program.tuples.len() {
        let written = &file.stigmergies[program.tuples[tuple].stigmergy].link;
        program.tuples[tuple].link = Scope::new(program, findings, Context::Link(tuple)).term(written);
    }
}

pub(super) fn resolve_initialisers(declared: &Declared, program: &mut Program, findings: &mut Findings) {
    let own = program.types.iter().enumerate();
    let own = own.flat_map(|(owner, agent_type)| {
        agent_type.variables.values().map(move |&index| (index, Some(owner)))
    });
    let owned: Vec<_> = program.environment.values().map(|&index| (index, None)).chain(own).collect();
    let mut reads = DiGraphMap::<usize, ()>::new();
    for (index, owner) in owned {
        let declaration = declared.variables[index];
        let variable = &program.variables[index];
        let initial = if variable.could_be_array && !variable.dimensions.is_empty() {
            vec![Item::Value(Term::Number(0))]
        } else {
            let mut scope = Scope::new(program, findings, Context::Initialiser(owner));
            declaration.initialiser.items.iter().map(|item| scope.item(item)).collect()
        };
        program.variables[index].initial = initial;
        reads.add_node(index);
        for name in program.variables[index].initial_terms().flat_map(Term::variables) {
            let own = owner.and_then(|owner| program.types[owner].variables.get(name));
            if let Some(&read) = own.or(program.environment.get(name)) {
                reads.add_edge(index, read, ());
            }
        }
    }
    for mut component in petgraph::algo::kosaraju_scc(&reads) {
        if component.len() > 1 || reads.contains_edge(component[0], component[0]) {
            component.sort_unstable();
            findings.report(cycle(program, &component));
        }
        program.initialisation.extend(component);
    }
}

fn cycle(program: &Program, members: &[usize]) -> Diagnostic {
    let names: Vec<_> = members.iter().map(|&index| format!("`{}`", program.variables[index].name)).collect();
    let message = match &names[..] {
        [only] => format!("the initialiser of {only} reads {only} itself"),
        _ => format!("the initialisers of {} form a cycle", names.join(", ")),
    };
    let error =
        Diagnostic::error("initialiser-cycle", message).at(program.variables[members[0]].initial_span);
    members[1..]
        .iter()
        .fold(error, |error, &index| error.label(program.variables[index].initial_span, "part of the cycle"))
        .hint("start from a constant, a range or a list, as in `foo: [1, 2]; bar: foo`")
}
