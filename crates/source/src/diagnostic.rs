//! What is wrong with an input, as data.

use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    /// A stable name for the kind of problem, such as `unknown-name`.
    pub code: &'static str,
    pub message: String,
    pub span: Option<Span>,
    /// Other places that bear on the problem.
    pub labels: Vec<(Span, String)>,
    pub hint: Option<String>,
}

impl Diagnostic {
    pub fn error(code: &'static str, message: impl Into<String>) -> Self {
        /// Only a message that quotes an enormous name or string is longer.
        const LONGEST: usize = 2000;
        let mut message = message.into();
        if message.len() > LONGEST {
            let cut = message.floor_char_boundary(LONGEST / 2)
                ..message.ceil_char_boundary(message.len() - LONGEST / 4);
            message.replace_range(cut, "...");
        }
        Self { severity: Severity::Error, code, message, span: None, labels: Vec::new(), hint: None }
    }

    pub fn warning(code: &'static str, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, message) }
    }

    pub fn at(self, span: impl Into<Option<Span>>) -> Self {
        Self { span: span.into(), ..self }
    }

    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push((span, text.into()));
        self
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Hints at the candidate that `name` may be a misspelling of, if there is one.
    pub fn suggest<S: AsRef<str>>(self, name: &str, candidates: impl IntoIterator<Item = S>) -> Self {
        match closest(name, candidates) {
            Some(candidate) => self.hint(format!("did you mean `{}`?", candidate.as_ref())),
            None => self,
        }
    }
}

/// The candidate nearest to `name`, if it is near enough to be a slip. Ties go to the first by spelling.
pub fn closest<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    // Only generated files have more names, or longer ones, and slips are not what goes wrong with those.
    const MOST_COMPARED: usize = 3000;
    const LONGEST_COMPARED: usize = 80;
    let name = name.to_lowercase();
    let allowed = (name.chars().count() / 3).max(1);
    let candidates: Vec<_> = candidates.into_iter().take(MOST_COMPARED + 1).collect();
    (candidates.len() <= MOST_COMPARED)
        .then_some(candidates)?
        .into_iter()
        .filter(|candidate| name.len() <= LONGEST_COMPARED && candidate.as_ref().len() <= LONGEST_COMPARED)
        .map(|candidate| (strsim::osa_distance(&name, &candidate.as_ref().to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref())))
        .map(|(_, candidate)| candidate)
}

/// The problems found so far. Repeats are dropped, and so is all past the first hundred of a severity.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diagnostics {
    items: Vec<Diagnostic>,
}

impl Diagnostics {
    const MOST_KEPT: usize = 100;

    pub fn new() -> Self {
        Self::default()
    }

    pub fn push(&mut self, diagnostic: Diagnostic) {
        if self.count(diagnostic.severity) < Self::MOST_KEPT && !self.items.contains(&diagnostic) {
            self.items.push(diagnostic);
        }
    }

    pub fn has_errors(&self) -> bool {
        self.count(Severity::Error) > 0
    }

    /// Whether further errors would be dropped, so that looking for them is wasted.
    pub fn is_full(&self) -> bool {
        self.count(Severity::Error) >= Self::MOST_KEPT
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Diagnostic> {
        self.items.iter()
    }

    /// Puts the diagnostics in the order of their places.
    pub fn sort(&mut self) {
        self.items.sort_by_key(|diagnostic| diagnostic.span);
    }

    fn count(&self, severity: Severity) -> usize {
        self.items.iter().filter(|item| item.severity == severity).count()
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { items: vec![diagnostic] }
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, items: I) {
        items.into_iter().for_each(|item| self.push(item));
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.items.into_iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_near_names_are_suggested() {
        assert_eq!(closest("helth", ["wealth", "health"]), Some("health"));
        assert_eq!(closest("Alive", ["alive"]), Some("alive"));
        assert_eq!(closest("speed", ["health"]), None);
    }
}
