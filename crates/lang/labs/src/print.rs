//! Expressions and properties as fully bracketed text, which shows how they were read.

use std::fmt::{Display, Formatter, Result};

use folkmoot_source::{Sources, Span};

use crate::syntax::{Expr, ExprKind, Modality, Operator, Pattern, Property, Quantifier, Unary};

impl Display for Expr {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match &self.kind {
            ExprKind::Number(value) => write!(out, "{value}"),
            ExprKind::Truth(truth) => write!(out, "{truth}"),
            ExprKind::Extern(name) => write!(out, "_{}", name.text),
            ExprKind::Reference(place, owner) => {
                write!(out, "{}", place.name.text)?;
                if !place.subscripts.is_empty() {
                    write!(out, "[{}]", listed(&place.subscripts))?;
                }
                match owner.as_deref() {
                    Some(owner @ Expr { kind: ExprKind::Unary(..), .. }) => write!(out, " of ({owner})"),
                    Some(owner) => write!(out, " of {owner}"),
                    None => Ok(()),
                }
            }
            ExprKind::Unary(Unary::Negate, operand) => write!(out, "-{operand}"),
            ExprKind::Unary(Unary::Not, operand) => write!(out, "(!{operand})"),
            ExprKind::Unary(Unary::Abs, operand) => write!(out, "abs({operand})"),
            ExprKind::Chain(first, rest) => match &rest[..] {
                [(operator @ (Operator::Min | Operator::Max), second)] => {
                    write!(out, "{}({first}, {second})", spelling(*operator))
                }
                _ => {
                    write!(out, "{}{first}", "(".repeat(rest.len()))?;
                    rest.iter()
                        .try_for_each(|(operator, right)| write!(out, " {} {right})", spelling(*operator)))
                }
            },
            ExprKind::Function(name, arguments) => write!(out, "${}({})", name.text, listed(arguments)),
            ExprKind::Any(ends) => write!(out, "[{}..{}]", ends[0], ends[1]),
            ExprKind::If(parts) => write!(out, "(if {} then {} else {})", parts[0], parts[1], parts[2]),
            ExprKind::Quantified { quantifier, agent_type, name, body } => {
                let word = match quantifier {
                    Quantifier::Forall => "forall",
                    Quantifier::Exists => "exists",
                    Quantifier::Count => "count",
                };
                write!(out, "({word} {} {}, {body})", agent_type.text, name.text)
            }
            ExprKind::Let { name, value, body } => write!(out, "(let {} = {value} in {body})", name.text),
        }
    }
}

impl Display for Property<Expr> {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match &self.modality {
            Modality::Always => write!(out, "always"),
            Modality::Eventually => write!(out, "eventually"),
            Modality::Finally => write!(out, "finally"),
            Modality::Fairly => write!(out, "fairly"),
            Modality::FairlyInf => write!(out, "fairly_inf"),
            Modality::After(steps) => write!(out, "after {steps}"),
            Modality::Scoped { opens, closes, judges_unclosed, pattern } => {
                let (start, joint) = if *judges_unclosed { ("from", "until") } else { ("between", "and") };
                write!(out, "{start} {} {joint} {}, ", bracketed(opens), bracketed(closes))?;
                match pattern {
                    Pattern::ThereIs => write!(out, "thereIs"),
                    Pattern::Always => write!(out, "always"),
                    Pattern::PrecededBy(earlier) => write!(out, "{earlier} precedes"),
                }
            }
        }?;
        write!(out, " {}", self.predicate)
    }
}

/// The start of a piece of source, on one line and without its comments.
pub(crate) fn quote(sources: &Sources, span: Span) -> String {
    const LONGEST: usize = 70;
    let code = sources.excerpt(span).lines().map(|line| line.split('#').next().unwrap_or(line));
    let mut text =
        code.flat_map(str::split_whitespace).flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let start: String = text.by_ref().take(LONGEST).collect();
    if text.next().is_some() { start + " ..." } else { start }
}

fn bracketed(expr: &Expr) -> String {
    let text = expr.to_string();
    if text.starts_with('(') { text } else { format!("({text})") }
}

fn listed(exprs: &[Expr]) -> String {
    exprs.iter().map(Expr::to_string).collect::<Vec<_>>().join(", ")
}

fn spelling(operator: Operator) -> &'static str {
    match operator {
        Operator::Add => "+",
        Operator::Subtract => "-",
        Operator::Multiply => "*",
        Operator::Divide => "/",
        Operator::RoundedDivide => ":",
        Operator::Modulo => "%",
        Operator::Min => "min",
        Operator::Max => "max",
        Operator::Equal => "=",
        Operator::NotEqual => "!=",
        Operator::Less => "<",
        Operator::LessEqual => "<=",
        Operator::Greater => ">",
        Operator::GreaterEqual => ">=",
        Operator::And => "and",
        Operator::Or => "or",
        Operator::Both => "&&",
        Operator::Either => "||",
        Operator::Implies => "->",
    }
}
