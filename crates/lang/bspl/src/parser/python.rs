//! The dialect of the Python `bspl` package.

use folkmoot_source::{Diagnostic, Parsed};

use super::{
    Tokens, adornment, commas, eat_word, is_word, items, java_type, name, starts_line, starts_message,
};
use crate::lexer::Kind;
use crate::syntax::{Adornment, Dialect, Item, Message, Name, Parameter, Protocol, Reference, Role};

pub fn body(tokens: &mut Tokens, heading: &[Name]) -> Parsed<Protocol> {
    let has_keyword = heading.len() > 1 && heading[0].text == "protocol";
    let mut protocol = Protocol::new(joined(&heading[usize::from(has_keyword)..]), Dialect::Python);
    tokens.bump();
    if !is_word(tokens, 0, "parameters") {
        protocol.roles = commas(tokens, |tokens| Ok(Role { name: name(tokens)?, players: None }))?;
    }
    if !eat_word(tokens, "parameters") {
        return Err(tokens.expected("`,` or `parameters`"));
    }
    protocol.public = declarations(tokens)?;
    if eat_word(tokens, "private") {
        protocol.private = declarations(tokens)?;
    }
    items(tokens, |tokens| item(tokens).map(|item| protocol.items.push(item)));
    Ok(protocol)
}

/// A protocol's name may hold blanks.
fn joined(words: &[Name]) -> Name {
    let text = words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
    Name { text, span: words[0].span.to(words[words.len() - 1].span) }
}

fn declarations(tokens: &mut Tokens) -> Parsed<Vec<Parameter>> {
    let opens_private = is_word(tokens, 0, "private") && starts_line(tokens, 0) && !starts_line(tokens, 1);
    let is_empty = !tokens.at(Kind::Word) || matches!(tokens.look(1).kind, Kind::Arrow | Kind::Open);
    if is_empty || opens_private && tokens.look(1).kind == Kind::Word {
        return Ok(Vec::new());
    }
    commas(tokens, parameter)
}

fn parameter(tokens: &mut Tokens) -> Parsed<Parameter> {
    let adornment = adornment(tokens).map(|(adornment, _)| adornment);
    let is_followed = |tokens: &Tokens, ahead| {
        tokens.look(ahead).kind == Kind::Word && !starts_line(tokens, ahead) && !starts_message(tokens, ahead)
    };
    let mut is_key = is_followed(tokens, 1) && eat_word(tokens, "key");
    let (name, mut type_name) = (name(tokens)?, None);
    is_key |= eat_word(tokens, "key");
    if tokens.eat(Kind::Colon) {
        if !is_followed(tokens, 0) {
            return Err(tokens.expected("a type on the same line"));
        }
        while is_followed(tokens, 0) {
            if eat_word(tokens, "key") {
                is_key = true;
            } else if matches!(tokens.look(1).kind, Kind::OpenAngle | Kind::Dot) {
                type_name.get_or_insert(java_type(tokens)?);
            } else {
                type_name.get_or_insert(super::name(tokens)?.text);
            }
        }
    }
    Ok(Parameter { name, adornment, is_key, type_name })
}

fn item(tokens: &mut Tokens) -> Parsed<Item> {
    if !tokens.at(Kind::Word) {
        return Err(tokens.expected("a message or a reference to a protocol"));
    }
    if starts_message(tokens, 0) { message(tokens).map(Item::Message) } else { reference(tokens) }
}

fn message(tokens: &mut Tokens) -> Parsed<Message> {
    let sender = name(tokens)?;
    tokens.bump();
    let recipients = commas(tokens, name)?;
    tokens.eat(Kind::Colon);
    let (name, mut arguments) = (name(tokens)?, Vec::new());
    if tokens.eat(Kind::OpenSquare) {
        arguments = tokens.list(Kind::Comma, Kind::CloseSquare, parameter)?;
    }
    for argument in &arguments {
        if let Some(adornment @ (Adornment::Any | Adornment::Opt)) = argument.adornment {
            let message = format!("a message's parameter cannot be `{}` in this dialect", adornment.word());
            let error = Diagnostic::error("adornment", message).at(argument.name.span);
            tokens.report(error.hint("write one message with `in`, and one with `out` or `nil`"));
        }
    }
    Ok(Message { name, sender, recipients, arguments })
}

fn reference(tokens: &mut Tokens) -> Parsed<Item> {
    let mut words = vec![name(tokens)?];
    while tokens.at(Kind::Word) && !starts_line(tokens, 0) {
        words.push(name(tokens)?);
    }
    if !tokens.eat(Kind::Open) {
        let message = "this is neither a message nor a reference to a protocol";
        let error = Diagnostic::error("syntax", message).at(joined(&words).span);
        return Err(tokens.fail(error.hint("write `A -> B: name[...]` or `Name(...)`; is a comma missing?")));
    }
    let mut arguments = Vec::new();
    while !tokens.eat(Kind::Close) {
        arguments.push(parameter(tokens)?);
        if !tokens.eat(Kind::Comma) && !tokens.eat(Kind::Bar) && !tokens.at(Kind::Close) {
            return Err(tokens.expected("`,` or `)`"));
        }
    }
    Ok(Item::Reference(Reference { name: joined(&words), arguments }))
}
