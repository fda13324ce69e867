//! ATL as text, for every language. The atoms and the players' names are the language's own.
//!
//! ```text
//! formula    = or { "->" or }
//! or         = and { "||" and }
//! and        = unit { "&&" unit }
//! unit       = "!" unit | "(" formula ")" | quantifier path | atom
//! quantifier = "<<" players ">>" | "[[" players "]]" | "A" | "E"
//! path       = ("X" | "F" | "G") formula | "(" formula "U" formula ")"
//! ```

use folkmoot_source::{
    Cursor, Diagnostic, Diagnostics, FileId, LexError, Parsed, Reported, Span, Token, TokenKind,
    skip_block_comment,
};
use logos::Logos;

use crate::{Expr, Hazard, Model, Path, PlayerId, Property, Quantifier};

/// What a language adds to ATL.
pub trait Vocabulary {
    /// Whether [`Vocabulary::atom`] reads `!`, `&&`, `||`, `->` and brackets itself. It then gets each
    /// operand that holds no quantifier whole, and its own precedence applies there.
    const READS_CONNECTIVES: bool;

    /// Reads the condition at `span`, where `source` is the whole file: see [`Cursor::within`].
    fn atom(
        &mut self,
        model: &mut Model,
        source: &str,
        span: Span,
        diagnostics: &mut Diagnostics,
    ) -> Option<Atom>;

    /// The players that one name in a coalition stands for.
    fn players(&self, model: &Model, name: &str, span: Span) -> Result<Vec<PlayerId>, Diagnostic>;
}

pub struct Atom {
    pub condition: Expr,
    pub hazards: Vec<Hazard>,
    /// Fully bracketed.
    pub text: String,
}

/// Reads one formula. It gives `None` exactly when it reports an error.
pub fn parse<V: Vocabulary>(
    model: &mut Model,
    vocabulary: &mut V,
    file: FileId,
    source: &str,
    diagnostics: &mut Diagnostics,
) -> Option<Property> {
    let mut cursor = Cursor::new(file, source);
    warn_of_ambiguity(&mut cursor);
    let mut parser = Parser { cursor, source, model, vocabulary, hazards: Vec::new(), in_until: false };
    let start = parser.cursor.span();
    let parsed = parser.formula().and_then(|parsed| parser.cursor.expect(Kind::End).map(|_| parsed));
    let (span, found) = (parser.cursor.since(start), parser.cursor.finish());
    let failed = found.has_errors();
    diagnostics.extend(found);
    let (formula, text) = parsed.ok().filter(|_| !failed)?;
    Some(Property { span: Some(span), hazards: parser.hazards, ..Property::new(text, formula) })
}

/// Whether the text holds a path quantifier, and so is ATL rather than a language's own kind of property.
pub fn has_quantifier(source: &str) -> bool {
    let mut cursor = Cursor::new(FileId::default(), source);
    while !cursor.at_end() && !is_quantifier(&cursor, 0) {
        cursor.bump();
    }
    !cursor.at_end()
}

/// Warns of connectives that readers group in different ways: `&` beside `|`, and `a -> b -> c`.
pub fn warn_of_ambiguity<K: TokenKind>(cursor: &mut Cursor<K>) {
    // For each open bracket, the connectives seen directly inside it.
    let mut seen: Vec<Vec<&str>> = vec![Vec::new()];
    for ahead in 0.. {
        let token = cursor.look(ahead);
        let (text, depth) = (cursor.text(token.span), seen.len() - 1);
        let (rival, message) = match text {
            "&" | "|" => {
                (if text == "&" { "|" } else { "&" }, "`&` binds tighter than `|`, unlike in CGAAL 1.0")
            }
            "->" => ("->", "`a -> b -> c` means `(a -> b) -> c`"),
            _ => {
                match text {
                    _ if token.kind == K::END => return,
                    "(" => seen.push(Vec::new()),
                    ")" if depth > 0 => _ = seen.pop(),
                    ";" | "," | "?" | ":" | "X" | "F" | "G" | "U" => seen[depth].clear(),
                    _ => {}
                }
                continue;
            }
        };
        if seen[depth].contains(&rival) {
            cursor.report(Diagnostic::warning("precedence", message).at(token.span).hint("add parentheses"));
        }
        if !seen[depth].contains(&text) {
            seen[depth].push(text);
        }
    }
}

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(error = LexError, skip r"[ \t\r\n\f]+", skip(r"(//|#)[^\r\n]*", allow_greedy = true))]
enum Kind {
    #[regex(r"[\p{XID_Continue}]+")]
    Word,
    #[token("<<")]
    OpenEnforce,
    #[token(">>")]
    CloseEnforce,
    #[token("[")]
    OpenSquare,
    #[token("]")]
    CloseSquare,
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[regex("&&?")]
    And,
    #[regex(r"\|\|?")]
    Or,
    #[token("->")]
    Implies,
    #[token("!")]
    Not,
    #[token(",")]
    Comma,
    #[regex(r"[-+*/%^?:;.=<>@$'{}~]|!=")]
    #[token("/*", |lexer| skip_block_comment(lexer, true))]
    Other,
    End,
}

impl TokenKind for Kind {
    const END: Self = Self::End;

    fn describe(self) -> &'static str {
        match self {
            Self::CloseEnforce => "`>>`",
            Self::CloseSquare => "`]]`",
            Self::Close => "`)`",
            Self::End => "the end of the formula",
            _ => "a formula",
        }
    }
}

fn is_quantifier(cursor: &Cursor<Kind>, ahead: usize) -> bool {
    let (this, next) = (cursor.look(ahead), cursor.look(ahead + 1));
    let opens_operand = |token: Token<Kind>| {
        matches!(token.kind, Kind::Word | Kind::Open | Kind::Not | Kind::OpenEnforce | Kind::OpenSquare)
            && cursor.text(token.span) != "U"
    };
    match cursor.text(this.span) {
        "<<" => true,
        "[" => next.kind == Kind::OpenSquare,
        "A" | "E" => matches!(cursor.text(next.span), "X" | "F" | "G" | "("),
        "AX" | "AF" | "AG" | "EX" | "EF" | "EG" => opens_operand(next),
        _ => false,
    }
}

/// A formula, and its fully bracketed text.
type Read = (crate::Formula, String);

struct Parser<'a, V> {
    cursor: Cursor<'a, Kind>,
    source: &'a str,
    model: &'a mut Model,
    vocabulary: &'a mut V,
    hazards: Vec<Hazard>,
    /// Whether a `U` would end the operand being read.
    in_until: bool,
}

impl<V: Vocabulary> Parser<'_, V> {
    fn formula(&mut self) -> Parsed<Read> {
        if V::READS_CONNECTIVES
            && let Some(length) = self.atom_length(false)
        {
            return self.atom(length);
        }
        let mut left = self.chain(Kind::Or)?;
        let mut arrows = 0;
        while self.cursor.eat(Kind::Implies) {
            arrows += 1;
            self.cursor.descend()?;
            let right = self.chain(Kind::Or)?;
            left = (self.model.disjunction([!left.0, right.0]), format!("({} -> {})", left.1, right.1));
        }
        (0..arrows).for_each(|_| self.cursor.ascend());
        Ok(left)
    }

    /// Operands joined by `connective`, which is `And` or `Or`.
    fn chain(&mut self, connective: Kind) -> Parsed<Read> {
        let (mut parts, mut texts) = (Vec::new(), Vec::new());
        loop {
            let (part, text) = if connective == Kind::Or { self.chain(Kind::And)? } else { self.unit()? };
            parts.push(part);
            texts.push(text);
            if !self.cursor.eat(connective) {
                break;
            }
        }
        Ok(match connective {
            _ if parts.len() == 1 => (parts[0], texts.remove(0)),
            Kind::Or => (self.model.disjunction(parts), format!("({})", texts.join(" || "))),
            _ => (self.model.conjunction(parts), format!("({})", texts.join(" && "))),
        })
    }

    fn unit(&mut self) -> Parsed<Read> {
        let own = !V::READS_CONNECTIVES && matches!(self.cursor.peek(), Kind::Not | Kind::Open);
        if !own && let Some(length) = self.atom_length(true) {
            return self.atom(length);
        }
        self.cursor.descend()?;
        let read = if is_quantifier(&self.cursor, 0) {
            self.quantified()
        } else if self.cursor.eat(Kind::Not) {
            self.unit().map(|(formula, text)| (!formula, format!("!{text}")))
        } else if self.cursor.eat(Kind::Open) {
            self.enclosed(false).and_then(|read| self.cursor.expect(Kind::Close).map(|_| read))
        } else {
            let error = Diagnostic::error("syntax", "a quantifier cannot stand inside a condition")
                .at(self.cursor.span())
                .hint("join temporal formulas with `&&`, `||`, `->` and `!`");
            Err(self.cursor.fail(error))
        };
        self.cursor.ascend();
        read
    }

    fn enclosed(&mut self, in_until: bool) -> Parsed<Read> {
        let outer = std::mem::replace(&mut self.in_until, in_until);
        let read = self.formula();
        self.in_until = outer;
        read
    }

    /// How many tokens lie before the end of the operand, unless a quantifier is among them.
    fn atom_length(&self, stop_at_connective: bool) -> Option<usize> {
        let (mut depth, mut length) = (0usize, 0);
        loop {
            let token = self.cursor.look(length);
            let follows_operand = || {
                length > 0
                    && matches!(
                        self.cursor.look(length - 1).kind,
                        Kind::Word | Kind::Close | Kind::CloseSquare
                    )
            };
            match token.kind {
                _ if is_quantifier(&self.cursor, length) => return None,
                Kind::End => return Some(length),
                Kind::Open => depth += 1,
                Kind::Close if depth == 0 => return Some(length),
                Kind::Close => depth -= 1,
                _ if depth > 0 => {}
                Kind::And | Kind::Or | Kind::Implies if stop_at_connective => return Some(length),
                Kind::Word if self.in_until && self.cursor.text(token.span) == "U" && follows_operand() => {
                    return Some(length);
                }
                _ => {}
            }
            length += 1;
        }
    }

    fn atom(&mut self, length: usize) -> Parsed<Read> {
        if length == 0 {
            return Err(self.cursor.expected("a formula"));
        }
        let (start, next) = (self.cursor.span(), self.cursor.look(1));
        let bare_operator = length > 1 && matches!(next.kind, Kind::Word | Kind::Open | Kind::Not);
        if bare_operator && let operator @ ("X" | "F" | "G") = self.cursor.text(start) {
            let error = Diagnostic::error("syntax", format!("`{operator}` needs a quantifier before it"))
                .at(start)
                .hint(format!(
                    "write `<<players>> {operator} ...`, `A {operator} ...` or `E {operator} ...`"
                ));
            return Err(self.cursor.fail(error));
        }
        (0..length).for_each(|_| _ = self.cursor.bump());
        let mut found = Diagnostics::new();
        let atom = self.vocabulary.atom(self.model, self.source, self.cursor.since(start), &mut found);
        found.into_iter().for_each(|diagnostic| self.cursor.report(diagnostic));
        // After a bad atom the rest is still read, for its errors.
        let atom = atom.unwrap_or(Atom { condition: Expr::FALSE, hazards: Vec::new(), text: String::new() });
        self.hazards.extend(atom.hazards);
        Ok((self.model.atom(atom.condition), atom.text))
    }

    fn quantified(&mut self) -> Parsed<Read> {
        let opening = self.cursor.bump();
        let spelling = self.cursor.text(opening.span);
        let (quantifier, (coalition, prefix)) = match opening.kind {
            Kind::OpenEnforce => (Quantifier::Enforce, self.coalition("<<", Kind::CloseEnforce, ">>")?),
            Kind::OpenSquare => {
                self.cursor.bump();
                let coalition = self.coalition("[[", Kind::CloseSquare, "]]")?;
                self.cursor.expect(Kind::CloseSquare)?;
                (Quantifier::Despite, coalition)
            }
            _ if spelling.starts_with('A') => (Quantifier::Enforce, (Vec::new(), "A".into())),
            _ => (Quantifier::Despite, (Vec::new(), "E".into())),
        };
        let joined = opening.kind == Kind::Word && spelling.len() == 2;
        let operator = if joined { &spelling[1..] } else { self.cursor.text(self.cursor.span()) };
        if !matches!(operator, "X" | "F" | "G" | "(") {
            return Err(self.cursor.expected("`X`, `F`, `G` or `(... U ...)` after the quantifier"));
        }
        if !joined {
            self.cursor.bump();
        }
        let (path, text) = if operator == "(" { self.until()? } else { self.prefix_path(operator)? };
        let text = format!("{prefix} {text}");
        Ok((self.model.temporal(quantifier, coalition, path, text.clone()), format!("({text})")))
    }

    fn prefix_path(&mut self, operator: &str) -> Parsed<(Path, String)> {
        self.warn_if_swallowing(operator);
        let (operand, text) = self.formula()?;
        let path = match operator {
            "X" => Path::Next(operand),
            "F" => Path::Eventually(operand),
            _ => Path::Always(operand),
        };
        Ok((path, format!("{operator} {text}")))
    }

    /// `X`, `F` and `G` reach as far right as they can, which surprises in `<<p>> F a && <<q>> F b`.
    fn warn_if_swallowing(&mut self, operator: &str) {
        let (mut depth, mut after_connective) = (0usize, false);
        for ahead in 0.. {
            let token = self.cursor.look(ahead);
            match token.kind {
                Kind::End => return,
                Kind::Close if depth == 0 => return,
                _ if after_connective && is_quantifier(&self.cursor, ahead) => {
                    let message = format!(
                        "this quantifier is inside the `{operator}` before it, which reaches as far right as it can"
                    );
                    let warning = Diagnostic::warning("precedence", message).at(token.span);
                    return self.cursor.report(warning.hint("add parentheses to say which you mean"));
                }
                Kind::Open => depth += 1,
                Kind::Close => depth -= 1,
                Kind::And | Kind::Or | Kind::Implies if depth == 0 => after_connective = true,
                Kind::Word if depth == 0 && self.in_until && self.cursor.text(token.span) == "U" => return,
                _ => {}
            }
        }
    }

    fn until(&mut self) -> Parsed<(Path, String)> {
        let (hold, left) = self.enclosed(true)?;
        if !self.cursor.eat_word("U") {
            let error =
                self.cursor.unexpected("`U`").hint("a quantifier takes `X`, `F`, `G` or `(... U ...)`");
            return Err(self.cursor.fail(error));
        }
        let (goal, right) = self.enclosed(false)?;
        self.cursor.expect(Kind::Close)?;
        Ok((Path::Until(hold, goal), format!("({left} U {right})")))
    }

    fn coalition(&mut self, open: &str, close: Kind, close_text: &str) -> Parsed<(Vec<PlayerId>, String)> {
        let spans = self.cursor.list(Kind::Comma, close, player_name)?;
        let (mut players, mut names) = (Vec::new(), Vec::new());
        for span in spans {
            let name = self.cursor.text(span);
            let everyone = (name == "*").then(|| Ok(self.model.player_ids().collect()));
            match everyone.unwrap_or_else(|| self.vocabulary.players(self.model, name, span)) {
                Ok(found) => players.extend(found),
                Err(error) => self.cursor.report(error),
            }
            names.push(name);
        }
        Ok((players, format!("{open}{}{close_text}", names.join(", "))))
    }
}

/// A run of tokens without spaces, such as `*`, `buyer-1` or `Bird[0]`.
fn player_name(cursor: &mut Cursor<Kind>) -> Result<Span, Reported> {
    if !cursor.at(Kind::Word) && !cursor.at_word("*") {
        return Err(cursor.expected("a player's name"));
    }
    let mut name = cursor.bump().span;
    while cursor.span().start == name.end
        && (cursor.at(Kind::Word) || cursor.at_word("-") || cursor.at_word("@"))
    {
        name = name.to(cursor.bump().span);
    }
    if cursor.eat(Kind::OpenSquare) {
        cursor.skip_until(|kind| kind == Kind::CloseSquare);
        name = name.to(cursor.expect(Kind::CloseSquare)?);
    }
    Ok(name)
}
