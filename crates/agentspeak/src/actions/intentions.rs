//! Waiting, scheduling, and looking at or changing goals and intentions.

use std::time::Duration;

use super::knowledge::{required_trigger, trigger};
use super::{Builtin, Call, MANY, stateful};
use crate::fault::{Fallible, Fault};
use crate::logic::{Bindings, Formula};
use crate::mind::{Alarm, Event, Mind, Trigger, Until, duration};
use crate::program::Op;
use crate::term::{Symbol, Term, TriggerKind};

pub const ACTIONS: &[Builtin] = &[
    stateful(".wait", 1..=3, wait).on_formulas().step_only(),
    stateful(".at", 2..=2, |call| {
        let (delay, event) = (delay(call)?, event(call, 1)?);
        call.mind.set_alarm(delay, Alarm::Raise(event));
        Ok(true)
    }),
    stateful(".signal", 1..=2, |call| {
        let Trigger { kind, mut literal, .. } = event(call, 0)?;
        if call.arguments.get(1).is_some_and(|option| option.text() == "type_signal") {
            literal = literal.with_annotations([Symbol::SIGNAL.into()]);
        }
        call.mind.post_goal(Event::external(Trigger::new(kind, literal.sourced())));
        Ok(true)
    }),
    stateful(".fail", 0..=MANY, |call| {
        let annotations =
            call.arguments.iter().map(|term| call.detach(term)).collect::<Fallible<Vec<_>>>()?;
        let message = annotations.iter().find(|term| term.functor() == Some(Symbol::ERROR_MSG));
        let message = message
            .and_then(|term| term.arguments().first())
            .map_or("fail".into(), |text| text.text().into_owned());
        if annotations.is_empty() {
            Ok(false)
        } else {
            Err(Fault::new("internal_action", message).with_annotations(annotations))
        }
    }),
    stateful(".intend", 1..=2, |call| goals(call, false)),
    stateful(".desire", 1..=2, |call| goals(call, true)),
    stateful(".intention", 2..=4, intention),
    stateful(".current_intention", 1..=1, |call| {
        let Some(slot) = call.mind.me.current else { return Ok(false) };
        let stack = call.mind.stack_term(slot, &mut call.solver.bindings)?;
        call.result(Term::structure("intention", [f64::from(call.mind.me.intentions[slot].id).into(), stack]))
    }),
    stateful(".drop_intention", 0..=1, |call| match call.arguments {
        [] => call.intention().map(|slot| call.mind.drop_intention(slot)).map(|()| true),
        _ => with_goal(call, drop_intentions),
    }),
    stateful(".drop_event", 1..=1, |call| with_goal(call, |mind, wanted| mind.drop_events(wanted))),
    stateful(".drop_desire", 1..=1, |call| drop_desire(call, &call.arguments[0])),
    stateful(".drop_future_intention", 1..=1, drop_future_intention),
    stateful(".drop_all_intentions", 0..=0, drop_all_intentions),
    stateful(".drop_all_events", 0..=0, drop_all_events),
    stateful(".drop_all_desires", 0..=0, |call| Ok(drop_all_intentions(call)? && drop_all_events(call)?)),
    stateful(".succeed_goal", 1..=1, |call| end_goals(call, None)),
    stateful(".fail_goal", 1..=1, |call| end_goals(call, Some(Fault::new("drop_by_fail_goal", "")))),
    stateful(".done", 0..=1, |call| {
        let slot = call.intention()?;
        match call.arguments {
            [] => call.mind.end_enclosing_goal(call.solver, slot),
            _ => return end_goals(call, None),
        }
        Ok(true)
    }),
    stateful(".suspend", 0..=1, |call| match call.arguments {
        [] => call.intention().map(|slot| call.mind.suspend(slot)).map(|()| true),
        _ => with_first_goal(call, |mind, wanted| mind.suspend_goals(wanted)),
    }),
    stateful(".resume", 1..=1, |call| with_first_goal(call, |mind, wanted| mind.resume_goals(wanted))),
    stateful(".suspended", 2..=2, suspended),
];

fn wait(call: &mut Call) -> Fallible<bool> {
    let slot = call.intention()?;
    let mut instantiate = |index: usize| call.mind.instantiate(call.solver, &call.arguments[index], 0);
    let (awaited, timeout) =
        (instantiate(0)?, (call.arguments.len() > 1).then(|| instantiate(1)).transpose()?);
    let timeout =
        timeout.map(|time| time.as_number().ok_or_else(|| call.expected(1, "a number"))).transpose()?;
    let (timeout, elapsed) =
        (timeout.filter(|time| *time >= 0.0).map(duration), call.arguments.get(2).cloned());
    if let Term::Number(milliseconds) = awaited {
        call.mind.wait(slot, Until::Time, Some(duration(milliseconds)), None);
    } else if let Some((kind, literal)) = trigger(call, &awaited)? {
        call.mind.wait(slot, Until::Event(kind, literal), timeout, elapsed);
    } else if awaited.is_variable()
        || awaited.kind().is_none_or(|kind| matches!(kind, crate::term::Kind::Function(_)))
    {
        return Err(call.expected(0, "a time, a trigger or a formula"));
    } else {
        let formula = Formula::new(&awaited);
        if call.mind.holds(call.solver, &formula)? {
            return elapsed.map_or(Ok(true), |_| call.unify(2, 0));
        }
        call.mind.wait(slot, Until::formula(awaited, formula), timeout, elapsed);
    }
    Ok(true)
}

/// Reads `"now +3 s"`.
fn delay(call: &Call) -> Fallible<Duration> {
    let unfit = || call.expected(0, "a time such as \"now +3 s\"");
    let time = call
        .string(0)?
        .strip_prefix("now")
        .and_then(|rest| rest.trim().strip_prefix('+'))
        .ok_or_else(unfit)?
        .trim();
    let (amount, unit) = time.split_at(
        time.find(|character: char| !character.is_ascii_digit() && character != '.').unwrap_or(time.len()),
    );
    let units = [("second", 1e3), ("minute", 6e4), ("hour", 3.6e6), ("day", 8.64e7)];
    let unit = units.into_iter().find(|(name, _)| unit.trim() == &name[..1] || unit.trim().starts_with(name));
    Ok(duration(
        amount.parse::<f64>().map_err(|_| unfit())? * unit.map_or(1.0, |(_, milliseconds)| milliseconds),
    ))
}

fn event(call: &mut Call, index: usize) -> Fallible<Trigger> {
    let (kind, literal) = required_trigger(call, &call.arguments[index])?;
    let literal = call.mind.instantiate(call.solver, &literal, 0)?;
    if !literal.is_literal() {
        return Err(call.expected(index, "the trigger of an event"));
    }
    Ok(Trigger::new(kind, call.detach(&literal)?))
}

/// Tells the achievement goals that a pattern matches. It binds nothing.
fn matcher(pattern: &Term, bindings: &Bindings) -> Fallible<impl FnMut(&Trigger) -> bool + use<>> {
    let pattern = bindings.detach(pattern)?;
    let mut own = Bindings::default();
    own.allocate(pattern.slots());
    Ok(move |trigger: &Trigger| {
        trigger.kind == TriggerKind::Achieve && own.could_match(&pattern, &trigger.literal)
    })
}

type Wanted<'a> = &'a mut dyn FnMut(&Trigger) -> bool;

fn with_goal(call: &mut Call, work: fn(&mut Mind, Wanted)) -> Fallible<bool> {
    let mut wanted = matcher(call.literal(0)?, &call.solver.bindings)?;
    work(&mut call.mind, &mut wanted);
    Ok(true)
}

/// The first match binds the pattern, as in Jason, whose programs queue goals by `.resume(g(_))`.
fn with_first_goal(call: &mut Call, work: fn(&mut Mind, Wanted)) -> Fallible<bool> {
    let (pattern, bindings) = (call.literal(0)?, &mut call.solver.bindings);
    work(&mut call.mind, &mut |goal| {
        goal.kind == TriggerKind::Achieve && bindings.matches(pattern, &goal.literal).unwrap_or(false)
    });
    Ok(true)
}

fn end_goals(call: &mut Call, fault: Option<Fault>) -> Fallible<bool> {
    let mut wanted = matcher(call.literal(0)?, &call.solver.bindings)?;
    call.mind.end_goals(call.solver, &mut wanted, fault.as_ref());
    Ok(true)
}

fn drop_intentions(mind: &mut Mind, wanted: Wanted) {
    for slot in mind.intentions_in_order() {
        if mind.depth_of(slot, wanted).is_some() {
            mind.drop_intention(slot);
        }
    }
}

pub(super) fn drop_desire(call: &mut Call, goal: &Term) -> Fallible<bool> {
    let mut wanted = matcher(goal, &call.solver.bindings)?;
    drop_intentions(&mut call.mind, &mut wanted);
    call.mind.drop_events(&mut wanted);
    Ok(true)
}

/// Drops the intentions whose top plan posts the goal somewhere in its body, and the events for it.
fn drop_future_intention(call: &mut Call) -> Fallible<bool> {
    let mut wanted = matcher(call.literal(0)?, &call.solver.bindings)?;
    for slot in call.mind.intentions_in_order() {
        let steps =
            call.mind.me.intentions[slot].frames.last().into_iter().flat_map(|top| &top.plan.body.steps);
        let posts_it = |op: &Op| match op {
            Op::Achieve(goal) | Op::AchieveApart(goal) => {
                wanted(&Trigger::new(TriggerKind::Achieve, goal.clone()))
            }
            _ => false,
        };
        if steps.map(|step| &step.op).any(posts_it) {
            call.mind.drop_intention(slot);
        }
    }
    call.mind.drop_events(&mut wanted);
    Ok(true)
}

/// Spares the intention that asks for it.
fn drop_all_intentions(call: &mut Call) -> Fallible<bool> {
    let current = call.mind.me.current;
    for slot in call.mind.intentions_in_order().into_iter().rev().filter(|slot| Some(*slot) != current) {
        call.mind.drop_intention(slot);
    }
    call.mind.cancel_scheduled_events();
    Ok(true)
}

fn drop_all_events(call: &mut Call) -> Fallible<bool> {
    call.mind.drop_events(&mut |_| true);
    Ok(true)
}

/// `.intend`, or with the goals that are suspended or have no plan yet `.desire`.
fn goals(call: &mut Call, desired: bool) -> Fallible<bool> {
    let mut wanted = matcher(call.literal(0)?, &call.solver.bindings)?;
    let mind = &call.mind;
    let intentions = mind.intentions_in_order().into_iter().map(|slot| &mind.me.intentions[slot]);
    let pursued = intentions.filter(|intention| desired || !intention.is_suspended).flat_map(|intention| {
        intention.frames.iter().rev().map(|frame| (&frame.trigger, Some(intention.id)))
    });
    let mut rows = Vec::new();
    for (goal, id) in
        mind.pending_events().filter(|_| desired).chain(pursued).filter(|(goal, _)| wanted(goal))
    {
        let id =
            id.map_or_else(|| call.arguments[call.arguments.len() - 1].clone(), |id| f64::from(id).into());
        rows.push(vec![call.solver.bindings.attach(goal.literal.clone())?, id]);
    }
    call.choose_rows(call.arguments.len(), rows)
}

fn intention(call: &mut Call) -> Fallible<bool> {
    let slots = match call.arguments.get(3) {
        Some(which) if which.text() == "current" => Vec::from_iter(call.mind.me.current),
        _ => call.mind.intentions_in_order(),
    };
    let mut rows = Vec::new();
    for slot in slots {
        let mut row = vec![
            f64::from(call.mind.me.intentions[slot].id).into(),
            call.attach(&call.mind.state_term(slot))?,
        ];
        if call.arguments.len() > 2 {
            row.push(call.mind.stack_term(slot, &mut call.solver.bindings)?);
        }
        rows.push(row);
    }
    call.choose_rows(call.arguments.len().min(3), rows)
}

fn suspended(call: &mut Call) -> Fallible<bool> {
    let mut rows = Vec::new();
    for slot in call.mind.intentions_in_order() {
        let Some(reason) = call.mind.wait_reason(slot) else { continue };
        for frame in call.mind.me.intentions[slot]
            .frames
            .iter()
            .rev()
            .filter(|frame| frame.trigger.kind == TriggerKind::Achieve)
        {
            let bindings = &mut call.solver.bindings;
            rows.push(vec![
                bindings.attach(frame.trigger.literal.clone())?,
                bindings.attach(reason.clone())?,
            ]);
        }
    }
    call.choose_rows(2, rows)
}
