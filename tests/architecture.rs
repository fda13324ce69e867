//! The table of crates in ARCHITECTURE.md is the rule on what may depend on what.

use std::path::Path;

#[test]
fn crates_use_only_what_the_architecture_allows() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let read = |path: &Path| std::fs::read_to_string(root.join(path)).unwrap();
    let page = read(Path::new("ARCHITECTURE.md"));
    let rows: Vec<Vec<&str>> = page
        .lines()
        .take_while(|&line| line != "## The model")
        .filter(|line| line.starts_with("| `"))
        .map(|row| row.split('|').map(str::trim).collect())
        .collect();
    for row in &rows {
        let manifest = read(&Path::new("crates").join(row[1].trim_matches('`')).join("Cargo.toml"));
        let dependencies = manifest
            .split("[dev-dependencies]")
            .next()
            .unwrap()
            .lines()
            .filter_map(|line| line.strip_prefix("folkmoot-"));
        for used in dependencies.filter_map(|line| line.split(['.', ' ']).next()) {
            assert!(row[3].split(", ").any(|allowed| allowed == used), "{} uses {used}", row[1]);
        }
    }
    // Each solver, and async code, is known to one crate alone.
    for (library, owner) in [
        ("cranelift", "engine/explicit"),
        ("oxidd", "engine/bdd"),
        ("cadical", "engine/sat"),
        ("tokio", "net"),
    ] {
        let names = rows.iter().map(|row| row[1].trim_matches('`'));
        let users =
            names.filter(|name| read(&Path::new("crates").join(name).join("Cargo.toml")).contains(library));
        assert_eq!(users.collect::<Vec<_>>(), [owner], "{library}");
    }
    assert_eq!(
        rows.len(),
        read(Path::new("Cargo.toml")).matches("{ path = \"crates/").count(),
        "every crate has a row"
    );
}
