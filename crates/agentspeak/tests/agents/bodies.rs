//! VEsNA bodies: the headless one, and the frames that another gets and gives.

use std::sync::{Arc, Mutex};

use folkmoot_agentspeak::{Bodies, Link, Project};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{refusal, run};

const ARRIVED: &str = r#"{"sender":"body","receiver":"vesna","type":"signal","data":{"type":"movement","status":"completed","reason":"destination_reached"}}"#;

fn embodied(source: &str, keys: &str, workspace: &str) -> (Project, TempDir) {
    let folder = TempDir::new().unwrap();
    let jcm = format!("mas m {{ agent a {{ ag-class: vesna.VesnaAgent\n {keys} }}\n {workspace} }}");
    std::fs::write(folder.path().join("m.jcm"), jcm).unwrap();
    (Project::new().file(folder.path().join("m.jcm")).source("a.asl", source), folder)
}

/// Records frames, and answers a walk before `vesna.walk` has even returned.
#[derive(Default)]
struct Eager(Arc<Mutex<Vec<String>>>);

impl Bodies for Eager {
    fn connect(
        &self,
        url: &str,
        mut mind: Box<dyn FnMut(Result<String, String>) + Send>,
    ) -> Result<Link, String> {
        assert_eq!(url, "ws://localhost:9080");
        mind(Ok(r#"{"type":"sight","data":{"sight":"door","id":42}}"#.into()));
        mind(Ok("not JSON".into()));
        let frames = Arc::clone(&self.0);
        Ok(Box::new(move |frame| {
            if frame.contains("walk") {
                mind(Ok(ARRIVED.into()));
            }
            frames.lock().unwrap().push(frame);
        }))
    }

    fn vanished(&self, problem: &str) {
        panic!("{problem}");
    }
}

fn frames(steps: &str, workspace: &str) -> (Vec<Value>, crate::Run) {
    let (project, _folder) = embodied(
        &format!("!a. +!a <- {steps}; .stopMAS."),
        "beliefs: address(localhost), port(9080)",
        workspace,
    );
    let bodies = Arc::new(Eager::default());
    let run = run(project.bodies(bodies.clone()));
    let frames = bodies.0.lock().unwrap();
    assert!(frames.iter().all(|frame| frame.is_ascii()));
    (frames.iter().map(|frame| serde_json::from_str(frame).unwrap()).collect(), run)
}

#[test]
fn a_headless_body_signals_once_for_its_last_walk_and_is_mentioned_once() {
    let source = "!a. +!a <- vesna.walk(x, _); vesna.says(tell, b, hi); .wait(100); vesna.walk(y, _).
        +movement(completed, destination_reached) : not movement(_, _) <- .print(there).";
    let (project, _folder) = embodied(source, "instances: 2", "");
    let run = run(project);
    assert_eq!(run.lines, ["[a1] there", "[a2] there"]);
    assert_eq!((run.warnings.len(), run.outcome.elapsed.as_millis()), (1, 600));
}

#[test]
fn the_frames_of_kqml_s_are_sent() {
    let (frames, _) = frames(
        r#"vesna.walk(desk, _); vesna.says(tell, bob, say("né")); vesna.updateRegion(hall)"#,
        "workspace w { artifact p : kqml_s.WhitePages }",
    );
    let frame = |kind, data| json!({"sender": "mind", "receiver": "body", "type": kind, "data": data});
    let say = json!({"performative": "tell", "recipient": "bob", "msg": "say(\"né\")"});
    assert_eq!(
        frames,
        [
            frame("walk", json!({"type": "goto", "target": "desk", "id": -1})),
            frame("say", say),
            frame("region", json!({"region": "hall"}))
        ]
    );
}

#[test]
fn the_frames_of_vesna_light_are_sent() {
    let (frames, _) = frames(
        "vesna.walk(door, 3); vesna.walk; vesna.rotate(left); vesna.rotate(cup, 1); vesna.jump; grab(cup1)",
        "",
    );
    let expected = [
        ("walk", json!({"type": "goto", "target": "door", "id": 3})),
        ("walk", json!({"type": "step"})),
        ("rotate", json!({"type": "direction", "direction": "left"})),
        ("rotate", json!({"type": "lookat", "target": "cup", "id": 1})),
        ("jump", json!({})),
        ("interact", json!({"type": "grab", "art_name": "cup1"})),
    ];
    assert_eq!(
        frames,
        expected.map(|(kind, data)| json!({"sender": "a", "receiver": "body", "type": kind, "data": data}))
    );
}

#[test]
fn a_signal_waits_for_the_walker_to_wait() {
    let steps = "vesna.walk(desk, _); for (.range(_, 1, 2000)) { }; .wait({+movement(completed, R)}); ?sight(door, N); .print(R, N)";
    let (_, run) = frames(steps, "");
    assert_eq!(run.lines, ["[a] destination_reached42"]);
    assert!(run.warnings[0].contains("ignored: not JSON"));
}

#[test]
fn a_body_needs_an_address() {
    let (project, _folder) = embodied("", "", "");
    assert!(
        refusal(project.bodies(Arc::new(Eager::default())))
            .contains("agent `a` has a body, but no initial belief `address(...)`")
    );
}
