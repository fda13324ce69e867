//! Other agents, the directory, the system as a whole, and bodies.

use std::sync::Arc;

use super::{Builtin, Call, stateful};
use crate::body::Frame;
use crate::fault::{Fallible, Fault};
use crate::mind::{Agent, Alarm, Blueprint, Utterance, duration};
use crate::program::needs_java;
use crate::term::{Symbol, Term};

pub const ACTIONS: &[Builtin] = &[
    super::pure(".my_name", 1..=1, |call| call.result(call.mind.me.name)),
    stateful(".all_names", 1..=1, |call| call.result(names(call.mind.context.agents()))),
    stateful(".create_agent", 1..=3, create_agent),
    stateful(".clone", 1..=1, |call| spawn(call, |call, name| call.mind.me.twin(name))),
    stateful(".kill_agent", 1..=2, kill_agent),
    stateful(".stopMAS", 0..=2, stop).step_only(),
    stateful(".df_register", 1..=2, |call| {
        in_directory(call, |context, service, kind| context.register(service, kind))
    }),
    stateful(".df_deregister", 1..=2, |call| {
        in_directory(call, |context, service, kind| context.deregister(service, kind))
    }),
    stateful(".df_subscribe", 1..=2, |call| {
        in_directory(call, |context, service, kind| context.subscribe(service, kind))
    }),
    stateful(".df_search", 2..=3, |call| {
        let kind = call.arguments.get(1).filter(|kind| call.arguments.len() == 3 && !kind.is_variable());
        call.result(names(
            call.mind.context.search(&call.arguments[0].text(), kind.map(Term::text).as_deref()),
        ))
    }),
    stateful("vesna.walk", 0..=2, |call| command(call, Frame::walk(call.arguments))),
    stateful("vesna.rotate", 1..=2, |call| command(call, Frame::rotate(call.arguments))),
    stateful("vesna.jump", 0..=0, |call| command(call, Frame::jump())),
    stateful("vesna.says", 3..=3, |call| command(call, Frame::say(call.arguments))),
    stateful("vesna.updateRegion", 1..=1, |call| command(call, Frame::region(&call.arguments[0]))),
];

fn names(agents: Vec<folkmoot_runtime::Text>) -> Term {
    agents.iter().map(|name| Term::atom(&**name)).collect()
}

fn command(call: &mut Call, frame: Frame) -> Fallible<bool> {
    call.mind.command_body(frame).map(|()| true)
}

fn in_directory(
    call: &mut Call,
    work: fn(&mut folkmoot_runtime::Context, &str, Option<&str>),
) -> Fallible<bool> {
    let kind = call.arguments.get(1).filter(|kind| !kind.is_variable()).map(Term::text);
    work(&mut call.mind.context, &call.arguments[0].text(), kind.as_deref());
    Ok(true)
}

fn create_agent(call: &mut Call) -> Fallible<bool> {
    let file = call.arguments.get(1).map(|_| call.string(1)).transpose()?;
    let mut blueprint = Blueprint::default();
    for option in call.arguments.get(2).map_or(Ok(Vec::new()), |_| call.list(2))? {
        if let (Some(key), [class]) = (option.functor(), option.arguments())
            && key.text().ends_with("Class")
            && !blueprint.take_class(&class.text())
        {
            return Err(Fault::new("ia_failed", needs_java(&key.text(), &class.text()).message));
        }
    }
    let platform = Arc::clone(&call.mind.me.platform);
    blueprint.program = platform.load(file, Symbol::DEFAULT, &call.mind.context)?;
    let blueprint = Arc::new(blueprint);
    spawn(call, |_, name| Agent::new(name, Arc::clone(&blueprint), Arc::clone(&platform)))
}

/// Starts an agent under the name in argument 0 or, if that is taken, under the first free `name_N`.
/// On a node, a name that is made up holds the node's, since another may be making one up at the same time.
fn spawn(call: &mut Call, make: impl Fn(&Call, &str) -> Agent) -> Fallible<bool> {
    let given = &call.arguments[0];
    let mut wanted = given.text().into_owned();
    if given.is_variable() {
        wanted.replace_range(..1, &wanted[..1].to_lowercase().replace('_', "agent"));
    }
    let stem = call.mind.context.node().map_or_else(|| wanted.clone(), |node| format!("{wanted}_{node}"));
    let mut name = if given.is_variable() { stem.clone() } else { wanted };
    while call.mind.context.spawn(name.as_str(), make(call, &name)).is_err() {
        name = call.mind.me.platform.next_name(&stem);
    }
    Ok(!given.is_variable() || call.unify(0, Term::string(name))?)
}

/// The signal that tells an agent how long it has left.
fn last_call(call: &mut Call, milliseconds: f64) -> folkmoot_runtime::Message {
    let content = Term::structure(Symbol::SHUTTING_DOWN, [milliseconds.into()]);
    call.mind.compose(
        Symbol::SIGNAL,
        Utterance { content, speaker: call.mind.me.name, addressee: None },
        None,
    )
}

fn kill_agent(call: &mut Call) -> Fallible<bool> {
    let name = call.mind.receiver(&call.arguments[0])?;
    let delay = call.arguments.get(1).map_or(Ok(0.0), |_| call.number(1))?;
    if delay <= 0.0 {
        call.mind.me.is_killed |= name == call.mind.me.name;
        return Ok(call.mind.context.kill(&name.text()).is_ok());
    }
    let warning = last_call(call, delay);
    let exists = call.mind.send(name, warning).is_ok();
    if exists {
        call.mind.set_alarm(duration(delay), Alarm::Kill(name.text().into()));
    }
    Ok(exists)
}

fn stop(call: &mut Call) -> Fallible<bool> {
    let number = |index: usize| call.arguments.get(index).and_then(Term::as_number).unwrap_or(0.0);
    let (delay, code) = (number(0), number(1) as i32);
    if delay <= 0.0 {
        call.mind.context.stop_system(code);
        return Ok(true);
    }
    let warning = last_call(call, delay);
    call.mind.context.broadcast(warning.clone());
    call.mind.set_alarm(duration(delay), Alarm::Stop(code));
    call.mind.send(call.mind.me.name, warning).map(|()| true)
}
