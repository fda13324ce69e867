//! The bracketed syntax that FIPA's string encoding and KQML share.

use super::{DecodeError, MAX_DEPTH, admit};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// `\"` is the only escape, and a counted string counts bytes.
    Fipa,
    /// A backslash escapes any character, a counted string counts characters, and there are quotations.
    Kqml,
}

pub(crate) struct Expr<'a> {
    pub offset: usize,
    pub source: &'a [u8],
    pub kind: Kind<'a>,
}

pub(crate) enum Kind<'a> {
    Word,
    String(Vec<u8>),
    List(Vec<Expr<'a>>),
    Quotation,
}

impl<'a> Expr<'a> {
    pub fn error(&self, problem: impl ToString) -> DecodeError {
        DecodeError::new(problem).at(self.offset)
    }

    /// A string's characters, or anything else as it was written.
    pub fn text(&self) -> Result<&str, DecodeError> {
        let bytes = if let Kind::String(bytes) = &self.kind { bytes } else { self.source };
        str::from_utf8(bytes).map_err(|_| self.error("this is not UTF-8 text"))
    }

    /// The text of a word or a string.
    pub fn atom(&self, what: &str) -> Result<&str, DecodeError> {
        match self.kind {
            Kind::Word | Kind::String(_) => self.text(),
            _ => Err(self.error(format!("{what} must be a word or a quoted string"))),
        }
    }

    /// The first word of a list, and the other items.
    pub fn headed(&self) -> Option<(&str, &[Self])> {
        let Kind::List(items) = &self.kind else { return None };
        let (head, rest) = items.split_first()?;
        matches!(head.kind, Kind::Word).then_some((head.text().ok()?, rest))
    }

    /// The items of `(keyword item ...)`.
    pub fn items_of(&self, keyword: &str) -> Result<&[Self], DecodeError> {
        let list = self.headed().filter(|(head, _)| crate::performative::spells(head, keyword));
        list.map(|(_, items)| items).ok_or_else(|| self.error(format!("expected `({keyword} ...)`")))
    }
}

/// Reads `:key value :key value ...`, giving the keys without their colons.
pub(crate) fn pairs<'e, 'a>(
    items: &'e [Expr<'a>],
) -> impl Iterator<Item = Result<(&'e str, &'e Expr<'a>), DecodeError>> {
    items.chunks(2).map(|pair| {
        let name = pair[0]
            .text()?
            .strip_prefix(':')
            .filter(|name| matches!(pair[0].kind, Kind::Word) && !name.is_empty());
        let name = name.ok_or_else(|| pair[0].error("expected a parameter such as `:content`"))?;
        Ok((name, pair.get(1).ok_or_else(|| pair[0].error(format!("`:{name}` has no value")))?))
    })
}

/// Reads the one expression that `input` holds.
pub(crate) fn read(input: &[u8], dialect: Dialect) -> Result<Expr<'_>, DecodeError> {
    let mut reader = Reader { input, at: input.len() - admit(input)?.len(), dialect };
    let expr = reader.expr(0)?;
    match reader.peek() {
        None => Ok(expr),
        Some(_) => Err(DecodeError::new("there is more text after the message").at(reader.at)),
    }
}

struct Reader<'a> {
    input: &'a [u8],
    at: usize,
    dialect: Dialect,
}

impl<'a> Reader<'a> {
    fn skip_while(&mut self, test: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = &self.input[self.at..];
        let length = rest.iter().take_while(|&&byte| test(byte)).count();
        self.at += length;
        &rest[..length]
    }

    fn peek(&mut self) -> Option<u8> {
        self.skip_while(|byte| byte <= b' ');
        self.input.get(self.at).copied()
    }

    fn expr(&mut self, depth: usize) -> Result<Expr<'a>, DecodeError> {
        let first = self.peek();
        let offset = self.at;
        let kind = match first {
            None => Err(DecodeError::new("the message ends too early")),
            _ if depth > MAX_DEPTH => Err(DecodeError::new(format!("nested more than {MAX_DEPTH} deep"))),
            Some(b'(') => self.list(depth),
            Some(b')') => Err(DecodeError::new("this `)` closes nothing")),
            Some(b'"') => self.quoted(),
            Some(b'#') => self.counted(),
            Some(b'\'' | b'`' | b',') if self.dialect == Dialect::Kqml => {
                self.at += 1;
                self.expr(depth + 1).map(|_| Kind::Quotation)
            }
            Some(_) => {
                self.skip_while(|byte| byte > b' ' && !b"()".contains(&byte));
                Ok(Kind::Word)
            }
        };
        Ok(Expr {
            offset,
            kind: kind.map_err(|error| error.at(offset))?,
            source: &self.input[offset..self.at],
        })
    }

    fn list(&mut self, depth: usize) -> Result<Kind<'a>, DecodeError> {
        self.at += 1;
        let mut items = Vec::new();
        while self.peek().ok_or_else(|| DecodeError::new("this `(` is never closed"))? != b')' {
            items.push(self.expr(depth + 1)?);
        }
        self.at += 1;
        Ok(Kind::List(items))
    }

    fn quoted(&mut self) -> Result<Kind<'a>, DecodeError> {
        self.at += 1;
        let mut bytes = Vec::new();
        loop {
            let (byte, width) = match self.input[self.at..] {
                [] => return Err(DecodeError::new("this string is never closed")),
                [b'"', ..] => break,
                [b'\\', escaped, ..] if escaped == b'"' || self.dialect == Dialect::Kqml => (escaped, 2),
                [byte, ..] => (byte, 1),
            };
            bytes.push(byte);
            self.at += width;
        }
        self.at += 1;
        Ok(Kind::String(bytes))
    }

    fn counted(&mut self) -> Result<Kind<'a>, DecodeError> {
        self.at += 1;
        let count = String::from_utf8_lossy(self.skip_while(|byte| byte.is_ascii_digit())).parse::<usize>();
        let (Ok(count), Some(rest)) = (count, self.input[self.at..].strip_prefix(b"\"")) else {
            return Err(DecodeError::new("expected a counted string such as `#2\"hi`"));
        };
        let is_boundary = |&end: &usize| {
            self.dialect == Dialect::Fipa || rest.get(end).is_none_or(|byte| byte & 0xC0 != 0x80)
        };
        let end = (0..=rest.len()).filter(is_boundary).nth(count);
        let end =
            end.ok_or_else(|| DecodeError::new(format!("this string is shorter than its count of {count}")))?;
        self.at += 1 + end;
        Ok(Kind::String(rest[..end].to_vec()))
    }
}

/// Writes `text` bare if it is a plain word, and otherwise as a string.
pub(crate) fn atom(text: &str, dialect: Dialect) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_@.:/".contains(c);
    if text.starts_with(|c: char| c.is_ascii_alphabetic()) && text.chars().all(is_plain) {
        text.to_owned()
    } else {
        string(text, dialect)
    }
}

pub(crate) fn string(text: &str, dialect: Dialect) -> String {
    match dialect {
        // A last backslash would escape the closing quote.
        Dialect::Fipa if text.ends_with('\\') => format!("#{}\"{text}", text.len()),
        Dialect::Fipa => format!("\"{}\"", text.replace('"', "\\\"")),
        Dialect::Kqml => format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")),
    }
}

/// Writes `(head item ...)`.
pub(crate) fn list(head: &str, items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().fold(format!("({head}"), |text, item| text + " " + &item) + ")"
}

/// A name as a keyword can hold it. What would end the keyword becomes `_`, so that it stays one word.
pub(crate) fn keyword(name: &str) -> String {
    name.replace(|c: char| c <= ' ' || "()\"#'`,".contains(c), "_")
}

/// The keywords of one message. Names that would be spelt alike are kept apart, since a repeat cannot be decoded.
#[derive(Default)]
pub(super) struct Keywords(std::collections::HashSet<String>);

impl Keywords {
    pub fn fresh(&mut self, name: &str) -> String {
        let mut spelt = keyword(name);
        while !self.0.insert(spelt.to_ascii_lowercase()) {
            spelt.push('_');
        }
        spelt
    }
}
