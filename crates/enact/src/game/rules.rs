//! From a table of positions to a short list of rules, of which the first that applies gives the table's move.
//!
//! This is sequential covering (Rivest, "Learning decision lists", 1987), with conditions chosen by Quinlan's FOIL
//! gain. A rule grows around one position until it covers no position with another move, so the list is exact.
//! Positions that the strategy never reaches are not in the table, and may get any move.

use std::collections::BTreeMap;

use super::table::{Quantity, Table};

/// Conditions are ranked on this many positions of each kind. They are applied to all.
const SAMPLE: usize = 256;
/// Numbers are compared with each other if there are at most this many.
const MOST_PAIRED: usize = 24;
const MOST_DIVISOR: i32 = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equal,
    Unequal,
    AtMost,
    AtLeast,
    Below,
    Above,
}

/// What a column is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Constant(Relation, i32),
    Column(Relation, usize),
    /// Rust's `%` and AgentSpeak's `mod` agree on negative numbers.
    Remainder {
        divisor: i32,
        remainder: i32,
    },
}

pub type Test = (usize, Condition);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    pub tests: Vec<Test>,
    pub play: i32,
}

impl Relation {
    const ALL: [Self; 6] =
        [Self::Equal, Self::Below, Self::Above, Self::Unequal, Self::AtMost, Self::AtLeast];

    fn holds(self, left: i32, right: i32) -> bool {
        match self {
            Self::Equal => left == right,
            Self::Unequal => left != right,
            Self::AtMost => left <= right,
            Self::AtLeast => left >= right,
            Self::Below => left < right,
            Self::Above => left > right,
        }
    }
}

/// `None` if it takes more than `most` rules, or if `goes_on` says to stop.
pub fn learn(table: &Table, most: usize, goes_on: &dyn Fn() -> bool) -> Option<Vec<Rule>> {
    let exceptions_first = table.cover(true, most, goes_on).map(|rules| table.without_needless(rules));
    // The other order wins where a rule for the usual move is the simple one; that shows in short lists.
    let most = exceptions_first.as_ref().map_or(most, |rules| rules.len().min(200));
    let widest_first = table.cover(false, most, goes_on).map(|rules| table.without_needless(rules));
    let size = |rules: &Vec<Rule>| rules.iter().map(|rule| 2 + rule.tests.len()).sum::<usize>();
    exceptions_first.into_iter().chain(widest_first).min_by_key(size)
}

impl Table {
    fn passes(&self, row: usize, (column, condition): Test) -> bool {
        let value = self.columns[column][row];
        match condition {
            Condition::Constant(relation, other) => relation.holds(value, other),
            Condition::Column(relation, other) => relation.holds(value, self.columns[other][row]),
            Condition::Remainder { divisor, remainder } => value % divisor == remainder,
        }
    }

    fn passes_all(&self, row: usize, tests: &[Test]) -> bool {
        tests.iter().all(|&test| self.passes(row, test))
    }

    fn cover(&self, rarest_first: bool, most: usize, goes_on: &dyn Fn() -> bool) -> Option<Vec<Rule>> {
        let mut left = BTreeMap::<i32, Vec<usize>>::new();
        self.moves.iter().enumerate().for_each(|(row, &play)| left.entry(play).or_default().push(row));
        let mut rules = Vec::new();
        while !left.is_empty() {
            if rules.len() >= most || !goes_on() {
                return None;
            }
            let mut plays: Vec<_> = left.keys().copied().collect();
            plays.sort_by_key(|play| left[play].len());
            let plays = if rarest_first { &plays[..1] } else { &plays[plays.len().saturating_sub(8)..] };
            let seeds = if rules.len() < 100 { 6 } else { 1 };
            let grown = plays.iter().flat_map(|play| {
                let own = &left[play];
                let others: Vec<_> = left
                    .iter()
                    .filter(|(other, _)| *other != play)
                    .flat_map(|(_, rows)| rows)
                    .copied()
                    .collect();
                spread(own, seeds).map(move |seed| {
                    let tests = self.widened(self.grow(seed, own, &others), &others);
                    let covered = own.iter().filter(|&&row| self.passes_all(row, &tests)).count();
                    (covered, Rule { tests, play: *play })
                })
            });
            let (_, rule) =
                grown.min_by_key(|(covered, rule)| (std::cmp::Reverse(*covered), rule.tests.len()))?;
            left.get_mut(&rule.play)?.retain(|&row| !self.passes_all(row, &rule.tests));
            left.retain(|_, rows| !rows.is_empty());
            rules.push(rule);
        }
        Some(rules)
    }

    /// Tests that `seed` passes, with as many of `own` as may be, and none of `others`.
    fn grow(&self, seed: usize, own: &[usize], others: &[usize]) -> Vec<Test> {
        let (mut own, mut others, mut tests) = (own.to_vec(), others.to_vec(), Vec::new());
        let mut candidates = self.candidates(seed);
        while !others.is_empty() {
            let (wanted, unwanted): (Vec<_>, Vec<_>) =
                (spread(&own, SAMPLE).collect(), spread(&others, SAMPLE).collect());
            let count = |rows: &[usize], test| rows.iter().filter(|&&row| self.passes(row, test)).count();
            let weight = (others.len() * wanted.len()) as f64 / (own.len() * unwanted.len()) as f64;
            let purity = |kept: f64, let_in: usize| (kept / (kept + weight * let_in as f64)).ln();
            let gain = |test| {
                let let_in = count(&unwanted, test);
                (let_in < unwanted.len()).then(|| {
                    let kept = count(&wanted, test).max(1) as f64;
                    kept * (purity(kept, let_in) - purity(wanted.len() as f64, unwanted.len()))
                })
            };
            let gains = candidates.iter().enumerate().filter_map(|(at, &test)| Some((at, gain(test)?)));
            let best = gains.reduce(|best, next| if next.1 > best.1 { next } else { best });
            let test =
                candidates.remove(best.expect("two positions differ in a variable or in their round").0);
            own.retain(|&row| self.passes(row, test));
            others.retain(|&row| self.passes(row, test));
            tests.push(test);
        }
        tests
    }

    /// The tests that a position passes, the plainest first.
    fn candidates(&self, seed: usize) -> Vec<Test> {
        let is_number = |at: &usize| matches!(self.quantities[*at], Quantity::Variable(_) | Quantity::Round);
        let numbers: Vec<_> = (0..self.columns.len()).filter(is_number).collect();
        let value = |column: usize| self.columns[column][seed];
        let mut tests: Vec<_> =
            (0..self.columns.len()).map(|at| (at, Condition::Constant(Relation::Equal, value(at)))).collect();
        for &at in &numbers {
            tests.extend(
                [Relation::AtMost, Relation::AtLeast].map(|how| (at, Condition::Constant(how, value(at)))),
            );
            tests.push((at, Condition::Constant(Relation::Unequal, 0)));
        }
        for (place, &at) in numbers.iter().enumerate().filter(|_| numbers.len() <= MOST_PAIRED) {
            tests.extend(
                numbers[place + 1..]
                    .iter()
                    .flat_map(|&other| Relation::ALL.map(|how| (at, Condition::Column(how, other)))),
            );
        }
        for divisor in 2..=MOST_DIVISOR {
            // A remainder says more than a list of values only where it comes round several times.
            let wide = numbers.iter().filter(|&&at| value(at).unsigned_abs() >= 2 * divisor as u32);
            tests.extend(
                wide.map(|&at| (at, Condition::Remainder { divisor, remainder: value(at) % divisor })),
            );
        }
        tests.retain(|&test| self.passes(seed, test));
        tests
    }

    /// Drops each test, or moves its bound, as far as still keeps `others` out.
    fn widened(&self, mut tests: Vec<Test>, others: &[usize]) -> Vec<Test> {
        for at in (0..tests.len()).rev() {
            let (column, condition) = tests.remove(at);
            let kept_out = others
                .iter()
                .filter(|&&row| self.passes_all(row, &tests))
                .map(|&row| self.columns[column][row]);
            let Some((low, high)) =
                kept_out.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
            else {
                continue;
            };
            let is_flag = matches!(self.quantities[column], Quantity::Label(_) | Quantity::Legal(_));
            let is_taken =
                |wanted: &dyn Fn(i32) -> bool| self.columns[column].iter().any(|&value| wanted(value));
            let wider = match condition {
                _ if is_flag => condition,
                Condition::Constant(Relation::Equal | Relation::AtMost, value)
                    if value < low && is_taken(&|other| other < low && other != value) =>
                {
                    Condition::Constant(Relation::Below, low)
                }
                Condition::Constant(Relation::Equal | Relation::AtLeast, value)
                    if value > high && is_taken(&|other| other > high && other != value) =>
                {
                    Condition::Constant(Relation::Above, high)
                }
                _ => condition,
            };
            tests.insert(at, (column, wider));
        }
        tests
    }

    /// Drops the rules whose positions would get the same move from later ones.
    fn without_needless(&self, rules: Vec<Rule>) -> Vec<Rule> {
        let mut rows = vec![Vec::new(); rules.len()];
        for row in 0..self.moves.len() {
            let first = rules.iter().position(|rule| self.passes_all(row, &rule.tests));
            rows[first.expect("the rules cover the table")].push(row);
        }
        let mut kept: Vec<Rule> = Vec::new();
        for (rule, rows) in rules.into_iter().zip(rows).rev() {
            let later = |row| {
                kept.iter().rev().find(|later| self.passes_all(row, &later.tests)).map(|later| later.play)
            };
            if rows.into_iter().any(|row| later(row) != Some(rule.play)) {
                kept.push(rule);
            }
        }
        kept.reverse();
        kept
    }
}

/// At most so many of the rows, evenly spaced.
fn spread(rows: &[usize], most: usize) -> impl Iterator<Item = usize> {
    let count = rows.len().min(most);
    (0..count).map(move |at| rows[(2 * at + 1) * rows.len() / (2 * count)])
}

#[cfg(test)]
mod tests {
    use folkmoot_model::VarId;
    use rand::{Rng, SeedableRng};

    use super::*;

    /// Every pair of values up to `side`.
    fn grid(side: i32, mut play: impl FnMut(i32, i32) -> i32) -> Table {
        let cells = || (0..side).flat_map(|x| (0..side).map(move |y| (x - 3, y)));
        Table {
            quantities: [0, 1].map(|at| Quantity::Variable(VarId(at))).into(),
            columns: vec![cells().map(|cell| cell.0).collect(), cells().map(|cell| cell.1).collect()],
            moves: cells().map(|(x, y)| play(x, y)).collect(),
            foresees_legality: true,
        }
    }

    fn exact_rules(table: &Table) -> Vec<Rule> {
        let rules = learn(table, 10_000, &|| true).unwrap();
        for (row, &play) in table.moves.iter().enumerate() {
            assert_eq!(rules.iter().find(|rule| table.passes_all(row, &rule.tests)).unwrap().play, play);
        }
        rules
    }

    #[test]
    fn regular_strategies_take_one_rule_for_each_move() {
        assert_eq!(exact_rules(&grid(40, |x, y| (x - y).signum())).len(), 3);
        assert_eq!(exact_rules(&grid(40, |_, y| y % 4)).len(), 4);
        assert_eq!(exact_rules(&grid(40, |x, y| i32::from(x > 7 && y <= 20))).len(), 2);
    }

    #[test]
    fn arbitrary_tables_are_reproduced_exactly() {
        for seed in 0..20 {
            let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(seed);
            exact_rules(&grid(9, |_, _| random.random_range(0..3)));
        }
    }

    #[test]
    fn a_list_that_is_too_long_is_given_up() {
        assert_eq!(learn(&grid(12, |x, y| (x * 7 + y * y * 5) % 11), 3, &|| true), None);
    }
}
