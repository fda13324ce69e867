//! CGAAL's JSON formats, for games and for formulas.

mod formula;
mod game;

use folkmoot_source::{Diagnostic, FileId, Span};
use serde::Deserialize;

pub use formula::read_formula;
pub use game::read_game;

/// A JSON value that is still text, and so knows its place in its file.
#[derive(Clone, Copy)]
struct Located<'s> {
    file: FileId,
    source: &'s str,
    text: &'s str,
}

impl<'s> Located<'s> {
    fn whole(file: FileId, source: &'s str) -> Self {
        Self { file, source, text: source.trim() }
    }

    fn part(self, raw: &'s serde_json::value::RawValue) -> Self {
        Self { text: raw.get(), ..self }
    }

    fn start(self) -> usize {
        self.text.as_ptr() as usize - self.source.as_ptr() as usize
    }

    /// Its first line.
    fn span(self) -> Span {
        Span::new(self.file, self.start()..self.start() + self.text.lines().next().map_or(0, str::len))
    }

    fn read<T: Deserialize<'s>>(self) -> Result<T, Diagnostic> {
        serde_json::from_str(self.text).map_err(|error| {
            let lines_before: usize =
                self.text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
            let at = self
                .source
                .floor_char_boundary(self.start() + lines_before + error.column().saturating_sub(1));
            let message = error.to_string();
            let mut message = message
                .rsplit_once(" at line ")
                .map_or(&*message, |(what, _)| what)
                .replace("EOF", "the file ends");
            let found = self.source[at..].chars().next().unwrap_or(' ');
            if !found.is_ascii() {
                message += &format!(", found `{found}` (U+{:04X})", found as u32);
            }
            Diagnostic::error("json", message)
                .at(Span::new(self.file, at..self.source.ceil_char_boundary(at + 1)))
        })
    }

    fn items(self) -> Result<Vec<Self>, Diagnostic> {
        Ok(self.read::<Vec<_>>()?.into_iter().map(|raw| self.part(raw)).collect())
    }

    fn fields(self) -> Result<Vec<(String, Self)>, Diagnostic> {
        let Fields(fields) = self.read()?;
        Ok(fields.into_iter().map(|(key, raw)| (key, self.part(raw))).collect())
    }

    fn field(self, name: &str) -> Result<Self, Diagnostic> {
        let mut found = self.fields()?.into_iter().filter(|(key, _)| key == name).map(|(_, value)| value);
        match (found.next(), found.next()) {
            (Some(value), None) => Ok(value),
            (Some(_), Some(again)) => Err(again.error(format!("\"{name}\" is given twice"))),
            _ => Err(self.error(format!("this object has no \"{name}\""))),
        }
    }

    fn error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error("json", message).at(self.span())
    }
}

/// An object's entries, repeated keys included: a map would silently keep only the last.
struct Fields<'s>(Vec<(String, &'s serde_json::value::RawValue)>);

impl<'s> Deserialize<'s> for Fields<'s> {
    fn deserialize<D: serde::Deserializer<'s>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Fields(Vec::new()))
    }
}

impl<'s> serde::de::Visitor<'s> for Fields<'s> {
    type Value = Self;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: serde::de::MapAccess<'s>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
