//! `.mas2j` and `.jcm` files.

use folkmoot_agentspeak::Project;
use tempfile::TempDir;

use crate::{refusal, run};

/// Writes the files, and loads the first.
fn project(files: &[(&str, &str)]) -> (Project, TempDir) {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    (Project::new().file(folder.path().join(files[0].0)), folder)
}

const SHOW: &str = "+!show(X) <- .findall(B, b(B), L); .print(X, L).";

#[test]
fn a_mas2j_file_declares_agents_with_options() {
    let text = r#"MAS demo { infrastructure: Local(pool, 2)
        agents: one show.asl [beliefs="b(1), b(2)", goals="show(\"x\")"] at "host";
                many lib/show.asl [goals="show(y)"] #2;
                show [goals="show(z)", verbose=0];
        aslSourcePath: "lib"; }"#;
    let (project, _folder) = project(&[("demo.MAS2J", text), ("lib/show.asl", SHOW)]);
    assert_eq!(run(project).lines, ["[one] x[2,1]", "[many1] y[]", "[many2] y[]", "z[]"]);
}

#[test]
fn a_jcm_file_takes_lists_by_line_or_comma_and_uses_others() {
    let text =
        "mas demo uses base {\n agent one : show.asl {\n beliefs: b( 1 )\n b(2), b(3)\n goals: show(x)\n }
        agent pair : show.asl { instances: p, q\n goals: show(y) }\n agent show { beliefs: b(4) }\n}";
    let base = "mas base { agent show { goals: show(z) } }";
    let (project, _folder) = project(&[("demo.jcm", text), ("base.jcm", base), ("src/agt/show.asl", SHOW)]);
    assert_eq!(run(project).lines, ["[one] x[3,2,1]", "[p] y[]", "[q] y[]", "[show] z[4]"]);
}

#[test]
fn includes_are_found_beside_their_file_and_take_a_namespace() {
    let main = r#"{ include("lib/outer.asl", n) } !a. +!a <- !n::show(1); .include("lib/inner.asl", m); !m::show(2)."#;
    let (project, _folder) = project(&[
        ("a.asl", main),
        ("lib/outer.asl", "{ include(\"inner.asl\") } b(5)."),
        ("lib/inner.asl", "b(6). +!show(X) <- ?b(B); .print(X, B, this_ns)."),
    ]);
    assert_eq!(run(project).of("a"), ["16n", "26m"]);
}

#[test]
fn a_saved_agent_loads_again() {
    let main = r#"said("a \"b\"\n"). r(X) :- said(X). !a. +!a <- .save_agent("copy.asl", [b]); .create_agent(c, "copy.asl").
        +!b <- if (r(X)) { .print(.length(X)); .print(ok) }."#;
    let (project, _folder) = project(&[("a.asl", main)]);
    assert_eq!(run(project).lines, ["[c] 6", "[c] ok"]);
}

#[test]
fn whatever_needs_java_is_refused_by_name() {
    let mas2j = "MAS m { environment: farm.World(3) agents: a agentArchClass my.Arch beliefBaseClass my.Base(\"x\"); }";
    let jcm = "mas m { agent a { ag-class: my.Agent }\n workspace w { artifact c : tools.Counter(1) }\n organisation firm : o.xml { group g : h } }";
    for (file, text, names) in [
        ("m.mas2j", mas2j, ["farm.World", "my.Arch", "my.Base"]),
        ("m.jcm", jcm, ["my.Agent", "tools.Counter", "firm"]),
    ] {
        let (project, _folder) = project(&[(file, text), ("a.asl", "")]);
        let report = refusal(project);
        assert!(
            names.iter().all(|name| report.contains(&format!("`{name}`")))
                && report.contains("folkmoot::agents"),
            "{report}"
        );
    }
}

#[test]
fn the_faults_of_a_project_are_all_reported() {
    let text = "MAS m { agents:\n a b;\n missing;\n a; a;\n a [verbose=9] #99999999999; }";
    let (project, _folder) = project(&[("m.mas2j", text), ("a.asl", "")]);
    let report = refusal(project);
    for part in
        ["m.mas2j:2:4", "cannot find `missing.asl`", "two agents named `a`", "cannot be `9`", "at most"]
    {
        assert!(report.contains(part), "{part} in {report}");
    }
}

/// The agents that a node starts, and the nodes that it expects.
fn placed(project: Project) -> (String, String) {
    let system = folkmoot_runtime::System::default();
    let started = project.start(&system).unwrap();
    (system.agents().join(" "), started.other_nodes().join(" "))
}

#[test]
fn a_node_starts_only_its_own_agents() {
    let jcm = "mas m { agent a : x.asl  agent b : x.asl { node: east instances: 2 } }";
    let mas2j = r#"MAS m { agents: a x.asl; b x.asl #2 at "east"; }"#;
    for file in [("m.jcm", jcm), ("m.mas2j", mas2j)] {
        let check = |change: fn(Project) -> Project, agents: &str, nodes: &str| {
            let (project, _folder) = project(&[file, ("x.asl", "")]);
            assert_eq!(project.name(), Some("m"));
            assert_eq!(placed(change(project)), (agents.into(), nodes.into()));
        };
        check(|project| project, "a b1 b2", "");
        check(|project| project.node("main"), "a", "east");
        check(|project| project.node("east"), "b1 b2", "main");
        check(|project| project.node("west").place("*", "west").place("b2", "west"), "a b2", "east");
        check(|project| project.node("main").place("b", "main"), "a b1 b2", "");
    }
}

#[test]
fn a_slip_in_a_placement_is_refused() {
    let two = || Project::new().agent("ann", "").agent("bob", "");
    assert_eq!(placed(two().node("any")).0, "ann bob");
    assert!(refusal(two().node("main").place("bbo", "east")).contains("no agent `bbo` to place"));
    assert!(refusal(two().node("est").place("bob", "east")).contains("no agent is placed on the node `est`"));
}
