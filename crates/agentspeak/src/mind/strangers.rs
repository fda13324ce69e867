//! Mail that no AgentSpeak agent of this system wrote: from Rust agents, from other platforms, and from the
//! platform itself.

use folkmoot_runtime::{Force, Message, Performative};

use super::mail::name_of;
use super::{Mind, Trigger};
use crate::logic::Solver;
use crate::term::{Compound, Kind, Symbol, Term, TriggerKind};

impl Mind<'_> {
    /// The content of such a message, unless it has been dealt with here.
    #[inline(never)]
    pub(super) fn screen(&mut self, solver: &mut Solver, message: &mut Message) -> Option<Term> {
        if let Some(receiver) = message.undelivered_to() {
            self.learn_of_loss(solver, receiver.as_str().into(), message);
            return None;
        }
        let content = Term::from(message.content());
        if self.context.trusts(message.sender_name()) {
            return Some(content);
        }
        let is_about_plans = matches!(message.force(), Force::TellHow | Force::UntellHow | Force::AskHow);
        if is_about_plans || is_code(&content) {
            self.refuse(message, "plans, rules and actions are taken only from trusted senders");
            return None;
        }
        if has_open_annotation(&content) {
            self.refuse(message, "a variable among its annotations would match any source");
            return None;
        }
        // SPADE's replies keep the thread, and quote nothing.
        let is_question = matches!(message.force(), Force::AskOne | Force::AskAll);
        let quoted = message.in_reply_to().or(message.conversation_id().filter(|_| !is_question)).cloned();
        match quoted.as_deref().and_then(Symbol::blocking_ask_id) {
            Some(id) if self.has_asked(id, message.sender_name().into()) => {
                *message = message.clone().with_in_reply_to(&*id.text());
            }
            Some(_) if message.in_reply_to().is_some() => {
                self.refuse(message, "it answers no open question to that sender");
                return None;
            }
            _ => {}
        }
        Some(content)
    }

    fn refuse(&mut self, message: &Message, why: &str) {
        self.context.warn(format!(
            "{} from `{}` is refused: {why}",
            message.act_name(),
            message.sender_name()
        ));
        let is_report = matches!(
            message.performative(),
            Performative::Failure | Performative::NotUnderstood | Performative::Refuse
        );
        if !message.is_kqml() && !is_report {
            self.context.send(message.reply(Performative::Refuse).with_content(why));
        }
    }

    /// Fails the ask that the network has lost, or else signals `undelivered(Receiver, Performative, Content)`.
    fn learn_of_loss(&mut self, solver: &mut Solver, receiver: Symbol, report: &Message) {
        let ask = report.in_reply_to().and_then(|id| Symbol::blocking_ask_id(id));
        if let Some(id) = ask.filter(|&id| self.has_asked(id, receiver)) {
            return self.abandon_ask(id, &report.text());
        }
        let Some((act, content)) = report.undelivered() else { return self.context.warn(report.text()) };
        let force = name_of(&act.parse::<Performative>().map_or_else(|_| Force::named(act), Force::from));
        let news = Term::structure(
            "undelivered",
            [receiver.into(), force.into(), Term::from(&folkmoot_runtime::Content::from(content))],
        );
        let news = news.heard_from(Message::PLATFORM.into());
        let event = Trigger::new(TriggerKind::Added, news.with_annotations([Symbol::SIGNAL.into()]));
        match self.has_applicable_plan(solver, event) {
            true => self.accept(Symbol::SIGNAL, news),
            false => self.context.warn(report.text()),
        }
    }
}

/// Whether serving the term could run something of the sender's choice, or in another's name.
fn is_code(term: &Term) -> bool {
    has_part(term, |compound| match compound.kind {
        Kind::Literal => compound.functor == Symbol::KQML_RECEIVED,
        Kind::Function(function) => function.needs_agent(),
        Kind::Relation(_) | Kind::And | Kind::Or | Kind::Not => false,
        _ => true,
    })
}

/// Whether some literal in the term is like `p[X]` or `p[a|Rest]`, and so matches `p[source(self)]`.
fn has_open_annotation(term: &Term) -> bool {
    has_part(term, |compound| compound.annotations.stored().iter().any(Term::is_variable))
}

/// Looks through lists, arguments and annotations.
fn has_part(term: &Term, is_wanted: fn(&Compound) -> bool) -> bool {
    let search = |part: &Term| has_part(part, is_wanted);
    match term {
        Term::List(_) => {
            let mut items = term.items();
            items.by_ref().any(search) || search(items.rest())
        }
        Term::Compound(compound) => {
            is_wanted(compound)
                || compound.arguments().iter().chain(compound.annotations.stored()).any(search)
        }
        _ => false,
    }
}
