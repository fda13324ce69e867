//! From text to syntax. This file holds what the surface forms share, and tells them apart.

mod notation;
mod python;
mod sarl;

use folkmoot_source::{Cursor, Diagnostic, Diagnostics, FileId, Parsed, Span};

use crate::lexer::{Kind, spelling};
use crate::syntax::{Adornment, File, Name, Protocol};

type Tokens<'s> = Cursor<'s, Kind>;

/// `stem` names a protocol in the bare notation, which has no heading.
pub fn parse(file: FileId, source: &str, stem: &str) -> (File, Diagnostics) {
    let (mut tokens, mut syntax) = (Tokens::new(file, source), File::default());
    if notation::is_next(&tokens) {
        syntax.protocols.push(notation::protocol(&mut tokens, stem));
    } else if sarl::preamble(&mut tokens, &mut syntax).is_ok() {
        loop {
            match protocol(&mut tokens) {
                Ok(protocol) => syntax.protocols.push(protocol),
                Err(_) => {
                    tokens.skip_until(|kind| kind == Kind::CloseBrace);
                    tokens.bump();
                }
            }
            if tokens.at_end() {
                break;
            }
        }
    }
    (syntax, tokens.finish())
}

fn protocol(tokens: &mut Tokens) -> Parsed<Protocol> {
    if !tokens.at(Kind::Word) {
        return Err(tokens.expected("a protocol"));
    }
    let mut heading = Vec::new();
    while tokens.at(Kind::Word) {
        heading.push(name(tokens)?);
    }
    tokens.expect(Kind::OpenBrace)?;
    let protocol = if is_word(tokens, 0, "roles") {
        python::body(tokens, &heading)?
    } else {
        sarl::body(tokens, &heading)?
    };
    tokens.expect(Kind::CloseBrace)?;
    Ok(protocol)
}

/// Reads items up to the closing brace. After an error it goes on at the next line that can start one.
fn items(tokens: &mut Tokens, mut item: impl FnMut(&mut Tokens) -> Parsed<()>) {
    let is_over = |tokens: &Tokens| tokens.at_end() || tokens.at(Kind::CloseBrace);
    while !is_over(tokens) {
        let start = tokens.position();
        if item(tokens).is_err() {
            let can_resume = |tokens: &Tokens| {
                tokens.position() > start
                    && starts_line(tokens, 0)
                    && matches!(tokens.look(1).kind, Kind::Arrow | Kind::Open)
            };
            while !is_over(tokens) && !can_resume(tokens) {
                tokens.bump();
            }
        }
    }
}

fn name(tokens: &mut Tokens) -> Parsed<Name> {
    let span = tokens.expect(Kind::Word)?;
    Ok(Name { text: spelling(tokens.text(span)).into(), span })
}

fn commas<T>(tokens: &mut Tokens, mut item: impl FnMut(&mut Tokens) -> Parsed<T>) -> Parsed<Vec<T>> {
    let mut items = vec![item(tokens)?];
    while tokens.eat(Kind::Comma) {
        if starts_message(tokens, 0) {
            let error = Diagnostic::error("syntax", "the list before this message ends in a comma");
            return Err(tokens.fail(error.at(tokens.span())));
        }
        items.push(item(tokens)?);
    }
    Ok(items)
}

/// Whether the token is this keyword, and not escaped.
fn is_word(tokens: &Tokens, ahead: usize, word: &str) -> bool {
    let text = tokens.text(tokens.look(ahead).span);
    !text.starts_with('^') && spelling(text) == word
}

fn eat_word(tokens: &mut Tokens, word: &str) -> bool {
    (is_word(tokens, 0, word) && !starts_message(tokens, 0)).then(|| tokens.bump()).is_some()
}

fn starts_message(tokens: &Tokens, ahead: usize) -> bool {
    tokens.look(ahead + 1).kind == Kind::Arrow
}

fn starts_line(tokens: &Tokens, ahead: usize) -> bool {
    let span = tokens.look(ahead).span;
    let with_previous = if ahead == 0 { tokens.since(span) } else { tokens.look(ahead - 1).span.to(span) };
    tokens.text(with_previous).contains(['\n', '\r'])
}

/// A word such as `in` is an adornment only where a name follows it.
fn adornment(tokens: &mut Tokens) -> Option<(Adornment, Span)> {
    let found = Adornment::ALL.into_iter().find(|adornment| is_word(tokens, 0, adornment.word()))?;
    (tokens.look(1).kind == Kind::Word && !starts_message(tokens, 1)).then(|| (found, tokens.bump().span))
}

fn qualified_name(tokens: &mut Tokens) -> Parsed<String> {
    let mut text = sarl::identifier(tokens)?.text;
    while tokens.at(Kind::Dot) && tokens.look(1).kind == Kind::Word {
        tokens.bump();
        text = text + "." + &sarl::identifier(tokens)?.text;
    }
    Ok(text)
}

/// A Java type, in a fixed spelling.
fn java_type(tokens: &mut Tokens) -> Parsed<String> {
    let mut text = qualified_name(tokens)?;
    if tokens.eat(Kind::OpenAngle) {
        let arguments = tokens.nested(|tokens| commas(tokens, type_argument))?;
        tokens.expect(Kind::CloseAngle)?;
        text += &format!("<{}>", arguments.join(", "));
    }
    while tokens.eat(Kind::OpenSquare) {
        tokens.expect(Kind::CloseSquare)?;
        text += "[]";
    }
    Ok(text)
}

fn type_argument(tokens: &mut Tokens) -> Parsed<String> {
    if !tokens.eat(Kind::Question) {
        return java_type(tokens);
    }
    match ["extends", "super"].into_iter().find(|bound| tokens.eat_word(bound)) {
        Some(bound) => Ok(format!("? {bound} {}", java_type(tokens)?)),
        None => Ok("?".into()),
    }
}
