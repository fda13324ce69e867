//! What nodes tell each other. A link's stream is a series of records, each after its length.

use folkmoot_runtime::acl::packed::{self, Codec, Reader, Writer, unknown_tag};
use folkmoot_runtime::acl::{DecodeError, MAX_BYTES};
use folkmoot_runtime::{Change, Ending, Message, Offer, Parcel, Text};

use super::frame::Frame;

/// A message, and room for what comes with it.
const LONGEST: usize = MAX_BYTES + (1 << 16);
const HEADER: usize = size_of::<u32>();

const MESSAGE: u64 = 0;
const OVERHEARD: u64 = 1;
const RETURNED: u64 = 2;
const KILL: u64 = 3;
const SPAWNED: u64 = 4;
const ENDED: u64 = 5;
const OFFERED: u64 = 6;
const WITHDRAWN: u64 = 7;
const MOVED: u64 = 8;
const INTRODUCED: u64 = 9;
const STOPPED: u64 = 10;
const QUIET: u64 = 11;
const LEFT: u64 = 12;

#[derive(Debug, PartialEq)]
pub(super) enum Record {
    Message(Message),
    Overheard {
        agent: Text,
        message: Message,
    },
    Returned {
        why: Text,
        message: Message,
    },
    Kill(Text),
    Change(Change),
    /// The changes so far tell all that the node had when the link began.
    Introduced,
    /// The node's run has ended.
    End(Ending),
}

/// Appends a whole record, or nothing.
#[inline]
fn write(out: &mut Writer, body: impl FnOnce(&mut Writer) -> Result<(), String>) -> Result<(), String> {
    let start = out.0.len();
    out.0.extend([0; HEADER]);
    let length = body(out).and_then(|()| match out.0.len() - start - HEADER {
        length @ ..=LONGEST => Ok(length as u32),
        _ => Err(format!("it has more than {MAX_BYTES} bytes")),
    });
    match length {
        Ok(length) => out.0[start..][..HEADER].copy_from_slice(&length.to_le_bytes()),
        Err(_) => out.0.truncate(start),
    }
    length.map(drop)
}

#[inline]
pub(super) fn write_parcel<C: Codec>(out: &mut Writer, parcel: Parcel) -> Result<(), String> {
    write(out, |out| match parcel {
        Parcel::Message(message) => packed::encode::<C>(message, out.number(MESSAGE)),
        Parcel::Overheard { agent, message } => {
            packed::encode::<C>(message, out.number(OVERHEARD).text(agent))
        }
        Parcel::Returned { message, why } => packed::encode::<C>(message, out.number(RETURNED).text(why)),
        Parcel::Kill { agent } => {
            out.number(KILL).text(agent);
            Ok(())
        }
    })
}

pub(super) fn write_change(out: &mut Writer, change: &Change) -> Result<(), String> {
    write(out, |out| {
        let (out, last) = match change {
            Change::Spawned { agent, life } => (out.number(SPAWNED).text(agent).number(*life), &None),
            Change::Ended { agent, life } => (out.number(ENDED).text(agent).number(*life), &None),
            Change::Offered(offer) => {
                (out.number(OFFERED).text(&offer.agent).text(&offer.service), &offer.kind)
            }
            Change::Withdrawn(offer) => {
                (out.number(WITHDRAWN).text(&offer.agent).text(&offer.service), &offer.kind)
            }
            Change::Moved { agent, region, version } => {
                (out.number(MOVED).text(agent).number(*version), region)
            }
        };
        last.iter().for_each(|text| _ = out.text(text));
        Ok(())
    })
}

pub(super) fn write_introduced(out: &mut Writer) -> Result<(), String> {
    write(out, |out| {
        out.number(INTRODUCED);
        Ok(())
    })
}

pub(super) fn write_end(out: &mut Writer, ending: Option<Ending>) -> Result<(), String> {
    write(out, |out| {
        match ending {
            Some(Ending::Stopped(code)) => out.number(STOPPED).number(code.cast_unsigned().into()),
            Some(Ending::Quiet) => out.number(QUIET),
            _ => out.number(LEFT),
        };
        Ok(())
    })
}

/// Takes the first record off `stream`, if all of it is there. After an error the stream cannot be read on.
#[inline]
pub(super) fn split_off<'a>(stream: &mut &'a [u8]) -> Result<Option<&'a [u8]>, DecodeError> {
    let Some((length, rest)) = stream.split_first_chunk() else { return Ok(None) };
    let length = u32::from_le_bytes(*length) as usize;
    if length > LONGEST {
        return Err(DecodeError::new(format!("a record has {length} bytes; the limit is {LONGEST}")));
    }
    let Some((record, rest)) = rest.split_at_checked(length) else { return Ok(None) };
    *stream = rest;
    Ok(Some(record))
}

impl Record {
    #[inline]
    pub fn decode<C: Codec>(bytes: &[u8]) -> Result<Self, DecodeError> {
        let input = &mut Reader(bytes);
        let text = |input: &mut Reader| input.text().map(Text::from);
        let last = |input: &mut Reader| (!input.0.is_empty()).then(|| text(input)).transpose();
        let offer =
            |input: &mut Reader| Ok(Offer { agent: text(input)?, service: text(input)?, kind: last(input)? });
        Ok(match input.number()? {
            MESSAGE => Self::Message(packed::decode::<C>(input)?),
            OVERHEARD => Self::Overheard { agent: text(input)?, message: packed::decode::<C>(input)? },
            RETURNED => Self::Returned { why: text(input)?, message: packed::decode::<C>(input)? },
            KILL => Self::Kill(text(input)?),
            SPAWNED => Self::Change(Change::Spawned { agent: text(input)?, life: input.number()? }),
            ENDED => Self::Change(Change::Ended { agent: text(input)?, life: input.number()? }),
            OFFERED => Self::Change(Change::Offered(offer(input)?)),
            WITHDRAWN => Self::Change(Change::Withdrawn(offer(input)?)),
            MOVED => Self::Change(Change::Moved {
                agent: text(input)?,
                version: input.number()?,
                region: last(input)?,
            }),
            INTRODUCED => Self::Introduced,
            STOPPED => Self::End(Ending::Stopped(input.number()? as i32)),
            QUIET => Self::End(Ending::Quiet),
            LEFT => Self::End(Ending::Interrupted),
            tag => return Err(unknown_tag(tag)),
        })
    }
}

/// Decodes a frame and the whole records at the start of its payload, as a node would, and counts those.
pub fn check_frame<C: Codec>(bytes: &[u8]) -> Result<usize, DecodeError> {
    let mut stream = Frame::decode(bytes)?.status.unwrap_or_default().payload;
    std::iter::from_fn(|| split_off(&mut stream).transpose())
        .try_fold(0, |count, record| Record::decode::<C>(record?).map(|_| count + 1))
}
