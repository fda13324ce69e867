//! The manual is run, page by page, in a folder that holds a copy of `examples`.
//!
//! | code block | is |
//! |---|---|
//! | `console` | run by a shell, and must print what it shows. `...` stands for any lines, `[..]` for any text |
//! | `sh` | searched for `folkmoot` commands, which must reach a result. One that needs a server must only be understood |
//! | a language and a file name | saved under that name |
#![cfg(unix)]

use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::script;

const NEEDS_A_SERVER: [&str; 3] = ["--nats", "--xmpp", "--body"];

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let paths =
        [root.to_owned(), root.join("docs")].into_iter().flat_map(|folder| folder.read_dir().unwrap());
    let paths =
        paths.map(|entry| entry.unwrap().path()).filter(|path| path.extension() == Some("md".as_ref()));
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

/// The label and the text of each code block. An indented one counts as `sh`.
fn blocks(page: &str) -> Vec<(String, String)> {
    let (mut blocks, mut events) = (Vec::new(), Parser::new(page));
    while let Some(event) = events.next() {
        let Event::Start(Tag::CodeBlock(kind)) = event else { continue };
        let label = if let CodeBlockKind::Fenced(label) = kind { label.to_string() } else { "sh".into() };
        blocks.push((label, text_until(&mut events, |end| end == TagEnd::CodeBlock)));
    }
    blocks
}

fn text_until(events: &mut Parser, is_end: impl Fn(TagEnd) -> bool) -> String {
    let inside = events.take_while(|event| !matches!(event, Event::End(end) if is_end(*end)));
    inside
        .filter_map(|event| {
            if let Event::Text(text) | Event::Code(text) = event { Some(text.to_string()) } else { None }
        })
        .collect()
}

/// A shell script for the page, and what it is to print.
fn session(page: &str) -> (String, String) {
    let quoted = |text: &str| shlex::try_quote(text).unwrap().into_owned();
    let (mut commands, mut expected) = (String::new(), String::new());
    for (label, text) in blocks(page) {
        match label.split_once(' ') {
            Some((_, name)) => {
                commands += &format!("mkdir -p \"$(dirname {name})\"; printf %s {} > {name}\n", quoted(&text))
            }
            None if label == "console" => {
                for line in text.lines().filter(|line| line.starts_with("$ ")) {
                    commands += &format!(
                        "printf '%s\\n' {}; (exit $status)\n{}\nstatus=$?\n",
                        quoted(line),
                        &line[2..]
                    );
                }
                expected += &text;
            }
            None if label == "sh" => {
                for line in text.replace("\\\n", " ").replace("cargo run --release --", "folkmoot").lines() {
                    let line = line.split(" #").next().unwrap().trim_end_matches([' ', '&']);
                    let help =
                        if NEEDS_A_SERVER.iter().any(|option| line.contains(option)) { "--help" } else { "" };
                    if line.starts_with("cd examples")
                        || line.split(' ').find(|word| !word.contains('=')) == Some("folkmoot")
                    {
                        let complaint = format!("printf '%s\\n' {}; cat \"$HOME/log\"", quoted(line));
                        commands += &format!(
                            "{{ {line} {help}; }} > \"$HOME/log\" 2>&1 || [ $? = 10 ] || {{ {complaint}; }}\n"
                        );
                    }
                }
            }
            None => {}
        }
    }
    (commands, expected)
}

#[test]
fn the_commands_do_what_the_pages_say() {
    let mut differences = String::new();
    for (path, page) in pages() {
        let ((commands, expected), folder) = (session(&page), tempfile::tempdir().unwrap());
        let examples = shlex::try_quote(concat!(env!("CARGO_MANIFEST_DIR"), "/examples")).unwrap();
        let start =
            format!("exec 2>&1; status=0; HOME=$PWD; PATH=\"$(dirname \"$0\"):$PATH\"; cp -R {examples} .\n");
        let printed = script(folder.path(), &(start + &commands)).out;
        let comparison = snapbox::Assert::new().normalize_paths(false).try_eq(
            Some(&path.display()),
            printed.into(),
            expected.into(),
        );
        differences.extend(comparison.err().map(|difference| format!("{difference}\n")));
    }
    assert!(differences.is_empty(), "{differences}");
}

#[test]
fn links_lead_somewhere() {
    let anchors = |page: &str| {
        let (mut anchors, mut events) = (Vec::new(), Parser::new(page));
        while events.any(|event| matches!(event, Event::Start(Tag::Heading { .. }))) {
            let title = text_until(&mut events, |end| matches!(end, TagEnd::Heading(_))).to_lowercase();
            anchors.push(
                title
                    .replace(' ', "-")
                    .replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), ""),
            );
        }
        anchors
    };
    for (path, page) in pages() {
        for event in Parser::new(&page) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event else {
                continue;
            };
            let (file, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_anchor =
                || anchors(&std::fs::read_to_string(&target).unwrap()).iter().any(|found| found == anchor);
            assert!(
                file.contains("://") || target.exists() && (anchor.is_empty() || has_anchor()),
                "{}: {dest_url}",
                path.display()
            );
        }
    }
}
