//! Beliefs, goals, plans, their bodies, and directives.

use folkmoot_source::{Diagnostic, Parsed, Span};

use super::{Parser, Token};
use crate::term::{Head, Kind, PlanParts, StepKind, Symbol, Term, TriggerKind};

/// One part of a source file.
pub enum Item {
    Belief(Term),
    Rule(Term, Term),
    Goal(Term),
    Plan(Term),
    Directive(Term),
    Begin(Term),
    End,
}

impl Parser<'_> {
    /// The next item that can be read, and its span. Faulty ones are reported and skipped.
    pub fn next_item(&mut self) -> Option<(Item, Span)> {
        while !self.cursor.at_end() {
            self.begin_clause();
            let (start, is_directive) = (self.cursor.span(), self.cursor.at(Token::OpenBrace));
            match self.item() {
                Ok(item) => return Some((item, self.cursor.since(start))),
                Err(_) => {
                    self.cursor.skip_until(|token| {
                        token == Token::Dot || is_directive && token == Token::CloseBrace
                    });
                    self.cursor.bump();
                }
            }
        }
        None
    }

    fn item(&mut self) -> Parsed<Item> {
        let item = match self.cursor.peek() {
            Token::OpenBrace => return self.in_default_namespace(Self::directive),
            Token::At | Token::Plus | Token::Minus | Token::Caret => return self.plan().map(Item::Plan),
            Token::Bang => {
                self.cursor.bump();
                Item::Goal(self.named_literal("a goal")?)
            }
            Token::Atom | Token::Variable | Token::Tilde | Token::DoubleColon => {
                let head = self.named_literal("a belief")?;
                if self.cursor.eat(Token::Neck) {
                    Item::Rule(head, self.formula()?)
                } else {
                    Item::Belief(head)
                }
            }
            _ => return Err(self.cursor.expected("a belief, a goal, a plan or a directive")),
        };
        self.cursor.expect(Token::Dot).map(|_| item)
    }

    /// A literal that is neither a variable nor an internal action.
    pub fn named_literal(&mut self, role: &str) -> Parsed<Term> {
        let start = self.cursor.span();
        let literal = self.literal()?;
        if literal.is_literal() {
            return Ok(literal);
        }
        let hint = match literal.kind() {
            Some(Kind::Action) => {
                "a name with a dot is an internal action; put a space after a dot that ends a clause"
            }
            _ => "a name that starts with a capital is a variable",
        };
        let error = Diagnostic::error("syntax", format!("`{literal}` cannot be {role}")).hint(hint);
        Err(self.cursor.fail(error.at(self.cursor.since(start))))
    }

    fn directive(&mut self) -> Parsed<Item> {
        self.cursor.bump();
        let item = if self.cursor.eat_word("end") {
            Item::End
        } else if self.cursor.eat_word("begin") {
            Item::Begin(self.structure()?)
        } else {
            Item::Directive(self.structure()?)
        };
        self.cursor.expect(Token::CloseBrace).map(|_| item)
    }

    pub fn plan(&mut self) -> Parsed<Term> {
        let mut plan = self.plan_head()?;
        if self.cursor.eat(Token::Arrow) {
            plan.body = self.plan_body()?;
            if !self.cursor.at(Token::Dot) {
                return Err(self.cursor.expected("`;` or `.`"));
            }
        }
        if !self.cursor.eat(Token::Dot) {
            return Err(self.cursor.expected("`<-` or `.`"));
        }
        if self.cursor.at(Token::OpenBrace) && self.cursor.look(1).kind != Token::Atom {
            self.cursor.bump();
            let mut sub_plans = Vec::new();
            while !self.cursor.eat(Token::CloseBrace) {
                sub_plans.push(self.nested(Self::plan)?);
            }
            plan.sub_plans = Term::list(sub_plans);
        }
        Ok(plan.into_term())
    }

    /// All of a plan up to its `<-`.
    fn plan_head(&mut self) -> Parsed<PlanParts> {
        let mut plan = PlanParts::blank();
        let label_origin = self.cursor.at(Token::At).then(|| self.origin());
        if self.cursor.eat(Token::At) {
            plan.label = self.label()?;
        }
        plan.trigger = self.trigger()?;
        plan.origin = label_origin.unwrap_or_else(|| self.origin());
        if self.cursor.eat(Token::Colon) {
            plan.context = self.formula()?;
        }
        if self.cursor.eat(Token::Until) {
            plan.goal_condition = self.formula()?;
        }
        Ok(plan)
    }

    fn label(&mut self) -> Parsed<Term> {
        let (name, namespace) = match self.cursor.peek() {
            Token::OpenBracket => (PlanParts::ABSENT, Symbol::DEFAULT),
            Token::Variable => (self.variable()?, Symbol::DEFAULT),
            _ => (self.name()?.into(), self.namespace()),
        };
        Ok(name.qualified(namespace.into(), false, self.annotations()?))
    }

    pub fn trigger(&mut self) -> Parsed<Term> {
        let (kind, length) = match (self.cursor.peek(), self.cursor.look(1).kind) {
            (Token::Plus, Token::Bang) => (TriggerKind::Achieve, 2),
            (Token::Plus, Token::Question) => (TriggerKind::Test, 2),
            (Token::Plus, _) => (TriggerKind::Added, 1),
            (Token::Minus, Token::Bang) => (TriggerKind::AchieveFailed, 2),
            (Token::Minus, Token::Question) => (TriggerKind::TestFailed, 2),
            (Token::Minus, _) => (TriggerKind::Removed, 1),
            (Token::Caret, Token::Bang) => (TriggerKind::AchieveState, 2),
            (Token::Caret, Token::Question) => (TriggerKind::TestState, 2),
            _ => return Err(self.cursor.expected("a trigger such as `+!goal` or `+belief`")),
        };
        for _ in 0..length {
            self.cursor.bump();
        }
        Ok(kind.of(self.literal()?))
    }

    /// A body without the `true` that may open it.
    fn plan_body(&mut self) -> Parsed<Term> {
        let mut steps = self.steps()?;
        if steps.first().and_then(Term::as_step) == Some((StepKind::Act, &Term::TRUE)) {
            steps.remove(0);
        }
        Ok(Term::body(steps))
    }

    fn steps(&mut self) -> Parsed<Vec<Term>> {
        let mut steps = Vec::new();
        while !matches!(self.cursor.peek(), Token::Dot | Token::CloseBrace | Token::CloseParen) {
            if matches!(self.cursor.peek(), Token::If | Token::For | Token::While) {
                steps.push(self.nested(Self::control)?);
                self.cursor.eat(Token::Semicolon);
                continue;
            }
            let all = |parser: &mut Self| parser.fork(Token::ForkAll, Symbol::AND, Self::step);
            steps.extend(self.fork(Token::ForkAny, Symbol::OR, all)?);
            if !self.cursor.eat(Token::Semicolon) {
                break;
            }
        }
        Ok(steps)
    }

    fn fork(
        &mut self,
        token: Token,
        mode: Symbol,
        branch: fn(&mut Self) -> Parsed<Vec<Term>>,
    ) -> Parsed<Vec<Term>> {
        let mut branches = self.separated(token, branch)?;
        if branches.len() == 1 {
            return Ok(branches.remove(0));
        }
        let origin = branches[0].first().map_or(Symbol::NONE, Term::origin);
        let branches = branches.into_iter().map(Term::body);
        Ok(vec![control_step(Symbol::FORK, std::iter::once(mode.into()).chain(branches).collect(), origin)])
    }

    fn control(&mut self) -> Parsed<Term> {
        let origin = self.origin();
        let name = match self.cursor.bump().kind {
            Token::For => Symbol::FOR,
            Token::While => Symbol::WHILE,
            _ => Symbol::IF,
        };
        self.cursor.expect(Token::OpenParen)?;
        let condition = self.formula()?;
        self.cursor.expect(Token::CloseParen)?;
        let mut arguments = vec![condition, self.block()?];
        if name == Symbol::IF && self.cursor.at(Token::Elif) {
            arguments.push(Term::body([self.nested(Self::control)?]));
        } else if name == Symbol::IF && self.cursor.eat(Token::Else) {
            if self.cursor.at(Token::If) {
                return Err(self
                    .cursor
                    .fail(self.cursor.unexpected("`{`").hint("write `elif` for `else if`")));
            }
            arguments.push(self.block()?);
        }
        Ok(control_step(name, arguments, origin))
    }

    fn block(&mut self) -> Parsed<Term> {
        self.cursor.expect(Token::OpenBrace)?;
        let steps = self.steps()?;
        if !self.cursor.eat(Token::CloseBrace) {
            return Err(self.cursor.expected("`;` or `}`"));
        }
        Ok(Term::body(steps))
    }

    /// One step, or several in brackets.
    fn step(&mut self) -> Parsed<Vec<Term>> {
        if self.at_bracketed_body() {
            self.cursor.bump();
            let steps = self.nested(Self::steps)?;
            return self.cursor.expect(Token::CloseParen).map(|_| steps);
        }
        let origin = self.origin();
        let (kind, length) = match (self.cursor.peek(), self.cursor.look(1).kind) {
            (Token::Bang, _) => (StepKind::Achieve, 1),
            (Token::DoubleBang, _) => (StepKind::AchieveApart, 1),
            (Token::Question, _) => (StepKind::Test, 1),
            (Token::Plus, Token::Plus) => (StepKind::AddApart, 2),
            (Token::Plus, Token::Less) => (StepKind::Add, 2),
            (Token::Plus, Token::Greater) => (StepKind::AddLast, 2),
            (Token::Plus, _) => (StepKind::Add, 1),
            (Token::Minus, Token::Plus) => (StepKind::Replace, 2),
            (Token::Minus, Token::Minus) => (StepKind::RemoveApart, 2),
            (Token::Minus, _) => (StepKind::Remove, 1),
            _ => (StepKind::Act, 0),
        };
        for _ in 0..length {
            self.cursor.bump();
        }
        let start = self.cursor.span();
        let is_goal = matches!(kind, StepKind::Achieve | StepKind::AchieveApart);
        let term = if is_goal { self.literal()? } else { self.formula()? };
        let fits = match (kind, term.kind()) {
            (_, None) => term.is_variable(),
            (StepKind::Act | StepKind::Test, _) | (_, Some(Kind::Literal | Kind::Qualified)) => true,
            (_, operand) => matches!(operand, Some(Kind::Plan | Kind::Rule | Kind::Trigger(_))),
        };
        if !fits {
            return Err(
                self.error(self.cursor.since(start), format!("`{}{term}` is not a step", kind.prefix()))
            );
        }
        Ok(vec![Term::step(kind, term, origin)])
    }

    /// Whether the next `(` holds steps, as opposed to the start of a formula such as `(X + 1) > 2`.
    fn at_bracketed_body(&self) -> bool {
        let (mut depth, mut ahead) = (0, 0);
        loop {
            match self.cursor.look(ahead).kind {
                Token::OpenParen => depth += 1,
                _ if depth == 0 => return false,
                Token::Dot | Token::End => return true,
                Token::CloseParen if depth == 1 => break,
                Token::CloseParen => depth -= 1,
                _ => {}
            }
            ahead += 1;
        }
        use Token::{CloseBrace, CloseParen, Dot, ForkAll, ForkAny, Semicolon};
        matches!(
            self.cursor.look(ahead + 1).kind,
            Semicolon | Dot | CloseBrace | CloseParen | ForkAll | ForkAny
        )
    }

    /// A trigger, plan, body or rule in braces.
    pub(super) fn quoted(&mut self) -> Parsed<Term> {
        self.cursor.bump();
        let quoted = if self.at_quoted_plan() {
            let mut plan = self.plan_head()?;
            let has_body = self.cursor.eat(Token::Arrow);
            if has_body {
                plan.body = self.plan_body()?;
            }
            let is_trigger = !has_body && plan.label == PlanParts::ABSENT && plan.context == Term::TRUE;
            if is_trigger && plan.goal_condition == PlanParts::ABSENT {
                plan.trigger
            } else {
                plan.into_term()
            }
        } else {
            let steps = self.steps()?;
            match &steps[..] {
                [head] if self.cursor.eat(Token::Neck) => {
                    Term::rule(head.arguments()[0].clone(), self.formula()?)
                }
                _ => Term::body(steps),
            }
        };
        self.cursor.expect(Token::CloseBrace).map(|_| quoted.braced())
    }

    /// `{+b}` and `{+b; ...}` are bodies; any other trigger starts a plan, or is one by itself.
    fn at_quoted_plan(&self) -> bool {
        match (self.cursor.peek(), self.cursor.look(1).kind) {
            (Token::At | Token::Caret, _) | (Token::Plus | Token::Minus, Token::Bang | Token::Question) => {
                return true;
            }
            (Token::Plus | Token::Minus, _) => {}
            _ => return false,
        }
        let mut depth = 0;
        for ahead in 1.. {
            match self.cursor.look(ahead).kind {
                Token::OpenBrace => depth += 1,
                Token::CloseBrace if depth > 0 => depth -= 1,
                Token::Colon | Token::Arrow | Token::Until if depth == 0 => return true,
                Token::Semicolon if depth > 0 => {}
                Token::Semicolon | Token::CloseBrace | Token::Dot | Token::End => break,
                _ => {}
            }
        }
        false
    }
}

fn control_step(name: Symbol, arguments: Vec<Term>, origin: Symbol) -> Term {
    Term::step(StepKind::Act, Head::named(Kind::Action, name).apply(arguments), origin)
}
