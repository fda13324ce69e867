//! A role's behavior, which feeds its skill, and the agent that the user fills in.

use std::collections::BTreeSet;

use folkmoot_bspl::Duty;

use super::names::escaped;
use super::plan::{Plan, Role};
use super::skill::store_name;
use super::text::{Text, applied};

pub fn behavior(plan: &Plan, role: &Role) -> Text {
    let (mut text, name) = (Text::default(), &role.name);
    text.doc(format!("Hands what a player of {name} receives to its skill."));
    text.block(format!("{}behavior {name}Behavior", plan.visibility()), |text| {
        text.gap();
        text.line(format!("uses {name}ProtocolCapacity"));
        text.member("on ProtocolReady", |text| text.line("announce"));
        for &event in &role.receives {
            let values = plan
                .received(role, event)
                .into_iter()
                .map(|at| format!("occurrence.{}", plan.parameters[at].field));
            let call = applied(&store_name(plan, event), values);
            text.member(format!("on {}", escaped(&plan.events[event].name)), |text| text.line(call));
        }
    });
    text
}

pub fn template(plan: &Plan, role: &Role) -> Text {
    let (mut text, name, constant) = (Text::default(), &role.name, plan.constant(role));
    let specification = format!("{}SpaceSpecification", plan.name);
    let (advice, heading, space) = match role.starts {
        true => (
            " It creates the space, so start it once the others are running.",
            "on Initialize".into(),
            &*specification,
        ),
        false => (
            "",
            format!("on SpaceCreated [it.spaceID.spaceSpecification == {specification}]"),
            "occurrence.spaceID",
        ),
    };
    text.doc(format!("Plays {name} in {}.{advice}", plan.name));
    text.block(format!("agent {name}Agent"), |text| {
        text.gap();
        text.line(format!("uses ProtocolEnactment, {name}ProtocolCapacity"));
        text.gap();
        text.line("val protocolSpace = new AtomicReference<ProtocolSpace>");
        text.member(heading, |text| {
            text.line("setSkill(new ProtocolEnactmentSkill)");
            text.line(format!("this.protocolSpace.set(enact({space}, {constant}))"));
        });
        inputs(text, plan, role);
        let events: BTreeSet<_> = role.sends.iter().map(|&message| plan.messages[message].event).collect();
        for event in events {
            text.member(format!("on {}Enabled", plan.events[event].name), |text| {
                role.sends
                    .iter()
                    .filter(|&&at| plan.messages[at].event == event)
                    .for_each(|&at| offer(text, plan, at));
            });
        }
        text.member("on ProtocolCompleted", |text| {
            text.line("// TODO: Leave the protocol once nothing more is expected.");
            text.line(format!("// leave(this.protocolSpace.get, {constant})"));
        });
    });
    text
}

fn inputs(text: &mut Text, plan: &Plan, role: &Role) {
    let inputs: Vec<_> = plan.protocol.with_duty(Duty::Input).map(|input| &plan.parameters[input]).collect();
    if !inputs.is_empty() && !role.sends.is_empty() {
        text.member("on ProtocolReady", |text| {
            text.line("// TODO: Give the protocol's inputs. Every role must give the same values.");
            let same_for_all = |placeholder: &str, type_name: &str| match type_name {
                "UUID" => "new UUID(0L, 0L)".into(),
                _ => placeholder.replace("UUID.randomUUID.toString", "\"\""),
            };
            text.lines(inputs.iter().map(|input| {
                format!("set{}({})", input.accessor, same_for_all(input.placeholder, &input.type_name))
            }));
        });
    }
}

fn offer(text: &mut Text, plan: &Plan, message: usize) {
    let message = &plan.messages[message];
    let outs: Vec<_> = message.outs.iter().map(|&out| &plan.parameters[out]).collect();
    let names = outs.iter().map(|out| out.name.as_str()).collect::<Vec<_>>().join(", ");
    if message.is_sent_by_setters {
        text.line(format!("// TODO: Choose {names}. The message goes once all are set."));
        text.lines(outs.iter().map(|out| format!("set{}({})", out.accessor, out.placeholder)));
    } else {
        let choice = if outs.is_empty() { String::new() } else { format!(", and choose {names}") };
        text.line(format!("// TODO: Decide whether to send it{choice}."));
        text.line(applied(&format!("send{}", message.stem), outs.iter().map(|out| out.placeholder.into())));
    }
}
