//! What can be wrong with a final state. Each flaw is a list of conditions, of which one is enough.

use std::collections::BTreeMap;
use std::ops::Range;

use folkmoot_model::Expr;

use super::net::Net;
use crate::{Adornment, Duty, Message};

/// An output is unbound.
pub fn incomplete(net: &mut Net) -> Vec<Expr> {
    let protocol = net.protocol;
    let unbound = |output| {
        let mark = net.bound(output);
        let is_bound = net.read(mark);
        net.model.exprs.not(is_bound)
    };
    protocol.with_duty(Duty::Output).map(unbound).collect()
}

/// Two roles have bound one parameter.
pub fn clashes(net: &mut Net) -> Vec<Expr> {
    let protocol = net.protocol;
    // For each parameter, the binders that are alike in sender and keys.
    let mut binders = vec![BTreeMap::<_, Vec<usize>>::new(); protocol.parameters.len()];
    for (index, message) in protocol.messages.iter().enumerate() {
        for parameter in message.adorned(Adornment::Out) {
            binders[parameter].entry((message.sender, &message.keys)).or_default().push(index);
        }
    }
    let mut conditions = Vec::new();
    for kinds in &binders {
        for (at, first) in kinds.values().enumerate() {
            let clashes = |second: &&Vec<usize>| {
                protocol.messages[first[0]].can_clash_with(&protocol.messages[second[0]])
            };
            for second in kinds.values().take(at).filter(clashes) {
                let both = [first, second].map(|messages| any_sent(net, messages.clone()));
                conditions.push(net.model.exprs.all(both));
            }
        }
    }
    conditions
}

/// A part is enacted, but its whole has left an output unbound.
pub fn unfinished_parts(net: &mut Net) -> Vec<Expr> {
    let protocol = net.protocol;
    let sent = |net: &mut Net, range: &Range<usize>, test: &dyn Fn(&Message) -> bool| {
        any_sent(net, range.clone().filter(|&message| test(&protocol.messages[message])).collect())
    };
    let mut conditions = Vec::new();
    for part in &protocol.parts {
        let mut all = vec![sent(net, &part.messages, &|_| true)];
        for &parameter in &part.parameters {
            all.push(sent(net, &part.messages, &|message| message.mentions(parameter)));
        }
        let mut outputs = Vec::new();
        for &output in &part.whole_outputs {
            outputs.push(sent(net, &part.whole_messages, &|message| message.binds(output)));
        }
        let is_finished = net.model.exprs.all(outputs);
        all.push(net.model.exprs.not(is_finished));
        conditions.push(net.model.exprs.all(all));
    }
    conditions
}

fn any_sent(net: &mut Net, messages: Vec<usize>) -> Expr {
    let first = messages.first().map_or("nothing", |&first| &net.protocol.messages[first].name);
    let name = format!("sent {first} or the like");
    let mark = net.mark(messages, || name);
    net.read(mark)
}
