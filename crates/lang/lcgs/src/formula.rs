//! The atoms and players of ATL over a game: any LCGS expression over labels, variables and constants.

use folkmoot_model::atl::{Atom, Vocabulary};
use folkmoot_model::{Model, PlayerId};
use folkmoot_source::{Diagnostic, Diagnostics, Span};

use crate::expression::{Place, Translator};
use crate::parser::parse_atom;
use crate::resolve::{Scope, Symbols};
use crate::syntax::Name;

pub struct Names<'a>(pub &'a Symbols);

impl Vocabulary for Names<'_> {
    const READS_CONNECTIVES: bool = true;

    fn atom(
        &mut self,
        model: &mut Model,
        source: &str,
        span: Span,
        diagnostics: &mut Diagnostics,
    ) -> Option<Atom> {
        let (term, found) = parse_atom(span, source);
        diagnostics.extend(found);
        let term = term.ok()?;
        let mut translator = Translator::new(model, diagnostics);
        let condition = translator.translate(&term, self.0, &Scope::default(), Place::Formula);
        Some(Atom { condition, hazards: translator.hazards, text: term.to_string() })
    }

    fn players(&self, _: &Model, text: &str, span: Span) -> Result<Vec<PlayerId>, Diagnostic> {
        self.0.find_player(Name { text, span }).map(|player| vec![player])
    }
}
