//! `gen asl` on protocols.

use std::path::{Path, PathBuf};

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::conformance::{enact, is_safe_and_live, read};
use crate::{SALE, folder_with, folkmoot};

fn protocol_files(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let expand = |path: PathBuf| if path.is_dir() { protocol_files(&path) } else { vec![path] };
    paths
        .into_iter()
        .flat_map(expand)
        .filter(|path| path.extension().is_some_and(|kind| kind == "bspl"))
        .collect()
}

/// Gives the number of protocols that were enacted.
fn enact_all(folder: &Path, seeds: u64) -> usize {
    let (mut protocols, mut messages, mut failures) = (0, 0, Vec::new());
    for path in protocol_files(folder) {
        let (name, text) = (path.display().to_string(), std::fs::read_to_string(&path).unwrap());
        for protocol in read(&name, &text).iter().filter(|protocol| is_safe_and_live(protocol)) {
            protocols += 1;
            match enact(protocol, seeds) {
                Ok(emitted) => messages += emitted,
                Err(problem) => failures.push(format!("{name}: {}: {problem}", protocol.name)),
            }
        }
    }
    println!("{protocols} safe and live protocols, {seeds} seeds each, {messages} messages");
    assert!(failures.is_empty(), "{} failed:\n{}", failures.len(), failures.join("\n\n"));
    protocols
}

#[test]
fn the_examples_are_enacted_as_the_verifier_allows() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    assert!(enact_all(&root.join("examples/protocols"), 25) >= 4);
    assert_eq!(enact_all(&root.join("tests/enact/protocols"), 100), 7);
}

#[test]
#[ignore = "takes a folder of protocols from BSPL_CORPUS"]
fn a_corpus_is_enacted_as_the_verifier_allows() {
    assert!(enact_all(Path::new(&std::env::var("BSPL_CORPUS").unwrap()), 100) > 0);
}

#[test]
fn random_protocols_are_enacted_as_the_verifier_allows() {
    let (mut random, mut enacted) = (Xoshiro256PlusPlus::seed_from_u64(1), 0);
    while enacted < 40 {
        let mut text = String::from("P { roles A, B, C parameters out id key, out a private b, c, d\n");
        text += "A -> B, C: start[out id key, out d]\n";
        for message in 0..random.random_range(2..6) {
            let route = ["A -> B", "B -> A", "B -> C", "C -> A, B", "C -> A"][random.random_range(0..5)];
            let adornments = ["in", "out", "out", "nil", "", "", "", ""];
            let arguments = ["a", "b", "c", "d"].map(|name| match adornments[random.random_range(0..8)] {
                "" => String::new(),
                adornment => format!(", {adornment} {name}"),
            });
            text += &format!("{route}: m{message}[in id key{}]\n", arguments.concat());
        }
        for protocol in
            read("p.bspl", &(text.clone() + "}")).iter().filter(|protocol| is_safe_and_live(protocol))
        {
            enact(protocol, 10).unwrap_or_else(|problem| panic!("{text}\n{problem}"));
            enacted += 1;
        }
    }
}

#[test]
fn a_generated_project_runs_and_keeps_edits() {
    let folder = folder_with(&[("sale.bspl", SALE)]);
    let run = |arguments| folkmoot(folder.path(), arguments);
    assert_eq!(
        run("gen asl sale.bspl -o out/shop"),
        (0, "wrote 3 of 3 files in out/shop\n".into(), String::new())
    );
    let (status, output, warnings) = run("run out/shop/sale.jcm --virtual-time");
    let complete = r#"complete: sale("buyer-1","item","price","decision")"#;
    assert_eq!(
        (status, output, warnings),
        (0, format!("[buyer] {complete}\n[seller] {complete}\n"), String::new())
    );

    let seller = folder.path().join("out/shop/seller.asl");
    let edited = std::fs::read_to_string(&seller).unwrap().replace("\"price\"", "4");
    std::fs::write(&seller, &edited).unwrap();
    assert!(run("gen asl sale.bspl -o out/shop").1.starts_with("kept your out/shop/seller.asl\n"));
    assert!(run("run out/shop/sale.jcm").1.contains(r#""item",4,"#));

    for (protocol, caveat) in [
        (SALE.replace("in item, out price", "out price, in item"), "seller.asl, which is out of date"),
        (SALE.replace("Sale", "Deal"), "buyer.asl, which was not generated from this model"),
    ] {
        std::fs::write(folder.path().join("sale.bspl"), protocol).unwrap();
        assert!(run("gen asl sale.bspl -o out/shop").1.contains(caveat), "{caveat}");
    }
}

#[test]
#[cfg(unix)]
fn a_path_is_named_exactly_or_refused() {
    let names = ["\"é\"{.bspl", "a\\n.bspl"];
    let folder = folder_with(&names.map(|name| (name, SALE)));
    let generate = |name| folkmoot(folder.path(), &format!("gen asl {name} -o out"));
    assert_eq!(generate(names[0]).0, 0);
    assert!(folkmoot(folder.path(), "run out/sale.jcm --virtual-time").1.contains("complete"));
    let (status, _, error) = generate(names[1]);
    assert!(status == 6 && error.contains("no backslash"), "{error}");
}
