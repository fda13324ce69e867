//! From LCGS text to its syntax tree. After an error, parsing resumes at the next declaration.

use folkmoot_model::atl;
use folkmoot_source::{Diagnostic, Diagnostics, FileId, Parsed, Span};

use crate::lexer::Kind;
use crate::syntax::{Definition, Form, Members, Name, Operator, Player, Program, Template, Term, Variable};

type Cursor<'s> = folkmoot_source::Cursor<'s, Kind>;

pub fn parse(file: FileId, source: &str) -> (Program<'_>, Diagnostics) {
    let mut cursor = Cursor::new(file, source);
    atl::warn_of_ambiguity(&mut cursor);
    let mut program = Program::default();
    while !cursor.at_end() {
        recovering(&mut cursor, |cursor| declaration(cursor, &mut program));
    }
    (program, cursor.finish())
}

/// Reads the expression that is an atom of a formula.
pub fn parse_atom(span: Span, source: &str) -> (Parsed<Term<'_>>, Diagnostics) {
    let mut cursor = Cursor::within(span, source);
    let atom =
        expression(&mut cursor).and_then(|atom| end_of_expression(&mut cursor, Kind::End).map(|()| atom));
    (atom, cursor.finish())
}

fn recovering<'s>(cursor: &mut Cursor<'s>, production: impl FnOnce(&mut Cursor<'s>) -> Parsed<()>) {
    use Kind::*;
    let start = cursor.position();
    if production(cursor).is_ok() {
        return;
    }
    if cursor.position() == start {
        cursor.bump();
    }
    loop {
        cursor.skip_until(|kind| matches!(kind, Semicolon | Const | Label | Player | Template | EndTemplate));
        // The update of a variable whose declaration was broken is no new error.
        if !(cursor.eat(Semicolon) && cursor.look(1).kind == Prime) {
            return;
        }
    }
}

fn declaration<'s>(cursor: &mut Cursor<'s>, program: &mut Program<'s>) -> Parsed<()> {
    match cursor.peek() {
        Kind::Const => program.constants.push(keyword_definition(cursor)?),
        Kind::Label => program.globals.labels.push(keyword_definition(cursor)?),
        Kind::Name => program.globals.variables.push(variable(cursor)?),
        Kind::Player => program.players.push(player(cursor)?),
        Kind::Template => program.templates.push(template(cursor)?),
        Kind::OpenSquare => return expected(cursor, "a declaration", "an action belongs inside a template"),
        _ => return Err(cursor.expected("`const`, `label`, `player`, `template` or a variable")),
    }
    Ok(())
}

fn template<'s>(cursor: &mut Cursor<'s>) -> Parsed<Template<'s>> {
    cursor.bump();
    let name = name(cursor);
    let mut members = Members::default();
    while !matches!(cursor.peek(), Kind::EndTemplate | Kind::Template | Kind::Player | Kind::End) {
        recovering(cursor, |cursor| member(cursor, &mut members));
    }
    if !cursor.eat(Kind::EndTemplate) {
        cursor.expected("`endtemplate`");
    }
    Ok(Template { name: name?, members })
}

fn member<'s>(cursor: &mut Cursor<'s>, members: &mut Members<'s>) -> Parsed<()> {
    const WANTED: &str = "a label, a variable or an action";
    match cursor.peek() {
        Kind::Label => members.labels.push(keyword_definition(cursor)?),
        Kind::Name => members.variables.push(variable(cursor)?),
        Kind::OpenSquare => {
            cursor.bump();
            let name = name(cursor)?;
            cursor.expect(Kind::CloseSquare)?;
            members.actions.push(Definition { name, value: statement(cursor)? });
        }
        Kind::Const => return expected(cursor, WANTED, "a constant belongs outside the templates"),
        _ => return Err(cursor.expected(WANTED)),
    }
    Ok(())
}

fn keyword_definition<'s>(cursor: &mut Cursor<'s>) -> Parsed<Definition<'s>> {
    cursor.bump();
    let definition = definition(cursor)?;
    end_of_expression(cursor, Kind::Semicolon).map(|()| definition)
}

fn definition<'s>(cursor: &mut Cursor<'s>) -> Parsed<Definition<'s>> {
    let name = name(cursor)?;
    cursor.expect(Kind::Assign)?;
    Ok(Definition { name, value: expression(cursor)? })
}

fn variable<'s>(cursor: &mut Cursor<'s>) -> Parsed<Variable<'s>> {
    let name = name(cursor)?;
    if cursor.at(Kind::Prime) {
        return expected(cursor, "`:`", "an update comes directly after the declaration of its variable");
    }
    cursor.expect(Kind::Colon)?;
    cursor.expect(Kind::OpenSquare)?;
    let low = expression(cursor)?;
    cursor.expect(Kind::Dots)?;
    let high = expression(cursor)?;
    cursor.expect(Kind::CloseSquare)?;
    cursor.expect(Kind::Init)?;
    let initial = statement(cursor)?;
    if !cursor.at_word(name.text) || cursor.look(1).kind != Kind::Prime {
        let hint = format!("every variable has one; to keep its value, write `{0}' = {0};`", name.text);
        return expected(cursor, &format!("the update `{}' = ...`", name.text), &hint);
    }
    cursor.bump();
    cursor.bump();
    cursor.expect(Kind::Assign)?;
    Ok(Variable { name, low, high, initial, update: statement(cursor)? })
}

fn player<'s>(cursor: &mut Cursor<'s>) -> Parsed<Player<'s>> {
    cursor.bump();
    let player = name(cursor)?;
    cursor.expect(Kind::Assign)?;
    let template = name(cursor)?;
    let relabelling = match cursor.eat(Kind::OpenSquare) {
        true => cursor.list(Kind::Comma, Kind::CloseSquare, definition)?,
        false => Vec::new(),
    };
    cursor.expect(Kind::Semicolon)?;
    Ok(Player { name: player, template, relabelling })
}

fn statement<'s>(cursor: &mut Cursor<'s>) -> Parsed<Term<'s>> {
    let value = expression(cursor)?;
    end_of_expression(cursor, Kind::Semicolon).map(|()| value)
}

/// Expects the token that ends an expression, and explains the usual slips at that point.
fn end_of_expression(cursor: &mut Cursor, end: Kind) -> Parsed<()> {
    use folkmoot_source::TokenKind;
    let hint = match cursor.peek() {
        Kind::Assign => "to compare, write `==`",
        Kind::Question => "`? :` does not chain; put the inner one in parentheses",
        Kind::Prime => "a primed name cannot be read: every update sees the old state",
        _ => return cursor.expect(end).map(drop),
    };
    expected(cursor, end.describe(), hint)
}

fn expression<'s>(cursor: &mut Cursor<'s>) -> Parsed<Term<'s>> {
    let (start, mut cases) = (cursor.span(), Vec::new());
    let mut rest = binary(cursor, 0)?;
    // How many of the brackets that are open hold nothing but a further conditional.
    let mut open = 0;
    while cursor.eat(Kind::Question) {
        cases.push([rest, binary(cursor, 0)?]);
        end_of_expression(cursor, Kind::Colon)?;
        let is_chained = cursor.at(Kind::Open)
            && !matches!(cursor.after_brackets(Kind::Open, Kind::Close), Kind::Operator(_));
        open += usize::from(is_chained && cursor.eat(Kind::Open));
        rest = binary(cursor, 0)?;
        if !is_chained {
            break;
        }
    }
    (0..open).try_for_each(|_| end_of_expression(cursor, Kind::Close))?;
    let span = cursor.since(start);
    Ok(if cases.is_empty() { rest } else { Term { form: Form::Conditional(cases, Box::new(rest)), span } })
}

/// Operators that bind tighter than `floor`. All group to the left.
fn binary<'s>(cursor: &mut Cursor<'s>, floor: u8) -> Parsed<Term<'s>> {
    let first = term(cursor)?;
    let mut rest = Vec::new();
    while let Kind::Operator(operator) = cursor.peek()
        && operator.precedence() > floor
    {
        cursor.bump();
        rest.push((operator, binary(cursor, operator.precedence())?));
    }
    let span = cursor.since(first.span);
    Ok(if rest.is_empty() { first } else { Term { form: Form::Chain(Box::new(first), rest), span } })
}

fn term<'s>(cursor: &mut Cursor<'s>) -> Parsed<Term<'s>> {
    let start = cursor.span();
    let form = match cursor.peek() {
        Kind::Number => number(cursor)?,
        Kind::True | Kind::False => Form::Truth(cursor.bump().kind == Kind::True),
        Kind::Name => match name(cursor)? {
            owner if cursor.eat(Kind::Dot) => Form::Name { owner: Some(owner), name: name(cursor)? },
            name => Form::Name { owner: None, name },
        },
        Kind::Open | Kind::Not | Kind::Min | Kind::Max | Kind::Operator(Operator::Minus) => {
            cursor.nested(compound)?
        }
        Kind::OpenSquare | Kind::Operator(Operator::Less) if cursor.look(1).kind == cursor.peek() => {
            return expected(cursor, "an expression", "a coalition belongs in a formula, not in the model");
        }
        _ => return Err(cursor.expected("an expression")),
    };
    Ok(Term { form, span: cursor.since(start) })
}

fn compound<'s>(cursor: &mut Cursor<'s>) -> Parsed<Form<'s>> {
    Ok(match cursor.bump().kind {
        Kind::Open => {
            let inner = expression(cursor)?;
            end_of_expression(cursor, Kind::Close)?;
            Form::Bracketed(Box::new(inner))
        }
        Kind::Not => Form::Not(Box::new(term(cursor)?)),
        Kind::Min => Form::Min(arguments(cursor)?),
        Kind::Max => Form::Max(arguments(cursor)?),
        _ => Form::Negative(Box::new(term(cursor)?)),
    })
}

fn arguments<'s>(cursor: &mut Cursor<'s>) -> Parsed<Vec<Term<'s>>> {
    cursor.expect(Kind::Open)?;
    if cursor.at(Kind::Close) {
        return Err(cursor.expected("an expression"));
    }
    cursor.list(Kind::Comma, Kind::Close, expression)
}

fn number<'s>(cursor: &mut Cursor<'s>) -> Parsed<Form<'s>> {
    let span = cursor.bump().span;
    cursor.text(span).parse().map(Form::Number).map_err(|_| {
        cursor.fail(Diagnostic::error("limit", format!("a number can be at most {}", i32::MAX)).at(span))
    })
}

fn name<'s>(cursor: &mut Cursor<'s>) -> Parsed<Name<'s>> {
    let (span, text) = (cursor.span(), cursor.text(cursor.span()));
    if !cursor.at(Kind::Name) && text.starts_with(char::is_alphabetic) {
        let refusal = expected(cursor, "a name", &format!("`{text}` is a reserved word"));
        cursor.bump();
        return refusal;
    }
    cursor.expect(Kind::Name).map(|_| Name { text, span })
}

fn expected<T>(cursor: &mut Cursor, what: &str, hint: &str) -> Parsed<T> {
    Err(cursor.fail(cursor.unexpected(what).hint(hint)))
}
