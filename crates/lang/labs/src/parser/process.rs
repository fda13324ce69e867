//! Process definitions, processes and statements.

use folkmoot_source::{Diagnostic, Parsed, Span};

use super::expression::{is_infix, starts_expression};
use super::{BRACES, PARENS, Parser};
use crate::lexer::Kind;
use crate::syntax::{Definition, ExprKind, Process, Sort, Statement};

fn arrow(kind: Kind) -> Option<Sort> {
    match kind {
        Kind::AttributeArrow => Some(Sort::Attribute),
        Kind::StigmergyArrow => Some(Sort::Stigmergic),
        Kind::EnvironmentArrow => Some(Sort::Environment),
        _ => None,
    }
}

impl Parser<'_> {
    /// Whether `Name =` or `Name(a, b) =` comes next. Nothing else ends the definition before it.
    pub(super) fn at_definition(&self) -> bool {
        self.cursor.at(Kind::Name) && self.kind(self.past(PARENS, 1)) == Kind::Equal
    }

    pub(super) fn definition(&mut self) -> Parsed<Definition> {
        let mut name = self.take_name();
        if name.text == "behavior" {
            name.text = "Behavior".into();
        }
        let parameters = match self.cursor.at(Kind::OpenParen) {
            true => self.enclosed(PARENS, |p| p.separated(Kind::Comma, |p| p.name(Kind::Variable)))?,
            false => Vec::new(),
        };
        self.cursor.expect(Kind::Equal)?;
        self.computed_owners = true;
        let body = self.process();
        self.computed_owners = false;
        Ok(Definition { name, parameters, body: body? })
    }

    fn process(&mut self) -> Parsed<Process> {
        self.nested(|parser| parser.composition(Kind::Parallel, Process::Parallel, Self::choice))
    }

    fn choice(&mut self) -> Parsed<Process> {
        self.composition(Kind::Choice, Process::Choice, Self::sequence)
    }

    fn sequence(&mut self) -> Parsed<Process> {
        self.composition(Kind::Semicolon, Process::Sequence, Self::primary)
    }

    fn composition(
        &mut self,
        operator: Kind,
        compose: fn(Vec<Process>) -> Process,
        part: fn(&mut Self) -> Parsed<Process>,
    ) -> Parsed<Process> {
        let mut parts = self.separated(operator, part)?;
        Ok(if parts.len() == 1 { parts.remove(0) } else { compose(parts) })
    }

    fn primary(&mut self) -> Parsed<Process> {
        let start = self.cursor.span();
        match self.cursor.peek() {
            Kind::Skip => Ok(Process::Action(Vec::new(), self.cursor.bump().span)),
            Kind::Nil => {
                self.cursor.bump();
                Ok(Process::Nil)
            }
            Kind::Name if !self.at_definition() => self.call(),
            Kind::OpenBrace => Ok(Process::Action(self.block()?, self.cursor.since(start))),
            Kind::OpenParen if !self.parentheses_start_a_guard() => self.enclosed(PARENS, Self::process),
            _ if self.at_assignment() => {
                let statement = self.statement()?;
                self.check_lone(&statement, self.cursor.since(start))?;
                Ok(Process::Action(vec![statement], self.cursor.since(start)))
            }
            kind if starts_expression(kind) => self.guarded(),
            kind => {
                let mut error = self.cursor.unexpected("a process");
                if matches!(kind, Kind::Name | Kind::CloseBrace | Kind::CloseParen) {
                    error =
                        error.hint("`;` and `++` go between processes; `Skip` is the step that does nothing");
                }
                Err(self.cursor.fail(error))
            }
        }
    }

    fn check_lone(&mut self, statement: &Statement, span: Span) -> Parsed<()> {
        let error = match (statement, self.cursor.peek()) {
            (Statement::Assign { .. }, Kind::Guard | Kind::Optional) => {
                Diagnostic::error("syntax", "an assignment cannot be a guard")
                    .hint("to compare with a negative number, write `x < -1`")
            }
            (Statement::Assign { arrow: Some(_), .. }, _) => return Ok(()),
            _ => Diagnostic::error("syntax", "`:=` sets a local, which lives only inside a block")
                .hint("write `{ d := ...; x <- d }`, or assign with `<-`, `<~` or `<--`"),
        };
        Err(self.cursor.fail(error.at(span)))
    }

    fn parentheses_start_a_guard(&self) -> bool {
        let after = self.kind(self.past(PARENS, 0));
        matches!(after, Kind::Guard | Kind::Optional) || is_infix(after)
    }

    fn at_assignment(&self) -> bool {
        self.after_place(0)
            .is_some_and(|kind| matches!(kind, Kind::Comma | Kind::LocalArrow) || arrow(kind).is_some())
    }

    fn call(&mut self) -> Parsed<Process> {
        let name = self.take_name();
        let arguments = match self.cursor.at(Kind::OpenParen) {
            true => self.enclosed(PARENS, Self::expressions)?,
            false => Vec::new(),
        };
        Ok(Process::Call(name, arguments))
    }

    fn guarded(&mut self) -> Parsed<Process> {
        let guard = self.expression()?;
        if matches!(guard.kind, ExprKind::Reference(_, Some(_))) && arrow(self.cursor.peek()).is_some() {
            let error =
                Diagnostic::error("syntax", "an agent can write only its own variables").at(guard.span);
            return Err(self
                .cursor
                .fail(error.hint("share the value through the environment or a stigmergy")));
        }
        if !matches!(self.cursor.peek(), Kind::Guard | Kind::Optional) {
            let error = self.cursor.unexpected("`->` or `=>`").label(guard.span, "this is read as a guard");
            let error =
                error.hint("to assign, write `<-`, `<~` or `<--`; a process name starts with a capital");
            return Err(self.cursor.fail(self.explain_arrow(error)));
        }
        let optional = self.cursor.bump().kind == Kind::Optional;
        Ok(Process::Guarded { guard, optional, body: Box::new(self.process()?) })
    }

    fn block(&mut self) -> Parsed<Vec<Statement>> {
        self.enclosed(BRACES, |parser| {
            let mut statements = vec![parser.statement()?];
            while parser.cursor.eat(Kind::Semicolon) && !parser.cursor.at(Kind::CloseBrace) {
                statements.push(parser.statement()?);
            }
            Ok(statements)
        })
    }

    fn statement(&mut self) -> Parsed<Statement> {
        if (self.kind(1), self.kind(2)) == (Kind::OpenBracket, Kind::CloseBracket) {
            return self.pick();
        }
        let start = self.cursor.span();
        let targets = self.separated(Kind::Comma, Self::place)?;
        let sort = arrow(self.cursor.peek());
        if sort.is_none() && !self.cursor.at(Kind::LocalArrow) {
            return Err(self.cursor.expected("`<-`, `<~`, `<--` or `:=`"));
        }
        self.cursor.bump();
        let values = self.expressions()?;
        if targets.len() != values.len() {
            let message = format!("this assigns {} values to {} variables", values.len(), targets.len());
            let error = Diagnostic::error("arity", message).at(self.cursor.since(start));
            self.cursor.report(error.hint("give each variable one value, as in `x, y <- 1, 2`"));
        }
        Ok(Statement::Assign { targets, arrow: sort, values })
    }

    fn pick(&mut self) -> Parsed<Statement> {
        let name = self.name(Kind::Variable)?;
        for kind in [Kind::OpenBracket, Kind::CloseBracket, Kind::LocalArrow, Kind::Pick] {
            self.cursor.expect(kind)?;
        }
        let count = Box::new(self.expression()?);
        let agent_type = self.cursor.at(Kind::Name).then(|| self.take_name());
        self.computed_owners = false;
        let filter = self.cursor.eat(Kind::Where).then(|| self.expression()).transpose();
        self.computed_owners = true;
        Ok(Statement::Pick { name, count, agent_type, filter: filter?.map(Box::new) })
    }
}
