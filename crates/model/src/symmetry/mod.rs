//! Agents that can trade places without any property noticing (Ip and Dill, FMSD 9, 1996).
//!
//! A front end only suggests them. A suggestion counts once two permutations that generate all others have
//! been shown to map the model's steps, hazards and atoms to themselves. The initial states need not be
//! symmetric: a state and its image satisfy the same formulas, reachable or not.

mod terms;

use foldhash::{HashMap, HashSet};

use crate::{Claim, Command, Expr, Gravity, Group, Hazard, Interval, Model, Node, PlayerId, VarId};
use terms::{Image, Renaming, Tag, Term, Terms};

/// Agents that may be interchangeable.
#[derive(Clone, Debug)]
pub struct Symmetry {
    /// Their ids are consecutive.
    pub agents: Vec<Peer>,
    /// The variables that hold an agent's id, or some number that is none.
    pub pointers: Vec<VarId>,
    /// The choices that pick an agent, each by its index in its command and by its range.
    pub picks: Vec<(usize, Interval)>,
}

#[derive(Clone, Debug)]
pub struct Peer {
    pub id: i32,
    pub player: PlayerId,
    /// Those that go with it, in the same order for all.
    pub variables: Vec<VarId>,
}

impl Model {
    /// The suggested symmetries that hold of the model with its properties. They share no agent, and no
    /// agent of theirs has a pointer: sorting the agents would then give no unique form.
    pub fn proved_symmetries(&self) -> Vec<Symmetry> {
        let mut proved: Vec<Symmetry> = Vec::new();
        let mut prover = None;
        for suggested in self.symmetries.iter().filter(|_| self.scheduler.is_some()) {
            let agents = &suggested.agents;
            // The first or the last agent often has a role of its own.
            let parts = [Some(&agents[..]), agents.get(1..), agents.split_last().map(|(_, others)| others)];
            let mut candidates =
                parts.into_iter().flatten().filter_map(|agents| self.candidate(agents, suggested));
            let found = candidates.find(|candidate| {
                proved.iter().all(|other| other.is_apart_from(candidate))
                    && prover.get_or_insert_with(|| Prover::new(self)).proves(candidate)
            });
            proved.extend(found);
        }
        proved
    }

    /// The symmetry among some agents, if its permutations keep every variable in its range.
    fn candidate(&self, agents: &[Peer], Symmetry { pointers, picks, .. }: &Symmetry) -> Option<Symmetry> {
        let [first, .., last] = agents else { return None };
        let range = |id: &VarId| self.variable(*id).range;
        let ids = Interval::new(first.id, last.id);
        let pointers: Vec<_> = pointers
            .iter()
            .copied()
            .filter(|id| range(id).size() > 1 && range(id).meet(ids).is_some())
            .collect();
        let mut moved: Vec<_> = agents.iter().flat_map(|agent| &agent.variables).chain(&pointers).collect();
        moved.sort_unstable();
        let fits = agents.iter().map(|agent| agent.id).eq(ids.values())
            && agents
                .iter()
                .all(|agent| agent.variables.iter().map(range).eq(first.variables.iter().map(range)))
            && pointers
                .iter()
                .all(|id| ids.within(range(id)) && !self.orders.iter().flatten().any(|it| it == id))
            && moved.windows(2).all(|pair| pair[0] != pair[1]);
        fits.then(|| Symmetry { agents: agents.to_vec(), pointers, picks: picks.clone() })
    }
}

impl Symmetry {
    /// Whether the two can be sorted one after the other, with neither undoing the other's order.
    fn is_apart_from(&self, other: &Self) -> bool {
        let avoids = |this: &Self, other: &Self| {
            let theirs = other.agents.iter().flat_map(|agent| &agent.variables).chain(&other.pointers);
            let theirs: HashSet<_> = theirs.collect();
            this.agents.iter().all(|agent| {
                other.agents.iter().all(|peer| peer.id != agent.id)
                    && agent.variables.iter().all(|id| !theirs.contains(id))
            })
        };
        avoids(self, other) && avoids(other, self)
    }
}

struct Prover<'m> {
    model: &'m Model,
    claims: Vec<usize>,
    cone: Vec<Expr>,
    terms: Terms,
    /// The model as one term, unless it is too large.
    itself: Option<Term>,
}

impl<'m> Prover<'m> {
    fn new(model: &'m Model) -> Self {
        let claims = model.claims_of(model.properties.iter().map(|property| property.formula));
        let mut roots: Vec<Expr> = atoms(model, &claims).collect();
        let hazards = model.properties.iter().flat_map(|property| &property.hazards).chain(&model.hazards);
        roots.extend(hazards.map(|hazard| hazard.condition));
        roots.extend(model.groups.iter().map(|group| group.guard));
        let mut ranges_agree = true;
        for (_, command) in model.commands() {
            let start = roots.len();
            roots.extend(command.choices.iter().flat_map(|choice| [choice.low, choice.high, choice.legal]));
            roots.extend(command.updates.iter().map(|update| update.value).chain([command.guard]));
            roots.extend(command.hazards.iter().map(|hazard| hazard.condition));
            // A pick is known by its range, so all that read a choice must give it the same one.
            let agrees = |expr| match *model.exprs.node(expr) {
                Node::Choice(index, range) => range == command.choices[index].range(&model.exprs),
                _ => true,
            };
            ranges_agree &= command.choices.is_empty()
                || model.exprs.cone(roots[start..].iter().copied()).into_iter().all(agrees);
        }
        let cone = model.exprs.cone(roots);
        let mut prover = Self { model, claims, cone, terms: Terms::default(), itself: None };
        prover.itself = prover.image(&Renaming::default()).filter(|_| ranges_agree);
        prover
    }

    /// A swap and a rotation generate all permutations.
    fn proves(&mut self, Symmetry { agents, pointers, picks }: &Symmetry) -> bool {
        [2, agents.len()].into_iter().all(|count| {
            let (pointers, picks) = (pointers.iter().copied().collect(), picks.iter().copied().collect());
            let mut renaming = Renaming { pointers, picks, ..Renaming::default() };
            for (from, to) in agents[..count].iter().zip(agents[..count].iter().cycle().skip(1)) {
                renaming.ids.insert(from.id, to.id);
                renaming.players.insert(from.player, to.player);
                renaming.variables.extend(from.variables.iter().copied().zip(to.variables.iter().copied()));
            }
            renaming.moved = Some(Interval::new(agents[0].id, agents[count - 1].id));
            self.keeps_coalitions(&renaming.players)
                && self.itself.is_some()
                && self.image(&renaming) == self.itself
        })
    }

    fn keeps_coalitions(&self, players: &HashMap<PlayerId, PlayerId>) -> bool {
        let mut temporals = self.claims.iter().filter_map(|&claim| self.model.temporal_claim(claim));
        temporals.all(|it| players.iter().all(|(&from, &to)| it.is_member(from) == it.is_member(to)))
    }

    /// What the model becomes under a renaming, if that can be said.
    fn image(&mut self, renaming: &Renaming) -> Option<Term> {
        let model = self.model;
        let mut image = Image::new(&mut self.terms, renaming, &model.exprs, &self.cone)?;
        let mut parts: Vec<Term> =
            atoms(model, &self.claims).map(|atom| image.plain(atom)).collect::<Option<_>>()?;
        for some in model.properties.iter().map(|property| &property.hazards).chain([&model.hazards]) {
            parts.push(hazards(&mut image, some)?);
        }
        let groups = model.groups.iter().map(|it| group(&mut image, it)).collect::<Option<_>>()?;
        parts.push(image.terms.set(Tag::Set, groups));
        let orders = model.orders.iter().map(|order| {
            let stamps = order.iter().map(|&stamp| image.variable(stamp)).collect();
            image.terms.set(Tag::Set, stamps)
        });
        let orders = orders.collect();
        parts.push(image.terms.set(Tag::Set, orders));
        Some(image.terms.list(Tag::List, parts))
    }
}

fn atoms(model: &Model, claims: &[usize]) -> impl Iterator<Item = Expr> {
    claims
        .iter()
        .filter_map(|&claim| if let Claim::Atom(atom) = *model.claim(claim) { Some(atom) } else { None })
}

/// Only the gravity of what can happen matters here: messages are made from real states.
fn hazards(image: &mut Image, all: &[Hazard]) -> Option<Term> {
    let by_gravity = [Gravity::Error, Gravity::Limit, Gravity::Warning].map(|gravity| {
        let some = all.iter().filter(|hazard| hazard.gravity == gravity);
        let conditions = some.map(|hazard| image.plain(hazard.condition)).collect::<Option<_>>()?;
        Some(image.terms.chain(crate::Binary::Or, conditions))
    });
    let parts = by_gravity.into_iter().collect::<Option<_>>()?;
    Some(image.terms.list(Tag::List, parts))
}

fn group(image: &mut Image, group: &Group) -> Option<Term> {
    let possible = group.commands.iter().filter(|command| command.guard != Expr::FALSE);
    let commands = possible.map(|it| command(image, it)).collect::<Option<_>>()?;
    let parts = vec![image.plain(group.guard)?, image.terms.set(Tag::Set, commands)];
    let owner = group.owner.map(|owner| *image.renaming.players.get(&owner).unwrap_or(&owner));
    Some(image.terms.list(Tag::Group(owner), parts))
}

fn command(image: &mut Image, command: &Command) -> Option<Term> {
    let mut parts = vec![image.plain(command.guard)?];
    for (index, choice) in command.choices.iter().enumerate() {
        parts.extend(image.candidates(index, choice)?);
        parts.push(image.plain(choice.legal)?);
    }
    let updates = command.updates.iter().map(|update| {
        let pair = vec![image.variable(update.variable), image.stored_in(update.variable, update.value)?];
        Some(image.terms.list(Tag::List, pair))
    });
    let updates = updates.collect::<Option<_>>()?;
    parts.push(image.terms.set(Tag::Set, updates));
    parts.push(hazards(image, &command.hazards)?);
    Some(image.terms.list(Tag::List, parts))
}
