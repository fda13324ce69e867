//! A WebSocket client for text frames.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio_tungstenite::connect_async_with_config;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Error, Message};

use crate::Network;

const CONNECT_WITHIN: Duration = Duration::from_secs(5);
const LARGEST_FRAME: usize = 1 << 20;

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
        let (url, (outbox, mut queued), (report, outcome)) =
            (url.to_owned(), unbounded_channel::<String>(), std::sync::mpsc::channel());
        self.spawn(async move {
            let config = WebSocketConfig::default().max_message_size(Some(LARGEST_FRAME)).max_frame_size(Some(LARGEST_FRAME));
            let mut socket = match tokio::time::timeout(CONNECT_WITHIN, connect_async_with_config(url, Some(config), true)).await {
                Ok(Ok((socket, _))) => socket,
                Ok(Err(error)) => return report.send(Err(describe(error))).unwrap_or(()),
                Err(_) => return report.send(Err(format!("no answer in {} seconds", CONNECT_WITHIN.as_secs()))).unwrap_or(()),
            };
            let _ = report.send(Ok(()));
            let lost = loop {
                tokio::select! {
                    text = queued.recv() => match text {
                        Some(text) => if let Err(error) = socket.send(Message::text(text)).await {
                            break describe(error);
                        },
                        None => {
                            // Closing with frames unread would reset the connection, and lose what was sent last.
                            let _ = socket.close(None).await;
                            while let Some(Ok(_)) = socket.next().await {}
                            return;
                        }
                    },
                    frame = socket.next() => match frame {
                        Some(Ok(Message::Text(text))) => listener(Ok(text.to_string())),
                        // Godot 3 sends text in binary frames unless it is told otherwise.
                        Some(Ok(Message::Binary(bytes))) => listener(Ok(String::from_utf8_lossy(&bytes).into())),
                        Some(Ok(Message::Close(_))) | None => break "it closed the connection".into(),
                        Some(Ok(_)) => {}
                        Some(Err(error)) => break describe(error),
                    },
                }
            };
            listener(Err(lost));
        });
        outcome.recv().unwrap_or_else(|_| Err("the network has shut down".into())).map(|()| WebSocket(outbox))
    }
}

fn describe(error: Error) -> String {
    if let Error::Io(cause) = error { cause.to_string() } else { error.to_string() }
}
