//! The shared plans of a strategy.

use foldhash::HashMap;
use folkmoot_model::{Plan, Rule, Slot, Strategy};

/// The plans made so far, each once.
#[derive(Default)]
pub(super) struct Plans {
    pub list: Vec<Plan>,
    numbers: HashMap<Plan, usize>,
}

impl Plans {
    pub fn add(&mut self, plan: Plan) -> usize {
        match plan {
            // Commands are numbered within their group, so equal plans in two groups mean different things.
            Plan::Respond { slot, ref arms }
                if arms.iter().all(|arm| arm.1 == arms[0].1)
                    && (slot != Slot::Group || self.list[arms[0].1] == Plan::Done) =>
            {
                arms[0].1
            }
            _ => *self.numbers.entry(plan).or_insert_with_key(|plan| {
                self.list.push(plan.clone());
                self.list.len() - 1
            }),
        }
    }

    /// Keeps the plans that the rules use.
    pub fn strategy(self, mut rules: Vec<Rule>, is_complete: bool) -> Strategy {
        let mut list = self.list;
        let mut is_used = vec![false; list.len()];
        rules.iter().for_each(|rule| is_used[rule.plan] = true);
        for at in (0..list.len()).rev() {
            if is_used[at] {
                list[at].continuations().for_each(|then| is_used[*then] = true);
            }
        }
        let numbers: Vec<_> = is_used
            .iter()
            .scan(0, |next, &used| Some(std::mem::replace(next, *next + usize::from(used))))
            .collect();
        rules.iter_mut().for_each(|rule| rule.plan = numbers[rule.plan]);
        let mut plans: Vec<_> =
            list.into_iter().zip(is_used).filter_map(|(plan, used)| used.then_some(plan)).collect();
        plans.iter_mut().flat_map(Plan::continuations).for_each(|then| *then = numbers[*then]);
        Strategy { rules, plans, is_complete }
    }
}
