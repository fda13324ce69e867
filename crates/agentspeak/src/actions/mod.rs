//! Internal actions: the standard library, and how any action is called.

mod call;
mod collections;
mod console;
mod intentions;
mod knowledge;
mod lists;
mod messages;
mod society;
mod strings;
mod terms;

use std::ops::RangeInclusive;
use std::sync::LazyLock;

pub use call::Call;
use foldhash::HashMap;

use crate::fault::{Fallible, Fault};
use crate::logic::{Choices, Copier, Solver};
use crate::mind::Mind;
use crate::platform::guarded;
use crate::term::{Symbol, Term};

/// No limit on the number of arguments.
const MANY: usize = usize::MAX;

pub struct Builtin {
    name: &'static str,
    arity: RangeInclusive<usize>,
    run: Run,
    /// Whether it depends on more than its arguments and the beliefs.
    looks_outside: bool,
    /// Whether its arguments are code, whose functions are called only when it runs.
    takes_formulas: bool,
    is_step_only: bool,
}

type Run = fn(&mut Call) -> Fallible<bool>;

const fn pure(name: &'static str, arity: RangeInclusive<usize>, run: Run) -> Builtin {
    Builtin { name, arity, run, looks_outside: false, takes_formulas: false, is_step_only: false }
}

const fn stateful(name: &'static str, arity: RangeInclusive<usize>, run: Run) -> Builtin {
    Builtin { looks_outside: true, ..pure(name, arity, run) }
}

impl Builtin {
    const fn on_formulas(self) -> Self {
        Self { takes_formulas: true, ..self }
    }

    const fn step_only(self) -> Self {
        Self { is_step_only: true, ..self }
    }

    pub fn is_step_only(&self) -> bool {
        self.is_step_only
    }

    #[inline]
    pub fn arity_problem(&self, given: usize) -> Option<String> {
        if self.arity.contains(&given) {
            return None;
        }
        let expected = match (*self.arity.start(), *self.arity.end()) {
            (1, 1) => "1 argument".into(),
            (least, most) if least == most => format!("{least} arguments"),
            (least, MANY) => format!("{least} or more arguments"),
            (least, most) => format!("{least} to {most} arguments"),
        };
        Some(format!("`{}` takes {expected}, not {given}", self.name))
    }
}

fn all() -> impl Iterator<Item = &'static Builtin> {
    let groups = [
        collections::ACTIONS,
        console::ACTIONS,
        intentions::ACTIONS,
        knowledge::ACTIONS,
        lists::ACTIONS,
        messages::ACTIONS,
        society::ACTIONS,
        strings::ACTIONS,
        terms::ACTIONS,
    ];
    groups.into_iter().flatten()
}

pub fn names() -> impl Iterator<Item = &'static str> {
    all().map(|builtin| builtin.name)
}

pub fn builtin(name: Symbol) -> Option<&'static Builtin> {
    static BY_NAME: LazyLock<HashMap<&str, &Builtin>> = LazyLock::new(|| names().zip(all()).collect());
    let name = name.text();
    BY_NAME.get(name.strip_prefix("jason.stdlib").unwrap_or(&name)).copied()
}

impl Mind<'_> {
    /// Calls an action. If it has several solutions, they are put in `choices`.
    #[inline]
    pub(crate) fn perform(
        &mut self,
        solver: &mut Solver,
        builtin: Option<&Builtin>,
        (action, base): (&Term, u32),
        is_step: bool,
        choices: &mut Option<Choices>,
    ) -> Fallible<bool> {
        let (written, takes_formulas) =
            (action.arguments(), builtin.is_some_and(|builtin| builtin.takes_formulas));
        let (mut few, mut many) = ([const { Term::EmptyList }; 4], Vec::new());
        let arguments = few.get_mut(..written.len()).unwrap_or_else(|| {
            many.resize(written.len(), Term::EmptyList);
            &mut many
        });
        for (argument, place) in written.iter().zip(&mut *arguments) {
            let cells = &solver.bindings.cells;
            if takes_formulas { Copier::lenient(cells) } else { Copier::new(cells, None) }
                .copy_into(argument, base, place)?;
            if !takes_formulas && place.summary().has_agent_function() {
                *place = self.evaluate(solver, place)?;
            }
        }
        solver.looked_outside |= builtin.is_none_or(|builtin| builtin.looks_outside);
        let name = action.functor().unwrap_or(Symbol::NONE);
        let mind = Mind { me: self.me, context: self.context.reborrow() };
        let mut call = Call { mind, solver, name, arguments, choices };
        match builtin {
            Some(builtin) if let Some(problem) = builtin.arity_problem(arguments.len()) => {
                Err(Fault::wrong_arguments(problem))
            }
            Some(builtin) if builtin.is_step_only && !is_step => {
                Err(call.unfit("can only be a step of a plan"))
            }
            Some(builtin) => (builtin.run)(&mut call),
            None => match call.mind.me.platform.actions.get(&name).cloned() {
                Some(action) => guarded(&name.text(), || action(&mut call)),
                None => Err(Fault::new("ia_failed", format!("there is no internal action `{name}`"))),
            },
        }
    }
}
