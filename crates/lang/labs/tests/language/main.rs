//! The language's meaning, on small swarms that the reference interpreter explores in full.

mod errors;
mod expressions;
mod extensions;
mod properties;
mod sliver_defects;
mod steps;

use std::collections::BTreeSet;

use folkmoot_labs::{Options, Questions, Swarm, load};
use folkmoot_model::{Fault, Model, Reference, ReferenceError};
use folkmoot_source::{Diagnostics, Sources};

/// A swarm's text and how to load it.
#[derive(Clone, Default)]
struct Case {
    text: String,
    options: Options,
    steps: Option<u32>,
    excuse_dead_ends: bool,
}

fn swarm(text: &str) -> Case {
    Case { text: text.into(), ..Case::default() }
}

/// One agent `A` with these attributes and this behaviour.
fn solo(interface: &str, behavior: &str) -> Case {
    swarm(&format!("system {{ spawn = A: 1 }} agent A {{ interface = {interface} Behavior = {behavior} }}"))
}

impl Case {
    fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    /// With more sections at the end.
    fn and(self, sections: &str) -> Self {
        self.with(|case| case.text += sections)
    }

    fn value(self, name: &str, value: i32) -> Self {
        self.with(|case| case.options.values.push((name.into(), value)))
    }

    fn fair(self) -> Self {
        self.with(|case| case.options.fair = true)
    }

    fn steps(self, steps: u32) -> Self {
        self.with(|case| case.steps = Some(steps))
    }

    fn load(&self, formulas: &[&str]) -> (Option<Swarm>, Diagnostics, Sources) {
        let (mut sources, mut diagnostics) = (Sources::new(), Diagnostics::new());
        let file = sources.add("test.labs", &self.text);
        let formulas: Vec<_> = formulas.iter().map(|text| sources.add("formula", *text)).collect();
        let Self { steps, excuse_dead_ends, .. } = *self;
        let questions = Questions {
            own_by_default: true,
            formulas: &formulas,
            steps,
            excuse_dead_ends,
            ..Questions::default()
        };
        (load(&sources, file, &self.options, &questions, &mut diagnostics), diagnostics, sources)
    }

    #[track_caller]
    fn model(&self, formulas: &[&str]) -> Model {
        let (swarm, diagnostics, sources) = self.load(formulas);
        swarm.unwrap_or_else(|| panic!("{}", diagnostics.render(&sources, false))).model
    }

    #[track_caller]
    fn holds(&self, formula: &str) -> bool {
        let model = self.model(&[formula]);
        explore(&model).holds(&model.properties[0]).unwrap()
    }

    #[track_caller]
    fn reaches(&self, condition: &str) -> bool {
        self.holds(&format!("E F {condition}"))
    }

    /// The numbers of initial states, states and moves.
    #[track_caller]
    fn size(&self) -> [usize; 3] {
        let model = self.model(&[]);
        let graph = explore(&model);
        [graph.initial_count, graph.states.len(), graph.edges.iter().map(Vec::len).sum()]
    }

    /// Every state, and the states that each leads to.
    #[track_caller]
    fn graph(&self) -> Vec<(Vec<i32>, Vec<usize>)> {
        let model = self.model(&[]);
        let graph = explore(&model);
        let successors = graph.edges.iter().map(|edges| edges.iter().map(|(_, to)| *to).collect());
        graph.states.iter().cloned().zip(successors).collect()
    }

    /// What the variables, such as `A 0.x`, are in each state in which nothing more can happen.
    #[track_caller]
    fn outcomes(&self, names: &[&str]) -> Vec<String> {
        let model = self.model(&[]);
        let graph = explore(&model);
        let show = |state: &[i32], name: &str| {
            let index = model.variables.iter().position(|variable| variable.name == name).expect(name);
            match model.variables[index].defined {
                Some(defined) if state[defined.index()] == 0 => "undef".into(),
                _ => state[index].to_string(),
            }
        };
        let last = graph.states.iter().zip(&graph.edges).filter(|(_, edges)| edges.is_empty());
        let shown =
            last.map(|(state, _)| names.iter().map(|name| show(state, name)).collect::<Vec<_>>().join(" "));
        shown.collect::<BTreeSet<_>>().into_iter().collect()
    }

    #[track_caller]
    fn fault(&self) -> Fault {
        match Reference::explore(&self.model(&[]), MOST_STATES) {
            Err(ReferenceError::Fault(fault)) => fault,
            _ => panic!("no fault is reachable"),
        }
    }

    /// Each error and warning, as its code and the text that it points at.
    fn complaints(&self) -> Vec<String> {
        let (_, diagnostics, sources) = self.load(&[]);
        let place = |span| sources.excerpt(span);
        diagnostics.iter().map(|found| format!("{}: {}", found.code, found.span.map_or("", place))).collect()
    }
}

const MOST_STATES: usize = 50_000;

#[track_caller]
fn explore(model: &Model) -> Reference<'_> {
    Reference::explore(model, MOST_STATES).unwrap()
}

/// The value of an expression, where `u` is undefined, `two` is 2 and `a` is three fives.
#[track_caller]
fn evaluate(expression: &str) -> String {
    solo("r: 99; u: undef; two: 2; a[3]: 5", &format!("r <- {expression}")).outcomes(&["A 0.r"]).join(" or ")
}
