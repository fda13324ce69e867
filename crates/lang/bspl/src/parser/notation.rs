//! The bare notation: lines `v : Type`, then lines `R1 -> R2 : M [in v out w]`. Roles are those that occur.

use folkmoot_source::Parsed;

use super::{Tokens, items, java_type, name, starts_message};
use crate::lexer::Kind;
use crate::syntax::{Adornment, Dialect, Item, Message, Name, Parameter, Protocol, Role};

pub fn is_next(tokens: &Tokens) -> bool {
    tokens.at(Kind::Word) && matches!(tokens.look(1).kind, Kind::Colon | Kind::Arrow)
}

pub fn protocol(tokens: &mut Tokens, stem: &str) -> Protocol {
    let mut protocol = Protocol::new(Name { text: stem.into(), span: tokens.span() }, Dialect::Notation);
    items(tokens, |tokens| {
        if starts_message(tokens, 0) {
            let message = message(tokens)?;
            for name in [&message.sender, &message.recipients[0]] {
                if protocol.roles.iter().all(|role| role.name.text != name.text) {
                    protocol.roles.push(Role { name: name.clone(), players: None });
                }
            }
            protocol.items.push(Item::Message(message));
        } else {
            let name = name(tokens)?;
            tokens.expect(Kind::Colon)?;
            let type_name = Some(java_type(tokens)?);
            protocol.public.push(Parameter { name, adornment: None, is_key: false, type_name });
        }
        Ok(())
    });
    if !tokens.at_end() {
        tokens.expected("a declaration or a message");
    }
    protocol
}

fn message(tokens: &mut Tokens) -> Parsed<Message> {
    let sender = name(tokens)?;
    tokens.bump();
    let recipients = vec![name(tokens)?];
    tokens.expect(Kind::Colon)?;
    let mut message = Message { name: name(tokens)?, sender, recipients, arguments: Vec::new() };
    if tokens.eat(Kind::OpenSquare) {
        while !tokens.eat(Kind::CloseSquare) {
            let adornment =
                [Adornment::In, Adornment::Out].into_iter().find(|word| tokens.eat_word(word.word()));
            if adornment.is_none() {
                return Err(tokens.expected("`in`, `out` or `]`"));
            }
            message.arguments.push(Parameter {
                name: name(tokens)?,
                adornment,
                is_key: false,
                type_name: None,
            });
            tokens.eat(Kind::Comma);
        }
    }
    Ok(message)
}
