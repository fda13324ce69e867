//! The three surface forms, and the checks of well-formedness.

use folkmoot_bspl::{Duty, Protocol};
use folkmoot_source::{Diagnostics, Severity, Sources};

/// The protocols, and each diagnostic as `severity code: the text that it points at`.
fn read(text: &str) -> (Option<Vec<Protocol>>, Vec<String>) {
    let (mut sources, mut diagnostics) = (Sources::new(), Diagnostics::new());
    let file = sources.add("folder/Notes.bspl", text);
    let protocols = folkmoot_bspl::read(&sources, file, &mut diagnostics);
    assert_eq!(protocols.is_none(), diagnostics.has_errors(), "{text}");
    let line = |found: folkmoot_source::Diagnostic| {
        let severity = if found.severity == Severity::Error { "error" } else { "warning" };
        format!("{severity} {}: {}", found.code, sources.excerpt(found.span.expect("it has a place")))
    };
    (protocols, diagnostics.into_iter().map(line).collect())
}

fn messages(text: &str) -> Vec<String> {
    let (protocols, found) = read(text);
    let protocol = &protocols.unwrap_or_else(|| panic!("{found:?}"))[0];
    (0..protocol.messages.len())
        .map(|at| format!("{}: {}", protocol.route(at), protocol.signature(at)))
        .collect()
}

#[test]
fn one_protocol_reads_the_same_however_it_is_spelt() {
    for text in [
        "P {\n roles A, B\n parameters out id key, out x\n A -> B: m[out id, out x]\n}",
        "protocol P{roles A,B parameters out key id,out x A->B m[out id,out x]}",
        "P { # note\r\n roles A, B\r\n parameters out id: Int key, out x: List<String>\r\n A ↦ B: m[out id, out x,] }",
        r"P { $\role$ A, B $\param$ out $\msf{id}$ key, out x A $\mapsto$ B: m[out id, out x] }",
        "package a.b; import c.*\npublic protocol P { role A [2], B /* note */ parameter id : int key, \
         ^x : Map<A, ? extends B>[] A -> out B : m [out id key, out x] }",
    ] {
        assert_eq!(messages(text), ["A -> B: m[out id key, out x]"], "{text}");
    }
}

#[test]
fn keywords_are_whole_words_and_not_reserved() {
    let text = "P {\n roles A\n parameters out key key\n private in-flight, private\n A -> A: in[out key, out in-flight, nil private]\n}";
    assert_eq!(messages(text), ["A -> A: in[out key key, out in-flight, nil private]"]);
}

#[test]
fn references_rename_number_and_keep_private_parameters_apart() {
    let text = "Top {\n roles A, B, C\n parameters out id key\n A -> B, C: go[out id]\n A -> B: go[in id]\n \
        Two words(B, A | id)\n Two words(C, A, id)\n}\n\
        Two words {\n roles X, Y\n parameters in k key\n private p\n X -> Y: say[in k, out p]\n}";
    let expected = [
        "A -> B, C: go[out id key]",
        "A -> B: go2[in id key]",
        "B -> A: Two words/say[in id key, out Two words/p]",
        "C -> A: Two words2/say[in id key, out Two words2/p]",
    ];
    assert_eq!(messages(text), expected);
    assert_eq!(read(text).0.unwrap()[0].messages[3].schema, "Two words2/say");
}

#[test]
fn any_and_opt_make_variants() {
    let text = "P { role A parameter in id key, x, opt y A -> A : m [id, x, opt y] }";
    let expected = [
        "A -> A: m(out x, in y)[in id key, out x, in y]",
        "A -> A: m(out x, nil y)[in id key, out x, nil y]",
        "A -> A: m(in x, in y)[in id key, in x, in y]",
        "A -> A: m(in x, nil y)[in id key, in x, nil y]",
    ];
    assert_eq!(messages(text), expected);
}

#[test]
fn the_bare_notation_infers_roles_inputs_and_outputs() {
    let protocol = &read("a : String\nb : int\nR → S : M [in a out b]").0.unwrap()[0];
    let duties: Vec<_> = protocol.parameters.iter().map(|parameter| parameter.duty).collect();
    assert_eq!(
        (&*protocol.name, protocol.roles.len(), duties),
        ("Notes", 2, vec![Duty::Input, Duty::Output])
    );
}

#[test]
fn faults_of_the_python_dialect_are_located() {
    let callee = "Q {\n roles X\n parameters in k key\n X -> X: q[in k]\n}";
    for (parameters, items, expected) in [
        ("", "A -> B, Z: n[in id, in typo]", &["error unknown-name: Z", "error unknown-name: typo"][..]),
        ("", "A -> B: n[in id, out id]", &["error duplicate-name: id"]),
        ("", "A -> B: m[in id]\n A -> B: m2[in id]", &["error duplicate-name: m2"]),
        ("", "A -> B: n[in id, x]", &["warning adornment: x"]),
        ("", "A -> B: n[in id, opt x]", &["error adornment: x"]),
        ("", "A -> B: n[in x]", &["error key: n"]),
        ("", "R(A, id)\n Q(A)", &["error unknown-name: R", "error arity: Q"]),
        ("", "Q(A, out id)", &["warning adornment: id"]),
        ("", "P(A, B, id, x)", &["error recursion: P"]),
        ("", "A -> B n[in id\n A -> : o[in id]", &["error syntax: A", "error syntax: :"]),
        (", out y", "A -> B: n[in id, in y]", &["error unbound-output: y"]),
        (", in y key", "A -> B: n[in id, out y]", &["error bound-input: n"]),
        ("\n private x, y", "", &["warning duplicate-name: x", "warning unused: y"]),
    ] {
        let text = format!(
            "P {{\n roles A, B\n parameters out id key, out x{parameters}\n A -> B: m[out id, out x]\n {items}\n}}\n{callee}"
        );
        assert_eq!(read(&text).1, expected, "{text}");
    }
    assert_eq!(read(&format!("{callee}\n{callee}")).1, ["error duplicate-name: Q"]);
    assert_eq!(read("P {\n roles A\n parameters out x\n A -> A: m[out x]\n}").1, ["error key: P"]);
    assert_eq!(read("// nothing").1, ["error syntax: "]);
}

#[test]
fn faults_of_the_sarl_dialect_are_located() {
    for (roles, parameters, messages, expected) in [
        (
            ", A, C [3..2]",
            "",
            "",
            &["warning duplicate-name: A", "warning unused: C", "warning cardinality: [3..2]"][..],
        ),
        ("", "parameter x : int", "", &["error duplicate-name: x"]),
        ("", "parameter out y : int", "", &["error unused: y"]),
        ("", "private out y : int", "A -> B : n [out y]", &["error modifier: y"]),
        ("", "private y", "A -> B : n [in y]", &["warning no-type: y", "error unbound-output: y"]),
        ("", "", "A -> B : n [in x key]", &["error key: x"]),
        ("", "", "A -> B : n [in out x, in in id]", &["error modifier: out", "warning modifier: in"]),
        ("", "", "A -> B : m [in x]", &["warning variant: m", "warning variant: m"]),
        ("", "", "A -> B : not-java", &["error syntax: not-java"]),
    ] {
        let text = format!(
            "package p\nP {{\n role A, B{roles}\n parameter id : int key, x : int\n {parameters}\n A -> B : m [out id, out x]\n {messages}\n}}"
        );
        assert_eq!(read(&text).1, expected, "{text}");
    }
    assert_eq!(read("P {}").1.iter().filter(|line| *line == "error incomplete: P").count(), 4);
}

#[test]
fn an_expansion_that_explodes_is_refused() {
    let level = |at: usize| {
        format!("L{at} {{\n roles A\n parameters in k key\n L{0}(A, k)\n L{0}(A, k)\n}}\n", at + 1)
    };
    let text =
        (0..60).map(level).collect::<String>() + "L60 {\n roles A\n parameters in k key\n A -> A: m[in k]\n}";
    assert!(read(&text).1[0].starts_with("error limit"));
}

#[test]
fn no_prefix_of_an_example_panics() {
    for text in [
        include_str!("../../../../examples/protocols/purchase.bspl"),
        include_str!("../../../../examples/protocols/contract-net.bspl"),
    ] {
        let accepted = (0..=text.len()).filter(|&end| read(&text[..end]).0.is_some()).count();
        assert!((1..=2).contains(&accepted), "only the whole file is well-formed");
    }
}
