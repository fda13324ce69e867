//! Terms as Jason prints them.

use std::cell::Cell;
use std::fmt::{self, Display, Formatter, Write};

use super::{Collection, Compound, Contents, Kind, PlanParts, Relation, Symbol, Term};

/// The alternate form, `{:#}`, escapes strings and braces blocks, so that the text reads back as the same term.
impl Display for Term {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write_number(*number, out),
            Self::Atom(name) => name.fmt(out),
            Self::Variable(variable) if variable.name == Symbol::NONE => {
                write!(out, "_{}", variable.slot + 1)
            }
            Self::Variable(variable) => variable.name.fmt(out),
            Self::String(text) if out.alternate() => {
                write!(out, "\"{}\"", text.replace('"', "\\\"").replace('\n', "\\n"))
            }
            Self::String(text) => write!(out, "\"{text}\""),
            Self::EmptyList | Self::List(_) => {
                let mut items = self.items();
                out.write_char('[')?;
                write_separated(items.by_ref(), ",", out)?;
                if !items.rest().is_list() {
                    write_prefixed("|", items.rest(), out)?;
                }
                out.write_char(']')
            }
            Self::Compound(compound) if compound.braced && compound.arguments().is_empty() => {
                out.write_str("{ }")
            }
            Self::Compound(compound) if compound.braced => {
                out.write_str("{ ")?;
                write_compound(self, compound, out)?;
                out.write_str(" }")
            }
            Self::Compound(compound) => write_compound(self, compound, out),
            Self::Collection(collection) => write_collection(collection, out),
        }
    }
}

impl fmt::Debug for Term {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self, out)
    }
}

/// Whole numbers have no point; the others follow Java's `Double.toString`.
fn write_number(number: f64, out: &mut Formatter<'_>) -> fmt::Result {
    if number as i64 as f64 == number {
        write!(out, "{}", number as i64)
    } else if number.is_infinite() {
        out.write_str(if number > 0.0 { "Infinity" } else { "-Infinity" })
    } else if number.is_nan() || (1e-3..1e7).contains(&number.abs()) {
        write!(out, "{number}")
    } else {
        let text = format!("{number:E}");
        out.write_str(&if text.contains('.') { text } else { text.replace('E', ".0E") })
    }
}

fn write_prefixed(prefix: &str, term: &Term, out: &mut Formatter<'_>) -> fmt::Result {
    out.write_str(prefix)?;
    term.fmt(out)
}

fn write_separated<'a>(
    terms: impl IntoIterator<Item = &'a Term>,
    separator: &str,
    out: &mut Formatter<'_>,
) -> fmt::Result {
    for (index, term) in terms.into_iter().enumerate() {
        if index > 0 {
            out.write_str(separator)?;
        }
        term.fmt(out)?;
    }
    Ok(())
}

fn write_compound(term: &Term, compound: &Compound, out: &mut Formatter<'_>) -> fmt::Result {
    let arguments = compound.arguments();
    let infix = match (compound.kind, arguments) {
        (Kind::Function(function), [operand]) if function.operator().is_some() => {
            return write_prefixed("(-", operand, out).and(out.write_char(')'));
        }
        (Kind::Function(function), _) => function.operator(),
        (Kind::Relation(relation), _) => Some(relation.spaced()),
        (Kind::And, _) => Some(" & "),
        (Kind::Or, _) => Some(" | "),
        (Kind::Not, _) => return write_prefixed("not (", &arguments[0], out).and(out.write_char(')')),
        (Kind::Step(kind), _) => return write_prefixed(kind.prefix(), &arguments[0], out),
        (Kind::Trigger(kind), _) => return write_prefixed(kind.prefix(), &arguments[0], out),
        (Kind::Body, _) => return write_separated(arguments, "; ", out),
        (Kind::Rule, _) => return write_separated(arguments, " :- ", out),
        (Kind::Plan, _) => return write_plan(term, compound.braced, out),
        (Kind::Literal | Kind::Action | Kind::Qualified, _) => None,
    };
    let Some(infix) = infix else { return write_literal(compound, out) };
    out.write_char('(')?;
    write_separated(arguments, infix, out)?;
    out.write_char(')')
}

fn write_literal(literal: &Compound, out: &mut Formatter<'_>) -> fmt::Result {
    let (core, namespace, arguments) = match (literal.kind, literal.arguments()) {
        (Kind::Qualified, [core, namespace]) => (core.clone(), namespace.clone(), &[][..]),
        (_, arguments) => (literal.functor.into(), literal.namespace.into(), arguments),
    };
    if namespace.as_atom() != Some(Symbol::DEFAULT) {
        write!(out, "{namespace}::")?;
    }
    if literal.negated {
        out.write_char('~')?;
    }
    core.fmt(out)?;
    if !arguments.is_empty() {
        let is_block = |term: &Term| out.alternate() && term.kind() == Some(Kind::Body);
        let braced = arguments.iter().any(is_block).then(|| {
            Vec::from_iter(
                arguments.iter().map(|term| if is_block(term) { term.braced() } else { term.clone() }),
            )
        });
        out.write_char('(')?;
        write_separated(braced.as_deref().unwrap_or(arguments), ",", out)?;
        out.write_char(')')?;
    }
    if literal.annotations.is_empty() { Ok(()) } else { literal.annotations.to_list().fmt(out) }
}

fn write_plan(plan: &Term, braced: bool, out: &mut Formatter<'_>) -> fmt::Result {
    let Some(plan) = PlanParts::of(plan) else { return Ok(()) };
    if plan.label != PlanParts::ABSENT {
        write!(out, "@{} ", plan.label)?;
    }
    plan.trigger.fmt(out)?;
    if plan.context != Term::TRUE {
        write_prefixed(" : ", &plan.context, out)?;
    }
    if plan.goal_condition != PlanParts::ABSENT {
        write_prefixed(" <: ", &plan.goal_condition, out)?;
    }
    if !plan.body.arguments().is_empty() || plan.body.is_variable() {
        write_prefixed(" <- ", &plan.body, out)?;
    }
    if plan.sub_plans != Term::EmptyList {
        out.write_str(". { ")?;
        write_separated(plan.sub_plans.items(), " ", out)?;
        return out.write_str(" }");
    }
    if braced { Ok(()) } else { out.write_char('.') }
}

fn write_collection(collection: &Collection, out: &mut Formatter<'_>) -> fmt::Result {
    // A collection may contain itself.
    const DEEPEST_SHOWN: u8 = 4;
    thread_local!(static DEPTH: Cell<u8> = const { Cell::new(0) });
    if DEPTH.get() == DEEPEST_SHOWN {
        return out.write_str("...");
    }
    let contents = collection.lock().clone();
    DEPTH.set(DEPTH.get() + 1);
    let texts: Vec<String> = match &contents {
        Contents::Map(map) => map.iter().map(|(key, value)| format!("{key}->{value}")).collect(),
        _ => contents.members().iter().map(Term::to_string).collect(),
    };
    DEPTH.set(DEPTH.get() - 1);
    match contents {
        Contents::Set(_) | Contents::Map(_) => write!(out, "{{{}}}", texts.join(",")),
        _ => write!(out, "[{}]", texts.join(", ")),
    }
}

impl Relation {
    fn spaced(self) -> &'static str {
        match self {
            Self::Less => " < ",
            Self::AtMost => " <= ",
            Self::Greater => " > ",
            Self::AtLeast => " >= ",
            Self::Equal => " == ",
            Self::Unequal => " \\== ",
            Self::Unify => " = ",
            Self::Parts => " =.. ",
        }
    }
}
