//! Generated C, compiled with gcc and driven through all its choices, against the reference interpreter.

use std::collections::BTreeSet;
use std::process::{Command, Output};

use folkmoot::languages::{self, Questions, Settings};
use folkmoot::model::Reference;
use folkmoot::source::{Diagnostics, Sources};
use tempfile::TempDir;

/// Prints the number of states, and then whatever a run of at most 16 steps reports. It repeats an attempt
/// with the next sequence of choices until there is none left.
const DRIVER: &str = r#"
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

static struct { int value, high; } choices[999];
static int made, known;
static jmp_buf cut;

static int choose(int low, int high) {
    if (made == known) choices[known].value = low, choices[known++].high = high;
    return choices[made++].value;
}

static int advance(void) {
    while (known && choices[known - 1].value == choices[known - 1].high) known--;
    if (known) choices[known - 1].value++;
    made = 0;
    return known;
}

static void report(const char *what) {
    static const char *seen[999];
    for (const char **slot = seen; *slot != what; slot++)
        if (!*slot) { puts(*slot = what); return; }
}

#define CHOOSE(low, high) choose(low, high)
#define INSIST(attempt) if (!(attempt)) longjmp(cut, 1)
#define CHECK(ok, what) ((ok) ? (void)0 : report(what))
#define OBSERVE(step) if (step > 16) longjmp(cut, 1)
#define main run
#include "swarm.c"
#undef main

static struct fm_state states[9999];
static int count;

static void visit(void) {
    for (int i = 0; i < count; i++)
        if (!memcmp(&states[i], &fm, sizeof fm)) return;
    memcpy(&states[count++], &fm, sizeof fm);
}

int main(int arguments, char **unused) {
    (void)unused;
    if (arguments > 1) {
        do { if (!setjmp(cut)) run(); } while (advance());
        return 0;
    }
    do { if (fm_initialise()) visit(); } while (advance());
    for (int i = 0; i < count; i++)
        do { fm = states[i]; if (fm_step()) visit(); } while (advance());
    printf("%d\n", count);
}
"#;

struct Project(TempDir);

impl Project {
    fn new(swarm: &str) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        project.write("swarm.labs", swarm);
        project
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.0.path().join(name), text).unwrap();
    }

    fn attempt(&self, program: &str, words: &str) -> Output {
        Command::new(program).current_dir(&self.0).args(words.split_whitespace()).output().unwrap()
    }

    fn run(&self, program: &str, words: &str) -> String {
        let output = self.attempt(program, words);
        assert!(output.status.success(), "{program} {words}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn generate(&self, options: &str) -> String {
        self.run(env!("CARGO_BIN_EXE_folkmoot"), &format!("gen c swarm.labs {options}"))
    }

    fn compile(&self, file: &str) -> String {
        // Without padding, states can be compared as bytes.
        self.run(
            "gcc",
            &format!("-std=c99 -pedantic -Wall -Wextra -Werror -ftrapv -fpack-struct {file} -o program"),
        );
        self.0.path().join("program").display().to_string()
    }

    fn driver(&self, options: &str) -> String {
        self.generate(&format!("--no-bitvector -o swarm.c {options}"));
        self.write("driver.c", DRIVER);
        self.compile("driver.c")
    }

    fn reports(&self, options: &str) -> BTreeSet<String> {
        self.run(&self.driver(options), "runs").lines().map(String::from).collect()
    }

    /// The number of states and the violations, according to the reference interpreter.
    fn reference(&self, settings: &Settings, steps: Option<u32>) -> (usize, BTreeSet<String>) {
        let (path, questions) = (
            self.0.path().join("swarm.labs"),
            Questions { own_by_default: true, steps, ..Questions::default() },
        );
        let subjects =
            languages::load(&path, settings, &questions, &mut Sources::new(), &mut Diagnostics::new());
        let model = &subjects.unwrap()[0].model;
        let graph = Reference::explore(model, 9999).unwrap();
        let violated = model.properties.iter().filter(|property| !graph.holds(property).unwrap());
        (
            graph.states.len(),
            violated.map(|property| format!("property violated: {}", property.name)).collect(),
        )
    }
}

#[test]
fn the_program_has_the_models_states() {
    let project = Project::new(
        "system { environment = seen[2, 2]: 0 spawn = Émetteur: 2, Rock: 1 }
         stigmergy S { link = id of 1 != 1 or x of 2 > 0  v, w: [-2, 1], undef }
         agent Rock { interface = x: 3 Behavior = Skip; Behavior }
         agent Émetteur {
             interface = x: if v > 0 then 1 else -1  stigmergies = S
             Behavior = (v < 0 => { p[] := pick 1; w <~ (x of p[0]) : v; seen[id % 2, p[0] % 2] <-- 1 });
                        x <- (x * 32767 * 70000 + [0..2]) % -3
         }",
    );
    let lamport = languages::labs::Options {
        clock: languages::labs::Clock::LamportValue,
        sync: true,
        ..Default::default()
    };
    let fair = languages::labs::Options { fair: true, ..Default::default() };
    for (options, labs) in
        [("", Default::default()), ("--fair", fair), ("--sync --clock lamport-value", lamport)]
    {
        let (states, _) = project.reference(&Settings { labs, ..Settings::default() }, None);
        assert!(states > 50);
        assert_eq!(project.run(&project.driver(options), "").trim(), states.to_string(), "{options}");
    }
}

#[test]
fn the_program_has_the_models_verdicts() {
    let project = Project::new(
        "system { environment = x: 0; y: 0 spawn = A: 1 }
         agent A {
             Spin = x <-- 7 - x; Spin
             Behavior = (x <-- 1 || y <-- 1); ((x <-- 2; x <-- [0..x - 2]) ++ (x <-- 3; Spin))
         }
         check {
             Small = always x < 4          Bounded = always x < 5
             Moves = eventually x = 1      Spins = eventually x = 4     Stops = eventually x = 2
             Both = finally y = 1          Early = after 1 y = 1        Late = after 2 y = 1
             Order = from (true) until (false), y = 1 precedes x = 1
             Later = from (true) until (false), y = 1 precedes x = 2
             Owed = from (x = 3) until (x = 9), thereIs x = 0
             Paid = from (x = 3) until (x = 9), thereIs x = 4
             Closed = between (x = 1) and (x = 2), thereIs y = 0
         }",
    );
    for steps in [None, Some(2), Some(5)] {
        let (_, violated) = project.reference(&Settings::default(), steps);
        assert!((3..10).contains(&violated.len()));
        assert_eq!(project.reports(&format!("--steps {}", steps.unwrap_or(0))), violated, "{steps:?}");
    }
}

#[test]
fn a_fault_is_an_assertion_that_cites_its_line() {
    let project = Project::new(
        "system { spawn = A: 1 }\nagent A { interface = x: 1 Behavior = x <- 1 / x - 1; Behavior }",
    );
    assert!(project.reports("--steps 1").is_empty());
    assert!(project.reports("--steps 2").iter().eq(["fault at swarm.labs:2: this divisor is zero"]));
}

#[test]
fn s12_a_let_is_computed_once() {
    let project = Project::new(
        "system { spawn = A: 1 } agent A { interface = x: 0..9; y: 0..9 Behavior = let d = x - y in d > 0 and d <= 5 -> Skip }",
    );
    assert_eq!(project.generate("--no-bv").matches("fm.A_0_x - fm.A_0_y").count(), 1);
}

#[test]
fn s15_standard_types_pass_a_plain_compiler() {
    let project = Project::new(include_str!("../../examples/swarms/gossip.labs"));
    assert!(project.generate("n=3").contains("unsigned __CPROVER_bitvector[2] Sensor_0_reading;"));
    let standard = project.generate("n=3 --steps 99 --no-bv");
    assert!(!standard.contains("__CPROVER_bitvector"));
    assert_eq!(standard, project.generate("n=3 --steps 99 --no-bitvector"));
    project.write("plain.c", &standard);
    assert_eq!(project.run(&project.compile("plain.c"), ""), "");
}

#[test]
fn raw_functions_come_from_included_files() {
    let project = Project::new(
        "system { spawn = A: 1 } agent A { interface = x: 2 Behavior = x <- $next(x, 1) }
         check { Five = finally x of 0 = 5  Six = finally x of 0 = 6 }",
    );
    project.write("raw.c", "static int next(int a, int b) { return a * a + b; }");
    assert!(project.reports("--include raw.c").iter().eq(["property violated: Six"]));
    let refused = project.attempt(env!("CARGO_BIN_EXE_folkmoot"), "gen c swarm.labs");
    assert_eq!(refused.status.code(), Some(6));
}

#[test]
fn a_property_of_all_futures_is_left_out_with_a_warning() {
    let project = Project::new(include_str!("../../examples/swarms/bridge.labs"));
    let output = project.attempt(env!("CARGO_BIN_EXE_folkmoot"), "gen c swarm.labs careful=1 hasty=1");
    assert!(output.status.success() && String::from_utf8_lossy(&output.stderr).contains("`NeverShut`"));
}
