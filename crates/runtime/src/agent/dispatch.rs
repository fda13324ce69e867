//! Runs an [`Agent`] as a [`Machine`]: takes each event to the code that it is for.

use folkmoot_acl::{Force, Forward, Message, Performative, Protocol, Text};

use super::ledger::Verdict;
use super::{Agent, Handler, Me, Signal};
use crate::kernel::ReceiptSlip;
use crate::{Context, Event, Exit, Machine, Step, Wait};

/// A handler may do anything, so it is charged as this many of the kernel's units.
const HANDLER_COST: u32 = 16;
/// Standing requests whose actions trigger each other get this many rounds before other events are read.
const STANDING_ROUNDS: u32 = 16;

impl<S: Send + 'static> Machine for Agent<S> {
    fn step(&mut self, context: &mut Context, budget: u32) -> Step {
        let is_first = !std::mem::replace(&mut self.has_started, true);
        let mut run = self.enter(context);
        if is_first {
            run.start();
        }
        let mut is_settled = run.poll_standing();
        for _ in 0..(budget / HANDLER_COST).max(1) {
            if run.me.work.is_done {
                break;
            }
            let Some(event) = run.me.context.next_event() else { break };
            run.handle(event);
            is_settled = run.poll_standing();
            if run.me.should_yield() {
                break;
            }
        }
        if run.me.work.behaviours.has_cyclic() && !run.me.work.is_done && !run.me.is_stopping() {
            run.me.run_next_cyclic();
            is_settled = run.poll_standing();
        }
        match () {
            () if self.work.is_done => Step::Done,
            () if self.work.behaviours.has_cyclic() || !is_settled => Step::Busy,
            () => Step::Idle,
        }
    }

    fn waits(&self) -> Vec<Wait> {
        let receives = std::iter::repeat_n(
            ("a message to `receive`".to_owned(), false),
            self.work.behaviours.receivers(),
        );
        self.work
            .ledger
            .waits()
            .into_iter()
            .chain(receives)
            .map(|(what, on_ask)| Wait { what, on_ask })
            .collect()
    }

    fn exit(&mut self, context: &mut Context, why: Exit) {
        let Run { mut me, handlers } = self.enter(context);
        for handler in handlers {
            if let Handler::Exit(handler) = handler {
                handler(&mut me, why);
            }
        }
    }
}

impl<S> Agent<S> {
    #[inline]
    fn enter<'a>(&'a mut self, context: &'a mut Context) -> Run<'a, S> {
        let me = Me { state: &mut self.state, context: context.reborrow(), work: &mut self.work };
        Run { me, handlers: &mut self.handlers }
    }
}

struct Run<'a, S> {
    me: Me<'a, S>,
    handlers: &'a mut Vec<Handler<S>>,
}

impl<S: Send + 'static> Run<'_, S> {
    fn start(&mut self) {
        let starts: Vec<_> =
            self.handlers.extract_if(.., |handler| matches!(handler, Handler::Start(_))).collect();
        self.handlers.shrink_to_fit();
        for handler in self.handlers.iter() {
            if let Handler::Offer(service, _) = handler {
                self.me.context.subscribe(service, None);
            }
        }
        for start in starts {
            if let Handler::Start(start) = start {
                start(&mut self.me);
            }
        }
    }

    /// Returns whether nothing is left to fire.
    #[inline]
    fn poll_standing(&mut self) -> bool {
        self.me.work.standing.is_empty()
            || (0..STANDING_ROUNDS).any(|_| !self.me.poll_standing(self.handlers))
    }

    #[inline]
    fn handle(&mut self, event: Event) {
        match event {
            Event::Message(message) => self.receive(message),
            Event::Timer(token) => self.ring(token),
            Event::Ended(partner) => self.bury(&partner),
            Event::Signal(signal) => self.signal(signal),
            Event::Overheard(message) => {
                for handler in self.handlers.iter_mut() {
                    if let Handler::Overheard(template, handler) = handler
                        && template.matches(&message)
                    {
                        return handler(&mut self.me, &message);
                    }
                }
            }
            Event::Offer(offer) => {
                for handler in self.handlers.iter_mut() {
                    if let Handler::Offer(service, handler) = handler
                        && *service == offer.service
                    {
                        handler(&mut self.me, &offer);
                    }
                }
            }
        }
    }

    #[inline]
    fn receive(&mut self, message: Message) {
        let me = &mut self.me;
        match me.work.ledger.judge(&mut me.context, &message) {
            Verdict::Unrelated => self.dispatch(message, false),
            Verdict::Legal(None) => self.dispatch(message, true),
            Verdict::Legal(Some(awaited)) => {
                if let Some(message) = me.answer(awaited, message, None) {
                    self.dispatch(message, true);
                }
            }
            Verdict::Moot => {}
            Verdict::Late => {
                me.warn(format!("{} came too late", describe(&message)));
                if message.performative() == Performative::Propose {
                    me.reply(&message, Performative::RejectProposal, "too late");
                }
            }
            Verdict::Illegal(report, awaited) => {
                me.warn(&report);
                me.drop_standing(&message);
                me.context.send(message.reply(Performative::NotUnderstood).with_content(&report));
                if let Some(awaited) = awaited {
                    me.answer(awaited, message, Some(report));
                }
            }
        }
    }

    /// Takes a message that no callback waits for.
    #[inline]
    fn dispatch(&mut self, message: Message, is_in_conversation: bool) {
        let me = &mut self.me;
        let act = message.performative();
        if matches!(act, Performative::Cancel | Performative::NotUnderstood)
            && me.drop_standing(&message)
            && act == Performative::Cancel
        {
            return me.reply(&message, Performative::Inform, "cancelled");
        }
        let Some(message) = me.offer_to_receivers(message) else { return };
        for (index, handler) in self.handlers.iter_mut().enumerate() {
            match handler {
                Handler::Message(template, handler) if template.matches(&message) => {
                    return handler(me, message);
                }
                Handler::Standing(template, service) if service.serves(act) && template.matches(&message) => {
                    return me.accept_standing(index, message);
                }
                _ => {}
            }
        }
        self.fall_back(message, is_in_conversation);
    }

    /// Takes a message that no handler wants.
    #[cold]
    fn fall_back(&mut self, message: Message, is_in_conversation: bool) {
        use Performative::*;
        let me = &mut self.me;
        let is_question = matches!(message.force(), Force::AskOne | Force::AskAll | Force::AskHow);
        match message.performative() {
            // What an agent forwards goes out in its own name.
            Propagate | Proxy if !me.trusts(message.sender_name()) => {
                me.warn(format!("{} is refused: the sender is not trusted", describe(&message)));
                me.reply(
                    &message,
                    if Protocol::of(&message).is_some() { Refuse } else { NotUnderstood },
                    "not trusted",
                );
            }
            Propagate | Proxy => match Forward::read(message.content(), me.date()) {
                Ok(forward) if message.performative() == Proxy => me.proxy(message, forward),
                Ok(forward) => {
                    if let Some(inner) = me.propagate(&message, forward) {
                        self.receive(inner);
                    }
                }
                Err(error) => me.reply(&message, NotUnderstood, format!("nothing to forward: {error}")),
            },
            // These ask nothing of their receiver, and `not-understood` would end the conversation.
            Agree | RejectProposal if is_in_conversation => {}
            Cancel if is_in_conversation && Protocol::of(&message).is_some() => {
                me.reply(&message, Failure, "cannot cancel");
            }
            // A report is never answered, or two agents could exchange them for ever.
            NotUnderstood | Failure => me.warn(format!("{}: {}", describe(&message), message.text())),
            // As in Jason, the user is told, and the sender only if it waits.
            _ if (message.is_kqml() && !is_question) || message.sender_name() == Message::PLATFORM => {
                me.warn(format!("no handler for {}", describe(&message)));
            }
            _ => me.reply(&message, NotUnderstood, format!("no handler for {}", describe(&message))),
        }
    }

    fn ring(&mut self, token: u64) {
        let Some(asking) = self.me.work.askings.remove(&token) else { return self.me.run_task(token) };
        for sent in self.me.expire(token, asking) {
            match self.handlers.iter_mut().find(|handler| matches!(handler, Handler::Timeout(_))) {
                Some(Handler::Timeout(handler)) => handler(&mut self.me, &sent),
                _ => self.me.warn(format!(
                    "{} did not answer {} in time",
                    sent.receivers()[0],
                    sent.performative()
                )),
            }
        }
    }

    fn bury(&mut self, partner: &Text) {
        self.me.drop_standing_of(partner);
        for failure in self.me.work.ledger.bury(&mut self.me.context, partner) {
            self.receive(failure);
        }
        self.me.work.ledger.forget(&mut self.me.context, partner);
    }

    fn signal(&mut self, mut signal: Signal) {
        if signal.is::<ReceiptSlip>() {
            return;
        }
        for handler in self.handlers.iter_mut() {
            if let Handler::Signal(handler) = handler {
                let Err(refused) = handler(&mut self.me, signal) else { return };
                signal = refused;
            }
        }
        self.me.warn("no handler takes a signal of this type");
    }
}

fn describe(message: &Message) -> String {
    let topic = message.topic().map(|topic| format!(" on `{topic}`")).unwrap_or_default();
    format!("{}{topic} from {}", message.act_name(), message.sender_name())
}
