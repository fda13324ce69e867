//! The one thread that serves all connections.

use std::io;
use std::thread::JoinHandle;
use std::time::Duration;

use tokio::runtime::{Builder, Handle};
use tokio::sync::{mpsc, oneshot};

/// How long closed connections get to send what they still hold.
const FAREWELL: Duration = Duration::from_secs(1);

/// Owns the thread. Dropping it waits briefly for connections to finish, and then cuts them.
pub struct Network {
    runtime: Handle,
    /// Each task holds a clone, so the channel closes when the last has ended.
    open_tasks: mpsc::WeakSender<()>,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Network {
    pub fn new() -> io::Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let (handle, (stop, stopped), (task, mut tasks)) =
            (runtime.handle().clone(), oneshot::channel(), mpsc::channel(1));
        let open_tasks = task.downgrade();
        let thread = std::thread::Builder::new().name("network".into()).spawn(move || {
            runtime.block_on(async {
                let _ = stopped.await;
                drop(task);
                let _ = tokio::time::timeout(FAREWELL, tasks.recv()).await;
            });
            runtime.shutdown_background();
        })?;
        Ok(Self { runtime: handle, open_tasks, running: Some((stop, thread)) })
    }

    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let open = self.open_tasks.upgrade();
        self.runtime.spawn(async move {
            task.await;
            drop(open);
        });
    }
}

impl Drop for Network {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            // A task may hold the last reference, and a thread cannot wait for itself.
            if thread.thread().id() != std::thread::current().id() {
                let _ = thread.join();
            }
        }
    }
}
