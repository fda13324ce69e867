//! XML streams, a stanza at a time.
//!
//! A stanza past the limits is read to its end and dropped, so that one sender cannot cut a connection that
//! thousands of agents share. That rules out `tokio-xmpp` 6: its parser fails for good at a name or an attribute
//! of over 8 KiB, which Prosody passes on, and the limit cannot be set. Names are taken without their prefixes,
//! since no two that matter here differ only in their namespace.

use std::borrow::Cow;

use folkmoot_runtime::Text;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use tokio::io::{AsyncRead, AsyncReadExt, BufReader, Take};

/// What Prosody takes from a component, which is more than from anyone else.
pub const MAX_STANZA_BYTES: u64 = 512 << 10;
pub const MAX_STANZA_DEPTH: usize = 32;
const MAX_ATTRIBUTES: usize = 32;
/// The most that is read of one stanza to get past it.
const MOST_SKIPPED: u64 = 16 << 20;

#[derive(Debug, Default)]
pub(super) struct Element {
    pub name: Text,
    attributes: Vec<(Text, Text)>,
    pub children: Vec<Element>,
    pub text: String,
}

impl Element {
    fn new(start: &BytesStart) -> Result<Self, String> {
        let mut element = Self { name: start.local_name().into_inner().into(), ..Self::default() };
        for attribute in start.attributes().with_checks(false).take(MAX_ATTRIBUTES) {
            let attribute = attribute.map_err(malformed)?;
            let value = unescape(&attribute.value).map_err(malformed)?;
            element.attributes.push((attribute.key.into_inner().into(), value.into()));
        }
        Ok(element)
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &Element> {
        self.children.iter().filter(move |child| child.name == name)
    }

    pub fn child(&self, name: &str) -> Option<&Element> {
        self.all(name).next()
    }

    pub fn text_of(&self, child: &str) -> Option<&str> {
        self.child(child).map(|child| &*child.text)
    }

    /// What a stream's, a stanza's or SASL's error says: its condition, and any text.
    pub fn condition(&self) -> String {
        let error = self.child("error").unwrap_or(self);
        let condition =
            error.children.iter().find(|child| child.name != "text").map_or("error", |child| &child.name);
        error
            .text_of("text")
            .map_or_else(|| condition.into(), |text| format!("{condition} ({})", brief(text)))
    }
}

/// Others' text for a warning: short, and with no control characters.
pub(super) fn brief(text: &str) -> String {
    text.chars().take(200).map(|next| if next.is_control() { ' ' } else { next }).collect()
}

fn malformed(error: impl std::fmt::Display) -> String {
    format!("malformed XML: {}", brief(&error.to_string()))
}

pub(super) enum Item {
    /// The start of a stream.
    Header(Element),
    Stanza(Element),
    /// A stanza, without its children, and why those were dropped.
    Rejected(Element, String),
}

pub(super) struct Stanzas<R> {
    reader: quick_xml::Reader<BufReader<Take<R>>>,
    buffer: Vec<u8>,
}

impl<R: AsyncRead + Unpin> Stanzas<R> {
    pub fn new(input: R) -> Self {
        let input = BufReader::with_capacity(32 << 10, input.take(MOST_SKIPPED));
        Self { reader: quick_xml::Reader::from_reader(input), buffer: Vec::new() }
    }

    /// An error ends the stream, and so does dropping the future.
    pub async fn next(&mut self) -> Result<Item, String> {
        self.reader.get_mut().get_mut().set_limit(MOST_SKIPPED);
        let (mut tree, mut start) = (Tree::default(), 0);
        loop {
            if tree.depth == 0 {
                start = self.reader.buffer_position();
            }
            self.buffer.clear();
            let event = match self.reader.read_event_into_async(&mut self.buffer).await {
                Err(quick_xml::Error::Io(error)) => return Err(error.to_string()),
                event => event.map_err(malformed)?,
            };
            let is_last = matches!(event, Event::End(_) | Event::Empty(_));
            match &event {
                Event::Start(tag) if tree.depth == 0 && tag.local_name().into_inner() == "stream" => {
                    return Element::new(tag).map(Item::Header);
                }
                Event::Start(tag) | Event::Empty(tag) => tree.open(tag),
                Event::End(_) if tree.depth > 0 => {}
                Event::End(_) | Event::Eof => return Err("the server closed the connection".into()),
                Event::Text(text) => tree.add_text(|| Ok(Cow::from(&**text))),
                Event::CData(text) => tree.add_text(|| Ok(Cow::from(&**text))),
                Event::GeneralRef(name) => tree.add_text(|| {
                    Ok(unescape(&format!("&{};", &**name)).map_err(malformed)?.into_owned().into())
                }),
                _ => {}
            }
            if tree.depth > 0 && self.reader.buffer_position() - start > MAX_STANZA_BYTES {
                tree.problem.get_or_insert_with(|| format!("it has more than {MAX_STANZA_BYTES} bytes"));
            }
            if is_last && let Some(item) = tree.close() {
                return Ok(item);
            }
        }
    }
}

/// A stanza that is being read. After a problem only its depth is followed.
#[derive(Default)]
struct Tree {
    open: Vec<Element>,
    depth: usize,
    problem: Option<String>,
}

impl Tree {
    fn open(&mut self, tag: &BytesStart) {
        self.depth += 1;
        if self.problem.is_none() {
            match Element::new(tag) {
                Ok(element) if self.depth <= MAX_STANZA_DEPTH => self.open.push(element),
                Ok(_) => self.problem = Some(format!("it nests more than {MAX_STANZA_DEPTH} levels deep")),
                Err(problem) => self.problem = Some(problem),
            }
        }
    }

    fn add_text<'a>(&mut self, text: impl FnOnce() -> Result<Cow<'a, str>, String>) {
        if let (Some(element), None) = (self.open.last_mut(), &self.problem) {
            self.problem = text().map(|text| element.text.push_str(&text)).err();
        }
    }

    /// Returns the stanza, if this was its end.
    fn close(&mut self) -> Option<Item> {
        self.depth -= 1;
        if let Some(problem) = self.problem.take_if(|_| self.depth == 0) {
            let stanza = self.open.drain(..).next().unwrap_or_default();
            return Some(Item::Rejected(Element { children: Vec::new(), ..stanza }, problem));
        }
        let element = self.open.pop_if(|_| self.problem.is_none())?;
        match self.open.last_mut() {
            Some(parent) => parent.children.push(element),
            None => return Some(Item::Stanza(element)),
        }
        None
    }
}

/// XML that is being written. All but the markup is escaped.
#[derive(Default)]
pub(super) struct Markup {
    xml: String,
    /// A character that XML has no way to write.
    illegal: Option<char>,
}

impl Markup {
    pub fn tag(name: &'static str) -> Self {
        Self { xml: String::with_capacity(512), illegal: None }.raw("<").raw(name)
    }

    pub fn raw(mut self, markup: &'static str) -> Self {
        self.xml.push_str(markup);
        self
    }

    pub fn text(mut self, text: &str) -> Self {
        let is_illegal = |next: &char| matches!(next, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}');
        self.illegal = self.illegal.or_else(|| text.chars().find(is_illegal));
        self.xml.push_str(&quick_xml::escape::escape(text));
        self
    }

    pub fn attribute(self, name: &'static str, value: &str) -> Self {
        self.raw(" ").raw(name).raw("='").text(value).raw("'")
    }

    /// Adds an attribute, if it has a value.
    pub fn maybe(self, name: &'static str, value: Option<&str>) -> Self {
        value.into_iter().fold(self, |markup, value| markup.attribute(name, value))
    }

    pub fn element(self, name: &'static str, text: &str) -> Self {
        self.raw("<").raw(name).raw(">").text(text).raw("</").raw(name).raw(">")
    }

    /// A server ends the stream at a stanza that is ill-formed or too large, so none may be sent.
    pub fn finish(self, limit: usize) -> Result<String, String> {
        match (self.illegal, self.xml.len()) {
            (Some(illegal), _) => {
                Err(format!("XML cannot carry the character {illegal:?}; send bytes instead"))
            }
            (None, size) if size > limit => Err(format!("it has {size} bytes as XML; the limit is {limit}")),
            (None, _) => Ok(self.xml),
        }
    }
}
