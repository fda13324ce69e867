//! A Maven project in SARL for BSPL protocols: events, roles, a space, and for each role a capacity, a skill,
//! a behavior and an agent to fill in. It brings the small protocol API that this code calls.

mod agent;
mod names;
mod plan;
mod shared;
mod skill;
mod text;
mod types;

use folkmoot_bspl::Protocol;
use folkmoot_source::Diagnostics;
use names::Namer;
use plan::Plan;

use crate::File;

const API: [(&str, &str); 6] = [
    ("AbstractProtocolSpaceSpecification.java", include_str!("api/AbstractProtocolSpaceSpecification.java")),
    ("Bindings.java", include_str!("api/Bindings.java")),
    ("ProtocolRole.java", include_str!("api/ProtocolRole.java")),
    ("ProtocolSpace.java", include_str!("api/ProtocolSpace.java")),
    ("ProtocolEnactment.sarl", include_str!("api/ProtocolEnactment.sarl")),
    ("ProtocolEvents.sarl", include_str!("api/ProtocolEvents.sarl")),
];

/// The project for those of a file's protocols that are wanted. Each has a package of its own.
pub fn project(
    protocols: &[Protocol],
    is_wanted: impl Fn(&Protocol) -> bool,
    diagnostics: &mut Diagnostics,
) -> Vec<File> {
    let main = protocols.iter().find(|protocol| !protocol.is_referenced);
    let name =
        main.map(|main| main.name.to_lowercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), ""));
    let name = name.filter(|name| !name.is_empty()).unwrap_or_else(|| "protocols".into());
    let mut files =
        vec![File::new("pom.xml".into(), &include_str!("api/pom.xml").replace("@NAME@", &name), "", true)];
    files.extend(API.map(|(name, text)| File::new(path("folkmoot.protocol", name), text, "", false)));

    let mut packages = Namer::default();
    for protocol in protocols {
        let own = packages.claim(&names::identifier(&protocol.name).to_lowercase(), "protocol");
        let package = match &protocol.package {
            Some(package) if protocols.len() == 1 => names::package(package),
            Some(package) => format!("{}.{own}", names::package(package)),
            None => own,
        };
        if is_wanted(protocol) {
            files.extend(protocol_files(&Plan::new(protocol, package, diagnostics)));
        }
    }
    files
}

fn protocol_files(plan: &Plan) -> Vec<File> {
    let file = |name: String, text: &str, is_template| {
        File::new(path(&plan.package, &name), text, &plan.name, is_template)
    };
    let sarl = |name: String, body: text::Text, is_template| {
        file(name + ".sarl", &plan.sarl_file(body), is_template)
    };
    let mut files = vec![
        sarl(format!("{}Events", plan.name), shared::events(plan), false),
        file(format!("{}Role.java", plan.name), &shared::roles(plan), false),
        sarl(format!("{}SpaceSpecification", plan.name), shared::space_specification(plan), false),
    ];
    for role in &plan.roles {
        files.extend([
            sarl(format!("{}ProtocolCapacity", role.name), skill::capacity(plan, role), false),
            sarl(format!("{}ProtocolSkill", role.name), skill::skill(plan, role), false),
            sarl(format!("{}Behavior", role.name), agent::behavior(plan, role), false),
            sarl(format!("{}Agent", role.name), agent::template(plan, role), true),
        ]);
    }
    files
}

fn path(package: &str, name: &str) -> String {
    let language = if name.ends_with(".java") { "java" } else { "sarl" };
    format!("src/main/{language}/{}/{name}", package.replace('.', "/"))
}
