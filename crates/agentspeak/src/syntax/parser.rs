//! Terms and formulas.

use foldhash::HashMap;
use folkmoot_source::{Cursor, Diagnostic, Parsed, Reported, Span};

use super::Token;
use crate::logic::Function;
use crate::term::{Annotations, Head, Kind, MAX_TERM_DEPTH, Relation, Symbol, Term, Variable};

/// Registered functions by name and arity, each with the predicate or action that computes it.
pub type Functions = HashMap<(Symbol, usize), Symbol>;

/// Names that mean the same in every namespace.
const GLOBAL_ATOMS: &str = "true false atomic breakpoint all_unifs default self percept tell untell achieve \
    unachieve askOne askAll askHow tellHow untellHow";

pub struct Parser<'s> {
    pub cursor: Cursor<'s, Token>,
    /// The namespace of the file or block.
    pub this_namespace: Symbol,
    /// The namespace of unqualified literals here: the default one inside arguments.
    namespace: Symbol,
    /// The unique names of local namespaces.
    pub local_namespaces: HashMap<Symbol, Symbol>,
    pub functions: Functions,
    /// Where the dotted names of the current clause are used.
    pub dotted_names: Vec<(Symbol, Span)>,
    variables: HashMap<&'s str, Variable>,
    slots: u32,
    text: &'s str,
    file: Option<&'s str>,
    /// An offset and its line, from which the next line is counted.
    counted: (usize, usize),
}

impl<'s> Parser<'s> {
    /// Steps and plans record their `file` and line, if one is given.
    pub fn new(part: Span, text: &'s str, file: Option<&'s str>) -> Self {
        Self {
            cursor: Cursor::within(part, text),
            this_namespace: Symbol::DEFAULT,
            namespace: Symbol::DEFAULT,
            local_namespaces: HashMap::default(),
            functions: Functions::default(),
            dotted_names: Vec::new(),
            variables: HashMap::default(),
            slots: 0,
            text,
            file,
            counted: (0, 1),
        }
    }

    /// Starts a clause, whose variables are its own.
    pub fn begin_clause(&mut self) {
        self.variables.clear();
        self.dotted_names.clear();
        (self.slots, self.namespace) = (0, self.this_namespace);
    }

    /// `file:line` of the next token.
    pub(super) fn origin(&mut self) -> Symbol {
        let Some(file) = self.file else { return Symbol::NONE };
        let ((from, line), to) = (self.counted, self.cursor.span().start as usize);
        self.counted = (to, line + self.text[from..to].matches('\n').count());
        Symbol::new(&format!("{file}:{}", self.counted.1))
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        self.cursor.fail(Diagnostic::error("syntax", message).at(span))
    }

    pub(super) fn nested<T>(&mut self, production: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.cursor.descend()?;
        let result = production(self);
        self.cursor.ascend();
        result
    }

    pub(super) fn in_default_namespace<T>(&mut self, production: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.namespace, Symbol::DEFAULT);
        let result = production(self);
        self.namespace = outer;
        result
    }

    pub(super) fn namespace(&self) -> Symbol {
        self.local_namespaces.get(&self.namespace).copied().unwrap_or(self.namespace)
    }

    /// One or more of `item`, parted by `separator`.
    pub fn separated<T>(
        &mut self,
        separator: Token,
        item: impl Fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.cursor.eat(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Joins operands, and refuses a chain so long that walks over it would overflow the stack.
    fn join(&mut self, kind: Kind, left: Term, right: Term) -> Parsed<Term> {
        let term = Head::new(kind).apply([left, right]);
        if term.summary().depth > MAX_TERM_DEPTH / 2 {
            let message = format!("this chains more than {} operators", MAX_TERM_DEPTH / 2);
            return Err(self.cursor.fail(Diagnostic::error("limit", message).at(self.cursor.span())));
        }
        Ok(term)
    }

    fn right_chain(
        &mut self,
        token: Token,
        kind: Kind,
        operand: fn(&mut Self) -> Parsed<Term>,
    ) -> Parsed<Term> {
        let first = operand(self)?;
        if !self.cursor.eat(token) {
            return Ok(first);
        }
        let mut operands = self.separated(token, operand)?;
        let last = operands.pop().ok_or(Reported)?;
        std::iter::once(first).chain(operands).try_rfold(last, |right, left| self.join(kind, left, right))
    }

    pub fn formula(&mut self) -> Parsed<Term> {
        self.nested(|parser| {
            parser.right_chain(Token::Bar, Kind::Or, |parser| {
                parser.right_chain(Token::And, Kind::And, Self::negation)
            })
        })
    }

    fn negation(&mut self) -> Parsed<Term> {
        match self.cursor.eat(Token::Not) {
            true => Ok(Head::new(Kind::Not).apply([self.nested(Self::negation)?])),
            false => self.comparison(),
        }
    }

    fn comparison(&mut self) -> Parsed<Term> {
        let left = self.operand()?;
        let relation = match self.cursor.peek() {
            Token::Less => Relation::Less,
            Token::AtMost => Relation::AtMost,
            Token::Greater => Relation::Greater,
            Token::AtLeast => Relation::AtLeast,
            Token::Equal => Relation::Equal,
            Token::Unequal => Relation::Unequal,
            Token::Unify => Relation::Unify,
            Token::Parts => Relation::Parts,
            _ => return Ok(left),
        };
        self.cursor.bump();
        let right = self.operand()?;
        Ok(Head::new(Kind::Relation(relation)).apply([self.as_data(left), self.as_data(right)]))
    }

    /// An operand is data like an argument, so it gives up the namespace of its file.
    fn as_data(&self, term: Term) -> Term {
        let own = self.namespace();
        match (term.head(), term.arguments()) {
            _ if own == Symbol::DEFAULT => term,
            (Some(head), [core, Term::Atom(namespace)])
                if head.kind == Kind::Qualified && *namespace == own =>
            {
                core.qualified(Symbol::DEFAULT.into(), head.negated, head.annotations)
            }
            (Some(head), _) if head.namespace == own => {
                term.with_head(|head| head.namespace = Symbol::DEFAULT)
            }
            _ => term,
        }
    }

    fn operand(&mut self) -> Parsed<Term> {
        match self.cursor.peek() {
            Token::String => Ok(Term::string(self.string()?)),
            Token::OpenBracket => self.list(),
            Token::OpenBrace => self.nested(Self::quoted),
            _ => self.arithmetic(0),
        }
    }

    /// Only `\n` and `\"` are translated, as in Jason.
    pub fn string(&mut self) -> Parsed<String> {
        let span = self.cursor.expect(Token::String)?;
        let text = self.cursor.text(span);
        Ok(text[1..text.len() - 1].replace("\\n", "\n").replace("\\\"", "\""))
    }

    fn arithmetic(&mut self, loosest: u8) -> Parsed<Term> {
        let start = self.cursor.span();
        let mut left = self.signed()?;
        loop {
            let (function, level, right_level) = match self.cursor.peek() {
                Token::Plus => (Function::Add, 0, 1),
                Token::Minus => (Function::Subtract, 0, 1),
                Token::Star => (Function::Multiply, 1, 2),
                Token::Slash => (Function::Divide, 1, 2),
                Token::Div => (Function::Div, 1, 2),
                Token::Mod => (Function::Mod, 1, 2),
                Token::Power => (Function::Power, 2, 2),
                _ => return Ok(left),
            };
            if level < loosest {
                return Ok(left);
            }
            left = self.numeric(left, start)?;
            self.cursor.bump();
            let right_start = self.cursor.span();
            let right = self.nested(|parser| parser.arithmetic(right_level))?;
            let right = self.numeric(right, right_start)?;
            left = self.join(Kind::Function(function), left, right)?;
        }
    }

    fn numeric(&mut self, term: Term, start: Span) -> Parsed<Term> {
        if term.is_variable() || term.as_number().is_some() || matches!(term.kind(), Some(Kind::Function(_)))
        {
            return Ok(self.as_data(term));
        }
        let hint = match term.kind() {
            Some(Kind::Action) => "a function of your own needs `register_function`, or the Rust API",
            _ => "arithmetic takes numbers, variables and functions; is a `;` or a `.` missing after this?",
        };
        let error = Diagnostic::error("syntax", format!("`{term}` is not a number")).hint(hint);
        Err(self.cursor.fail(error.at(self.cursor.since(start))))
    }

    fn signed(&mut self) -> Parsed<Term> {
        let negative = self.cursor.eat(Token::Minus);
        if !negative && !self.cursor.eat(Token::Plus) {
            return self.primary();
        }
        let start = self.cursor.span();
        let operand = self.primary()?;
        Ok(match self.numeric(operand, start)? {
            operand if !negative => operand,
            Term::Number(number) => Term::Number(-number),
            operand => Head::new(Kind::Function(Function::Negate)).apply([operand]),
        })
    }

    fn primary(&mut self) -> Parsed<Term> {
        match self.cursor.peek() {
            Token::Number => {
                let span = self.cursor.bump().span;
                Ok(Term::Number(self.cursor.text(span).parse().unwrap_or(f64::NAN)))
            }
            Token::OpenParen => {
                self.cursor.bump();
                let inner = self.formula()?;
                self.cursor.expect(Token::CloseParen).map(|_| inner)
            }
            Token::Atom | Token::Variable | Token::Tilde | Token::DoubleColon => {
                let literal = self.literal()?;
                Ok(self.as_function(&literal).unwrap_or(literal))
            }
            _ => Err(self.cursor.expected("a term")),
        }
    }

    fn as_function(&self, literal: &Term) -> Option<Term> {
        let (name, arguments) = (literal.functor()?, literal.arguments());
        let head = match self.functions.get(&(name, arguments.len())) {
            Some(predicate) => Head::named(Kind::Function(Function::Registered), *predicate),
            None if literal.is_literal() => return None,
            None => Head::named(Kind::Function(Function::named(&name.text(), arguments.len())?), name),
        };
        Some(head.apply(arguments.iter().cloned()))
    }

    pub(super) fn variable(&mut self) -> Parsed<Term> {
        let span = self.cursor.expect(Token::Variable)?;
        let text = self.cursor.text(span);
        let mut fresh = |name| {
            self.slots += 1;
            Variable { slot: self.slots - 1, name }
        };
        Ok(Term::Variable(match text {
            "_" => fresh(Symbol::NONE),
            _ => *self.variables.entry(text).or_insert_with(|| fresh(text.into())),
        }))
    }

    pub(super) fn name(&mut self) -> Parsed<Symbol> {
        let span = self.cursor.expect(Token::Atom)?;
        Ok(match self.cursor.text(span) {
            "this_ns" => self.this_namespace,
            name => name.into(),
        })
    }

    /// `ns::`, `NS::` or `::`, if one is next.
    fn qualifier(&mut self) -> Parsed<Option<Term>> {
        let name = match (self.cursor.peek(), self.cursor.look(1).kind) {
            (Token::DoubleColon, _) => self.this_namespace.into(),
            (Token::Atom, Token::DoubleColon) => self.name()?.into(),
            (Token::Variable, Token::DoubleColon) => self.variable()?,
            _ => return Ok(None),
        };
        self.cursor.bump();
        let local = name.as_atom().and_then(|name| self.local_namespaces.get(&name));
        Ok(Some(local.map_or(name, |local| Term::Atom(*local))))
    }

    pub fn literal(&mut self) -> Parsed<Term> {
        let qualifier = self.qualifier()?;
        let negated = self.cursor.eat(Token::Tilde);
        let start = self.cursor.span();
        let is_this_namespace = self.cursor.at_word("this_ns");
        let core = if self.cursor.at(Token::Variable) { self.variable()? } else { self.structure()? };
        let annotations = self.annotations()?;
        if let Some(name) = core.functor().filter(|_| core.kind() == Some(Kind::Action)) {
            if negated || !annotations.is_empty() {
                let message = format!("the internal action `{name}` takes no `~` and no annotations");
                return Err(self.error(self.cursor.since(start), message));
            }
            self.dotted_names.push((name, start));
            // An included file is read in the namespace of the file that includes it.
            let inherits =
                name == Symbol::INCLUDE && core.arguments().len() == 1 && self.namespace != Symbol::DEFAULT;
            return Ok(match core.head().filter(|_| inherits) {
                Some(head) => head.apply([core.arguments()[0].clone(), self.namespace().into()]),
                None => core,
            });
        }
        let is_global = || {
            is_this_namespace
                || core.is_source()
                || core
                    .as_atom()
                    .is_some_and(|name| GLOBAL_ATOMS.split(' ').any(|global| global == name.text()))
        };
        let namespace = qualifier.unwrap_or_else(|| match self.namespace() {
            own if own != Symbol::DEFAULT && !is_global() => own.into(),
            _ => Symbol::DEFAULT.into(),
        });
        Ok(core.qualified(namespace, negated, annotations))
    }

    /// A name and its arguments.
    pub(super) fn structure(&mut self) -> Parsed<Term> {
        let text = self.cursor.text(self.cursor.span());
        let kind = if text.contains('.') && !text.starts_with('\'') { Kind::Action } else { Kind::Literal };
        let head = Head::named(kind, self.name()?);
        if !self.cursor.eat(Token::OpenParen) {
            return Ok(head.apply([]));
        }
        let arguments = self.in_default_namespace(|parser| parser.separated(Token::Comma, Self::formula))?;
        if !self.cursor.eat(Token::CloseParen) {
            return Err(self.cursor.expected("`,` or `)`"));
        }
        Ok(head.apply(arguments))
    }

    pub(super) fn annotations(&mut self) -> Parsed<Annotations> {
        if self.cursor.at(Token::OpenBracket) {
            Ok(Annotations::from_list(&self.list()?))
        } else {
            Ok(Annotations::None)
        }
    }

    fn list(&mut self) -> Parsed<Term> {
        self.cursor.expect(Token::OpenBracket)?;
        self.nested(|parser| parser.in_default_namespace(Self::rest_of_list))
    }

    fn rest_of_list(&mut self) -> Parsed<Term> {
        let items = match self.cursor.peek() {
            Token::CloseBracket | Token::Bar => Vec::new(),
            _ => self.separated(Token::Comma, Self::operand)?,
        };
        let tail = match self.cursor.eat(Token::Bar) {
            true if self.cursor.at(Token::OpenBracket) => self.list()?,
            true => self.variable()?,
            false => Term::EmptyList,
        };
        if !self.cursor.eat(Token::CloseBracket) {
            return Err(self.cursor.expected("`,` or `]`"));
        }
        Ok(Term::list_with_tail(items, tail))
    }
}
