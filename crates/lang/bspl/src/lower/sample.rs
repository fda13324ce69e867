//! Random enactments, which show cheaply that most messages are not dead.

use folkmoot_model::Evaluator;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::net::Net;
use crate::Protocol;

/// Sampling stops after this many enactments in a row that send nothing new.
const PATIENCE: usize = 40;

/// The messages that some enactments with a fixed seed did not send. Every dead message is among them.
pub fn rarely_sent(protocol: &Protocol) -> Vec<usize> {
    let (net, mut random) = (Net::new(protocol), Xoshiro256PlusPlus::seed_from_u64(0));
    let (dependants, mut evaluator) = (net.dependants(), Evaluator::default());
    let (mut unsent, mut fruitless) = (Vec::from_iter(0..protocol.messages.len()), 0);
    while fruitless < PATIENCE && !unsent.is_empty() {
        let mut marks = vec![0; net.setters.len()];
        let mut lacking: Vec<_> = net.rules.iter().map(|rule| rule.needs.len()).collect();
        let mut ready: Vec<_> = (0..lacking.len()).filter(|&event| lacking[event] == 0).collect();
        let mut unlinked = Vec::new();
        // Holding one event back lets the long paths that it would cut off be found.
        let mut held = None;
        while !ready.is_empty() || held.is_some() {
            let event = match ready.len() {
                0 => held.take().expect("an event is left"),
                count => ready.swap_remove(random.random_range(0..count)),
            };
            if held.is_none() && !ready.is_empty() && random.random_ratio(1, 3) {
                held = Some(event);
                continue;
            }
            let rule = &net.rules[event];
            let mut holds = |condition| evaluator.value(&net.model.exprs, condition, &marks, &[]) != 0;
            if rule.blockers.iter().any(|&mark| marks[mark] != 0) || holds(rule.linked_blocker) {
                continue;
            } else if !holds(rule.linked_need) {
                unlinked.push(event);
                continue;
            }
            ready.append(&mut unlinked);
            let news = rule.sets.iter().filter(|&&mark| std::mem::replace(&mut marks[mark], 1) == 0);
            for &dependant in news.flat_map(|&mark| &dependants[mark]) {
                lacking[dependant] -= 1;
                ready.extend((lacking[dependant] == 0).then_some(dependant));
            }
        }
        let before = unsent.len();
        unsent.retain(|&message| marks[message] == 0);
        fruitless = if unsent.len() < before { 0 } else { fruitless + 1 };
    }
    unsent
}
