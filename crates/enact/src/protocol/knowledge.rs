//! What a role knows under given values of a message's keys, and what follows from that.
//!
//! This is the verifier's `Enactment::view` with values. Whether a message may be sent is left to
//! `Message::unmet_demands`, as it is there.

use foldhash::HashSet;
use folkmoot_agentspeak::Term;
use folkmoot_bspl::Demand;
use smallvec::SmallVec;

use super::layout::Layout;
use super::value::{Hashed, same};

/// A message that a role has sent or received.
pub struct Fact {
    pub message: usize,
    pub term: Term,
    /// Its place in the role's history.
    pub order: u64,
}

/// Facts in the order in which they came, which all agree on the shared keys.
pub type Facts<'a> = SmallVec<[&'a Fact; 8]>;

/// Values of a message's keys, but for the shared ones. A key with none is one that is yet to be chosen.
type Tuple<'a> = SmallVec<[(usize, Option<&'a Term>); 4]>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fit {
    Agrees,
    /// It is about another value of some key.
    Apart,
    /// Its own keys are among the tuple's, and it says that the others are not as the tuple has them.
    Denies,
}

/// How a fact has changed what may be sent under one tuple.
pub enum Change {
    Enabled(Term),
    Disabled(Term),
}

impl Layout {
    #[inline]
    pub fn value<'a>(&self, fact: &'a Fact, parameter: usize) -> Option<&'a Term> {
        self.schemas[fact.message].value(&fact.term, parameter)
    }

    /// The values that the facts have for a parameter, the latest first.
    pub fn values<'a>(&self, facts: &[&'a Fact], parameter: usize) -> impl Iterator<Item = &'a Term> {
        facts.iter().rev().filter_map(move |fact| self.value(fact, parameter))
    }

    fn own_keys(&self, message: usize) -> impl Iterator<Item = usize> {
        self.schemas[message].own_keys.iter().copied()
    }

    /// What is known under the keys of an instance.
    #[inline]
    pub fn view_of<'a>(&self, message: usize, instance: &Term, facts: &[&'a Fact]) -> Facts<'a> {
        self.view(message, &self.tuple_of(message, instance), facts)
    }

    #[inline]
    fn tuple_of<'a>(&self, message: usize, instance: &'a Term) -> Tuple<'a> {
        let mut tuple = Tuple::new();
        for key in self.own_keys(message) {
            tuple.push((key, self.schemas[message].value(instance, key).filter(|value| value.is_ground())));
        }
        tuple
    }

    #[inline]
    fn fit(&self, fact: &Fact, tuple: &Tuple) -> Fit {
        let differs = |&(key, wanted): &(usize, Option<&Term>)| {
            self.value(fact, key).is_some_and(|value| !wanted.is_some_and(|wanted| same(value, wanted)))
        };
        let is_given = |key| tuple.iter().any(|entry| entry.0 == key && !differs(entry));
        match tuple.iter().any(differs) {
            false => Fit::Agrees,
            true if self.own_keys(fact.message).all(is_given) => Fit::Denies,
            true => Fit::Apart,
        }
    }

    #[inline]
    fn view<'a>(&self, message: usize, tuple: &Tuple, facts: &[&'a Fact]) -> Facts<'a> {
        if self.is_flat {
            return Facts::from_slice(facts);
        }
        let fitting = facts.iter().copied().filter(|fact| self.fit(fact, tuple) != Fit::Apart).collect();
        if self.is_rooted { fitting } else { self.tied(message, fitting) }
    }

    /// The facts that carry one of a message's keys, or share a value with such a fact, and so on.
    fn tied<'a>(&self, message: usize, mut apart: Facts<'a>) -> Facts<'a> {
        let is_written = |parameter: &usize| Some(*parameter) != self.script.space;
        let keys = |message| self.message(message).keys.iter().copied().filter(is_written);
        let belongs = |fact: &Fact| {
            keys(message).next().is_none()
                || Some(fact.message) != self.script.inputs && keys(fact.message).next().is_none()
                || keys(message).any(|key| self.value(fact, key).is_some())
        };
        let (mut tied, mut known, mut bindings) = (Facts::new(), HashSet::default(), HashSet::default());
        loop {
            let before = tied.len();
            apart.retain(|fact| {
                let schema = &self.schemas[fact.message];
                let own = || {
                    let all =
                        schema.carried.iter().copied().zip(fact.term.arguments().iter().cloned().map(Hashed));
                    all.filter(|(parameter, _)| is_written(parameter))
                };
                // Two things that merely cost the same are still two things.
                let is_other = |binding: (usize, Hashed)| {
                    schema.keys.contains(&binding.0)
                        && known.contains(&binding.0)
                        && !bindings.contains(&binding)
                };
                let joins =
                    belongs(fact) || own().any(|binding| bindings.contains(&binding)) && !own().any(is_other);
                if joins {
                    known.extend(schema.carried.iter().copied());
                    bindings.extend(own());
                    tied.push(*fact);
                }
                !joins
            });
            if tied.len() == before {
                tied.sort_unstable_by_key(|fact| fact.order);
                return tied;
            }
        }
    }

    /// Whether a parameter has any value in `view`. A shared key is known from all of `facts`.
    #[inline(always)]
    fn knows(&self, parameter: usize, view: &[&Fact], facts: &[&Fact]) -> bool {
        match self.shared_keys.contains(&parameter) {
            true => !facts.is_empty(),
            false => self.values(view, parameter).next().is_some(),
        }
    }

    /// What keeps an instance from being sent.
    pub fn obstacle(
        &self,
        message: usize,
        instance: &Term,
        view: &[&Fact],
        facts: &[&Fact],
    ) -> Option<Demand> {
        let definition = self.message(message);
        let knows = |parameter| match self.schemas[message].value(instance, parameter) {
            Some(given) if !definition.binds(parameter) && !self.shared_keys.contains(&parameter) => {
                self.values(view, parameter).any(|known| !given.is_ground() || same(known, given))
            }
            _ => self.knows(parameter, view, facts),
        };
        definition.unmet_demands(knows).next()
    }

    /// A parameter to which an instance gives a second value, and the fact that gave the first.
    pub fn contradiction<'a>(
        &self,
        message: usize,
        instance: &Term,
        facts: &[&'a Fact],
    ) -> Option<(usize, &'a Fact)> {
        let new = &self.schemas[message];
        facts.iter().find_map(|&fact| {
            let old = &self.schemas[fact.message];
            let agree_on = |keys: &Vec<usize>| {
                let values = |key| new.value(instance, key).zip(old.value(&fact.term, key));
                keys.iter().all(|&key| values(key).is_some_and(|(a, b)| same(a, b)))
            };
            let clashes = |&(at, &parameter): &(usize, &usize)| {
                let Some(there) = old.position(parameter) else { return false };
                !self.shared_keys.contains(&parameter)
                    && !same(&instance.arguments()[at], &fact.term.arguments()[there])
                    && (new.keys == old.keys && agree_on(&new.keys)
                        || new.determinants[at].iter().chain(&old.determinants[there]).any(agree_on))
            };
            Some((*new.carried.iter().enumerate().find(clashes)?.1, fact))
        })
    }

    /// Whether the message may be sent under a tuple.
    fn allows(&self, message: usize, tuple: &Tuple, facts: &[&Fact]) -> bool {
        let (definition, narrowed) =
            (self.message(message), (!self.is_flat).then(|| self.view(message, tuple, facts)));
        let view = narrowed.as_deref().unwrap_or(facts);
        let opens = || definition.demands().any(|demand| matches!(demand, Demand::Fresh(_)));
        let forbids =
            |fact: &&Fact| self.fit(fact, tuple) == Fit::Denies || fact.message == message && !opens();
        definition.unmet_demands(|parameter| self.knows(parameter, view, facts)).next().is_none()
            && !view.iter().any(forbids)
    }

    /// Whether a form that was enabled still is.
    pub fn still_allows(&self, message: usize, form: &Term, facts: &[&Fact]) -> bool {
        self.allows(message, &self.tuple_of(message, form), facts)
    }

    /// A message that is allowed under a tuple: with its `in`s, and variables for its `out`s.
    fn form(&self, message: usize, tuple: &Tuple, facts: &[&Fact]) -> Term {
        let schema = &self.schemas[message];
        if self.is_flat {
            let known = |parameter| facts.iter().find_map(|fact| self.value(fact, parameter));
            let argument = |(at, &parameter)| known(parameter).map_or(Term::variable(at as u32), Term::clone);
            return Term::literal(schema.atom, schema.carried.iter().enumerate().map(argument));
        }
        let view = self.view(message, tuple, facts);
        // Of several values, those that first made the message possible: they belong together, and stay.
        let first_known = |parameter| view.iter().position(|fact| self.value(fact, parameter).is_some());
        let enough = schema.carried.iter().filter_map(|&parameter| first_known(parameter)).max();
        let view = &view[..enough.map_or(0, |last| last + 1)];
        let argument = |(at, &parameter): (usize, &usize)| {
            let chosen = tuple.iter().find(|(key, _)| *key == parameter).and_then(|(_, value)| *value);
            let among =
                if self.shared_keys.contains(&parameter) { &facts[..facts.len().min(1)] } else { view };
            let known = chosen.or_else(|| self.values(among, parameter).next());
            known.cloned().unwrap_or_else(|| Term::variable(at as u32))
        };
        Term::literal(schema.atom, schema.carried.iter().enumerate().map(argument))
    }

    /// Visits each way to give known values to the rest of a message's keys. Those of `like` are kept.
    fn each_tuple<'a>(
        &self,
        message: usize,
        tuple: &mut Tuple<'a>,
        (facts, like): (&[&'a Fact], Option<&'a Fact>),
        visit: &mut impl FnMut(&Tuple),
    ) {
        let Some(key) = self.own_keys(message).nth(tuple.len()) else { return visit(tuple) };
        let choices: SmallVec<[Option<&Term>; 2]> = match like.and_then(|like| self.value(like, key)) {
            _ if self.message(message).binds(key) => [None].into_iter().collect(),
            Some(value) => [Some(value)].into_iter().collect(),
            None => {
                let mut seen = HashSet::default();
                let fitting = facts.iter().filter(|fact| self.fit(fact, tuple) == Fit::Agrees);
                let values = fitting.filter_map(|fact| self.value(fact, key));
                values.filter(|&value| seen.insert(Hashed(value.clone()))).map(Some).collect()
            }
        };
        for choice in choices {
            tuple.push((key, choice));
            self.each_tuple(message, tuple, (facts, like), visit);
            tuple.pop();
        }
    }

    /// All the forms of a message that the facts enable.
    pub fn forms(&self, message: usize, facts: &[&Fact]) -> Vec<Term> {
        let mut forms = Vec::new();
        self.each_tuple(message, &mut Tuple::new(), (facts, None), &mut |tuple| {
            forms.extend(self.allows(message, tuple, facts).then(|| self.form(message, tuple, facts)));
        });
        forms
    }

    /// What the last of the facts has changed for a message. Few care what it disables.
    pub fn changes(
        &self,
        message: usize,
        facts: &[&Fact],
        wants_disabled: bool,
        mut report: impl FnMut(Change),
    ) {
        let Some((&last, before)) = facts.split_last() else { return };
        let is_news = |&parameter: &usize| {
            !self.shared_keys.contains(&parameter) && self.message(message).mentions(parameter)
        };
        let matters = before.is_empty() || last.message == message || !self.is_rooted;
        if !matters && !self.schemas[last.message].carried.iter().any(is_news) {
            return;
        }
        self.each_tuple(message, &mut Tuple::new(), (facts, Some(last)), &mut |tuple| {
            let was_allowed = || self.allows(message, tuple, before);
            match self.allows(message, tuple, facts) {
                true if !was_allowed() => report(Change::Enabled(self.form(message, tuple, facts))),
                false if wants_disabled && was_allowed() => {
                    report(Change::Disabled(self.form(message, tuple, before)))
                }
                _ => {}
            }
        });
    }
}
