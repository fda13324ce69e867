//! The table of crates in ARCHITECTURE.md is the rule on what may depend on what.

use std::path::Path;

#[test]
fn crates_use_only_what_the_architecture_allows() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let read = |path: &Path| std::fs::read_to_string(root.join(path)).unwrap();
    let page = read(Path::new("ARCHITECTURE.md"));
    let rows: Vec<Vec<&str>> = page
        .lines()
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
    assert_eq!(
        rows.len(),
        read(Path::new("Cargo.toml")).matches("{ path = \"crates/").count(),
        "every crate has a row"
    );
}
