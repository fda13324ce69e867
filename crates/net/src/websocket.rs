//! A WebSocket client for text frames.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use tokio::net::TcpStream;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Error, Message};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async_with_config};

use crate::Network;

const CONNECT_WITHIN: Duration = Duration::from_secs(5);
const LARGEST_FRAME: usize = 1 << 20;

type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

/// An open connection. Dropping it closes the connection, after the frames already sent.
pub struct WebSocket(UnboundedSender<String>);

impl WebSocket {
    /// Queues a text frame, and never blocks.
    pub fn send(&self, text: String) {
        // If the line is lost, the listener has been told.
        let _ = self.0.send(text);
    }
}

impl Network {
    /// Connects to `ws://host:port`, or says why that failed. Then `listener` gets each frame as text and, if
    /// the other end goes away, the reason.
    pub fn websocket(
        &self,
        url: &str,
        mut listener: impl FnMut(Result<String, String>) + Send + 'static,
    ) -> Result<WebSocket, String> {
        let (url, (outbox, queued), (report, outcome)) =
            (url.to_owned(), unbounded_channel::<String>(), std::sync::mpsc::channel());
        self.spawn(async move {
            let socket = match connect(url).await {
                Ok(socket) => socket,
                Err(why) => return report.send(Err(why)).unwrap_or(()),
            };
            let _ = report.send(Ok(()));
            if let Err(why) = relay(socket, queued, |text| listener(Ok(text))).await {
                listener(Err(why));
            }
        });
        outcome.recv().unwrap_or_else(|_| Err("the network has shut down".into())).map(|()| WebSocket(outbox))
    }
}

async fn connect(url: String) -> Result<Socket, String> {
    let largest = Some(LARGEST_FRAME);
    let config = WebSocketConfig::default().max_message_size(largest).max_frame_size(largest);
    let answer = timeout(CONNECT_WITHIN, connect_async_with_config(url, Some(config), true)).await;
    let answer = answer.map_err(|_| format!("no answer in {} seconds", CONNECT_WITHIN.as_secs()))?;
    answer.map(|(socket, _)| socket).map_err(describe)
}

/// Passes frames both ways, until this end is dropped or the other is lost.
async fn relay(
    mut socket: Socket,
    mut queued: UnboundedReceiver<String>,
    mut hear: impl FnMut(String),
) -> Result<(), String> {
    loop {
        tokio::select! {
            text = queued.recv() => match text {
                Some(text) => socket.send(Message::text(text)).await.map_err(describe)?,
                None => break,
            },
            frame = socket.next() => match frame.transpose().map_err(describe)? {
                Some(Message::Text(text)) => hear(text.to_string()),
                // Godot 3 sends text in binary frames unless it is told otherwise.
                Some(Message::Binary(bytes)) => hear(String::from_utf8_lossy(&bytes).into()),
                Some(Message::Close(_)) | None => return Err("it closed the connection".into()),
                Some(_) => {}
            },
        }
    }
    // Closing with frames unread would reset the connection, and lose what was sent last.
    let _ = socket.close(None).await;
    while let Some(Ok(_)) = socket.next().await {}
    Ok(())
}

fn describe(error: Error) -> String {
    if let Error::Io(cause) = error { cause.to_string() } else { error.to_string() }
}
