//! Loading LCGS and JSON games.

use folkmoot_lcgs::Game;
use folkmoot_model::{Model, Step, Trace};
use folkmoot_report::{Caption, Narrator, PlainNarrator, Story};
use folkmoot_source::{Diagnostic, Diagnostics, Sources, Span};

use super::{Input, Subject, extension};

pub(super) fn load(input: &Input, diagnostics: &mut Diagnostics) -> Option<Vec<Subject>> {
    let Input { file, settings, questions, sources, .. } = input;
    let mut game = Game::read(sources, *file, &settings.values, diagnostics)?;
    for name in &questions.named {
        let error = Diagnostic::error("unknown-name", format!("the game has no property `{name}`"));
        diagnostics.push(error.hint("a game has none of its own: give a formula file, or -e FORMULA"));
    }
    for &file in input.formulas {
        if extension(sources.name(file)) == "json" || sources.text(file).trim_start().starts_with(['{', '"'])
        {
            game.add_json_formula(sources, file, diagnostics);
        } else {
            game.add_formula(sources, file, diagnostics);
        }
    }
    let (mut model, narrator) =
        (game.model, Teller { actions: game.action_spans, updates: game.update_spans });
    if let Some(steps) = questions.steps {
        (0..model.properties.len()).for_each(|property| model.limit_steps(property, steps));
    }
    (!diagnostics.has_errors()).then(|| vec![Subject { name: None, model, narrator: Box::new(narrator) }])
}

/// Knows where the actions and the updates are written.
struct Teller {
    actions: Vec<Vec<Span>>,
    updates: Vec<Span>,
}

impl Narrator for Teller {
    fn tell(&self, model: &Model, sources: &Sources, trace: &Trace, story: Story) -> String {
        PlainNarrator.tell(model, sources, trace, story)
    }

    fn caption(&self, model: &Model, _: &Sources, before: &[i32], step: &Step) -> Caption {
        let actions =
            self.actions.iter().zip(&step.by.choices).map(|(spans, &chosen)| spans[chosen as usize]);
        let updates = self.updates.iter().enumerate().filter(|&(at, _)| before[at] != step.to[at]);
        let mut places: Vec<_> = actions.chain(updates.map(|(_, &span)| span)).collect();
        places.sort_unstable();
        places.dedup();
        Caption { places, ..Caption::plain(model, step) }
    }
}
