//! Source text that is indented by its braces.

#[derive(Default)]
pub struct Text {
    pub source: String,
    depth: usize,
}

impl Text {
    pub fn line(&mut self, line: impl AsRef<str>) {
        self.source.extend(std::iter::repeat_n('\t', self.depth));
        self.source.extend([line.as_ref(), "\n"]);
    }

    pub fn lines(&mut self, lines: impl IntoIterator<Item = String>) {
        lines.into_iter().for_each(|line| self.line(line));
    }

    /// One empty line, unless there is one already.
    pub fn gap(&mut self) {
        if !self.source.is_empty() && !self.source.ends_with("\n\n") {
            self.source.push('\n');
        }
    }

    /// A gap, and a comment on what follows.
    pub fn doc(&mut self, comment: impl AsRef<str>) {
        self.gap();
        self.line(format!("/** {} */", comment.as_ref()));
    }

    pub fn block(&mut self, heading: impl AsRef<str>, body: impl FnOnce(&mut Self)) {
        self.line(format!("{} {{", heading.as_ref()));
        self.depth += 1;
        body(self);
        self.depth -= 1;
        self.line("}");
    }

    /// A block with a gap before it.
    pub fn member(&mut self, heading: impl AsRef<str>, body: impl FnOnce(&mut Self)) {
        self.gap();
        self.block(heading, body);
    }
}

/// `name(a, b)`, or the bare name, as SARL writes a call or a signature without arguments.
pub fn applied(name: &str, arguments: impl IntoIterator<Item = String>) -> String {
    let arguments: Vec<_> = arguments.into_iter().collect();
    if arguments.is_empty() { name.into() } else { format!("{name}({})", arguments.join(", ")) }
}

pub fn conjunction(conditions: impl IntoIterator<Item = String>) -> String {
    conditions.into_iter().reduce(|all, next| format!("{all} && {next}")).unwrap_or_else(|| "true".into())
}
