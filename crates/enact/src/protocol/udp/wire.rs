//! A datagram is a JSON array of messages, each like
//! `{"schema":"Purchase/quote","payload":{"ID":1,"price":4.5},"meta":{"system":"shop"}}`.

use std::borrow::Cow;
use std::fmt;

use foldhash::HashMap;
use folkmoot_agentspeak::Term;
use folkmoot_runtime::{Message, Text};
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use smallvec::SmallVec;

use super::json;
use crate::protocol::instance::cast_of;
use crate::protocol::value::flaw;
use crate::protocol::{Cast, Instance};

/// How the messages of some casts are written.
pub struct Format {
    casts: HashMap<Text, Vocabulary>,
}

struct Vocabulary {
    cast: Cast,
    /// `any`, `opt` and nested references can give several messages one schema.
    by_schema: HashMap<String, Vec<usize>>,
    /// For each written message, the name of each argument in a payload.
    fields: Vec<Vec<String>>,
}

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    schema: Cow<'a, str>,
    payload: Payload<'a>,
    meta: Meta<'a>,
}

#[derive(Deserialize)]
struct Meta<'a> {
    #[serde(borrow)]
    system: Cow<'a, str>,
    /// Ours: which of the messages with this schema is meant.
    variant: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

struct Payload<'a>(SmallVec<[(Name<'a>, &'a RawValue); 8]>);

impl<'a, 'de: 'a> Deserialize<'de> for Payload<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Payload(SmallVec::new()))
    }
}

impl<'a, 'de: 'a> Visitor<'de> for Payload<'a> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object with the values of parameters")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

impl Payload<'_> {
    fn get(&self, field: &str) -> Option<&RawValue> {
        let found = self.0.iter().rfind(|(name, _)| name.0 == field);
        found.map(|(_, value)| *value).filter(|value| value.get() != "null")
    }
}

/// The messages in a datagram of the Python `bspl` package. For each that is unfit, there is the reason.
pub fn read_datagram(casts: &[Cast], datagram: &[u8]) -> Vec<Result<Instance, String>> {
    let mut all = Vec::new();
    Format::new(casts).read(datagram, |_, _| true, |message| all.push(message));
    all
}

impl Vocabulary {
    fn new(cast: &Cast) -> Self {
        let (layout, mut by_schema) = (cast.layout(), HashMap::<_, Vec<_>>::default());
        let written = 0..layout.script.inputs.unwrap_or(layout.script.completion);
        written.clone().for_each(|message| {
            by_schema.entry(layout.message(message).schema.clone()).or_default().push(message)
        });
        // Python knows a reference's private parameter by its bare name.
        let bare = |parameter| layout.parameter(parameter).rsplit('/').next().unwrap_or_default();
        let fields = |message: usize| {
            let carried = &layout.schemas[message].carried;
            let is_plain = |own| carried.iter().all(|&other| other == own || bare(other) != bare(own));
            carried
                .iter()
                .map(|&own| if is_plain(own) { bare(own) } else { layout.parameter(own) }.into())
                .collect()
        };
        Self { cast: cast.clone(), by_schema, fields: written.map(fields).collect() }
    }
}

impl Format {
    pub fn new(casts: &[Cast]) -> Self {
        Self { casts: casts.iter().map(|cast| (cast.0.name.clone(), Vocabulary::new(cast))).collect() }
    }

    /// One bad message does not spoil the others of its datagram.
    pub fn read(
        &self,
        datagram: &[u8],
        is_expected: impl Fn(&Cast, usize) -> bool,
        mut take: impl FnMut(Result<Instance, String>),
    ) {
        if let Ok(envelopes) = serde_json::from_slice::<Vec<Envelope>>(datagram) {
            return envelopes.iter().for_each(|envelope| take(self.open(envelope, &is_expected)));
        }
        match serde_json::from_slice::<Vec<&RawValue>>(datagram) {
            Err(error) => take(Err(format!("it is not a JSON array of messages: {error}"))),
            Ok(items) => items.iter().for_each(|item| {
                let envelope = serde_json::from_str(item.get()).map_err(|error| error.to_string());
                take(envelope.and_then(|envelope| self.open(&envelope, &is_expected)));
            }),
        }
    }

    fn open(
        &self,
        envelope: &Envelope,
        is_expected: impl Fn(&Cast, usize) -> bool,
    ) -> Result<Instance, String> {
        let Envelope { schema, payload, meta: Meta { system, variant } } = envelope;
        let Vocabulary { cast, by_schema, fields } =
            self.casts.get(&**system).ok_or_else(|| format!("there is no system {system:?}"))?;
        let candidates =
            by_schema.get(&**schema).ok_or_else(|| format!("{system} has no schema {schema:?}"))?;
        let fitness = |&message: &usize| {
            let is_named = variant.is_some_and(|variant| variant.get().parse() == Ok(message));
            (
                is_named,
                fields[message].iter().all(|field| payload.get(field).is_some()),
                fields[message].len(),
            )
        };
        let mut expected = candidates.iter().copied().filter(|&message| is_expected(cast, message));
        let message =
            if candidates.len() == 1 { expected.next() } else { expected.rev().max_by_key(fitness) };
        let message = message.ok_or_else(|| format!("no peer sends {schema} to an agent at this address"))?;
        let own = &cast.layout().schemas[message];
        let argument = |(field, parameter): (&String, &usize)| {
            let value = json::read(payload.get(field).ok_or_else(|| format!("{schema} lacks {field}"))?, 0)?;
            flaw(&value, own.keys.contains(parameter))
                .map_or(Ok(value), |flaw| Err(format!("in {schema}, {field} {flaw}")))
        };
        let arguments: SmallVec<[_; 8]> =
            fields[message].iter().zip(&own.carried).map(argument).collect::<Result<_, _>>()?;
        Ok(Instance { cast: cast.clone(), message, term: Term::literal(own.atom, arguments) })
    }

    /// Writes a message as an element of a datagram. The format has no place for inputs, so for those
    /// nothing is written.
    pub fn write(&self, sent: &Message, out: &mut Vec<u8>) -> Result<(), &'static str> {
        const STRAY: &str = "it is not part of a protocol";
        let Vocabulary { cast, by_schema, fields } =
            cast_of(sent).and_then(|name| self.casts.get(name)).ok_or(STRAY)?;
        let (layout, term) = (cast.layout(), Term::from(sent.content()));
        let message = term.functor().and_then(|atom| layout.with_atom(atom)).ok_or(STRAY)?;
        let Some(fields) = fields.get(message) else { return Ok(()) };
        let definition = layout.message(message);
        if fields.len() != term.arguments().len() || cast.0.agents[definition.sender] != sent.sender_name() {
            return Err(STRAY);
        }
        out.extend(br#"{"schema":"#);
        json::write_string(&definition.schema, out);
        out.extend(br#","payload":{"#);
        for (at, (field, value)) in fields.iter().zip(term.arguments()).enumerate() {
            out.extend((at > 0).then_some(b','));
            json::write_string(field, out);
            out.push(b':');
            json::write(value, 0, out);
        }
        out.extend(br#"},"meta":{"system":"#);
        json::write_string(cast.name(), out);
        if by_schema[&definition.schema].len() > 1 {
            out.extend(format!(r#","variant":{message}"#).bytes());
        }
        out.extend(b"}}");
        Ok(())
    }
}
