//! What `gen sarl` emits, checked without a SARL compiler.

mod conditions;
mod java;
mod resolution;

use folkmoot_bspl::Protocol;
use folkmoot_emit::{File, sarl};
use folkmoot_source::{Diagnostics, Sources};

/// Keywords, inherited members, names that collide, variants, multicast, `nil`, and a message with no `out`.
const AWKWARD: &str = "agent-talk {
  roles agent, class, Protocol
  parameters out ID key, out package: String, out results-id: Int
  private resultsId, space, source, Source, sent, 2nd
  agent -> class, Protocol: event[out ID, out package]
  class -> agent: String[in ID, in package, nil space, out results-id, out source]
  class -> agent: String[in ID, in space, out results-id, out Source]
  Protocol -> class: on[in ID, out space, out resultsId, out sent, out 2nd]
  Protocol -> agent: ping[in ID]
}";

const FLEXIBLE: &str = "package my.^agent.tests
import java.util.List
package protocol Flexible {
  role B [2..5], S
  parameter in id : long key, out items : List<String>, price : double, opt note : char
  B -> S : Ask [id, out items, opt note]
  S -> B : Offer [id, in items, price]
  S -> B : Hint [in id, out note]
}";

fn generate(name: &str, text: &str) -> (Vec<Protocol>, Vec<File>, Diagnostics) {
    let (mut sources, mut diagnostics) = (Sources::new(), Diagnostics::new());
    let file = sources.add(name, text);
    let protocols = folkmoot_bspl::read(&sources, file, &mut diagnostics).unwrap_or_default();
    let files = sarl::project(&protocols, |_| true, &mut diagnostics);
    (protocols, files, diagnostics)
}

/// The examples and the awkward protocols, or the well-formed files that `PROTOCOL_FOLDER` holds.
fn projects() -> Vec<(Vec<Protocol>, Vec<File>)> {
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/protocols");
    let folder = std::env::var("PROTOCOL_FOLDER").unwrap_or(examples.into());
    let paths = std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let mut texts: Vec<_> =
        paths.map(|path| (path.display().to_string(), std::fs::read_to_string(path).unwrap())).collect();
    texts.extend([AWKWARD, FLEXIBLE].map(|text| ("own.bspl".into(), text.into())));
    let projects =
        texts.iter().map(|(name, text)| generate(name, text)).map(|(protocols, files, _)| (protocols, files));
    let projects: Vec<_> = projects.filter(|(protocols, _)| !protocols.is_empty()).collect();
    assert!(folder != examples || projects.len() == texts.len());
    projects
}

#[test]
fn the_files_of_a_small_protocol() {
    let (_, files, _) = generate("Relay.bspl", include_str!("../../../../examples/protocols/relay.bspl"));
    let is_shown = |file: &&File| {
        !file.origin.is_empty() && !file.path.contains("/Clinic") && !file.path.contains("/Doctor")
    };
    let paths: String = files.iter().map(|file| file.path.clone() + "\n").collect();
    let texts = files.iter().filter(is_shown).map(|file| format!("\n==== {}\n{}", file.path, file.text));
    insta::assert_snapshot!(paths + &texts.collect::<String>());
}

#[test]
fn awkward_names_are_escaped_and_collisions_are_reported() {
    let (_, files, diagnostics) = generate("own.bspl", AWKWARD);
    let all: String = files.iter().map(|file| file.text.as_str()).collect();
    for expected in [
        "event ^event {",
        "var ^space : Object",
        "def getIDValue",
        "var packageValue : String",
        "agentTalkRole.^agent",
    ] {
        assert!(all.contains(expected), "{expected}");
    }
    let renamed = diagnostics.iter().filter(|found| found.code == "renamed");
    assert!(
        renamed.map(|found| &found.message).any(|message| message.starts_with("`resultsId` is `resultsId2`"))
    );
}
