//! Every type, field and method that emitted SARL names exists, and every call has the right arity.

use std::collections::{HashMap, HashSet};

use folkmoot_emit::File;
use regex::Regex;

/// From SARL 0.15.1 and the JDK: types that need no import, and types that do.
const IMPLICIT: &str =
    "Boolean Byte Character Class Double Float IllegalStateException Integer Long Object Short String";
const LIBRARY: &str = "io.sarl.api.core.Behaviors io.sarl.api.core.DefaultContextInteractions io.sarl.api.core.Initialize \
    io.sarl.api.core.Logging io.sarl.api.core.SpaceCreated io.sarl.lang.core.Behavior io.sarl.lang.core.SpaceID \
    io.sarl.lang.core.SpaceSpecification io.sarl.lang.core.util.MutableOptional java.util.HashMap java.util.HashSet \
    java.util.List java.util.UUID java.util.concurrent.atomic.AtomicReference";
/// The library's methods, by the type that has them. `agent` stands for all that agents and skills inherit.
const METHODS: [(&str, &str); 7] = [
    ("agent", "setSkill/1 setSkill/2"),
    ("Logging", "debug/1"),
    ("Behaviors", "wake/1 registerBehavior/1 unregisterBehavior/1"),
    ("MutableOptional", "get/0 set/1 isPresent/0"),
    ("HashSet", "add/1 contains/1"),
    ("HashMap", "containsKey/1 put/2 remove/1"),
    ("AtomicReference", "get/0 set/1"),
];

/// A top-level type.
#[derive(Default)]
struct Type {
    text: String,
    imports: Vec<String>,
    /// Each with its type.
    fields: HashMap<String, String>,
    /// As `name/arity`. A constructor is `new`, and a last parameter that repeats counts up to nine times.
    methods: HashSet<String>,
}

/// For each match, its groups.
pub fn matches(pattern: &'static str, text: &str) -> Vec<Vec<String>> {
    thread_local!(static COMPILED: std::cell::RefCell<HashMap<&'static str, Regex>> = Default::default());
    let groups = |found: regex::Captures| {
        found.iter().skip(1).map(|group| group.map_or("", |group| group.as_str()).into()).collect()
    };
    COMPILED.with_borrow_mut(|compiled| {
        compiled
            .entry(pattern)
            .or_insert_with(|| Regex::new(pattern).unwrap())
            .captures_iter(text)
            .map(groups)
            .collect()
    })
}

/// Without comments and escapes.
pub fn code(file: &File) -> String {
    let lines = file.text.lines().filter(|line| !line.trim_start().starts_with('/'));
    lines.map(|line| line.replace('^', "") + "\n").collect()
}

/// How many arguments the list has that `rest` starts with.
fn arity(rest: &str) -> usize {
    let (mut depth, mut count) = (0, 1);
    for letter in rest.chars().take_while(|_| rest.starts_with('(') && !rest.starts_with("()")) {
        match letter {
            '(' | '<' => depth += 1,
            ')' | '>' if depth == 1 => return count,
            ')' | '>' => depth -= 1,
            ',' if depth == 1 => count += 1,
            _ => {}
        }
    }
    0
}

/// The types of a project, by their full names.
fn declare(files: &[File]) -> HashMap<String, Type> {
    let mut types = HashMap::new();
    for file in files.iter().filter(|file| !file.path.ends_with(".xml")) {
        let (code, is_java) = (code(file), file.path.ends_with(".java"));
        let package = matches(r"^package ([\w.]+)", &code).remove(0).remove(0);
        let imports: Vec<_> = matches(r"(?m)^import ([\w.]+)", &code).concat();
        let heading = r"(?m)^(?:\w+ )*?(?:event|capacity|skill|behavior|agent|class|interface|enum) (\w+)((?:.*\{\n(?s:.*?)\n\})?)";
        for found in matches(heading, &code) {
            let mut declared = Type { imports: imports.clone(), ..Type::default() };
            for field in matches(r"(?m)^\tva[lr] (\w+) (?::|= new) (\w+)", &found[1]) {
                assert!(
                    declared.fields.insert(field[0].clone(), field[1].clone()).is_none(),
                    "{field:?} is there twice"
                );
            }
            let methods = match is_java {
                true => matches(r"(?m)^\t(?:\w[^(=\n]* )(\w+)(\(.*)", &found[1]),
                false => matches(r"(?m)^\t(?:\w+ )*?(?:(?:def|override) (\w+)|new )(.*)", &found[1]),
            };
            for method in methods {
                let (name, least) =
                    (if method[0].is_empty() { "new" } else { &method[0] }, arity(&method[1]));
                let counts = least..=least + if method[1].contains("...") { 8 } else { 0 };
                let is_new = counts.fold(true, |_, count| declared.methods.insert(format!("{name}/{count}")));
                assert!(is_new || name == "enact", "{name} is there twice");
            }
            if is_java {
                declared.methods.extend(
                    matches(r"(?m)^\t(\w+) \{", &found[1]).concat().iter().map(|name| format!("{name}/0")),
                );
                declared.methods.insert("values/0".into());
            } else {
                declared.text = found[1].clone();
            }
            assert!(
                types.insert(format!("{package}.{}", found[0]), declared).is_none(),
                "{} is there twice",
                found[0]
            );
        }
    }
    types
}

/// What does not resolve.
fn faults(files: &[File]) -> Vec<String> {
    let (types, mut faults) = (declare(files), Vec::new());
    for (full_name, own) in types.iter().filter(|(_, own)| !own.text.is_empty()) {
        let (package, text) = (
            full_name.rsplit_once('.').unwrap().0,
            own.text.split('"').step_by(2).collect::<Vec<_>>().join("0"),
        );
        let mut demand =
            |holds: bool, what: &str| faults.extend((!holds).then(|| format!("{full_name}: {what}")));
        let path = |name: &str| {
            let imported = own.imports.iter().find(|path| path.rsplit('.').next() == Some(name));
            imported.cloned().unwrap_or(format!("{package}.{name}"))
        };
        let exists = |name: &str| {
            types.contains_key(&path(name))
                || LIBRARY.split(' ').any(|known| known == path(name))
                || IMPLICIT.split(' ').any(|known| known == name)
        };
        let has = |name: &str, method: &str| {
            types.get(&path(name)).is_some_and(|found| found.methods.contains(method))
                || METHODS
                    .iter()
                    .any(|(owner, methods)| *owner == name && methods.split(' ').any(|known| known == method))
        };
        let used = matches(r"uses (.*)", &text).concat().join(", ");
        let used: Vec<_> = used.split(", ").filter(|name| !name.is_empty()).collect();
        let named = matches(r"(?m)(?: : |<|\bnew |^\ton |extends |implements |== )(\w+)", &text).concat();
        for name in named.iter().map(String::as_str).chain(used.iter().copied()) {
            demand(exists(name) || name == "boolean" || name == "void", name);
        }
        for found in matches(r"\bnew (\w+)(.*)", &text) {
            let constructor = format!("new/{}", arity(&found[1]));
            let has_default = |found: &Type| {
                constructor == "new/0" && !found.methods.iter().any(|method| method.starts_with("new/"))
            };
            demand(
                types
                    .get(&path(&found[0]))
                    .is_none_or(|made| has(&found[0], &constructor) || has_default(made)),
                &found[0],
            );
        }
        for found in matches(r"(?m)^\ton (\w+) \{\n((?s:.*?))\n\t\}", &text) {
            for field in matches(r"occurrence\.(\w+)", &found[1]).concat() {
                demand(
                    types.get(&path(&found[0])).is_some_and(|event| event.fields.contains_key(&field)),
                    &field,
                );
            }
        }
        for capacity in matches(r"^ implements (\w+)", &text).concat() {
            let overridden = matches(r"override (\w+)(.*)", &text)
                .into_iter()
                .map(|found| format!("{}/{}", found[0], arity(&found[1])));
            demand(
                types.get(&path(&capacity)).is_some_and(|found| found.methods == overridden.collect()),
                &capacity,
            );
        }
        for line in text.lines().filter(|line| line.starts_with("\t\t")) {
            for (at, _) in line.match_indices(|letter: char| letter.is_alphabetic()) {
                let (before, rest) = line.split_at(at);
                if before.ends_with(|letter: char| letter.is_alphanumeric() || "._".contains(letter))
                    || before.ends_with("new ")
                {
                    continue;
                }
                let (chain, after) = rest.split_at(
                    rest.find(|letter: char| !letter.is_alphanumeric() && !"._".contains(letter))
                        .unwrap_or(rest.len()),
                );
                let call = |name: &str| format!("{name}/{}", arity(after));
                match chain.split('.').collect::<Vec<_>>()[..] {
                    ["this", field] => demand(own.fields.contains_key(field), chain),
                    ["this", field, method] => {
                        demand(own.fields.get(field).is_some_and(|of| has(of, &call(method))), chain)
                    }
                    [class, member] if class == "Bindings" || class.ends_with("Role") => {
                        demand(has(class, &call(member)), chain)
                    }
                    [name]
                        if after.starts_with('(') || name.starts_with("canSend") || line.trim() == name =>
                    {
                        demand(
                            own.methods.contains(&call(name))
                                || used.iter().chain(&["agent"]).any(|of| has(of, &call(name))),
                            name,
                        )
                    }
                    _ => {}
                }
            }
        }
    }
    faults
}

#[test]
fn every_name_and_arity_resolves() {
    for (_, files) in crate::projects() {
        assert_eq!(faults(&files), [""; 0]);
    }
}

#[test]
fn damage_is_noticed() {
    let (_, files, _) = crate::generate("own.bspl", crate::FLEXIBLE);
    for (right, wrong) in [
        ("implements BProtocolCapacity", "implements ProtocolCapacity"),
        ("new Hint(this.id.get, ", "new Hint("),
        ("import java.util.concurrent.atomic.AtomicReference", ""),
        ("occurrence.items", "occurrence.item"),
        ("\t\twakeHintIfEnabled", "\t\twakeHint"),
        ("storeHint(occurrence.id, ", "storeHint("),
        ("this.note.isPresent", "this.notes.isPresent"),
        ("FlexibleRole.S", "FlexibleRole.T"),
        ("new HintEnabled", "new iEnabled"),
    ] {
        let damage = |file: &File| File { text: file.text.replace(right, wrong), ..file.clone() };
        assert!(!faults(&files.iter().map(damage).collect::<Vec<_>>()).is_empty(), "{wrong}");
    }
}
