//! The token cursor under every recursive-descent parser.
//!
//! A production returns [`Parsed`]. On an error it reports once and returns [`Reported`] up to the nearest
//! recovery point, which skips to a token that it knows and goes on.

use std::cell::OnceCell;

use logos::Logos;

use crate::{Diagnostic, Diagnostics, FileId, LexError, Span};

/// How deep brackets and operators may nest. It keeps every recursive pass within the stack.
pub const MAX_NESTING: usize = 200;

/// A language's tokens, without payloads: their text comes from their span.
pub trait TokenKind: Copy + Eq + for<'s> Logos<'s, Source = str, Error = LexError, Extras = ()> {
    /// What the cursor yields past the last token.
    const END: Self;

    /// The token as "expected ..." names it: "`;`", "a name".
    fn describe(self) -> &'static str;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<K> {
    pub kind: K,
    pub span: Span,
}

/// Proof that a diagnostic has been recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reported;

pub type Parsed<T> = Result<T, Reported>;

pub struct Cursor<'s, K> {
    source: &'s str,
    tokens: Vec<Token<K>>,
    position: usize,
    depth: usize,
    /// Tokens that follow an unreadable character, at which a further error would only be an echo.
    after_lex_error: Vec<usize>,
    /// For each opening bracket, the index of the one that closes it. Worked out when first asked for.
    partners: OnceCell<Vec<usize>>,
    diagnostics: Diagnostics,
}

impl<'s, K: TokenKind> Cursor<'s, K> {
    pub fn new(file: FileId, source: &'s str) -> Self {
        Self::within(Span::new(file, 0..source.len()), source)
    }

    /// A cursor over one part of a file, whose whole text is `source`.
    pub fn within(part: Span, source: &'s str) -> Self {
        let (file, offset) = (part.file, part.start as usize);
        let (mut tokens, mut after_lex_error) = (Vec::new(), Vec::new());
        let mut diagnostics = Diagnostics::new();
        for (kind, range) in K::lexer(&source[part.range()]).spanned() {
            let range = range.start + offset..range.end + offset;
            let span = Span::new(file, range.clone());
            match kind {
                Ok(kind) => tokens.push(Token { kind, span }),
                Err(_) if diagnostics.is_full() => break,
                Err(error) => {
                    after_lex_error.push(tokens.len());
                    diagnostics.push(error.diagnostic(&source[range.start..], span));
                }
            }
        }
        let end = tokens.last().map_or(offset, |token| token.span.end as usize);
        tokens.push(Token { kind: K::END, span: Span::new(file, end..end) });
        Self {
            source,
            tokens,
            position: 0,
            depth: 0,
            after_lex_error,
            partners: OnceCell::new(),
            diagnostics,
        }
    }

    /// The token `ahead` places past the next one.
    pub fn look(&self, ahead: usize) -> Token<K> {
        self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    pub fn peek(&self) -> K {
        self.look(0).kind
    }

    /// The token after the bracket that closes the next token. A parser may ask this of one kind of bracket.
    pub fn after_brackets(&self, open: K, close: K) -> K {
        let partners = self.partners.get_or_init(|| {
            let (mut partners, mut unclosed) = (vec![self.tokens.len(); self.tokens.len()], Vec::new());
            for (at, token) in self.tokens.iter().enumerate() {
                if token.kind == open {
                    unclosed.push(at);
                } else if token.kind == close
                    && let Some(start) = unclosed.pop()
                {
                    partners[start] = at;
                }
            }
            partners
        });
        self.look(partners[self.position] + 1 - self.position).kind
    }

    pub fn at(&self, kind: K) -> bool {
        self.peek() == kind
    }

    pub fn at_end(&self) -> bool {
        self.at(K::END)
    }

    /// Whether the next token is spelt `word`: for words that are keywords only by position.
    pub fn at_word(&self, word: &str) -> bool {
        self.text(self.span()) == word
    }

    /// The span of the next token.
    pub fn span(&self) -> Span {
        self.look(0).span
    }

    /// From `start` to the end of the last token taken.
    pub fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.position.saturating_sub(1)].span)
    }

    pub fn text(&self, span: Span) -> &'s str {
        &self.source[span.range()]
    }

    /// The index of the next token.
    pub fn position(&self) -> usize {
        self.position
    }

    pub fn bump(&mut self) -> Token<K> {
        let token = self.look(0);
        self.position = (self.position + 1).min(self.tokens.len() - 1);
        token
    }

    pub fn eat(&mut self, kind: K) -> bool {
        self.at(kind).then(|| self.bump()).is_some()
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.at_word(word).then(|| self.bump()).is_some()
    }

    pub fn expect(&mut self, kind: K) -> Parsed<Span> {
        if self.at(kind) { Ok(self.bump().span) } else { Err(self.expected(kind.describe())) }
    }

    /// Reports that the next token is not `what`.
    pub fn expected(&mut self, what: &str) -> Reported {
        self.fail(self.unexpected(what))
    }

    /// The error of [`Cursor::expected`], for a caller that has a hint to add.
    pub fn unexpected(&self, what: &str) -> Diagnostic {
        let found = match self.at_end() {
            true => "the end of the input".into(),
            false => format!("`{}`", self.text(self.span()).chars().take(40).collect::<String>()),
        };
        Diagnostic::error("syntax", format!("expected {what}, found {found}")).at(self.span())
    }

    /// Records an error that ends the current production.
    pub fn fail(&mut self, error: Diagnostic) -> Reported {
        if !self.after_lex_error.contains(&self.position) {
            self.report(error);
        }
        Reported
    }

    /// Records a warning, or an error past which parsing goes on as usual.
    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    /// Skips to the first token that `stop` accepts, or to the end.
    pub fn skip_until(&mut self, stop: impl Fn(K) -> bool) {
        let give_up = self.diagnostics.is_full();
        while !self.at_end() && (give_up || !stop(self.peek())) {
            self.bump();
        }
    }

    /// Runs a production one level deeper, and refuses to go past [`MAX_NESTING`].
    pub fn nested<T>(&mut self, production: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.descend()?;
        let result = production(self);
        self.ascend();
        result
    }

    /// The first half of [`Cursor::nested`], for a parser that wraps the cursor.
    pub fn descend(&mut self) -> Parsed<()> {
        if self.depth == MAX_NESTING {
            let message = format!("this nests more than {MAX_NESTING} levels deep");
            return Err(self.fail(Diagnostic::error("limit", message).at(self.span())));
        }
        self.depth += 1;
        Ok(())
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }

    /// Items parted by `separator` up to and including `close`. A trailing separator is allowed.
    pub fn list<T>(
        &mut self,
        separator: K,
        close: K,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(separator) && !self.at(close) {
                return Err(self.expected(&format!("{} or {}", separator.describe(), close.describe())));
            }
        }
        Ok(items)
    }

    /// All that the lexer and the parser reported, in source order.
    pub fn finish(mut self) -> Diagnostics {
        self.diagnostics.sort();
        self.diagnostics
    }
}
