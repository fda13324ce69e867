//! Printing, files and the clock.

use std::fmt::Write;
use std::path::Path;

use chrono::{DateTime, Datelike, Local, NaiveDateTime, Timelike};

use super::{Builtin, Call, MANY, stateful, strings};
use crate::fault::{Fallible, Fault};
use crate::logic::{Clause, follow};
use crate::term::{Symbol, Term};

pub const ACTIONS: &[Builtin] = &[
    stateful(".print", 0..=MANY, |call| say(call, &joined(call.arguments), "")),
    stateful(".println", 0..=MANY, |call| say(call, &joined(call.arguments), "\n")),
    stateful(".printf", 1..=MANY, |call| say(call, &formatted(call)?, "\n")),
    stateful(".puts", 1..=2, puts),
    stateful(".log", 1..=MANY, |call| {
        let least_verbosity = match &*call.atom(0)?.text() {
            "severe" | "warning" => 0,
            "fine" => 2,
            "finer" | "finest" => u8::MAX,
            _ => 1,
        };
        if call.mind.me.settings.verbosity >= least_verbosity {
            call.mind.context.print(joined(&call.arguments[1..]));
        }
        Ok(true)
    }),
    stateful(".verbose", 1..=1, |call| {
        call.mind.me.settings.verbosity = call.number(0)? as u8;
        Ok(true)
    }),
    stateful(".print_unifier", 0..=0, |call| {
        for (name, value) in named_values(call)?.iter().filter(|(_, value)| !value.is_variable()) {
            call.mind.context.print(format!("{name}={value}"));
        }
        say(call, "done", "\n")
    }),
    stateful(".version", 1..=1, |call| {
        call.result(Term::string(concat!("Folkmoot ", env!("CARGO_PKG_VERSION"))))
    }),
    stateful(".nano_time", 1..=1, |call| call.result(call.mind.context.now().as_nanos() as f64)),
    stateful(".date", 3..=3, |call| {
        let now = now(call);
        give_numbers(call, &[now.year() as u32, now.month(), now.day()])
    }),
    stateful(".time", 3..=4, |call| {
        let now = now(call);
        give_numbers(call, &[now.hour(), now.minute(), now.second(), now.nanosecond() / 1_000_000])
    }),
    stateful(".list_files", 2..=3, list_files),
    stateful(".save_agent", 1..=2, save_agent),
];

fn say(call: &Call, text: &str, line_end: &str) -> Fallible<bool> {
    call.mind.say(text, line_end);
    Ok(true)
}

fn joined(terms: &[Term]) -> String {
    let mut text = String::new();
    for term in terms {
        let _ = match term {
            Term::String(string) => text.write_str(string),
            _ if term.is_variable() => write!(text, "{term}<no-value>"),
            _ => write!(text, "{term}"),
        };
    }
    text
}

/// The part of Java's `String.format` that makes sense for terms: `%s %d %f %e %b %n %%`, with flags.
fn formatted(call: &Call) -> Fallible<String> {
    let (mut rest, mut values, mut text) = (call.string(0)?, 1.., String::new());
    while let Some((before, after)) = rest.split_once('%') {
        text.push_str(before);
        let conversion = after
            .trim_start_matches(|character: char| "-+, .".contains(character) || character.is_ascii_digit());
        let options = &after[..after.len() - conversion.len()];
        let (width, precision) = options.split_once('.').unwrap_or((options, ""));
        let digits = width.trim_start_matches(['-', '+', ',', ' ', '0']);
        let (flags, width) =
            (&width[..width.len() - digits.len()], digits.parse::<u16>().unwrap_or(0).into());
        let precision = precision.parse::<u8>().ok().map(usize::from);
        let mut next = || values.next().unwrap_or_default();
        let mut characters = conversion.chars();
        let letter = characters.next().unwrap_or(' ');
        let mut piece = match letter {
            '%' => "%".into(),
            'n' => "\n".into(),
            's' | 'b' => {
                call.argument(next())?.text().chars().take(precision.unwrap_or(usize::MAX)).collect()
            }
            'd' => fixed(call.number(next())?.trunc(), 0, flags.contains(',')),
            'f' => fixed(call.number(next())?, precision.unwrap_or(6), flags.contains(',')),
            'e' => {
                let plain = format!("{:.*e}", precision.unwrap_or(6), call.number(next())?);
                let (mantissa, exponent) = plain.split_once('e').unwrap_or((&plain, "0"));
                format!("{mantissa}e{:+03}", exponent.parse::<i32>().unwrap_or(0))
            }
            _ => return Err(call.unfit(&format!("does not know the format %{options}{letter}"))),
        };
        if flags.contains('+') && !piece.starts_with('-') {
            piece.insert(0, '+');
        }
        let _ = match piece.split_at(usize::from(piece.starts_with(['-', '+']))) {
            _ if flags.contains('-') => write!(text, "{piece:<width$}"),
            (sign, digits) if flags.contains('0') => {
                write!(text, "{sign}{digits:0>0$}", usize::saturating_sub(width, sign.len()))
            }
            _ => write!(text, "{piece:>width$}"),
        };
        rest = characters.as_str();
    }
    Ok(text + rest)
}

/// Java rounds the shortest decimal form half up, where Rust rounds the exact value half to even.
fn fixed(number: f64, precision: usize, grouped: bool) -> String {
    let nudged = if number.fract() == 0.0 {
        number
    } else if number > 0.0 {
        number.next_up()
    } else {
        number.next_down()
    };
    let mut text = format!("{nudged:.precision$}");
    let (first, mut at) = (usize::from(number < 0.0), text.find('.').unwrap_or(text.len()));
    while grouped && at > first + 3 {
        at -= 3;
        text.insert(at, ',');
    }
    text
}

/// The variables of the running plan, by name.
fn named_values(call: &Call) -> Fallible<Vec<(Symbol, Term)>> {
    let mut variables = Vec::new();
    if let Some(top) = call.mind.me.intentions[call.intention()?].frames.last() {
        top.plan.term.each_variable(&mut |variable| variables.push(variable));
    }
    variables.retain(|variable| {
        variable.name != Symbol::NONE && (variable.slot as usize) < call.solver.bindings.cells.len()
    });
    variables.sort_by_key(|variable| variable.slot);
    variables.dedup_by_key(|variable| variable.slot);
    let value = |variable: crate::term::Variable| match follow(&call.solver.bindings.cells, variable.slot) {
        Ok(value) => Ok((variable.name, call.solver.bindings.resolve(value, 0)?)),
        Err(_) => Ok((variable.name, Term::Variable(variable))),
    };
    variables.into_iter().map(value).collect()
}

fn puts(call: &mut Call) -> Fallible<bool> {
    let (values, mut text) = (named_values(call)?, String::new());
    let mut rest = call.string(0)?;
    while let Some((before, (name, after))) =
        rest.split_once("#{").and_then(|(before, open)| Some((before, open.split_once('}')?)))
    {
        let value = values.iter().find(|(known, _)| known.text() == name);
        text.extend([before, &value.map_or(name.into(), |(_, value)| value.text())]);
        rest = after;
    }
    text.push_str(rest);
    if call.arguments.len() == 2 { call.result(Term::string(text)) } else { say(call, &text, "\n") }
}

/// Local time; virtual time is in UTC, so that a run repeats anywhere.
fn now(call: &Call) -> NaiveDateTime {
    let now = DateTime::from_timestamp_millis(call.mind.context.date().0).unwrap_or_default();
    if call.mind.context.is_virtual_time() {
        now.naive_utc()
    } else {
        now.with_timezone(&Local).naive_local()
    }
}

fn give_numbers(call: &mut Call, numbers: &[u32]) -> Fallible<bool> {
    call.choose_rows(call.arguments.len(), [numbers.iter().map(|number| f64::from(*number).into()).collect()])
}

fn list_files(call: &mut Call) -> Fallible<bool> {
    let folder = Path::new(call.string(0)?);
    let pattern = if call.arguments.len() == 3 { call.string(1)? } else { ".*" };
    let pattern = strings::regex(call, &format!("^(?:{pattern})$"))?;
    let Some(root) = call.mind.me.platform.loader().locate(folder) else {
        return call.result(Term::EmptyList);
    };
    let entries = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().filter_map(Result::ok);
    let files = entries
        .filter(|entry| entry.path().is_file() && pattern.is_match(&entry.file_name().to_string_lossy()));
    let names = files.filter_map(|file| {
        Some(Term::string(folder.join(file.path().strip_prefix(&root).ok()?).to_string_lossy()))
    });
    call.result(names.collect::<Term>())
}

/// Writes beliefs, the given goals and plans as a source file.
fn save_agent(call: &mut Call) -> Fallible<bool> {
    let mut text = String::new();
    for clause in call.mind.me.beliefs.clauses() {
        let _ = match clause {
            Clause::Fact(fact) => writeln!(text, "{fact:#}."),
            Clause::Rule(rule) => writeln!(text, "{:#}.", rule.to_term()),
        };
    }
    for goal in call.arguments.get(1).into_iter().flat_map(Term::items) {
        let _ = writeln!(text, "!{goal:#}.");
    }
    for plan in call.mind.me.library.plans.iter().filter(|plan| !plan.is_built_in()) {
        let _ = writeln!(text, "{:#}", plan.term);
    }
    let path = call.mind.me.platform.loader().home.join(&*call.arguments[0].text());
    std::fs::write(&path, text)
        .map_err(|error| Fault::new("ia_failed", format!("cannot write {}: {error}", path.display())))?;
    Ok(true)
}
