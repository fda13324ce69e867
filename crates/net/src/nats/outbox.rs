//! Where agents' threads put what is for one other node.

use std::marker::PhantomData;
use std::sync::Arc;

use bytes::BytesMut;
use folkmoot_runtime::acl::packed::{Codec, Writer};
use folkmoot_runtime::{Change, Parcel, Transport};
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::record;

/// The unread bytes that count as one message of backlog, so that senders are slowed from 2 MiB on.
const BACKLOG_UNIT: u64 = 2048;

pub(super) struct Outbox<C> {
    queue: Mutex<Queue>,
    /// Rung for the first record of each batch.
    bell: Arc<Notify>,
    codec: PhantomData<fn() -> C>,
}

#[derive(Default)]
struct Queue {
    batch: Writer,
    /// Places in the stream: where the batch starts, and how far the other node's agents have read.
    start: u64,
    read: u64,
    /// Why it takes no more.
    closed: Option<String>,
}

impl Queue {
    fn written(&self) -> u64 {
        self.start + self.batch.0.len() as u64
    }

    fn backlog(&self) -> usize {
        ((self.written() - self.read) / BACKLOG_UNIT) as usize
    }
}

impl<C> Outbox<C> {
    pub fn new(bell: Arc<Notify>) -> Self {
        Self { queue: Mutex::default(), bell, codec: PhantomData }
    }

    /// Returns the backlog.
    #[inline]
    pub fn write(&self, record: impl FnOnce(&mut Writer) -> Result<(), String>) -> Result<usize, String> {
        let mut queue = self.queue.lock();
        if let Some(why) = &queue.closed {
            return Err(why.clone());
        }
        let is_first = queue.batch.0.is_empty();
        record(&mut queue.batch)?;
        let backlog = queue.backlog();
        drop(queue);
        if is_first {
            self.bell.notify_one();
        }
        Ok(backlog)
    }

    /// Moves the batch to the end of `stream`.
    pub fn drain_into(&self, stream: &mut BytesMut) {
        let mut queue = self.queue.lock();
        stream.extend_from_slice(&queue.batch.0);
        queue.start = queue.written();
        queue.batch.0.clear();
    }

    pub fn written(&self) -> u64 {
        self.queue.lock().written()
    }

    pub fn note_read(&self, read: u64) {
        self.queue.lock().read = read;
    }

    pub fn close(&self, why: &str) {
        self.queue.lock().closed = Some(why.into());
    }
}

impl<C: Codec> Transport for Outbox<C> {
    fn carry(&self, parcel: Parcel) -> Result<usize, String> {
        self.write(|out| record::write_parcel::<C>(out, parcel))
    }

    fn backlog(&self) -> usize {
        self.queue.lock().backlog()
    }

    fn announce(&self, change: &Change) {
        // Only a closed link, or a name of many megabytes, can fail this.
        let _ = self.write(|out| record::write_change(out, change));
    }

    fn trusts(&self, _: &str) -> bool {
        true
    }
}
