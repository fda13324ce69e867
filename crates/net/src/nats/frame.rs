//! What one NATS message holds.

use folkmoot_runtime::acl::DecodeError;
use folkmoot_runtime::acl::packed::{Reader, Writer};

/// The session that all nodes listen for.
pub(super) const EVERYONE: u64 = 0;
/// Changes with the format of frames, records, messages or terms.
const FORMAT: &[u8] = b"folkmoot1";
pub(super) const LONGEST_NAME: usize = 255;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Frame<'a> {
    pub node: &'a str,
    /// Tells apart the processes that bear one node's name.
    pub session: u64,
    /// Without it, the frame only says that its sender exists.
    pub status: Option<Status<'a>>,
}

/// One end's view of a link, and a piece of its stream. Places in a stream are counted in bytes.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Status<'a> {
    /// How often the link has been given up and begun again.
    pub epoch: u64,
    /// How much of the other end's stream has arrived, and how much of that agents have read.
    pub received: u64,
    pub read: u64,
    /// Present if the node had nothing to do when it last looked.
    pub quiet: Option<Vec<Tally>>,
    pub offset: u64,
    pub payload: &'a [u8],
}

/// How much a quiet node has written to another, and taken from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Tally {
    pub session: u64,
    pub written: u64,
    pub taken: u64,
}

impl<'a> Frame<'a> {
    pub fn encode(&self) -> Vec<u8> {
        let mut out =
            Writer(Vec::with_capacity(128 + self.status.as_ref().map_or(0, |status| status.payload.len())));
        out.0.extend_from_slice(FORMAT);
        out.text(self.node).number(self.session);
        if let Some(Status { epoch, received, read, quiet, offset, payload }) = &self.status {
            out.number(*epoch).number(*received).number(*read).number(quiet.is_some().into());
            out.list(quiet.as_deref().unwrap_or_default(), |out, tally| {
                out.number(tally.session).number(tally.written).number(tally.taken);
            });
            out.number(*offset).bytes(payload);
        }
        out.0
    }

    pub fn decode(bytes: &'a [u8]) -> Result<Self, DecodeError> {
        let foreign = || DecodeError::new("it is not from this version of Folkmoot");
        let input = &mut Reader(bytes.strip_prefix(FORMAT).ok_or_else(foreign)?);
        let (node, session) = (input.text()?, input.number()?);
        if node.len() > LONGEST_NAME || session == EVERYONE {
            return Err(DecodeError::new("it names no node"));
        }
        if input.0.is_empty() {
            return Ok(Self { node, session, status: None });
        }
        let (epoch, received, read, is_quiet) =
            (input.number()?, input.number()?, input.number()?, input.number()? != 0);
        let tallies = input.list(|input| {
            Ok(Tally { session: input.number()?, written: input.number()?, taken: input.number()? })
        })?;
        let (quiet, offset, payload) = (is_quiet.then_some(tallies), input.number()?, input.bytes()?);
        Ok(Self { node, session, status: Some(Status { epoch, received, read, quiet, offset, payload }) })
    }
}
