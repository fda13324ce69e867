//! Messages as bytes, for the nodes of one system. The form is quick to write and to read, and may change
//! between versions.

use super::fields::{MAX_FIELDS, TEXTS};
use super::{DecodeError, MAX_BYTES, MAX_DEPTH};
use crate::{AgentId, Contact, Content, Date, Force, Message, Performative, Text};

/// Carries native values of some types as they are. All others travel as text.
pub trait Codec: 'static {
    /// Writes the value, or returns `None` if it is of another type.
    fn pack(content: &Content, out: &mut Writer) -> Option<Result<(), String>>;

    fn unpack(input: &mut Reader) -> Result<Content, DecodeError>;
}

/// Knows no type.
impl Codec for () {
    fn pack(_: &Content, _: &mut Writer) -> Option<Result<(), String>> {
        None
    }

    fn unpack(_: &mut Reader) -> Result<Content, DecodeError> {
        Err(DecodeError::new("the content is a value of an unknown type"))
    }
}

/// Appends numbers, seven bits to a byte, and byte strings with their lengths.
#[derive(Default)]
pub struct Writer(pub Vec<u8>);

impl Writer {
    #[inline]
    pub fn number(&mut self, mut number: u64) -> &mut Self {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
        self
    }

    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.number(bytes.len() as u64).0.extend_from_slice(bytes);
        self
    }

    #[inline]
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.bytes(text.as_bytes())
    }

    #[inline]
    pub fn list<T>(&mut self, items: &[T], mut write: impl FnMut(&mut Self, &T)) -> &mut Self {
        self.number(items.len() as u64);
        items.iter().for_each(|item| write(self, item));
        self
    }
}

/// Reads what a [`Writer`] wrote. It holds what is left.
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    pub fn number(&mut self) -> Result<u64, DecodeError> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = self.0.split_off_first().ok_or_else(cut_short)?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte & 0x80 == 0 {
                return Ok(number);
            }
        }
        Err(DecodeError::new("a number is too long"))
    }

    /// A number of things that are still to be read, each of which takes at least a byte.
    #[inline]
    pub fn count(&mut self) -> Result<usize, DecodeError> {
        usize::try_from(self.number()?).ok().filter(|&count| count <= self.0.len()).ok_or_else(cut_short)
    }

    #[inline]
    pub fn bytes(&mut self) -> Result<&'a [u8], DecodeError> {
        let length = self.count()?;
        self.0.split_off(..length).ok_or_else(cut_short)
    }

    #[inline]
    pub fn text(&mut self) -> Result<&'a str, DecodeError> {
        str::from_utf8(self.bytes()?).map_err(DecodeError::new)
    }

    /// The item of `table` whose index comes next.
    #[inline]
    pub fn one_of<T: Clone>(&mut self, table: &[T]) -> Result<T, DecodeError> {
        let index = self.number()?;
        let item = usize::try_from(index).ok().and_then(|index| table.get(index));
        item.cloned().ok_or_else(|| unknown_tag(index))
    }

    pub fn list<T>(
        &mut self,
        mut read: impl FnMut(&mut Self) -> Result<T, DecodeError>,
    ) -> Result<Vec<T>, DecodeError> {
        (0..self.count()?).map(|_| read(self)).collect()
    }
}

#[cold]
fn cut_short() -> DecodeError {
    DecodeError::new("the data are cut short")
}

#[cold]
pub fn unknown_tag(tag: u64) -> DecodeError {
    DecodeError::new(format!("unknown tag {tag}"))
}

// After its performative, a message is a series of tagged fields.
const END: u64 = 0;
const FORCE: u64 = 1;
const SENDER: u64 = 2;
const RECEIVER: u64 = 3;
const REPLY_TO: u64 = 4;
const TEXT: u64 = 5;
const BYTES: u64 = 6;
const NATIVE: u64 = 7;
const TOPIC: u64 = 8;
const REPLY_BY: u64 = 9;
const PARAMETER: u64 = 10;
const FIRST_OF_TEXTS: u64 = 11;

/// Appends the message, or says why it cannot travel. Then `out` may hold a part of it.
#[inline]
pub fn encode<C: Codec>(message: &Message, out: &mut Writer) -> Result<(), String> {
    let start = out.0.len();
    out.number(message.performative() as u64);
    if message.is_kqml() {
        out.number(FORCE).text(message.act_name());
    }
    message.sender().into_iter().for_each(|agent| write_agent(out.number(SENDER), agent));
    message.receivers().iter().for_each(|agent| write_agent(out.number(RECEIVER), agent));
    message.reply_to().iter().for_each(|agent| write_agent(out.number(REPLY_TO), agent));
    match message.content() {
        Content::Empty => {}
        Content::Text(text) => _ = out.number(TEXT).text(text),
        Content::Bytes(bytes) => _ = out.number(BYTES).bytes(bytes),
        native => {
            let before = out.0.len();
            C::pack(native, out.number(NATIVE)).unwrap_or_else(|| {
                out.0.truncate(before);
                out.number(TEXT).text(&native.text());
                Ok(())
            })?;
        }
    }
    message.topic().into_iter().for_each(|topic| _ = out.number(TOPIC).text(topic));
    message.reply_by().into_iter().for_each(|date| _ = out.number(REPLY_BY).number(date.0 as u64));
    for (tag, (_, get, _)) in (FIRST_OF_TEXTS..).zip(TEXTS) {
        get(message).into_iter().for_each(|text| _ = out.number(tag).text(text));
    }
    message.parameters().iter().for_each(|(key, value)| _ = out.number(PARAMETER).text(key).text(value));
    match out.number(END).0.len() - start {
        _ if message.parameters().len() > MAX_FIELDS => Err(too_many_parameters()),
        ..=MAX_BYTES => Ok(()),
        size => Err(format!("it has {size} bytes; the limit is {MAX_BYTES}")),
    }
}

fn too_many_parameters() -> String {
    format!("it has more than {MAX_FIELDS} parameters")
}

#[inline]
pub fn decode<C: Codec>(input: &mut Reader) -> Result<Message, DecodeError> {
    let mut message = Message::new(input.one_of(&Performative::ALL)?);
    let mut parameters = 0..MAX_FIELDS;
    loop {
        message = match input.number()? {
            END => return Ok(message),
            FORCE => message.with_force(Force::named(input.text()?)),
            SENDER => message.with_sender(read_agent(input, 0)?),
            RECEIVER => message.to(read_agent(input, 0)?),
            REPLY_TO => message.with_reply_to(read_agent(input, 0)?),
            TEXT => message.with_content(input.text()?),
            BYTES => message.with_content(Content::Bytes(input.bytes()?.into())),
            NATIVE => message.with_content(C::unpack(input)?),
            TOPIC => message.with_topic(input.text()?),
            REPLY_BY => message.with_reply_by(Date(input.number()? as i64)),
            PARAMETER => {
                parameters.next().ok_or_else(|| DecodeError::new(too_many_parameters()))?;
                message.with_parameter(input.text()?, input.text()?)
            }
            tag => {
                let field = usize::try_from(tag - FIRST_OF_TEXTS).ok().and_then(|index| TEXTS.get(index));
                let (_, _, set) = field.ok_or_else(|| unknown_tag(tag))?;
                set(message, input.text()?.into())
            }
        };
    }
}

#[inline]
fn write_agent(out: &mut Writer, agent: &AgentId) {
    out.text(&agent.name).number(agent.contact.is_some().into());
    if let Some(contact) = &agent.contact {
        out.list(&contact.addresses, |out, address| _ = out.text(address))
            .list(&contact.resolvers, write_agent)
            .list(&contact.parameters, |out, (key, value)| _ = out.text(key).text(value));
    }
}

#[inline]
fn read_agent(input: &mut Reader, depth: usize) -> Result<AgentId, DecodeError> {
    let name = Text::from(input.text()?);
    if input.number()? == 0 {
        return Ok(name.into());
    }
    if depth == MAX_DEPTH {
        return Err(DecodeError::new(format!("resolvers nest more than {MAX_DEPTH} levels deep")));
    }
    let contact = Contact {
        addresses: input.list(|input| input.text().map(Text::from))?,
        resolvers: input.list(|input| read_agent(input, depth + 1))?,
        parameters: input.list(|input| Ok((input.text()?.into(), input.text()?.into())))?,
    };
    Ok(AgentId::new(name, contact))
}
