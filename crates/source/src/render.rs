//! Diagnostics as text and as JSON.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde_json::{Value, json};

use crate::{Diagnostic, Diagnostics, Severity, Sources, Span};

/// Generated files can be one huge line; only this many bytes around a span are shown.
const CONTEXT_BYTES: usize = 2000;

impl Diagnostic {
    /// The message with its source excerpt, without a final line break.
    pub fn render(&self, sources: &Sources, colour: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let mut group = Group::with_title(level.primary_title(&self.message).id(self.code));
        let primary = self.span.map(|span| (span, AnnotationKind::Primary, None));
        let labels = self.labels.iter().map(|(span, text)| (*span, AnnotationKind::Context, Some(text)));
        for (span, kind, label) in primary.into_iter().chain(labels) {
            let (line, shown) = context(sources, span);
            let marked = span.start as usize - shown.start..(span.end as usize).min(shown.end) - shown.start;
            let snippet = Snippet::source(&sources.text(span.file)[shown])
                .path(sources.name(span.file))
                .line_start(line)
                .annotation(kind.span(marked).label(label));
            group = group.element(snippet);
        }
        if let Some(hint) = &self.hint {
            group = group.element(Level::HELP.message(hint));
        }
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }

    pub fn to_json(&self, sources: &Sources) -> Value {
        let location = self.span.map(|span| sources.location(span));
        json!({
            "severity": if self.severity == Severity::Error { "error" } else { "warning" },
            "code": self.code,
            "message": self.message,
            "file": self.span.map(|span| sources.name(span.file)),
            "line": location.map(|at| at.line),
            "column": location.map(|at| at.column),
            "hint": self.hint,
        })
    }
}

impl Diagnostics {
    /// Every diagnostic, each ending in a line break.
    pub fn render(&self, sources: &Sources, colour: bool) -> String {
        self.iter().map(|diagnostic| diagnostic.render(sources, colour) + "\n").collect()
    }
}

/// The first line's number, and the bytes of the lines that `span` touches.
fn context(sources: &Sources, span: Span) -> (usize, std::ops::Range<usize>) {
    let text = sources.text(span.file);
    let (line, start) = sources.line_at(span.file, span.start);
    let end = text[span.end as usize..].find(['\r', '\n']).map_or(text.len(), |at| span.end as usize + at);
    (line, start..end.min(text.floor_char_boundary(span.start as usize + CONTEXT_BYTES)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_shows_its_place_excerpt_and_hint() {
        let mut sources = Sources::new();
        let file = sources.add("a.lcgs", "one\r\nlabel x = helth;\r\n");
        let error = Diagnostic::error("unknown-name", "`helth` is not declared")
            .at(Span::new(file, 15..20))
            .suggest("helth", ["health"]);
        let text = error.render(&sources, false);
        for part in ["a.lcgs:2:11", "label x = helth;", "^^^^^", "did you mean `health`?"] {
            assert!(text.contains(part), "{text}");
        }
        assert_eq!(error.to_json(&sources)["column"], 11);
    }
}
