//! Recursive descent, with one function for each production. It never backtracks: where two productions
//! start alike, a look past the brackets tells them apart.

mod expression;
mod process;
mod property;
mod sections;

use folkmoot_source::{Cursor, Diagnostic, Diagnostics, FileId, Parsed, Span, TokenKind};

use crate::lexer::Kind;
use crate::syntax::{Expr, File, Name, Place, Property};

pub(crate) fn parse_file(file: FileId, text: &str) -> (File, Diagnostics) {
    let mut parser = Parser::new(Cursor::new(file, text));
    let mut file = parser.file();
    file.extern_uses = parser.extern_uses;
    (file, parser.cursor.finish())
}

/// Reads a condition of an ATL formula.
pub(crate) fn parse_atom(span: Span, text: &str, diagnostics: &mut Diagnostics) -> Option<Expr> {
    Parser { in_formula: true, ..Parser::new(Cursor::within(span, text)) }
        .whole(Parser::expression, diagnostics)
}

/// Whether a formula given apart from the model is a LAbS property, and not ATL.
pub(crate) fn is_property(file: FileId, text: &str) -> bool {
    !folkmoot_model::atl::has_quantifier(text) && Parser::new(Cursor::new(file, text)).at_property()
}

pub(crate) fn parse_property(
    file: FileId,
    text: &str,
    diagnostics: &mut Diagnostics,
) -> Option<(Option<Name>, Property<Expr>)> {
    Parser::new(Cursor::new(file, text)).whole(Parser::lone_property, diagnostics)
}

struct Parser<'s> {
    cursor: Cursor<'s, Kind>,
    extern_uses: Vec<Name>,
    ending: Ending,
    /// Whether `of` takes any expression here, which SLiVER reads greedily.
    computed_owners: bool,
    /// Whether ATL's connectives are operators here.
    in_formula: bool,
}

/// What, outside brackets, ends an expression although it could be read as a comparison.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Nothing,
    /// `<a: 0>`, after a link or an initialiser.
    OpeningTuple,
    /// The `>` of such a tuple.
    ClosingTuple,
}

impl<'s> Parser<'s> {
    fn new(cursor: Cursor<'s, Kind>) -> Self {
        Self {
            cursor,
            extern_uses: Vec::new(),
            ending: Ending::Nothing,
            computed_owners: false,
            in_formula: false,
        }
    }

    /// Reads one production, which must be all that there is.
    fn whole<T>(
        mut self,
        production: fn(&mut Self) -> Parsed<T>,
        diagnostics: &mut Diagnostics,
    ) -> Option<T> {
        let parsed = production(&mut self);
        if parsed.is_ok() && !self.cursor.at_end() {
            self.cursor.fail(self.explain_arrow(self.cursor.unexpected("an operator or the end")));
        }
        let found = self.cursor.finish();
        let parsed = parsed.ok().filter(|_| !found.has_errors());
        diagnostics.extend(found);
        parsed
    }

    fn kind(&self, ahead: usize) -> Kind {
        self.cursor.look(ahead).kind
    }

    /// Takes the next token as a name, less the sigil of an extern or a function.
    fn take_name(&mut self) -> Name {
        let token = self.cursor.bump();
        let sigil = usize::from(matches!(token.kind, Kind::Extern | Kind::Function));
        Name { text: self.cursor.text(token.span)[sigil..].to_owned(), span: token.span }
    }

    fn name(&mut self, kind: Kind) -> Parsed<Name> {
        if self.cursor.at(kind) {
            return Ok(self.take_name());
        }
        let mut error = self.cursor.unexpected(kind.describe());
        let found = self.cursor.text(self.cursor.span());
        if found.starts_with(char::is_alphabetic) && !matches!(self.kind(0), Kind::Name | Kind::Variable) {
            error = error.hint(format!("`{found}` is a reserved word; choose another name"));
        }
        Err(self.cursor.fail(error))
    }

    fn keyword(&mut self, word: &str) -> Parsed<()> {
        if self.cursor.eat_word(word) { Ok(()) } else { Err(self.cursor.expected(&format!("`{word}`"))) }
    }

    fn separated<T>(&mut self, by: Kind, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.cursor.eat(by) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn nested<T>(&mut self, production: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.cursor.descend()?;
        let result = production(self);
        self.cursor.ascend();
        result
    }

    fn ended_by<T>(&mut self, ending: Ending, production: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.ending, ending);
        let result = production(self);
        self.ending = outer;
        result
    }

    fn enclosed<T>(
        &mut self,
        (open, close): (Kind, Kind),
        production: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        let opening = self.cursor.expect(open)?;
        let inner = self.ended_by(Ending::Nothing, production)?;
        if self.cursor.eat(close) {
            return Ok(inner);
        }
        let error = self.cursor.unexpected(close.describe());
        Err(self.cursor.fail(self.explain_arrow(error).label(opening, "opened here")))
    }

    /// `x<-1` is easily typed for `x < -1`.
    fn explain_arrow(&self, error: Diagnostic) -> Diagnostic {
        match self.cursor.peek() {
            Kind::AttributeArrow => {
                error.hint("`<-` assigns; to compare with a negative number, write `< -`")
            }
            _ => error,
        }
    }

    fn place(&mut self) -> Parsed<Place> {
        let name = self.name(Kind::Variable)?;
        self.subscripted(name)
    }

    fn subscripted(&mut self, name: Name) -> Parsed<Place> {
        let subscripts = match self.cursor.at(Kind::OpenBracket) {
            true => self.enclosed(BRACKETS, Self::expressions)?,
            false => Vec::new(),
        };
        Ok(Place { span: self.cursor.since(name.span), name, subscripts })
    }

    /// How far ahead the token lies that follows the pair of brackets, if any, that opens `ahead`.
    fn past(&self, (open, close): (Kind, Kind), mut ahead: usize) -> usize {
        let mut depth = 0usize;
        loop {
            match self.kind(ahead) {
                kind if kind == open => depth += 1,
                _ if depth == 0 => return ahead,
                Kind::End => return ahead,
                kind if kind == close && depth == 1 => return ahead + 1,
                kind if kind == close => depth -= 1,
                _ => {}
            }
            ahead += 1;
        }
    }

    /// The token after the variable, with its subscripts, that stands `ahead`.
    fn after_place(&self, ahead: usize) -> Option<Kind> {
        (self.kind(ahead) == Kind::Variable).then(|| self.kind(self.past(BRACKETS, ahead + 1)))
    }
}

const PARENS: (Kind, Kind) = (Kind::OpenParen, Kind::CloseParen);
const BRACKETS: (Kind, Kind) = (Kind::OpenBracket, Kind::CloseBracket);
const BRACES: (Kind, Kind) = (Kind::OpenBrace, Kind::CloseBrace);
