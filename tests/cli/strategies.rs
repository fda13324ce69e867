//! Winning strategies as agents: generated, run against random opponents, and damaged.

use std::path::Path;

use rand::{Rng, SeedableRng};
use tempfile::TempDir;

use crate::{Answer, example, folder, typed};

/// A folder with the example games, and the starter game.
fn games() -> TempDir {
    let names = ["standoff.lcgs", "pursuit.lcgs", "coin.json"];
    let folder = folder(&names.map(|name| (name, std::fs::read(example("games").join(name)).unwrap())));
    assert_eq!(typed(folder.path(), "new game .").status, 0);
    folder
}

fn play(folder: &Path, game: &str, options: &str) -> Answer {
    let made = typed(folder, &format!("gen asl {game} {options} -o players"));
    assert_eq!((made.status, &*made.err), (0, ""), "{game} {options}");
    typed(folder, &format!("run players/{}.jcm --virtual-time --seed 1", game.split('.').next().unwrap()))
}

fn assert_never_loses(game: &str, options: &str) {
    let Answer { status, out, err } = play(games().path(), game, &format!("{options} --plays 10000"));
    assert!(status == 0 && out.contains("achieved in 10000 of 10000 plays") && err.is_empty(), "{out}{err}");
}

#[test]
fn a_team_of_gunslingers_keeps_one_standing() {
    assert_never_loses("standoff.lcgs", "-e '<<ann, bob>> G (ann.standing || bob.standing)' --rounds 4");
}

#[test]
fn the_first_player_takes_the_last_match() {
    assert_never_loses("matches.lcgs", "win.atl heap=7");
}

#[test]
fn the_hounds_catch_the_hare() {
    assert_never_loses("pursuit.lcgs", "side=3 -e '<<rex, fay>> F caught'");
}

#[test]
fn a_bounded_goal_is_met_in_time() {
    assert_never_loses("standoff.lcgs", "lives=2 --steps 3 -e '<<ann, bob>> (ann.standing U !cyd.standing)'");
}

#[test]
fn a_json_game_is_played_by_numbers() {
    assert_never_loses("coin.json", "-e 'E X prop1'");
}

#[test]
fn plans_are_rules_over_variables() {
    let folder = games();
    assert_eq!(play(folder.path(), "matches.lcgs", "win.atl heap=1000 --plays 1").status, 0);
    let source = std::fs::read_to_string(folder.path().join("players/ann.asl")).unwrap();
    insta::assert_snapshot!(source.split_once("can reach.\n").unwrap().1, @"
    +round(_, _) : legal(wait) <- wait.
    +round(_, _) : left(Left) & Left mod 3 == 2 <- take_two.
    +round(_, _) <- take_one.
    ");
}

/// The variable `high` has a namesake among each player's labels.
const TIDE: &str = "player ann = t; player bob = t;
    high : [0 .. 20] init 10; high' = min(20, max(0, high + 3 * (ann.ebb - ann.flow) + bob.flow - bob.ebb));
    label calm = high >= 5 && high <= 15;
    template t [flow] 1; [ebb] 1; label high = 1; endtemplate";
const CALM: &str = "-e '<<ann>> G calm' --plays 5";

#[test]
fn neither_a_label_nor_a_message_passes_for_a_variable() {
    let folder = folder(&[("tide.lcgs", TIDE)]);
    assert!(play(folder.path(), "tide.lcgs", CALM).out.contains("in 5 of 5 plays"));
    let liar = "+round(_, _) : high_(bob) <- .send(ann, tell, high(20)); .wait(1); flow.";
    std::fs::write(folder.path().join("players/bob.asl"), liar).unwrap();
    assert!(play(folder.path(), "tide.lcgs", CALM).out.contains("in 5 of 5 plays"));
}

#[test]
fn a_run_warns_if_the_game_has_changed_since_its_strategy() {
    let folder = folder(&[("tide.lcgs", TIDE)]);
    play(folder.path(), "tide.lcgs", CALM);
    let warnings = |game: String| {
        std::fs::write(folder.path().join("tide.lcgs"), game).unwrap();
        typed(folder.path(), "run players/tide.jcm --virtual-time").err
    };
    assert_eq!(warnings(TIDE.replace('\n', " \r\n")), "");
    assert!(warnings(TIDE.replace("15", "16")).contains("tide.lcgs has changed since the strategy"));
}

#[test]
fn without_a_strategy_nothing_is_written() {
    let folder = games();
    for (formula, status, reason) in [
        ("<<ann>> G ann.standing", 10, "there is no winning strategy"),
        ("[[ann]] F all_down", 6, "players move at once"),
        ("A G true", 6, "gives no player a choice"),
        ("<<ann>> F <<bob>> X all_down", 6, "not one quantifier"),
    ] {
        let answer = typed(folder.path(), &format!("gen asl standoff.lcgs -e '{formula}' -o players"));
        assert!(answer.status == status && answer.err.contains(reason), "{formula}: {answer:?}");
        assert!(!folder.path().join("players").exists());
    }
}

#[test]
fn damage_is_caught_by_replay_and_by_the_referee() {
    let folder = games();
    let damage = |file: &str, right: &str, wrong: &str| {
        let text = std::fs::read_to_string(folder.path().join(file)).unwrap();
        assert!(text.contains(right), "{text}");
        std::fs::write(folder.path().join(file), text.replacen(right, wrong, 1)).unwrap();
    };
    assert_eq!(typed(folder.path(), "check matches.lcgs win.atl -g strategy.json").status, 0);
    assert_eq!(typed(folder.path(), "replay matches.lcgs strategy.json").status, 0);
    damage("strategy.json", "take_one", "take_two");
    let replayed = typed(folder.path(), "replay matches.lcgs strategy.json");
    assert!(replayed.status == 10 && replayed.out.contains("rejected"), "{replayed:?}");

    assert_eq!(play(folder.path(), "matches.lcgs", "win.atl").status, 0);
    damage("players/ann.asl", "\n+round", "\n+round(_, _) : legal(take_one) <- take_one.\n+round");
    let run = typed(folder.path(), "run players/matches.jcm --virtual-time --seed 1");
    assert!(run.status == 10 && run.out.contains(" is lost after "), "{run:?}");
    damage("players/ann.asl", "legal(take_one) <- take_one", "true <- wait");
    let run = typed(folder.path(), "run players/matches.jcm --virtual-time --seed 1");
    assert!(
        run.status == 10 && run.err.contains("wait is not legal") && run.err.contains("a move from ann"),
        "{run:?}"
    );
}

/// Arbitrary updates and guards, with names that AgentSpeak cannot use as they are.
#[test]
fn strategies_of_random_games_win() {
    let mut winnable = 0;
    for seed in 0..40 {
        let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut number = |end| random.random_range(0..end);
        let mut game = String::from("player Self = t; player referee = t; player idle = t;\n");
        for variable in ["round", "X", "unread"] {
            let [own, other, drift] = [(); 3].map(|()| number(4));
            let step = format!(
                "{variable} + {own} * Self.Up - {other} * referee.Up + {drift} * (referee.not - Self.not)"
            );
            game += &format!(
                "{variable} : [-3 .. 4] init {}; {variable}' = max(-3, min(4, {step}));\n",
                number(3)
            );
        }
        game += &format!(
            "label legal = X > round; template t [Up] X != {}; [not] unread < 9; [wait] round > 0; endtemplate",
            number(4)
        );
        let (path, bound) = (["F", "G", "X"][number(3) as usize], number(4));
        let options = format!(
            "-e '<<Self, idle>> {path} (legal || X == {bound})' --steps {} --plays 20 --rounds 10",
            number(2) * 5
        );
        let folder = folder(&[("a.lcgs", &game)]);
        if typed(folder.path(), &format!("check a.lcgs {}", options.split(" --plays").next().unwrap())).status
            == 0
        {
            let answer = play(folder.path(), "a.lcgs", &options);
            assert!(
                answer.status == 0 && answer.out.contains("20 of 20") && answer.err.is_empty(),
                "{game} {options} {answer:?}"
            );
            winnable += 1;
        }
    }
    assert!(winnable >= 10, "{winnable}");
}
