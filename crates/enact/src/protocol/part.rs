//! Agents written in Rust that play roles.

use std::ops::{Deref, DerefMut};

use folkmoot_agentspeak::{Symbol, Term};
use folkmoot_runtime::{Agent, Context, Me, Template};

use super::{Cast, Emission, Instance, NotViable, Notice, Player, SetupError};

type Handler<S> = Box<dyn FnMut(&mut Me<Playing<S>>, Instance) + Send>;
type OnRejected<S> = Box<dyn FnMut(&mut Me<Playing<S>>, &Term, &str) + Send>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cue {
    Enabled(Symbol),
    Received(Symbol),
    Complete,
}

struct Handlers<S> {
    by_cue: Vec<(Cue, Handler<S>)>,
    rejected: Option<OnRejected<S>>,
}

/// What one Rust agent does in its roles. [`Part::agent`] turns it into an [`Agent`].
pub struct Part<S = ()> {
    state: S,
    player: Player,
    handlers: Handlers<S>,
    error: Option<SetupError>,
}

/// The state of an agent that plays roles. It dereferences to the agent's own.
pub struct Playing<S> {
    own: S,
    /// Each is taken out while it is in use.
    player: Option<Box<Player>>,
    handlers: Option<Handlers<S>>,
}

impl<S: Send + 'static> Part<S> {
    /// The roles that `agent` has in these casts. It must be spawned under that name.
    pub fn new<'c>(agent: &str, casts: impl IntoIterator<Item = &'c Cast>, state: S) -> Self {
        let mut player = Player::new(agent, casts);
        player.tell_disabled(false);
        let error = player.casts().next().is_none().then(|| SetupError(format!("`{agent}` plays no role")));
        Self { state, player, handlers: Handlers { by_cue: Vec::new(), rejected: None }, error }
    }

    /// Runs when the message may be sent, with its `in`s filled. For one that needs nothing, that is at the start.
    pub fn on_enabled(
        self,
        message: &str,
        handler: impl FnMut(&mut Me<Playing<S>>, Instance) + Send + 'static,
    ) -> Self {
        self.on_named(message, Cue::Enabled, Box::new(handler))
    }

    /// Runs when the message arrives, but not for a duplicate.
    pub fn on_received(
        self,
        message: &str,
        handler: impl FnMut(&mut Me<Playing<S>>, Instance) + Send + 'static,
    ) -> Self {
        self.on_named(message, Cue::Received, Box::new(handler))
    }

    /// Runs when the agent knows all the outputs of an enactment, with those and the keys.
    pub fn on_complete(
        mut self,
        handler: impl FnMut(&mut Me<Playing<S>>, Instance) + Send + 'static,
    ) -> Self {
        self.handlers.by_cue.push((Cue::Complete, Box::new(handler)));
        self
    }

    /// Runs for a message that breaks the protocol, with the reason.
    pub fn on_rejected(
        mut self,
        handler: impl FnMut(&mut Me<Playing<S>>, &Term, &str) + Send + 'static,
    ) -> Self {
        self.handlers.rejected = Some(Box::new(handler));
        self
    }

    fn on_named(mut self, name: &str, cue: fn(Symbol) -> Cue, handler: Handler<S>) -> Self {
        let atom = |cast: &Cast| cast.layout().named(name).map(|message| cast.layout().schemas[message].atom);
        let found = self.player.casts().find_map(atom);
        match found {
            Some(atom) => self.handlers.by_cue.push((cue(atom), handler)),
            None => _ = self.error.get_or_insert(SetupError(format!("no protocol has a message `{name}`"))),
        }
        self
    }

    /// The agent, to which timers and other handlers can be added. It fails if a name was wrong.
    pub fn agent(self) -> Result<Agent<Playing<S>>, SetupError> {
        let Self { state, player, handlers, error } = self;
        let state = Playing { own: state, player: Some(Box::new(player)), handlers: Some(handlers) };
        let agent = Agent::new(state).on_start(dispatch).on(
            Template::any().filter(Player::is_enacted),
            |me, message| {
                with_player(me, |player, context| player.receive(&message, context));
                dispatch(me);
            },
        );
        error.map_or(Ok(agent), Err)
    }
}

/// What an agent that plays roles can do, as methods of `me`.
pub trait Enacting {
    /// Sends a message if that is viable, and returns it with all its values. An `out` key that has none gets
    /// a fresh one, and an `in` the one that is known.
    fn emit(&mut self, draft: Instance) -> Result<Instance, NotViable>;

    /// Sends a further copy of a message, in case the first was lost.
    fn resend(&mut self, sent: &Instance) -> Result<(), NotViable>;

    /// The agent's histories, which also say what is enabled.
    fn player(&self) -> &Player;
}

impl<S: Send + 'static> Enacting for Me<'_, Playing<S>> {
    fn emit(&mut self, draft: Instance) -> Result<Instance, NotViable> {
        let Emission { instance, message } =
            with_player(self, |player, context| player.emit(&draft.term, Some(draft.cast.name()), context))?;
        message.into_iter().for_each(|message| self.send(message));
        dispatch(self);
        Ok(instance)
    }

    fn resend(&mut self, sent: &Instance) -> Result<(), NotViable> {
        let Emission { message, .. } = self.player().resend(&sent.term, Some(sent.cast.name()), self)?;
        message.into_iter().for_each(|message| self.send(message));
        Ok(())
    }

    fn player(&self) -> &Player {
        self.state.player.as_ref().expect("no handler runs while the player is in use")
    }
}

fn with_player<S, T>(me: &mut Me<Playing<S>>, work: impl FnOnce(&mut Player, &Context) -> T) -> T {
    let mut player = me.state.player.take().expect("no handler runs while the player is in use");
    let result = work(&mut player, me);
    me.state.player = Some(player);
    result
}

/// Runs the handlers of all notices, unless one of them is running and this will be done when it returns.
fn dispatch<S: Send + 'static>(me: &mut Me<Playing<S>>) {
    let Some(mut handlers) = me.state.handlers.take() else { return };
    let mut has_run = false;
    while let Some(notice) = with_player(me, |player, _| player.next_notice()) {
        let atom = |instance: &Instance| instance.cast.layout().schemas[instance.message].atom;
        let (cue, instance) = match notice {
            Notice::Enabled(form) => (Cue::Enabled(atom(&form)), form),
            Notice::Received(instance, _) => (Cue::Received(atom(&instance)), instance),
            Notice::Complete(outputs) => (Cue::Complete, outputs),
            Notice::Rejected(term, reason) => {
                handlers.rejected.iter_mut().for_each(|handler| handler(me, &term, &reason));
                continue;
            }
            Notice::Sent(_) | Notice::Disabled(_) | Notice::Forgotten(_) => continue,
        };
        // An earlier handler may have sent a rival.
        if let Some((_, handler)) = handlers.by_cue.iter_mut().find(|(own, _)| *own == cue)
            && !(has_run && matches!(cue, Cue::Enabled(_)) && !me.player().is_enabled(&instance))
        {
            handler(me, instance);
            has_run = true;
        }
    }
    me.state.handlers = Some(handlers);
}

impl<S> Deref for Playing<S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.own
    }
}

impl<S> DerefMut for Playing<S> {
    fn deref_mut(&mut self) -> &mut S {
        &mut self.own
    }
}
