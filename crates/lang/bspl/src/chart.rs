//! A protocol as boxes and arrows.

use std::collections::BTreeMap;

use crate::{Adornment, Duty, Protocol};

/// A box's text, and whether it stands out.
type Node = (String, bool);
/// From box to box, with a text.
type Arrow = (usize, usize, String);

/// A box for each message, which stands out if it binds an output, and an arrow for the information that one
/// message needs from another. An arrow that follows from two others is left out.
pub fn flow_chart(protocol: &Protocol) -> (Vec<Node>, Vec<Arrow>) {
    let names = |parameters: &[usize]| {
        parameters.iter().map(|&at| protocol.parameters[at].name.as_str()).collect::<Vec<_>>().join(", ")
    };
    let (mut boxes, mut binders) = (Vec::new(), vec![Vec::new(); protocol.parameters.len()]);
    for (index, message) in protocol.messages.iter().enumerate() {
        let mut text = format!("{}: {}", protocol.route(index), message.name);
        for adornment in [Adornment::In, Adornment::Nil, Adornment::Out] {
            let parameters: Vec<_> = message.adorned(adornment).collect();
            text.extend(
                (!parameters.is_empty()).then(|| format!("\n{} {}", adornment.word(), names(&parameters))),
            );
        }
        message.adorned(Adornment::Out).for_each(|parameter| binders[parameter].push(index));
        boxes.push((text, protocol.with_duty(Duty::Output).any(|output| message.binds(output))));
    }
    let inputs: Vec<_> = protocol.with_duty(Duty::Input).collect();
    if !inputs.is_empty() {
        inputs.iter().for_each(|&input| binders[input].push(boxes.len()));
        boxes.push((format!("inputs\n{}", names(&inputs)), false));
    }
    let mut arrows = BTreeMap::<_, Vec<usize>>::new();
    for (index, message) in protocol.messages.iter().enumerate() {
        let presupposes = |later: usize, earlier: usize| {
            let needs = |&binder: &usize| {
                protocol
                    .messages
                    .get(binder)
                    .is_some_and(|binder| binder.adorned(Adornment::In).any(|at| at == earlier))
            };
            !binders[later].is_empty() && binders[later].iter().all(needs)
        };
        for needed in message.adorned(Adornment::In) {
            if !message
                .adorned(Adornment::In)
                .any(|other| presupposes(other, needed) && !presupposes(needed, other))
            {
                binders[needed]
                    .iter()
                    .for_each(|&binder| arrows.entry((binder, index)).or_default().push(needed));
            }
        }
    }
    (boxes, arrows.into_iter().map(|((from, to), parameters)| (from, to, names(&parameters))).collect())
}
