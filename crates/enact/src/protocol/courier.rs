//! A deliberately bad network, to try agents on: it delays messages at random, and repeats some.

use std::time::Duration;

use folkmoot_runtime::{Agent, Context, Message, Template};
use rand::Rng;

/// The agent that carries the messages of casts that [shuffle](super::Cast::shuffle).
pub const COURIER: &str = "bspl.courier";
/// The chance that a message arrives twice.
const REPEATS: f64 = 0.3;

struct Parcel {
    message: Message,
    longest: Duration,
}

/// Has a copy reach each receiver within `longest`, in the name of the agent whose turn it is.
pub fn hand_over(message: Message, longest: Duration, context: &Context) {
    if !context.exists(COURIER) {
        // Another agent may just have done this, which is as good.
        let _ = context.spawn(COURIER, courier());
    }
    let parcel = Parcel { message: message.with_sender(context.name().clone()), longest };
    if let Err(gone) = context.signal(COURIER, parcel) {
        context.warn(format!("a message is lost: {gone}"));
    }
}

fn courier() -> Agent {
    Agent::new(()).on(Template::any(), |_, _| {}).on_signal(|me, Parcel { mut message, longest }| {
        for receiver in message.take_receivers() {
            for _ in 0..1 + u8::from(me.random().random_bool(REPEATS)) {
                let delay = me.random().random_range(Duration::ZERO..=longest);
                let copy = message.clone().to(receiver.clone());
                me.after(delay, move |me| me.inject(copy));
            }
        }
    })
}
