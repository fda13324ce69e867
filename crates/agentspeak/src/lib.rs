//! AgentSpeak for Folkmoot: the language, its interpreter and project files.
