//! The belief base: a table for each predicate.

use std::ops::Range;

use foldhash::HashMap;

use super::table::{Clause, Rank, Table};
use super::{Bindings, Rule};
use crate::code::Code;
use crate::fault::Fallible;
use crate::term::{Annotations, Kind, Predicate, Symbol, Term};

#[derive(Clone, Default)]
pub struct Beliefs {
    pub(super) tables: Vec<Table>,
    places: HashMap<Predicate, u32>,
    /// Grows with each change.
    pub version: u64,
    /// Whether `select__option` filters the applicable plans.
    pub selects_options: bool,
}

impl Beliefs {
    /// The tables that may hold a match for `pattern`: all of them, if it is not known yet what it names.
    #[inline]
    pub(super) fn tables_for(&self, pattern: &Term) -> Range<u32> {
        match Predicate::of(pattern) {
            Some(predicate) => self.places.get(&predicate).map_or(0..0, |&place| place..place + 1),
            None => 0..self.tables.len() as u32,
        }
    }

    fn table(&mut self, literal: &Term) -> Option<&mut Table> {
        let predicate = Predicate::of(literal)?;
        let place = *self.places.entry(predicate).or_insert_with(|| {
            self.selects_options |= predicate == Predicate::new(Symbol::SELECT_OPTION, 4);
            self.tables.push(Table::new(predicate));
            self.tables.len() as u32 - 1
        });
        Some(&mut self.tables[place as usize])
    }

    pub fn clauses(&self) -> impl Iterator<Item = &Clause> {
        self.tables.iter().flat_map(Table::clauses)
    }

    pub fn clauses_for(&self, pattern: &Term) -> impl Iterator<Item = &Clause> + use<'_> {
        self.tables_for(pattern).flat_map(|place| self.tables[place as usize].clauses())
    }

    pub fn namespaces(&self) -> impl Iterator<Item = Symbol> {
        self.tables.iter().filter(|table| !table.is_empty()).map(|table| table.predicate.namespace)
    }

    /// Adds a detached literal. Returns it with just the annotations that are news, if any of it is.
    pub fn add(&mut self, literal: Term, last: bool) -> Option<Term> {
        let table = self.table(&literal)?;
        let comparable = literal.is_ground() || !literal.arguments().iter().any(has_own_variable);
        let news = match comparable.then(|| find_fact(table, &literal)).flatten() {
            Some((rank, known)) => {
                let news = literal.annotation_set().without(known.annotation_set());
                if news.is_empty() {
                    return None;
                }
                table.replace(rank, known.annotated(&news));
                literal.reannotated(|_| news)
            }
            None => {
                table.insert(Clause::Fact(literal.clone()), last);
                literal
            }
        };
        self.version += 1;
        Some(news)
    }

    pub fn add_rule(&mut self, rule: Code<Rule>, last: bool) {
        self.version += 1;
        if let Some(table) = self.table(&rule.head) {
            table.insert(Clause::Rule(rule), last);
        }
    }

    /// Removes the first rule that is `rule` but for the names of its variables.
    pub fn remove_rule(&mut self, rule: &Rule) {
        self.version += 1;
        let same = |clause: &Clause| {
            matches!(clause, Clause::Rule(known) if known.head == rule.head && known.body == rule.body)
                .then_some(())
        };
        if let Some(table) = self.table(&rule.head)
            && let Some((rank, ())) = table.find(None, Rank::MIN, same)
        {
            table.remove(rank);
        }
    }

    /// Takes the annotations of `pattern` from the first fact that matches, and the fact with its last
    /// source. Returns the pattern as the match instantiated it.
    ///
    /// As in Jason, a pattern with a variable also takes a rule, which is what an initial `at(_)` becomes.
    pub fn remove(&mut self, pattern: &Term, bindings: &mut Bindings) -> Fallible<Option<Term>> {
        for place in self.tables_for(pattern) {
            let table = &mut self.tables[place as usize];
            let probe = probe(table, pattern, bindings);
            let found = table.find(probe, Rank::MIN, |clause| match clause {
                Clause::Fact(fact) if bindings.matches(pattern, fact).unwrap_or(false) => {
                    Some(Some(fact.clone()))
                }
                Clause::Rule(rule)
                    if !pattern.is_ground() && bindings.matches(pattern, &rule.head).unwrap_or(false) =>
                {
                    Some(None)
                }
                _ => None,
            });
            let Some((rank, fact)) = found else { continue };
            self.version += 1;
            let Some(fact) = fact else {
                table.remove(rank);
                return bindings.detach(pattern).map(Some);
            };
            let removed = match (pattern.annotation_set(), fact.annotation_set()) {
                (Annotations::Source(_), Annotations::Source(_)) if fact.is_ground() => fact.clone(),
                _ => bindings.detach(&bindings.resolve(pattern, 0)?)?,
            };
            match fact.annotation_set().without(removed.annotation_set()) {
                rest if rest.has_source() => table.replace(rank, fact.reannotated(|_| rest)),
                _ => table.remove(rank),
            }
            return Ok(Some(removed));
        }
        Ok(None)
    }

    /// Like [`Self::remove`], for the detached `literal` with any arguments.
    pub fn remove_any_like(&mut self, literal: &Term, bindings: &mut Bindings) -> Fallible<Option<Term>> {
        let Some(table) = self.table(literal) else { return Ok(None) };
        // Most often the first fact is the one, and goes whole.
        if let Some((rank, Clause::Fact(first))) = table.find(None, Rank::MIN, |clause| Some(clause.clone()))
            && let (Annotations::Source(a), Annotations::Source(b)) =
                (first.annotation_set(), literal.annotation_set())
            && a == b
        {
            table.remove(rank);
            self.version += 1;
            return Ok(Some(first));
        }
        let (mark, arity) = (bindings.mark(), literal.arguments().len() as u32);
        let Some(head) = bindings.attach(literal.clone())?.head() else { return Ok(None) };
        let base = bindings.allocate(arity);
        let removed = self.remove(&head.apply((base..base + arity).map(Term::variable)), bindings);
        bindings.undo(mark);
        removed
    }

    /// Removes the fact with the arguments of a ground literal that has no annotations.
    pub fn forget(&mut self, literal: &Term) {
        if let Some(table) = self.table(literal)
            && let Some((rank, _)) = find_fact(table, literal)
        {
            table.remove(rank);
            self.version += 1;
        }
    }

    /// Removes every fact that matches, whatever its sources, and returns them.
    pub fn abolish(&mut self, pattern: &Term, bindings: &mut Bindings) -> Vec<Term> {
        let mut removed = Vec::new();
        for place in self.tables_for(pattern) {
            let table = &mut self.tables[place as usize];
            let (probe, mut from) = (probe(table, pattern, bindings), Rank::MIN);
            while let Some((rank, fact)) = table.find(probe, from, |clause| match clause {
                Clause::Fact(fact) if bindings.could_match(pattern, fact) => Some(fact.clone()),
                _ => None,
            }) {
                table.remove(rank);
                removed.push(fact);
                from = rank + 1;
            }
        }
        self.version += removed.len() as u64;
        removed
    }
}

fn probe(table: &mut Table, pattern: &Term, bindings: &Bindings) -> Option<super::table::Probe> {
    if pattern.is_literal() { table.probe(pattern.arguments(), &bindings.cells, 0) } else { None }
}

/// A fact with a variable is like no other. As in Jason, one within a function is told by its name.
fn has_own_variable(term: &Term) -> bool {
    match term {
        _ if term.is_ground() => false,
        Term::Compound(compound) if matches!(compound.kind, Kind::Function(_)) => false,
        Term::Compound(compound) => {
            compound.arguments().iter().chain(compound.annotations.stored()).any(has_own_variable)
        }
        _ => true,
    }
}

fn find_fact(table: &mut Table, literal: &Term) -> Option<(Rank, Term)> {
    let has_same_names =
        |fact: &Term| literal.is_ground() || fact.bare().to_string() == literal.bare().to_string();
    let probe = table.probe(literal.arguments(), &[], 0);
    table.find(probe, Rank::MIN, |clause| match clause {
        Clause::Fact(fact) if fact.arguments() == literal.arguments() && has_same_names(fact) => {
            Some(fact.clone())
        }
        _ => None,
    })
}
