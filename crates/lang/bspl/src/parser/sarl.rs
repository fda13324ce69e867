//! The dialect of SARL's protocol extension.

use folkmoot_source::{Diagnostic, Parsed};

use super::{
    Tokens, adornment, commas, eat_word, is_word, items, java_type, name, qualified_name, starts_line,
    starts_message,
};
use crate::lexer::Kind;
use crate::syntax::{Adornment, Dialect, File, Item, Message, Name, Parameter, Protocol, Role};

/// The package and the imports.
pub fn preamble(tokens: &mut Tokens, file: &mut File) -> Parsed<()> {
    // Both words can also open a protocol's heading.
    let opens = |tokens: &Tokens, word| {
        let after = tokens.look(2).kind;
        is_word(tokens, 0, word)
            && tokens.look(1).kind == Kind::Word
            && (matches!(after, Kind::Dot | Kind::Semicolon | Kind::End)
                || after == Kind::Word && (starts_line(tokens, 2) || is_word(tokens, 1, "static")))
    };
    if opens(tokens, "package") {
        tokens.bump();
        file.package = Some(qualified_name(tokens)?);
        tokens.eat(Kind::Semicolon);
    }
    while opens(tokens, "import") {
        tokens.bump();
        let is_static = tokens.eat_word("static");
        tokens.eat_word("extension");
        let mut name = qualified_name(tokens)?;
        if tokens.eat(Kind::Dot) {
            name += if tokens.eat(Kind::Star) { ".*" } else { return Err(tokens.expected("a name or `*`")) };
        }
        tokens.eat(Kind::Semicolon);
        file.imports.extend((!is_static).then_some(name));
    }
    Ok(())
}

pub fn body(tokens: &mut Tokens, heading: &[Name]) -> Parsed<Protocol> {
    let (name, mut modifiers) = heading.split_last().expect("a heading has a word");
    if let [before @ .., last] = modifiers
        && last.text == "protocol"
    {
        modifiers = before;
    }
    if let Some(word) = modifiers.iter().find(|word| word.text != "public" && word.text != "package") {
        let error =
            Diagnostic::error("syntax", format!("`{}` cannot stand before a protocol's name", word.text));
        return Err(
            tokens.fail(error.at(word.span).hint("a name may hold blanks if the body opens with `roles`"))
        );
    }
    for pair in modifiers.windows(2) {
        tokens.report(second_modifier(&pair[0].text, &pair[1].text).at(pair[1].span));
    }
    check_identifier(tokens, name);
    let mut protocol = Protocol::new(name.clone(), Dialect::Sarl);
    protocol.is_public = modifiers.iter().all(|word| word.text == "public");
    items(tokens, |tokens| line(tokens, &mut protocol));
    Ok(protocol)
}

fn second_modifier(first: &str, second: &str) -> Diagnostic {
    match first == second {
        true => Diagnostic::warning("modifier", format!("`{first}` is repeated")),
        false => Diagnostic::error("modifier", format!("`{second}` contradicts `{first}`")),
    }
}

fn line(tokens: &mut Tokens, protocol: &mut Protocol) -> Parsed<()> {
    if starts_message(tokens, 0) {
        protocol.items.push(Item::Message(message(tokens)?));
    } else if eat_word(tokens, "private") {
        eat_word(tokens, "parameter");
        protocol.private.extend(commas(tokens, declaration)?);
    } else if eat_word(tokens, "public") | eat_word(tokens, "parameter") {
        protocol.public.extend(commas(tokens, declaration)?);
    } else if is_word(tokens, 0, "parameters") || is_word(tokens, 0, "roles") {
        let hint = "open the body with `roles` and then `parameters`, or write `role` and `parameter`";
        let error = tokens.unexpected("`role`, `parameter` or a message").hint(hint);
        return Err(tokens.fail(error));
    } else if protocol.declarations().next().is_none() && protocol.items.is_empty() {
        eat_word(tokens, "role");
        protocol.roles.extend(commas(tokens, role)?);
    } else {
        return Err(tokens.expected("a parameter or a message"));
    }
    Ok(())
}

pub fn identifier(tokens: &mut Tokens) -> Parsed<Name> {
    name(tokens).inspect(|name| check_identifier(tokens, name))
}

fn check_identifier(tokens: &mut Tokens, name: &Name) {
    if name.text.contains(['-', '>', '@']) || name.text.starts_with(|first: char| first.is_ascii_digit()) {
        tokens
            .report(Diagnostic::error("syntax", format!("`{}` is not a Java name", name.text)).at(name.span));
    }
}

fn role(tokens: &mut Tokens) -> Parsed<Role> {
    let (name, start) = (identifier(tokens)?, tokens.span());
    if !tokens.eat(Kind::OpenSquare) {
        return Ok(Role { name, players: None });
    }
    let first = count(tokens)?;
    let (least, most) = if tokens.eat(Kind::Dots) { (first, count(tokens)?) } else { (1, first) };
    tokens.expect(Kind::CloseSquare)?;
    let warning = |message| Diagnostic::warning("cardinality", message).at(tokens.since(start));
    if least == 0 || most == 0 {
        tokens.report(warning("a role has at least one player, so 0 counts as 1"));
    } else if least > most {
        tokens.report(warning("the minimum is above the maximum, so they are swapped"));
    }
    Ok(Role { name, players: Some((least.min(most).max(1), least.max(most).max(1))) })
}

fn count(tokens: &mut Tokens) -> Parsed<u32> {
    let number =
        tokens.text(tokens.span()).parse::<i32>().map_err(|_| tokens.expected("a number of players"))?;
    tokens.bump();
    Ok(number.unsigned_abs())
}

/// The adornments and the name.
fn adorned(tokens: &mut Tokens) -> Parsed<Parameter> {
    let first = adornment(tokens).map(|(first, _)| first);
    while let (Some(first), Some((second, span))) = (first, adornment(tokens)) {
        tokens.report(second_modifier(first.word(), second.word()).at(span));
    }
    if is_word(tokens, 0, "key") || Adornment::ALL.iter().any(|word| is_word(tokens, 0, word.word())) {
        let error =
            tokens.unexpected("a name").hint("`key` comes last; `^` before a keyword makes it a name");
        return Err(tokens.fail(error));
    }
    Ok(Parameter { name: identifier(tokens)?, adornment: first, is_key: false, type_name: None })
}

fn declaration(tokens: &mut Tokens) -> Parsed<Parameter> {
    let parameter = adorned(tokens)?;
    let type_name = if tokens.eat(Kind::Colon) { Some(java_type(tokens)?) } else { None };
    Ok(Parameter { type_name, is_key: eat_word(tokens, "key"), ..parameter })
}

fn message(tokens: &mut Tokens) -> Parsed<Message> {
    let sender = identifier(tokens)?;
    tokens.bump();
    // These say whether the recipient is a new player or a known one, which is all one with a single player.
    let skip_directions = |tokens: &mut Tokens| while tokens.eat_word("in") || tokens.eat_word("out") {};
    skip_directions(tokens);
    let recipients = vec![identifier(tokens)?];
    skip_directions(tokens);
    tokens.expect(Kind::Colon)?;
    let (name, mut arguments) = (identifier(tokens)?, Vec::new());
    if tokens.eat(Kind::OpenSquare) {
        arguments = tokens.list(Kind::Comma, Kind::CloseSquare, |tokens| {
            let argument = adorned(tokens)?;
            let adornment = argument.adornment.or(Some(Adornment::Any));
            Ok(Parameter { adornment, is_key: eat_word(tokens, "key"), ..argument })
        })?;
    }
    Ok(Message { name, sender, recipients, arguments })
}
