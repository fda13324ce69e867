//! How an AgentSpeak agent plays its roles: messages are beliefs, what is enabled is an event, and `.emit` sends.

use folkmoot_agentspeak::{Awareness, Call, Faculty, Fault, Setup, Symbol, Term};
use folkmoot_runtime::{Context, Force, Message, Wait};

use super::signatures::Signatures;
use super::{Emission, Instance, NotViable, Notice, Player};

pub struct Roles {
    player: Player,
    signatures: Signatures,
    /// With several casts, `protocol(Name)` annotates each message.
    is_annotating: bool,
    enabled: Symbol,
    complete: Symbol,
    /// `enabled(_)`
    any_enabled: Term,
}

impl Roles {
    pub fn new(player: Player) -> Self {
        let is_annotating = player.casts().count() > 1;
        let any_enabled = Term::structure("enabled", [Term::variable(0)]);
        Self {
            signatures: Signatures::of(&player),
            player,
            is_annotating,
            enabled: "enabled".into(),
            complete: "complete".into(),
            any_enabled,
        }
    }

    fn literal(&self, instance: Instance) -> Term {
        match self.is_annotating {
            true => instance
                .term
                .with_annotations([Term::structure("protocol", [Term::atom(instance.cast.name())])]),
            false => instance.term,
        }
    }

    fn player(&mut self, mind: &Awareness) -> &mut Player {
        self.player.tell_disabled(mind.heeds_retraction(&self.any_enabled));
        &mut self.player
    }

    /// The content of an ordinary message that the agent would take for a part of an enactment.
    fn imitation(&self, message: &Message) -> Option<Term> {
        let is_news = matches!(message.force(), Force::Tell | Force::Untell | Force::Signal);
        let content = is_news.then(|| Term::from(message.content()))?;
        let imitates = content.items().chain([&content]).any(|item| self.signatures.covers(item));
        imitates.then_some(content)
    }

    fn tell(&mut self, mind: &mut Awareness) {
        while let Some(notice) = self.player.next_notice() {
            match notice {
                Notice::Sent(instance) => mind.believe(&self.literal(instance), None),
                Notice::Received(instance, sender) => mind.believe(&self.literal(instance), Some(&sender)),
                Notice::Enabled(form) => mind.announce(Term::structure(self.enabled, [self.literal(form)])),
                Notice::Disabled(form) => mind.retract(Term::structure(self.enabled, [self.literal(form)])),
                Notice::Complete(outputs) => {
                    mind.announce(Term::structure(self.complete, [self.literal(outputs)]))
                }
                Notice::Rejected(term, reason) => {
                    mind.announce(Term::structure("protocol_error", [term, Term::string(reason)]));
                }
                Notice::Forgotten(instance) => mind.forget(&self.literal(instance)),
            }
        }
    }
}

impl Faculty for Roles {
    fn start(&mut self, mind: &mut Awareness) {
        for (trigger, place) in mind.belief_triggers() {
            if let Some(why) = self.signatures.misfit(&trigger) {
                mind.context().warn(format!("no enactment will start the plan at {place}: {why}"));
            }
        }
        self.tell(mind);
    }

    fn take(&mut self, message: &Message, mind: &mut Awareness) -> bool {
        if Player::is_enacted(message) {
            self.player(mind).receive(message, mind.context());
        } else if let Some(content) = self.imitation(message) {
            let reason = "it belongs to a protocol, and did not come by `.emit`".into();
            self.player.reject(content, message.sender_name(), reason, mind.context());
        } else {
            return false;
        }
        self.tell(mind);
        true
    }

    fn waits(&self) -> Vec<Wait> {
        self.player.waits()
    }
}

pub fn add_actions(setup: &mut Setup) {
    setup.action(".emit", |call| {
        let sent = send(call, Player::emit)?.map_err(not_viable)?;
        bind(call, &sent)
    });
    setup.action(".try_emit", |call| match send(call, Player::emit)? {
        Ok(sent) => bind(call, &sent),
        Err(refusal) if refusal.is_too_late => Ok(true),
        Err(refusal) => Err(not_viable(refusal)),
    });
    setup.action(".resend", |call| {
        send(call, |player, sent, cast, context| player.resend(sent, cast, context))?.map_err(not_viable)?;
        Ok(true)
    });
    setup.action(".enabled", |call| {
        let pattern = Some(only_argument(call)?).filter(|pattern| !pattern.is_variable());
        let forms = call.with_faculty(|roles: &mut Roles, _| {
            roles.player.enabled(pattern).into_iter().map(|form| roles.literal(form)).collect::<Vec<_>>()
        });
        call.solutions(0, forms.unwrap_or_default())
    });
}

fn only_argument<'a>(call: &Call<'a>) -> Result<&'a Term, Fault> {
    match call.arguments() {
        [message] => Ok(message),
        _ => Err(Fault::wrong_arguments("expected one argument, a message such as quote(ID, Item, 5)")),
    }
}

fn not_viable(refusal: NotViable) -> Fault {
    Fault::new("not_viable", refusal.to_string())
}

/// The `Name` in a message's annotation `protocol(Name)`.
fn cast_named(message: &Term) -> Option<String> {
    message.annotations().iter().find_map(|annotation| match annotation.arguments() {
        [name] if name.is_ground() && annotation.functor()?.text() == "protocol" => {
            Some(name.text().into_owned())
        }
        _ => None,
    })
}

/// Sends the emission that `prepare` makes of the action's argument.
fn send(
    call: &mut Call,
    prepare: impl FnOnce(&mut Player, &Term, Option<&str>, &Context) -> Result<Emission, NotViable>,
) -> Result<Result<Term, NotViable>, Fault> {
    let draft = only_argument(call)?;
    let outcome = call.with_faculty(|roles: &mut Roles, mind| {
        let Emission { instance, message } =
            prepare(roles.player(mind), draft, cast_named(draft).as_deref(), mind.context())?;
        message.into_iter().for_each(|message| mind.context().send(message));
        roles.tell(mind);
        Ok(instance.term)
    });
    outcome
        .ok_or_else(|| Fault::new("not_viable", format!("cannot emit {draft:#}: this agent plays no role")))
}

/// Gives the draft's variables the values that were filled in.
fn bind(call: &mut Call, sent: &Term) -> Result<bool, Fault> {
    let draft = &call.arguments()[0];
    for (given, value) in
        draft.arguments().iter().zip(sent.arguments()).filter(|(given, _)| given.is_variable())
    {
        call.bind(given, value)?;
    }
    Ok(true)
}
