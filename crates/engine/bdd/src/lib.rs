//! Folkmoot's symbolic engine on binary decision diagrams.
//!
//! There is never one transition relation. A concurrent game is solved backward, by substituting the
//! next-state functions and quantifying one player at a time, with no reachability. A scheduled model has a
//! relation for each group, and its reachable states are found first.

mod concurrent;
mod diagrams;
mod encoding;
mod fixpoint;
mod order;
mod scheduled;
mod sift;

use folkmoot_circuit::Gates;
use folkmoot_model::{Counts, Halt, Model, Referee, Role};

use concurrent::Concurrent;
use diagrams::{Diagrams, Stage};
use encoding::Encoding;
use scheduled::Scheduled;

/// When to reorder the variables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sift {
    /// Once the order taken from the model's structure has proved bad.
    #[default]
    WhenStuck,
    /// From the start, however small the diagrams.
    Always,
}

/// Decides the open properties.
pub fn check(model: &Model, sift: Sift, referee: &dyn Referee) -> Result<(), Halt> {
    in_stages(model, sift, referee, |encoding| match model.scheduler {
        None => Concurrent::new(encoding)?.check(),
        Some(_) => Scheduled::new(encoding)?.check(),
    })
}

/// Counts the reachable states.
pub fn count(model: &Model, sift: Sift, referee: &dyn Referee) -> Result<Counts, Halt> {
    in_stages(model, sift, referee, |encoding| {
        let reachable = match model.scheduler {
            None => Concurrent::new(encoding)?.reachable()?,
            Some(_) => Scheduled::new(encoding)?.reachable()?,
        };
        let control: Vec<_> =
            model.variable_ids().filter(|&id| model.variable(id).role == Role::Control).collect();
        let data = encoding.diagrams.exists(
            &reachable,
            &encoding.diagrams.constant(true),
            &encoding.cube(&control, false),
        );
        let hidden = control.iter().map(|&id| model.variable(id).range.bits()).sum::<u32>();
        let [states, initial_states, data_states] =
            [&reachable, &encoding.initial, &data].map(|set| encoding.count(set));
        encoding.diagrams.checkpoint().map(|()| Counts {
            states,
            initial_states,
            data_states: data_states >> hidden,
        })
    })
}

/// The tables cannot grow, and large ones are slow to set up. So the work starts small and, when it runs out
/// of nodes, starts again with far more, from the best order so far.
fn in_stages<T>(
    model: &Model,
    sift: Sift,
    referee: &dyn Referee,
    work: impl for<'e> Fn(&'e Encoding<'e>) -> Result<T, Halt>,
) -> Result<T, Halt> {
    let mut order = order::from_structure(model)?;
    for stage in Stage::all(referee.memory(), sift) {
        let diagrams = Diagrams::new(order.len(), stage, referee)?;
        let encoding = Encoding::new(model, &diagrams, &order);
        match encoding.as_ref().map_err(Halt::clone).and_then(&work) {
            Err(Halt::OutOfMemory) => order = diagrams.reordered(&order),
            outcome => return outcome,
        }
    }
    Err(Halt::OutOfMemory)
}
