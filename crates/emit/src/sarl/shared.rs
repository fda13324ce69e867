//! What all the roles share: the events, the enumeration of roles and the space specification.

use super::names::escaped;
use super::plan::Plan;
use super::text::Text;

pub fn events(plan: &Plan) -> Text {
    let (mut text, visibility) = (Text::default(), plan.visibility());
    for (index, event) in plan.events.iter().enumerate() {
        let variants = (0..plan.messages.len()).filter(|&message| plan.messages[message].event == index);
        let variants: Vec<_> = variants
            .map(|at| format!("{}: {}", plan.protocol.route(at), plan.protocol.signature(at)))
            .collect();
        text.doc(variants.join("; "));
        let heading = format!("{visibility}event {}", escaped(&event.name));
        if event.parameters.is_empty() {
            text.line(heading);
        } else {
            text.block(heading, |text| {
                text.gap();
                text.lines(plan.typed(&event.parameters).iter().map(|field| format!("var {field}")));
                text.member(format!("new ({})", plan.typed(&event.parameters).join(", ")), |text| {
                    let fields = event.parameters.iter().map(|&at| &plan.parameters[at].field);
                    text.lines(fields.map(|field| format!("this.{field} = {field}")));
                });
            });
        }
        text.doc(format!("This agent may now send {}.", event.name));
        text.line(format!("{visibility}event {}Enabled", event.name));
    }
    for parameter in &plan.parameters {
        text.doc(format!("This agent now knows {}.", parameter.name));
        text.line(format!("{visibility}event {}", parameter.bound_event));
    }
    text
}

/// In Java, since SARL's enumerations cannot have bodies.
pub fn roles(plan: &Plan) -> String {
    let mut text = Text::default();
    text.line(format!("package {};", plan.package));
    text.gap();
    text.lines(["ProtocolRole", "ProtocolSpace"].map(|name| format!("import folkmoot.protocol.{name};")));
    text.lines(
        ["Agent", "Behavior", "Capacity", "Skill"].map(|name| format!("import io.sarl.lang.core.{name};")),
    );
    text.doc(format!("The roles of {}.", plan.name));
    let visibility = if plan.protocol.is_public { "public " } else { "" };
    text.block(format!("{visibility}enum {}Role implements ProtocolRole", plan.name), |text| {
        for (index, role) in plan.roles.iter().enumerate() {
            let (name, (least, most)) = (&role.name, role.players);
            let methods = [
                Some((
                    "Class<? extends Capacity> getProtocolCapacity()",
                    format!("{name}ProtocolCapacity.class"),
                )),
                Some((
                    "Skill getProtocolSkill(ProtocolSpace space)",
                    format!("new {name}ProtocolSkill(space)"),
                )),
                Some(("Behavior getProtocolBehavior(Agent agent)", format!("new {name}Behavior(agent)"))),
                (least > 1).then(|| ("int getMinCardinality()", least.to_string())),
                Some(("int getMaxCardinality()", most.to_string())),
            ];
            text.member(name, |text| {
                for (signature, result) in methods.into_iter().flatten() {
                    text.gap();
                    text.line("@Override");
                    text.block(format!("public {signature}"), |text| text.line(format!("return {result};")));
                }
            });
            text.source.insert(text.source.len() - 1, if index + 1 < plan.roles.len() { ',' } else { ';' });
        }
    });
    text.source
}

pub fn space_specification(plan: &Plan) -> Text {
    let (mut text, name) = (Text::default(), &plan.name);
    text.doc(format!("Each space of this kind holds one enactment of {name}."));
    text.block(
        format!("class {name}SpaceSpecification extends AbstractProtocolSpaceSpecification"),
        |text| {
            text.member("override getRoles : ProtocolRole[]", |text| text.line(format!("{name}Role.values")));
        },
    );
    text
}
