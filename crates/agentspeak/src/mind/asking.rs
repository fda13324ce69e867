//! Asks that block their intention until the answers are in.

use super::{Mind, Slot, Until};
use crate::fault::{Fallible, Fault};
use crate::logic::Bindings;
use crate::term::{Annotations, Symbol, Term};

pub struct Ask {
    pub id: Symbol,
    pub force: Symbol,
    /// Those whose reply is still due.
    pub asked: Vec<Symbol>,
    /// The replies so far, if the answer is to be a list of them.
    pub replies: Option<Vec<Term>>,
    pub answer: Term,
    /// KQML-S binds the question too, where the reply fits it.
    pub question: Option<Term>,
}

impl Ask {
    pub(super) fn unanswered(&self) -> String {
        self.asked.iter().map(|name| name.text()).collect::<Vec<_>>().join(", ")
    }

    fn bind(&self, bindings: &mut Bindings, reply: Option<&Term>) -> Fallible<()> {
        let value = match (&self.replies, reply) {
            (Some(replies), _) => {
                replies.iter().map(|reply| bindings.attach(reply.clone())).collect::<Fallible<_>>()?
            }
            (None, Some(reply)) => bindings.attach(reply.clone())?,
            (None, None) => Symbol::TIMEOUT.into(),
        };
        if let (Some(question), Some(_)) = (&self.question, reply) {
            bindings.unifies((question, 0), (&value, 0))?;
        }
        if bindings.unifies((&self.answer, 0), (&value, 0))? || reply.is_none() {
            return Ok(());
        }
        Err(Fault::new("ask_failed", format!("the reply {value} does not unify with {}", self.answer)))
    }
}

impl Mind<'_> {
    /// Takes a reply to a blocking ask. One that comes too late is dropped, with a warning.
    pub(super) fn take_reply(&mut self, id: Symbol, sender: Symbol, force: Symbol, content: &Term) {
        let slot = self.me.mail.asks.get(&id).copied();
        let wait = slot.and_then(|slot| self.me.intentions[slot].wait.as_mut());
        let (Some(slot), Some(Until::Answer(ask))) = (slot, wait.map(|wait| &mut wait.until)) else {
            return self
                .context
                .warn(format!("the reply {content} from `{sender}` came too late, and is dropped"));
        };
        let reply = match (force, &*force.text()) {
            (_, "agree") => return,
            (Symbol::UNTELL, _) if ask.force == Symbol::ASK_ONE => Term::FALSE,
            (_, "failure" | "refuse" | "not_understood") => Term::FALSE,
            _ if ask.force == Symbol::ASK_HOW => {
                content.items().map(|plan| plan.annotated(&Annotations::Source(sender))).collect()
            }
            _ if content.is_list() && ask.force != Symbol::ASK_ALL => content.clone(),
            _ => content.heard_from(sender),
        };
        // Another agent may answer for one that was asked.
        ask.asked.swap_remove(ask.asked.iter().rposition(|asked| *asked == sender).unwrap_or(0));
        ask.replies.iter_mut().for_each(|replies| replies.push(reply.clone()));
        if ask.asked.is_empty() {
            self.conclude_ask(slot, Some(&reply));
        }
    }

    /// Whether the ask with this id still waits for `partner`.
    pub(super) fn has_asked(&self, id: Symbol, partner: Symbol) -> bool {
        let wait = self.me.mail.asks.get(&id).and_then(|&slot| self.me.intentions[slot].wait.as_ref());
        wait.is_some_and(|wait| matches!(&wait.until, Until::Answer(ask) if ask.asked.contains(&partner)))
    }

    /// Fails the step of an ask that can get no answer.
    pub(super) fn abandon_ask(&mut self, id: Symbol, why: &str) {
        if let Some(&slot) = self.me.mail.asks.get(&id) {
            self.end_wait(slot);
            self.fail_step(slot, Fault::new("ask_failed", why));
        }
    }

    pub(super) fn abandon_asks_to(&mut self, partner: Symbol) {
        let mut ids =
            Vec::from_iter(self.me.mail.asks.keys().copied().filter(|&id| self.has_asked(id, partner)));
        ids.sort_unstable_by_key(|id| id.number());
        ids.into_iter()
            .for_each(|id| self.abandon_ask(id, &format!("`{partner}` has ended, or its node is lost")));
    }

    /// Binds the answer, after the last reply or else at the timeout.
    pub(super) fn conclude_ask(&mut self, slot: Slot, reply: Option<&Term>) {
        let Some(Until::Answer(ask)) = self.end_wait(slot).map(|wait| wait.until) else { return };
        match self.me.intentions[slot].top().with_bindings(|bindings| ask.bind(bindings, reply)) {
            Ok(()) => self.wake(slot, None),
            Err(fault) => self.fail_step(slot, fault),
        }
    }
}
