//! What a new user tries first: `new`, `--help` and `completions`.

use crate::typed;

#[test]
fn every_starter_works_with_the_commands_that_it_prints() {
    for kind in ["game", "swarm", "protocol", "agents"] {
        let folder = tempfile::tempdir().unwrap();
        let made = typed(folder.path(), &format!("new {kind} 'my first'"));
        let commands: Vec<_> = made.out.lines().filter_map(|line| line.strip_prefix("  folkmoot ")).collect();
        assert!(made.status == 0 && !commands.is_empty(), "{made:?}");
        for command in commands {
            let answer = typed(&folder.path().join("my first"), command);
            assert!(
                answer.status == 0 && answer.err.is_empty() && !answer.out.is_empty(),
                "{command}: {answer:?}"
            );
        }
        let again = typed(folder.path(), &format!("new {kind} 'my first'"));
        assert!(again.status == 6 && again.err.contains("exists already"), "{again:?}");
    }
}

#[test]
fn every_command_shows_an_example_and_can_be_completed() {
    let here = std::path::Path::new(".");
    let completions = ["bash", "zsh", "fish"].map(|shell| typed(here, &format!("completions {shell}")).out);
    let mut pending = vec![String::new()];
    while let Some(command) = pending.pop() {
        let help = typed(here, &format!("{command} --help")).out;
        assert!(help.contains(&format!("\n  folkmoot{command} ")), "folkmoot{command} --help has no example");
        let listed =
            help.lines().skip_while(|&line| line != "Commands:").skip(1).take_while(|line| !line.is_empty());
        for name in listed.filter_map(|line| line.split_whitespace().next()).filter(|&name| name != "help") {
            assert!(completions.iter().all(|script| script.contains(name)), "{name}");
            pending.push(format!("{command} {name}"));
        }
    }
}
