//! The one thread that serves all connections.

use std::io;
use std::thread::JoinHandle;
use std::time::Duration;

use folkmoot_runtime::Ending;
use tokio::runtime::{Builder, Handle};
use tokio::sync::{mpsc, oneshot};

use crate::ConnectError;

/// How long closed connections get to send what they still hold.
const FAREWELL: Duration = Duration::from_secs(1);

/// Enough to unpack the deepest term, also in a debug build.
const STACK: usize = 32 << 20;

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
        let thread =
            std::thread::Builder::new().name("network".into()).stack_size(STACK).spawn(move || {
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

/// Tells a task that the run is over, and how it ended if it began.
pub(crate) type Closing = oneshot::Receiver<Option<Ending>>;
/// By which a task says whether it has connected.
pub(crate) type Opening = std::sync::mpsc::Sender<Result<(), ConnectError>>;

/// Runs a transport's task on a thread of its own, and waits until it has connected. The system will not end
/// before the task has.
pub(crate) fn serve<F: Future<Output = ()> + Send + 'static>(
    system: &folkmoot_runtime::Handle,
    task: impl FnOnce(Opening, Closing) -> F,
) -> Result<(), ConnectError> {
    let failed = |cause: &dyn std::fmt::Display| ConnectError::new("start the network's thread", cause, "");
    if system.is_virtual_time() {
        return Err(ConnectError::new("use the network", "time is virtual", "run in real time"));
    }
    let network = Network::new().map_err(|error| failed(&error))?;
    let ((opening, opened), (close, closing)) = (std::sync::mpsc::channel(), oneshot::channel());
    let ((running, ended), task) = (std::sync::mpsc::channel::<()>(), task(opening, closing));
    network.spawn(async move {
        task.await;
        drop(running);
    });
    let finish = move |ending| {
        let _ = close.send(ending);
        let _ = ended.recv();
        drop(network);
    };
    let outcome = opened.recv().unwrap_or_else(|_| Err(failed(&"it has ended")));
    if outcome.is_ok() {
        system.on_end(finish)
    } else {
        finish(None)
    }
    outcome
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
