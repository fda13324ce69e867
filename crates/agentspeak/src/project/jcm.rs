//! JaCaMo's project files, as far as they need no Java.

use folkmoot_source::{Diagnostic, Parsed, Span};

use super::Declaration;
use super::reader::{Reader, literal};
use crate::syntax::Token;

const WHITE_PAGES: [&str; 2] = ["kqml_s.WhitePages", "WhitePages"];
const BLOCKS: [&str; 7] =
    ["agent", "workspace", "organisation", "organization", "institution", "protocol", "game"];

pub fn project(reader: &mut Reader) -> Parsed<()> {
    if !reader.parser.cursor.eat_word("mas") {
        return Err(reader.parser.cursor.expected("`mas`"));
    }
    reader.system_name()?;
    if reader.parser.cursor.eat_word("uses") {
        while !reader.parser.cursor.at(Token::OpenBrace) {
            uses(reader)?;
        }
    }
    reader.expect(Token::OpenBrace)?;
    let mut folders = Vec::new();
    while !reader.eat(Token::CloseBrace) {
        block(reader, &mut folders)?;
    }
    if folders.is_empty() {
        folders = vec!["src/agt".into(), "src/agt/inc".into()];
    }
    folders.iter().for_each(|folder| reader.add_source_folder(folder));
    Ok(())
}

fn uses(reader: &mut Reader) -> Parsed<()> {
    let (file, span) = reader.word("a project file")?;
    reader.eat(Token::Comma);
    let file = reader.folder.join(file).with_extension("jcm");
    let path = reader.project.loader.home.join(&file);
    if !path.canonicalize().is_ok_and(|path| reader.project.files_read.contains(&path)) {
        reader.project.read(&path, reader.folder, Some(span), project);
    }
    Ok(())
}

fn block(reader: &mut Reader, folders: &mut Vec<String>) -> Parsed<()> {
    if reader.at_block() {
        return reader.block();
    }
    let is_setting = reader.at_key();
    let (keyword, span) = reader.word("`agent`, `workspace` or `}`")?;
    match &*keyword {
        "agent" => agent(reader),
        "protocol" | "game" => Err(reader.parser.cursor.expected("a name, `:` and a file")),
        "workspace" => workspace(reader),
        "organisation" | "organization" | "institution" => {
            let name = reader.word("a name")?;
            let error = Diagnostic::error(
                "needs-java",
                format!("the {keyword} `{}` needs Moise, and Folkmoot runs no Java", name.0),
            );
            reader.parser.cursor.report(error.at(name.1));
            reader.parser.cursor.skip_until(|token| token == Token::OpenBrace);
            reader.skip_group(Token::OpenBrace, Token::CloseBrace)
        }
        "asl-path" if is_setting => {
            values(reader, |reader| reader.word("a folder").map(|(folder, _)| folders.push(folder)))
        }
        "platform" if is_setting => values(reader, |reader| {
            let class = reader.class()?;
            if !matches!(&*class.0, "local" | "centralised" | "cartago") {
                reader.refuse("the platform", class);
            }
            Ok(())
        }),
        "class-path" | "java-path" | "org-path" if is_setting => values(reader, skip_value),
        "uses" | "node" => {
            let error = Diagnostic::error(
                "needs-java",
                format!("`{keyword}` needs JaCaMo's packages or nodes, and Folkmoot runs no Java"),
            );
            Err(reader.parser.cursor.fail(error.at(span)))
        }
        _ => {
            let error = Diagnostic::error(
                "syntax",
                format!("expected `agent`, `workspace` or `}}`, found `{keyword}`"),
            );
            Err(reader.parser.cursor.fail(error.suggest(&keyword, BLOCKS).at(span)))
        }
    }
}

/// Reads the `:` of a key and its values, parted by commas or line ends, up to the next key or block.
fn values(reader: &mut Reader, mut value: impl FnMut(&mut Reader) -> Parsed<()>) -> Parsed<()> {
    let mut previous: Span = reader.expect(Token::Colon)?;
    loop {
        let cursor = &reader.parser.cursor;
        let at_block = (BLOCKS.iter().chain(&["artifact"])).any(|block| cursor.at_word(block))
            && reader.starts_line(previous)
            && reader.word_length(0) == 1
            && !matches!(cursor.look(1).kind, Token::OpenParen | Token::Comma | Token::CloseBrace);
        if reader.at_key() || at_block || matches!(cursor.peek(), Token::CloseBrace | Token::End) {
            return Ok(());
        }
        value(reader)?;
        reader.eat(Token::Comma);
        previous = reader.parser.cursor.since(previous);
    }
}

/// Skips a value that has no bearing here, such as `ns::office.pages` or `teacher in school`.
fn skip_value(reader: &mut Reader) -> Parsed<()> {
    reader.class()?;
    if reader.eat(Token::DoubleColon) { reader.class().map(drop) } else { Ok(()) }
}

fn agent(reader: &mut Reader) -> Parsed<()> {
    let mut agent = reader.declaration()?;
    // A file that uses another may add to an agent of that.
    let file = agent.span.map(|span| span.file);
    let is_known =
        reader.project.declared_in.insert(agent.name.clone(), file).is_some_and(|last| last != file);
    let is_same = |known: &Declaration| known.name == agent.name && known.span.map(|span| span.file) != file;
    let known = is_known.then(|| reader.project.declarations.iter().rposition(is_same)).flatten();
    if let Some(known) = known {
        agent = reader.project.declarations.remove(known);
    }
    if reader.eat(Token::Colon) {
        agent.file = Some(reader.word("a file")?.0);
    }
    if reader.eat(Token::OpenBrace) {
        while !reader.eat(Token::CloseBrace) {
            if agent_key(reader, &mut agent).is_err() {
                reader.parser.cursor.skip_until(|token| token == Token::CloseBrace);
                reader.expect(Token::CloseBrace)?;
                break;
            }
        }
    }
    reader.project.declarations.push(agent);
    Ok(())
}

fn agent_key(reader: &mut Reader, agent: &mut Declaration) -> Parsed<()> {
    let (key, span) = reader.word("a key such as `beliefs:`, or `}`")?;
    match &*key {
        "beliefs" => values(reader, |reader| {
            literal(&mut reader.parser).map(|belief| agent.blueprint.beliefs.push(belief))
        }),
        "goals" => {
            values(reader, |reader| literal(&mut reader.parser).map(|goal| agent.blueprint.goals.push(goal)))
        }
        "instances" => values(reader, |reader| match reader.parser.cursor.peek() {
            Token::Number => reader.instances(agent),
            _ => reader
                .word("a number or names")
                .map(|(name, _)| agent.instances.get_or_insert_default().push(name)),
        }),
        "ag-class" => values(reader, |reader| reader.agent_class(agent, "the agent class")),
        "ag-arch" => values(reader, |reader| reader.agent_class(agent, "the architecture")),
        "ag-bb-class" => values(reader, |reader| reader.agent_class(agent, "the belief base")),
        "focus" | "join" | "roles" | "debug" => values(reader, skip_value),
        "node" => values(reader, |reader| reader.word("a node").map(|(node, _)| agent.node = Some(node))),
        _ => {
            // JaCaMo keeps keys that it does not know, but one that is nearly a known key is a slip.
            let slip = Diagnostic::warning("unknown-key", format!("`{key}` is ignored"))
                .suggest(&key, ["beliefs", "goals", "instances", "focus", "ag-class"]);
            if slip.hint.is_some() {
                reader.parser.cursor.report(slip.at(span));
            }
            values(reader, |reader| reader.class().map(|value| reader.option(agent, &key, value)))
        }
    }
}

/// WhitePages is one table for the whole system, which every agent can use, so who focuses on it is moot.
fn workspace(reader: &mut Reader) -> Parsed<()> {
    reader.word("the name of the workspace")?;
    reader.expect(Token::OpenBrace)?;
    while !reader.eat(Token::CloseBrace) {
        if reader.parser.cursor.eat_word("debug") {
            continue;
        }
        if !reader.parser.cursor.eat_word("artifact") {
            reader.word("`artifact` or `}`")?;
            values(reader, skip_value)?;
            continue;
        }
        reader.word("the name of the artifact")?;
        reader.expect(Token::Colon)?;
        let class = reader.class()?;
        match WHITE_PAGES.contains(&&*class.0) {
            true => reader.project.loader.situated = true,
            false => reader.refuse("the artifact", class),
        }
        reader.skip_group(Token::OpenBrace, Token::CloseBrace)?;
    }
    Ok(())
}
