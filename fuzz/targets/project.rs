//! Project files: `.jcm` and `.mas2j`.

#![no_main]

use std::sync::LazyLock;

use folkmoot_agentspeak::Project;
use folkmoot_fuzz::start;
use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for name in ["project.jcm", "project.mas2j"] {
        let path = FOLDER.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        start(Project::new().file(path));
    }
});
