//! Jason's project files.

use folkmoot_source::{Diagnostic, Parsed};

use super::reader::Reader;
use crate::syntax::Token;

const SECTIONS: [&str; 7] = [
    "infrastructure",
    "environment",
    "executionControl",
    "agents",
    "directives",
    "classpath",
    "aslSourcePath",
];

pub fn project(reader: &mut Reader) -> Parsed<()> {
    if !reader.parser.cursor.eat_word("MAS") {
        return Err(reader.parser.cursor.expected("`MAS`"));
    }
    reader.system_name()?;
    reader.expect(Token::OpenBrace)?;
    while !reader.eat(Token::CloseBrace) {
        section(reader)?;
    }
    Ok(())
}

fn section(reader: &mut Reader) -> Parsed<()> {
    if reader.at_block() {
        return reader.block();
    }
    let (name, span) = reader.word("a section such as `agents:`, or `}`")?;
    if !SECTIONS.contains(&&*name) {
        let error =
            Diagnostic::error("syntax", format!("there is no section `{name}`")).suggest(&name, SECTIONS);
        return Err(reader.parser.cursor.fail(error.at(span)));
    }
    reader.expect(Token::Colon)?;
    match &*name {
        "infrastructure" => {
            let class = reader.class()?;
            if !matches!(&*class.0, "Local" | "Centralised") {
                reader.refuse("the infrastructure", class);
            }
        }
        "environment" => {
            reader.project.environment_class = Some(reader.class()?);
            node(reader)?;
        }
        "executionControl" => {
            let class = reader.class()?;
            reader.refuse("the execution control", class);
            node(reader)?;
        }
        "agents" => entries(reader, agent),
        "directives" => entries(reader, |reader| {
            reader.word("the name of a directive")?;
            reader.expect(Token::Unify)?;
            reader.class().map(|class| reader.refuse("the directive", class))
        }),
        "aslSourcePath" => entries(reader, |reader| {
            reader.word("a folder").map(|(folder, _)| reader.add_source_folder(&folder))
        }),
        _ => entries(reader, |reader| reader.word("a path").map(drop)),
    }
    Ok(())
}

/// Reads entries, each ending in `;`, up to the next section. A faulty one is skipped.
fn entries(reader: &mut Reader, entry: fn(&mut Reader) -> Parsed<()>) {
    while !reader.at_key()
        && !reader.at_block()
        && !matches!(reader.parser.cursor.peek(), Token::CloseBrace | Token::End)
    {
        if entry(reader).and_then(|()| reader.expect(Token::Semicolon)).is_err() {
            reader.parser.cursor.skip_until(|token| matches!(token, Token::Semicolon | Token::CloseBrace));
            reader.eat(Token::Semicolon);
        }
    }
}

/// The node in any `at "node"`.
fn node(reader: &mut Reader) -> Parsed<Option<String>> {
    reader.parser.cursor.eat_word("at").then(|| reader.parser.string()).transpose()
}

fn agent(reader: &mut Reader) -> Parsed<()> {
    let mut agent = reader.declaration()?;
    loop {
        let cursor = &mut reader.parser.cursor;
        if cursor.eat(Token::Hash) {
            reader.instances(&mut agent)?;
        } else if cursor.eat(Token::OpenBracket) {
            while !reader.eat(Token::CloseBracket) {
                let (key, _) = reader.word("an option")?;
                reader.expect(Token::Unify)?;
                let value = reader.word("a value")?;
                reader.option(&mut agent, &key, value);
                reader.eat(Token::Comma);
            }
        } else if cursor.eat_word("agentClass") {
            reader.agent_class(&mut agent, "the agent class")?;
        } else if cursor.eat_word("agentArchClass") {
            reader.agent_class(&mut agent, "the architecture")?;
        } else if cursor.eat_word("beliefBaseClass") {
            reader.agent_class(&mut agent, "the belief base")?;
        } else if cursor.at_word("at") {
            agent.node = node(reader)?;
        } else if agent.file.is_none() && at_file(reader) {
            agent.file = Some(reader.word("a file")?.0);
        } else {
            reader.project.declarations.push(agent);
            return Ok(());
        }
    }
}

/// A file has a dot or a slash, unlike the next agent's name after a forgotten `;`.
fn at_file(reader: &Reader) -> bool {
    let cursor = &reader.parser.cursor;
    cursor.at(Token::String)
        || (0..reader.word_length(0)).any(|ahead| cursor.text(cursor.look(ahead).span).contains(['.', '/']))
}
