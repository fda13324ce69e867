//! The Java parts are compiled against stand-ins for SARL's types, and the space is run.
//!
//! This needs `javac` and `java`, of version 17 or later, on the PATH.

use std::process::Command;

use crate::resolution::{code, matches};

/// The signatures of SARL 0.15.1 that the Java parts use.
const STAND_INS: [(&str, &str); 14] = [
    ("io.sarl.lang.core.Address", "class Address { public Address(SpaceID space, java.util.UUID id) {} }"),
    ("io.sarl.lang.core.Agent", "class Agent {}"),
    ("io.sarl.lang.core.Behavior", "class Behavior {}"),
    ("io.sarl.lang.core.Capacity", "interface Capacity {}"),
    ("io.sarl.lang.core.Event", "class Event { public void setSource(Address source) {} }"),
    (
        "io.sarl.lang.core.EventListener",
        "interface EventListener { java.util.UUID getID(); void receiveEvent(Event event); }",
    ),
    ("io.sarl.lang.core.Skill", "class Skill {}"),
    (
        "io.sarl.lang.core.Space",
        "interface Space { SpaceID getSpaceID(); boolean isPseudoEmpty(java.util.UUID id); \
         int getNumberOfStrongParticipants(); int getNumberOfWeakParticipants(); \
         void forEachStrongParticipant(org.eclipse.xtext.xbase.lib.Procedures.Procedure1<? super java.util.UUID> each); \
         void forEachWeakParticipant(org.eclipse.xtext.xbase.lib.Procedures.Procedure1<? super java.util.UUID> each); }",
    ),
    ("io.sarl.lang.core.SpaceID", "class SpaceID { public java.util.UUID getID() { return null; } }"),
    (
        "io.sarl.lang.core.SpaceSpecification",
        "interface SpaceSpecification<S extends Space> { S create(SpaceID id, Object... all); }",
    ),
    (
        "io.sarl.lang.core.util.MutableOptional",
        "class MutableOptional<T> { public T get() { return null; } public boolean isPresent() { return false; } }",
    ),
    (
        "org.eclipse.xtext.xbase.lib.Procedures",
        "interface Procedures { interface Procedure1<P> { void apply(P p); } }",
    ),
    ("folkmoot.protocol.ProtocolReady", "class ProtocolReady extends io.sarl.lang.core.Event {}"),
    ("folkmoot.protocol.ProtocolCompleted", "class ProtocolCompleted extends io.sarl.lang.core.Event {}"),
];

/// B needs two players and takes five; the third joins late.
const TRIAL: &str = r#"class Trial {
    record Player(String name) implements io.sarl.lang.core.EventListener {
        public java.util.UUID getID() { return null; }
        public void receiveEvent(io.sarl.lang.core.Event event) { System.out.print(name + ":" + event.getClass().getSimpleName() + " "); }
    }
    public static void main(String[] arguments) {
        var space = new folkmoot.protocol.ProtocolSpace(new io.sarl.lang.core.SpaceID(), FlexibleRole.values());
        space.register(new Player("s"), FlexibleRole.S);
        space.register(new Player("b1"), FlexibleRole.B);
        space.register(new Player("b2"), FlexibleRole.B);
        space.emit(null, new io.sarl.lang.core.Event(), FlexibleRole.B);
        space.complete();
        space.complete();
        space.register(new Player("b3"), FlexibleRole.B);
        try { space.register(new Player("s2"), FlexibleRole.S); } catch (IllegalStateException full) { System.out.print("full"); }
    }
}"#;

#[test]
fn the_java_parts_compile_and_the_space_delivers() {
    let mut classes: std::collections::BTreeMap<String, String> = Default::default();
    let mut stand_in = |name: &str, body: &str| {
        classes.insert(
            name.replace('.', "/") + ".java",
            format!("package {}; public {body}", name.rsplit_once('.').unwrap().0),
        )
    };
    STAND_INS.iter().for_each(|(name, body)| _ = stand_in(name, body));
    stand_in("my.agent.tests.Trial", TRIAL);
    let files: Vec<_> = crate::projects().into_iter().flat_map(|(_, files)| files).collect();
    for code in files.iter().filter(|file| file.path.ends_with(".sarl") && !file.origin.is_empty()).map(code)
    {
        let package = &matches(r"^package (.*)", &code)[0][0];
        for found in matches(r"(?m)^(?:package )?(capacity|skill|behavior) (\w+)", &code) {
            let name = &found[1];
            let body = match found[0].as_str() {
                "capacity" => format!("interface {name} extends io.sarl.lang.core.Capacity {{}}"),
                "skill" => format!(
                    "class {name} extends io.sarl.lang.core.Skill {{ {name}(folkmoot.protocol.ProtocolSpace s) {{}} }}"
                ),
                _ => format!(
                    "class {name} extends io.sarl.lang.core.Behavior {{ {name}(io.sarl.lang.core.Agent a) {{}} }}"
                ),
            };
            stand_in(&format!("{package}.{name}"), &body);
        }
    }
    classes.extend(
        files
            .iter()
            .filter_map(|file| Some((file.path.strip_prefix("src/main/java/")?.into(), file.text.clone()))),
    );

    let folder = tempfile::tempdir().unwrap();
    for (path, text) in &classes {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let run = |command: &mut Command| {
        let output = command.current_dir(&folder).output().expect("this test needs a JDK on the PATH");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    run(Command::new("javac").args(["-encoding", "UTF-8", "-Xlint:all", "-Werror"]).args(classes.keys()));
    assert_eq!(
        run(Command::new("java").args(["-cp", ".", "my.agent.tests.Trial"])),
        "b1:ProtocolReady b2:ProtocolReady s:ProtocolReady b1:Event b2:Event b1:ProtocolCompleted \
         b2:ProtocolCompleted s:ProtocolCompleted b3:ProtocolReady b3:Event b3:ProtocolCompleted full"
    );
}
