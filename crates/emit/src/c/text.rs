//! Indented lines, and the user's text made safe for identifiers, comments and strings.

use foldhash::HashMap;

#[derive(Default)]
pub(super) struct Code {
    text: String,
    depth: usize,
}

impl Code {
    pub fn line(&mut self, line: impl AsRef<str>) {
        let indent = if line.as_ref().is_empty() { 0 } else { self.depth };
        self.text.extend(std::iter::repeat_n("    ", indent).chain([line.as_ref(), "\n"]));
    }

    pub fn open(&mut self, head: impl AsRef<str>) {
        self.line(format!("{} {{", head.as_ref()).trim_start());
        self.depth += 1;
    }

    pub fn close(&mut self) {
        self.close_with("}");
    }

    pub fn close_with(&mut self, line: &str) {
        self.depth -= 1;
        self.line(line);
    }

    /// Opens a function, after a blank line and its comment.
    pub fn function(&mut self, purpose: &str, head: impl AsRef<str>) {
        self.line("");
        self.line(format!("// {}", comment(purpose)));
        self.open(head);
    }

    pub fn finish(self) -> String {
        self.text
    }
}

#[derive(Default)]
pub(super) struct Identifiers(HashMap<String, usize>);

impl Identifiers {
    /// An ASCII identifier that resembles `name`, and has not been given out before.
    pub fn fresh(&mut self, name: &str) -> String {
        let words = name.split(|letter: char| letter.is_ascii() && !letter.is_ascii_alphanumeric());
        let spell = |letter: char| {
            if letter.is_ascii() { letter.to_string() } else { format!("u{:04X}", letter as u32) }
        };
        let words: Vec<String> =
            words.filter(|word| !word.is_empty()).map(|word| word.chars().map(spell).collect()).collect();
        let mut identifier = words.join("_");
        if !identifier.starts_with(|first: char| first.is_ascii_alphabetic()) {
            identifier.insert(0, 'v');
        }
        // No word is empty, so only a repeat has two underscores in a row.
        let uses = self.0.entry(identifier.clone()).or_default();
        *uses += 1;
        if *uses == 1 { identifier } else { format!("{identifier}__{uses}") }
    }
}

/// Text that cannot end a `//` comment, or carry it on to the next line.
pub(super) fn comment(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    let continues = text.trim_end().ends_with('\\') || text.trim_end().ends_with("??/");
    if continues { text + "." } else { text }
}

pub(super) fn string(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", byte as char),
        b' '..=b'~' => (byte as char).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        let mut identifiers = Identifiers::default();
        assert_eq!(
            ["A 0.a[1]", "A 0.a_1", "A 0.é"].map(|name| identifiers.fresh(name)),
            ["A_0_a_1", "A_0_a_1__2", "A_0_u00E9"]
        );
        assert_eq!(comment("a\nint b; \\"), "a int b; \\.");
        assert_eq!(string("\"é??/\n"), r#""\"\303\251\?\?/\012""#);
    }
}
