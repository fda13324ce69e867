//! A role's capacity, and the skill that keeps its bindings and sends only what is viable.

use folkmoot_bspl::Duty;

use super::names::{capitalised, escaped};
use super::plan::{Parameter, Plan, Role};
use super::text::{Text, applied, conjunction};

pub fn capacity(plan: &Plan, role: &Role) -> Text {
    let mut text = Text::default();
    text.doc(format!("What a player of {} knows and may do in {}.", role.name, plan.name));
    text.block(format!("{}capacity {}ProtocolCapacity", plan.visibility(), role.name), |text| {
        for &at in &role.seen {
            let Parameter { name, accessor, type_name, .. } = &plan.parameters[at];
            text.doc(format!("Throws until {name} is known."));
            text.line(format!("def get{accessor} : {type_name}"));
            text.doc(match setting(plan, role, at) {
                Setting::Input => format!("Gives the input {name}."),
                Setting::Draft(message) => {
                    format!(
                        "Sends {}, if it is enabled and all its outs are set.",
                        plan.messages[message].stem
                    )
                }
                Setting::Refused => format!("Accepts only the value that {name} is known to have."),
            });
            text.line(format!("def set{accessor}(value : {type_name})"));
        }
        for &message in &role.sends {
            text.doc(format!(
                "Sends {} if it is enabled, and says whether it did.",
                plan.protocol.signature(message)
            ));
            text.line(format!("def {}", send_signature(plan, message)));
        }
        for &event in &role.receives {
            text.doc(format!(
                "For the role's behavior: takes in {}. Null is a parameter that it lacks.",
                plan.events[event].name
            ));
            text.line(format!("def {}", store_signature(plan, role, event)));
        }
        text.doc("For the role's behavior: wakes an event for each message that has become enabled.");
        text.line("def announce");
    });
    text
}

/// What a parameter's setter does with a new value.
enum Setting {
    Input,
    /// It keeps the value for this message. Until that is sent, the value is not known.
    Draft(usize),
    Refused,
}

fn setting(plan: &Plan, role: &Role, parameter: usize) -> Setting {
    let fills = |&&message: &&usize| {
        plan.messages[message].is_sent_by_setters && plan.messages[message].outs.contains(&parameter)
    };
    match role.sends.iter().find(fills) {
        _ if plan.protocol.parameters[parameter].duty == Duty::Input => Setting::Input,
        Some(&message) => Setting::Draft(message),
        None => Setting::Refused,
    }
}

fn send_signature(plan: &Plan, message: usize) -> String {
    let message = &plan.messages[message];
    applied(&format!("send{}", message.stem), plan.typed(&message.outs)) + " : boolean"
}

pub fn store_name(plan: &Plan, event: usize) -> String {
    format!("store{}", capitalised(&plan.events[event].name))
}

fn store_signature(plan: &Plan, role: &Role, event: usize) -> String {
    applied(&store_name(plan, event), plan.typed(&plan.received(role, event)))
}

pub fn skill(plan: &Plan, role: &Role) -> Text {
    let (mut text, name) = (Text::default(), &role.name);
    text.doc(format!(
        "Holds the bindings of one player of {name}, and sends only what {} allows.",
        plan.name
    ));
    text.block(
        format!("{}skill {name}ProtocolSkill implements {name}ProtocolCapacity", plan.visibility()),
        |text| {
            text.gap();
            text.line("uses Logging, Behaviors");
            fields(text, plan, role);
            text.member("new (protocolSpace : ProtocolSpace)", |text| {
                text.line("this.protocolSpace = protocolSpace")
            });
            role.seen.iter().for_each(|&parameter| accessors(text, plan, role, parameter));
            role.sends.iter().for_each(|&message| send(text, plan, message));
            role.receives.iter().for_each(|&event| store(text, plan, role, event));
            announce(text, plan, role);
            role.sends.iter().for_each(|&message| tests(text, plan, role, message));
            for Parameter { name, field, accessor, type_name, bound_event, .. } in
                role.seen.iter().map(|&at| &plan.parameters[at])
            {
                text.member(format!("private def bind{accessor}(value : {type_name})"), |text| {
                    text.block(format!("if (Bindings.isNew(this.{field}, value, \"{name}\"))"), |text| {
                        text.lines([format!("this.{field}.set(value)"), format!("wake(new {bound_event})")]);
                    });
                });
            }
        },
    );
    text
}

fn fields(text: &mut Text, plan: &Plan, role: &Role) {
    text.gap();
    text.line("val protocolSpace : ProtocolSpace");
    if !role.sends.is_empty() {
        text.lines(["sent", "announced"].map(|name| format!("val {name} = new HashSet<String>")));
    }
    let slot = |name: &str, at: usize| {
        format!("val {name} : MutableOptional<{}> = MutableOptional.empty", plan.parameters[at].type_name)
    };
    text.gap();
    text.lines(role.seen.iter().map(|&at| slot(&plan.parameters[at].field, at)));
    let drafted = role.seen.iter().filter(|&&at| matches!(setting(plan, role, at), Setting::Draft(_)));
    text.lines(drafted.map(|&at| slot(&plan.parameters[at].draft, at)));
}

fn accessors(text: &mut Text, plan: &Plan, role: &Role, parameter: usize) {
    let Parameter { name, field, accessor, draft, type_name, .. } = &plan.parameters[parameter];
    text.member(format!("override get{accessor} : {type_name}"), |text| {
        text.line(format!("this.{field}.get"))
    });
    text.member(format!("synchronized override set{accessor}(value : {type_name})"), |text| {
        text.line(format!("Bindings.require(value, \"{name}\")"));
        let if_new = format!("if (Bindings.isNew(this.{field}, value, \"{name}\"))");
        match setting(plan, role, parameter) {
            Setting::Input => text.lines([format!("bind{accessor}(value)"), "announce".into()]),
            Setting::Draft(message) => text.block(if_new, |text| {
                text.lines([
                    format!("this.{draft}.set(value)"),
                    format!("emit{}IfReady", plan.messages[message].stem),
                ]);
            }),
            Setting::Refused => text.block(if_new, |text| {
                text.line(format!("throw new IllegalStateException(\"Only a message can bind {name}\")"));
            }),
        }
    });
}

fn send(text: &mut Text, plan: &Plan, index: usize) {
    let (message, written) = (&plan.messages[index], &plan.protocol.messages[index]);
    let (stem, event) = (&message.stem, &plan.events[message.event]);
    let outs = || message.outs.iter().map(|&out| &plan.parameters[out]);
    text.member(format!("synchronized override {}", send_signature(plan, index)), |text| {
        text.lines(outs().map(|out| format!("Bindings.require({}, \"{}\")", out.field, out.name)));
        text.block(format!("if (!canSend{stem})"), |text| text.line("return false"));
        text.line(format!("this.sent.add(\"{stem}\")"));
        text.lines(outs().map(|out| format!("bind{}({})", out.accessor, out.field)));
        // A bare null could also fit the constructor that takes an event's source.
        let value = |&parameter: &usize| match written.carried().any(|carried| carried == parameter) {
            true => format!("this.{}.get", plan.parameters[parameter].field),
            false => format!("null as {}", plan.parameters[parameter].type_name),
        };
        text.line(format!(
            "val evt = new {}",
            applied(&escaped(&event.name), event.parameters.iter().map(value))
        ));
        let recipients: Vec<_> =
            written.recipients.iter().map(|&role| plan.constant(&plan.roles[role])).collect();
        text.line(format!("this.protocolSpace.emit(owner.ID, evt, {})", recipients.join(", ")));
        text.lines([format!("debug(\"Sent {}\")", event.name), "announce".into(), "return true".into()]);
    });
}

/// A message that contradicts what is known leaves nothing behind, and receiving never sends.
fn store(text: &mut Text, plan: &Plan, role: &Role, event: usize) {
    let parameters: Vec<_> = plan.received(role, event).into_iter().map(|at| &plan.parameters[at]).collect();
    text.member(format!("synchronized override {}", store_signature(plan, role, event)), |text| {
        let check = |Parameter { name, field, .. }: &&Parameter| {
            format!("Bindings.check(this.{field}, {field}, \"{name}\")")
        };
        text.lines(parameters.iter().map(check));
        text.lines(
            parameters.iter().map(|parameter| format!("bind{}({})", parameter.accessor, parameter.field)),
        );
        text.line("announce");
    });
}

fn announce(text: &mut Text, plan: &Plan, role: &Role) {
    text.member("synchronized override announce", |text| {
        text.lines(role.sends.iter().map(|&message| format!("wake{}IfEnabled", plan.messages[message].stem)));
        if role.can_see_completion {
            let outputs = plan
                .protocol
                .with_duty(Duty::Output)
                .map(|at| format!("this.{}.isPresent", plan.parameters[at].field));
            text.block(format!("if ({})", conjunction(outputs)), |text| {
                text.line("this.protocolSpace.complete")
            });
        }
    });
}

fn tests(text: &mut Text, plan: &Plan, role: &Role, index: usize) {
    let (message, stem) = (&plan.messages[index], &plan.messages[index].stem);
    // What the role can never come to know is always unknown.
    let demands =
        plan.protocol.messages[index].demands().filter(|demand| role.seen.contains(&demand.parameter()));
    let demands = demands.map(|demand| {
        format!(
            "{}this.{}.isPresent",
            if demand.wants_known() { "" } else { "!" },
            plan.parameters[demand.parameter()].field
        )
    });
    let viable = conjunction(std::iter::once(format!("!this.sent.contains(\"{stem}\")")).chain(demands));
    text.member(format!("private def canSend{stem} : boolean"), |text| text.line(viable));
    text.member(format!("private def wake{stem}IfEnabled"), |text| {
        text.block(format!("if (canSend{stem} && this.announced.add(\"{stem}\"))"), |text| {
            text.line(format!("wake(new {}Enabled)", plan.events[message.event].name));
        });
    });
    if message.is_sent_by_setters {
        let drafts = |member: &str| -> Vec<_> {
            message.outs.iter().map(|&out| format!("this.{}.{member}", plan.parameters[out].draft)).collect()
        };
        text.member(format!("private def emit{stem}IfReady : void"), |text| {
            text.block(format!("if ({})", conjunction(drafts("isPresent"))), |text| {
                text.line(applied(&format!("send{stem}"), drafts("get")));
            });
        });
    }
}
