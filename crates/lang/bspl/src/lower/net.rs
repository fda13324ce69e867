//! A protocol as events over *marks*: bits that say that one of a set of events has happened.
//!
//! "m was sent", "R knows x" and "x is bound" are all marks. An event needs some marks, is blocked by others,
//! and clears none. Marks are the first variables of the model.

use foldhash::{HashMap, HashSet};
use folkmoot_model::{Command, Expr, Initial, Interval, Model, Node, Role, Update, VarId, Variable};

use crate::{Demand, Event, Protocol};

pub type Mark = usize;

pub struct Net<'p> {
    pub protocol: &'p Protocol,
    pub model: Model,
    /// An event's own mark has the event's index.
    pub events: Vec<Event>,
    pub rules: Vec<Rule>,
    /// For each mark, the events that set it.
    pub setters: Vec<Vec<usize>>,
    marks: HashMap<Vec<usize>, Mark>,
    names: HashSet<String>,
    /// For each role and parameter, the events by which the role sees it.
    carriers: HashMap<(usize, usize), Vec<usize>>,
    knowledge: HashMap<(usize, usize, Vec<usize>), Knowledge>,
    links: HashMap<(usize, Vec<usize>), HashMap<usize, Expr>>,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub needs: Vec<Mark>,
    /// They include the event's own mark.
    pub blockers: Vec<Mark>,
    pub sets: Vec<Mark>,
    /// What is needed besides, and what blocks besides, through knowledge linked across keys. More marks
    /// never make either false.
    pub linked_need: Expr,
    pub linked_blocker: Expr,
}

/// When a role knows a parameter under some keys.
#[derive(Clone, Copy)]
struct Knowledge {
    necessary: Mark,
    sufficient: Mark,
    /// The exact condition, if those two differ.
    exact: Option<Expr>,
}

impl<'p> Net<'p> {
    pub fn new(protocol: &'p Protocol) -> Self {
        let events = protocol.events();
        let blank = |own| Rule {
            needs: Vec::new(),
            blockers: vec![own],
            sets: Vec::new(),
            linked_need: Expr::TRUE,
            linked_blocker: Expr::FALSE,
        };
        let mut net = Self {
            protocol,
            model: Model::default(),
            rules: (0..events.len()).map(blank).collect(),
            events: events.clone(),
            setters: Vec::new(),
            marks: HashMap::default(),
            names: HashSet::default(),
            carriers: HashMap::default(),
            knowledge: HashMap::default(),
            links: HashMap::default(),
        };
        protocol.roles.iter().for_each(|role| _ = net.model.add_player(&role.name));
        let is_taken = protocol.roles.iter().any(|role| role.name == "network");
        net.model.scheduler = Some(net.model.add_player(if is_taken { "the network" } else { "network" }));
        for (index, event) in events.iter().enumerate() {
            let (role, sign) =
                (event.role(protocol), if matches!(event, Event::Send(_)) { '!' } else { '?' });
            let what = event.message().map_or("inputs", |message| &protocol.messages[message].name);
            net.mark(vec![index], || format!("{}{sign}{what}", protocol.roles[role].name));
            for parameter in event.carried(protocol) {
                net.carriers.entry((role, parameter)).or_default().push(index);
            }
        }
        for (index, event) in events.into_iter().enumerate() {
            match event {
                Event::Send(message) => {
                    protocol.messages[message].demands().for_each(|demand| net.demand(message, demand))
                }
                Event::Receive { message, .. } => net.rules[index].needs.push(message),
                Event::Inputs { .. } => {}
            }
        }
        net
    }

    fn demand(&mut self, message: usize, demand: Demand) {
        let definition = &self.protocol.messages[message];
        let known = self.knowledge(definition.sender, demand.parameter(), &definition.keys);
        if let Demand::Fresh(key) = demand {
            let taken = self.bound(key);
            self.rules[message].blockers.push(taken);
        }
        let (rule, exprs) = (&mut self.rules[message], &mut self.model.exprs);
        if demand.wants_known() {
            rule.needs.push(known.necessary);
            rule.linked_need = exprs.and(rule.linked_need, known.exact.unwrap_or(Expr::TRUE));
        } else {
            rule.blockers.push(known.sufficient);
            rule.linked_blocker = exprs.or(rule.linked_blocker, known.exact.unwrap_or(Expr::FALSE));
        }
    }

    /// The mark of these events, which are ascending.
    pub fn mark(&mut self, events: Vec<usize>, name: impl FnOnce() -> String) -> Mark {
        if let Some(&mark) = self.marks.get(&events) {
            return mark;
        }
        let mark = self.add_variable(name(), Role::Bookkeeping, 1).index();
        assert_eq!(mark, self.setters.len(), "marks come before all other variables");
        events.iter().for_each(|&event| self.rules[event].sets.push(mark));
        self.marks.insert(events.clone(), mark);
        self.setters.push(events);
        mark
    }

    /// A variable that starts at 0.
    pub fn add_variable(&mut self, mut name: String, role: Role, high: i32) -> VarId {
        while !self.names.insert(name.clone()) {
            name.push('\'');
        }
        let (range, initial) = (Interval::new(0, high), Initial::exactly(0));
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

    pub fn bound(&mut self, parameter: usize) -> Mark {
        let protocol = self.protocol;
        self.mark(protocol.binders(parameter).collect(), || {
            format!("bound {}", protocol.parameters[parameter].name)
        })
    }

    pub fn carriers(&self, role: usize, parameter: usize) -> Vec<usize> {
        self.carriers.get(&(role, parameter)).cloned().unwrap_or_default()
    }

    /// Whether the role knows the parameter under these keys.
    pub fn knows(&mut self, role: usize, parameter: usize, keys: &[usize]) -> Expr {
        let known = self.knowledge(role, parameter, keys);
        known.exact.unwrap_or_else(|| self.read(known.sufficient))
    }

    fn knowledge(&mut self, role: usize, parameter: usize, keys: &[usize]) -> Knowledge {
        let (protocol, question) = (self.protocol, (role, parameter, keys.to_vec()));
        if let Some(&known) = self.knowledge.get(&question) {
            return known;
        }
        let name = || format!("{}.{}", protocol.roles[role].name, protocol.parameters[parameter].name);
        let all = self.carriers(role, parameter);
        let direct =
            all.iter().copied().filter(|&event| self.events[event].belongs_to(protocol, keys)).collect();
        let (necessary, sufficient) = (self.mark(all, name), self.mark(direct, name));
        let exact = (necessary != sufficient).then(|| self.links(role, keys)[&parameter]);
        *self.knowledge.entry(question).or_insert(Knowledge { necessary, sufficient, exact })
    }

    /// [`crate::Enactment::view`] as conditions, for the parameters of messages that lack these keys.
    fn links(&mut self, role: usize, keys: &[usize]) -> &HashMap<usize, Expr> {
        let (protocol, question) = (self.protocol, (role, keys.to_vec()));
        if !self.links.contains_key(&question) {
            let history = (0..self.events.len()).filter(|&event| self.events[event].role(protocol) == role);
            let (direct, apart): (Vec<_>, Vec<_>) =
                history.partition(|&event| self.events[event].belongs_to(protocol, keys));
            let apart: Vec<_> =
                apart.into_iter().map(|event| (event, self.events[event].carried(protocol))).collect();
            let mut known = HashMap::default();
            for &parameter in apart.iter().flat_map(|(_, carried)| carried) {
                let mut seen = self.carriers(role, parameter);
                seen.retain(|event| direct.binary_search(event).is_ok());
                let name =
                    || format!("{}.{}", protocol.roles[role].name, protocol.parameters[parameter].name);
                let mark = self.mark(seen, name);
                known.insert(parameter, self.read(mark));
            }
            // A shortest chain of links passes each message and each parameter at most once.
            for _ in 0..apart.len().min(known.len()) {
                for (event, carried) in &apart {
                    let (happened, touches) =
                        (self.read(*event), self.model.exprs.any(carried.iter().map(|at| known[at])));
                    let is_linked = self.model.exprs.and(happened, touches);
                    for parameter in carried {
                        known.insert(*parameter, self.model.exprs.or(known[parameter], is_linked));
                    }
                }
            }
            self.links.insert(question.clone(), known);
        }
        &self.links[&question]
    }

    pub fn read(&mut self, mark: Mark) -> Expr {
        if self.setters[mark].is_empty() { Expr::FALSE } else { self.model.read(VarId(mark as u32)) }
    }

    pub fn any(&mut self, marks: impl IntoIterator<Item = Mark>) -> Expr {
        let marks: Vec<_> = marks.into_iter().map(|mark| self.read(mark)).collect();
        self.model.exprs.any(marks)
    }

    /// The marks that a condition reads.
    pub fn support(&self, condition: Expr) -> Vec<Mark> {
        let exprs = &self.model.exprs;
        let mark = |expr| if let Node::Variable(id, _) = *exprs.node(expr) { Some(id.index()) } else { None };
        exprs.cone([condition]).into_iter().filter_map(mark).collect()
    }

    /// For each mark, the events that need it.
    pub fn dependants(&self) -> Vec<Vec<usize>> {
        let mut dependants = vec![Vec::new(); self.setters.len()];
        for (event, rule) in self.rules.iter().enumerate() {
            rule.needs.iter().for_each(|&mark| dependants[mark].push(event));
        }
        dependants
    }

    pub fn enabled(&mut self, event: usize) -> Expr {
        let rule = self.rules[event].clone();
        let mut conditions: Vec<_> = rule.needs.iter().map(|&mark| self.read(mark)).collect();
        for mark in rule.blockers {
            let blocker = self.read(mark);
            conditions.push(self.model.exprs.not(blocker));
        }
        conditions.extend([rule.linked_need, self.model.exprs.not(rule.linked_blocker)]);
        self.model.exprs.all(conditions)
    }

    pub fn command(&self, event: usize, guard: Expr, updates: Vec<Update>) -> Command {
        let (event, protocol) = (self.events[event], self.protocol);
        let span = event.message().map(|message| protocol.messages[message].span);
        Command { span, ..command(event.describe(protocol), guard, updates) }
    }
}

pub fn command(name: String, guard: Expr, updates: Vec<Update>) -> Command {
    Command { name, span: None, guard, choices: Vec::new(), updates, hazards: Vec::new() }
}

pub fn assign(mark: Mark, value: Expr) -> Update {
    Update { variable: VarId(mark as u32), value }
}
