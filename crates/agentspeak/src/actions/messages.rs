//! Sending, situated or not, and the helpers of the plans that serve messages.

use folkmoot_runtime::{Force, Message, Speech};
use smallvec::SmallVec;

use super::knowledge::{add_plans, one_or_more, relevant_plans, remove_plans};
use super::terms::without_sources;
use super::{Builtin, Call, intentions, pure, stateful};
use crate::fault::{Fallible, Fault};
use crate::mind::{Ask, Until, Utterance, duration, force_named};
use crate::term::{Annotations, Kind, StepKind, Symbol, Term, TriggerKind};

pub const ACTIONS: &[Builtin] = &[
    stateful(".send", 3..=5, send).step_only(),
    stateful(".broadcast", 2..=2, |call| {
        let message = Speaking::new(call, 0, 1, None)?.message;
        call.mind.context.broadcast(message);
        Ok(true)
    })
    .step_only(),
    stateful("kqml_s.send", 4..=6, send_situated).step_only(),
    stateful("kqml_s.update_location", 2..=2, |call| {
        call.mind.update_location(call.arguments).map(|()| true)
    }),
    stateful("kqml_s.get_location", 2..=2, |call| {
        call.mind.location(&call.arguments[0]).and_then(|region| call.result(region))
    }),
    pure(".kqml.is_served", 1..=1, |call| {
        Ok(!matches!(force_named(call.atom(0)?), Force::AskOne | Force::AskAll | Force::Other(_)))
    }),
    stateful(".kqml.serve", 4..=4, serve),
    pure(".kqml.quote", 3..=3, |call| {
        let sources = Annotations::from_list(&call.arguments[1]).without(&Annotations::Source(Symbol::SELF));
        call.result(call.arguments[0].reannotated(|_| sources))
    }),
    stateful(".kqml.decline", 4..=4, |call| {
        let (force, id) = (call.atom(1)?, call.atom(3)?);
        match force {
            Symbol::ASK_ONE => reply(call, Symbol::UNTELL, &call.arguments[2]),
            _ if call.mind.expects_reply(id) => reply(call, "not_understood".into(), &call.arguments[2]),
            _ => Ok(()),
        }
        .or(Ok(()))
        .map(|()| true)
    }),
];

/// A message that is ready to go.
struct Speaking<'a> {
    message: Message,
    force: Symbol,
    /// For a blocking ask: its id, the answer, and any timeout.
    ask: Option<(Symbol, &'a Term, Option<f64>)>,
}

impl<'a> Speaking<'a> {
    /// The arguments after the content are an answer and a timeout, or the id of the message being answered.
    #[inline(always)]
    fn new(call: &mut Call<'a>, force: usize, content: usize, addressee: Option<Term>) -> Fallible<Self> {
        let force = call.atom(force)?;
        let is_ask = matches!(force, Symbol::ASK_ONE | Symbol::ASK_ALL | Symbol::ASK_HOW);
        let (mut ask, mut in_reply_to) = (None, None);
        match call.arguments.get(content + 1) {
            Some(answer) if is_ask => {
                let timeout =
                    call.arguments.get(content + 2).map(|_| call.number(content + 2)).transpose()?;
                ask = Some((call.mind.me.platform.message_id(true), answer, timeout));
            }
            Some(_) => in_reply_to = Some(call.atom(content + 1)?),
            None => {}
        }
        let said = Utterance {
            content: call.detach(&call.arguments[content])?,
            speaker: call.mind.me.name,
            addressee,
        };
        let mut message = call.mind.compose(force, said, in_reply_to);
        if let Some((id, ..)) = ask {
            message = message.with_reply_with(&*id.text());
        }
        Ok(Self { message, force, ask })
    }
}

/// Blocks until `asked` have answered; for a list, with a list.
fn await_answers(
    call: &mut Call,
    force: Symbol,
    (id, answer, timeout): (Symbol, &Term, Option<f64>),
    asked: Vec<Symbol>,
    question: Option<&Term>,
    is_list: bool,
) -> Fallible<bool> {
    if asked.is_empty() {
        return call.solver.bindings.unifies((answer, 0), (&Term::EmptyList, 0));
    }
    for partner in asked.iter().map(|name| name.text()) {
        if call.mind.context.is_remote(&partner) {
            call.mind.context.watch(&partner);
        }
    }
    let ask = Ask {
        id,
        force,
        asked,
        replies: is_list.then(Vec::new),
        answer: answer.clone(),
        question: question.cloned(),
    };
    call.mind.wait(call.intention()?, Until::Answer(ask), timeout.map(duration), None);
    Ok(true)
}

fn receivers(call: &Call, to: &Term) -> Fallible<SmallVec<[Symbol; 4]>> {
    one_or_more(to).map(|name| call.mind.receiver(name)).collect()
}

fn send(call: &mut Call) -> Fallible<bool> {
    let to = &call.arguments[0];
    let Speaking { message, force, ask } = Speaking::new(call, 1, 2, None)?;
    if to.is_list() {
        receivers(call, to)?
            .into_iter()
            .try_for_each(|receiver| call.mind.send(receiver, message.clone()))?;
    } else {
        call.mind.send(call.mind.receiver(to)?, message)?;
    }
    ask.map_or(Ok(true), |ask| {
        await_answers(call, force, ask, receivers(call, to)?.into_vec(), None, to.is_list())
    })
}

fn send_situated(call: &mut Call) -> Fallible<bool> {
    let speech = match call.arguments[0].as_atom() {
        Some(Symbol::PUBLIC) => Speech::Public,
        Some(Symbol::PRIVATE) => Speech::Private,
        _ => return Err(call.expected(0, "`public` or `private`")),
    };
    // The documentation of KQML-S puts the performative first, and its source the receiver.
    let is_force =
        |term: &Term| term.as_atom().is_some_and(|name| !matches!(force_named(name), Force::Other(_)));
    let [_, second, third, content, ..] = call.arguments else { return Ok(false) };
    let is_swapped = is_force(second) && !is_force(third) && !call.mind.context.exists(&second.text());
    let (to, force) = if is_swapped { (third, 1) } else { (second, 2) };
    let is_to_all = to.as_atom() == Some(Symbol::ALL);
    let named = if is_to_all { SmallVec::new() } else { receivers(call, to)? };
    let Speaking { message, force, ask } = Speaking::new(call, force, 3, Some(to.clone()))?;
    let heard = match is_to_all {
        true => call.mind.context.say_to_all(message),
        false => (call
            .mind
            .context
            .say(speech, message.to_each(named.iter().map(|name| folkmoot_runtime::Text::new(name.text())))))
        .map_err(|unknown| Fault::new("receiver_not_found", unknown.to_string()))?,
    };
    match ask {
        None => Ok(true),
        Some(ask) if is_to_all || to.is_list() => await_answers(
            call,
            force,
            ask,
            heard.reached.iter().map(|name| Symbol::new(name)).collect(),
            None,
            true,
        ),
        // One who is absent never answers: the ask times out, or is reported when the run goes quiet.
        Some(ask) => await_answers(call, force, ask, named.into_vec(), Some(content), false),
    }
}

/// Answers the message whose sender and id are the first and the last of four arguments.
fn reply(call: &mut Call, force: Symbol, content: &Term) -> Fallible<()> {
    let said = Utterance { content: call.detach(content)?, speaker: call.mind.me.name, addressee: None };
    let message = call.mind.compose(force, said, Some(call.atom(3)?));
    call.mind.send(call.mind.receiver(&call.arguments[0])?, message)
}

/// Does what a standard performative asks, other than searching for answers.
fn serve(call: &mut Call) -> Fallible<bool> {
    let (sender, force, content) = (call.atom(0)?, call.atom(1)?, &call.arguments[2]);
    match force {
        Symbol::TELL_HOW => return add_plans(call, &without_sources(content), &call.arguments[0], false),
        Symbol::UNTELL_HOW => return remove_plans(call, content, &call.arguments[0]),
        Symbol::ASK_HOW => {
            let plans = Term::list(relevant_plans(call, content)?);
            return reply(call, Symbol::TELL_HOW, &without_sources(&plans)).map(|()| true);
        }
        _ => {}
    }
    for item in one_or_more(content) {
        if matches!(force, Symbol::TELL | Symbol::UNTELL) && item.kind() == Some(Kind::Rule) {
            let rule = call.detach(&item.reannotated(|own| own.heard_from(sender)))?;
            let change = if force == Symbol::TELL { StepKind::Add } else { StepKind::Remove };
            call.mind.change_code(change, &rule)?;
            continue;
        }
        let heard = item.heard_from(sender);
        match force {
            Symbol::UNACHIEVE => _ = intentions::drop_desire(call, item)?,
            Symbol::TELL if !(item.is_literal() && item.is_ground()) && content.is_list() => {
                call.mind
                    .context
                    .warn(format!("{item}, told by `{sender}`, is no ground literal, and is dropped"));
            }
            _ if !item.is_literal() => {
                return Err(Fault::wrong_arguments(format!(
                    "the content of {force} must be a literal, not {item}"
                )));
            }
            Symbol::TELL if !item.is_ground() => {
                return Err(Fault::wrong_arguments(format!(
                    "the content of tell must be ground, not {item}"
                )));
            }
            Symbol::UNTELL => {
                if let Some(removed) = call.mind.me.beliefs.remove(&heard, &mut call.solver.bindings)? {
                    call.mind.raise_external(TriggerKind::Removed, removed);
                }
            }
            _ => call.mind.accept(force, call.detach(&heard)?),
        }
    }
    Ok(true)
}
