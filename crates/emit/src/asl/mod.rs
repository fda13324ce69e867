//! Projects of AgentSpeak agents.

pub mod game;
pub mod protocol;

/// An AgentSpeak string.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\\\"").replace('\n', "\\n"))
}
