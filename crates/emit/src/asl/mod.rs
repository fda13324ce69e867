//! Projects of AgentSpeak agents.

pub mod game;
pub mod protocol;

/// Whether a project file can name this path. AgentSpeak has no escape for a backslash or a carriage return.
pub fn can_name(path: &str) -> bool {
    !path.contains(['\\', '\r'])
}

/// An AgentSpeak string, of a name, a formula, or a path that passes [`can_name`].
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\\\"").replace('\n', "\\n"))
}
