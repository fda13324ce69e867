//! The models with every order of events: a group for each role's emissions, and one for each delivery.

use folkmoot_model::{Expr, Group, PlayerId, Role, Update, VarId};

use super::net::{Net, assign, command};
use super::{Act, Script};
use crate::{Duty, Event};

/// With `may_wait`, a role that can send may instead wait until it next receives something.
pub fn lower(net: &mut Net, may_wait: bool) -> Script {
    let protocol = net.protocol;
    let complete = completion(net);
    net.model.labels.push(("complete".into(), complete));
    net.model.variables[..net.events.len()].iter_mut().for_each(|variable| variable.role = Role::Data);
    let waits = protocol.roles.iter().filter(|_| may_wait);
    let waits: Vec<VarId> =
        waits.map(|role| net.add_variable(format!("{} waits", role.name), Role::Data, 1)).collect();

    let (mut groups, mut script) = (Vec::new(), vec![Vec::new(); protocol.roles.len()]);
    for (index, role) in protocol.roles.iter().enumerate() {
        let owner = Some(PlayerId(index as u32));
        groups.push(Group { name: role.name.clone(), owner, guard: Expr::TRUE, commands: Vec::new() });
    }
    for (index, event) in net.events.clone().into_iter().enumerate() {
        let (role, guard) = (event.role(protocol), net.enabled(index));
        let updates = net.rules[index].sets.iter().map(|&mark| assign(mark, Expr::TRUE)).collect();
        let mut step = net.command(index, guard, updates);
        if let Event::Send(_) = event {
            groups[role].commands.push(step);
            script[role].push(vec![Act::Event(event)]);
        } else {
            step.updates.extend(waits.get(role).map(|&variable| Update { variable, value: Expr::FALSE }));
            groups.push(Group {
                name: step.name.clone(),
                owner: None,
                guard: Expr::TRUE,
                commands: vec![step],
            });
            script.push(vec![vec![Act::Event(event)]]);
        }
    }
    for (role, (&variable, group)) in waits.iter().zip(&mut groups).enumerate() {
        let is_waiting = net.model.read(variable);
        group.guard = net.model.exprs.not(is_waiting);
        let can_send = net.model.exprs.any(group.commands.iter().map(|send| send.guard));
        let wait = vec![Update { variable, value: Expr::TRUE }];
        group.commands.push(command(format!("{} waits", group.name), can_send, wait));
        script[role].push(vec![Act::Wait(role)]);
    }
    net.model.groups = groups;
    Script::Commands(script)
}

/// It reads only the events' own marks, so it adds no variable.
pub fn completion(net: &mut Net) -> Expr {
    let protocol = net.protocol;
    let outputs: Vec<_> =
        protocol.with_duty(Duty::Output).map(|output| net.any(protocol.binders(output))).collect();
    net.model.exprs.all(outputs)
}
