//! `folkmoot run --body godot`, against Godot 3 on loopback. Without `godot3-server` only the errors are tested.

use std::io::{BufRead, BufReader, Lines};
use std::net::TcpListener;
use std::process::{Child, ChildStdout, Command, Output, Stdio};

use tempfile::TempDir;

/// A body that prints each frame, arrives at once, and quits when it is sent to the `exit`.
const BODY: &str = r#"extends SceneTree

var server := WebSocketServer.new()

func _init() -> void:
	server.bind_ip = "127.0.0.1"
	server.connect("data_received", self, "on_frame")
	print("listening ", server.listen(int(OS.get_environment("BODY_PORT"))))

func _idle(_delta: float) -> bool:
	server.poll()
	return false

func on_frame(id: int) -> void:
	var peer := server.get_peer(id)
	var frame: Dictionary = parse_json(peer.get_packet().get_string_from_ascii())
	print("frame ", frame.type, " ", frame.data.get("target", frame.data.get("msg")))
	if frame.type == "walk" and frame.data.target == "exit":
		quit()
	elif frame.type == "walk":
		var data := {"type": "movement", "status": "completed", "reason": "destination_reached"}
		peer.set_write_mode(WebSocketPeer.WRITE_MODE_TEXT)
		peer.put_packet(to_json({"sender": "body", "receiver": "vesna", "type": "signal", "data": data}).to_utf8())
"#;

struct Godot {
    process: Child,
    lines: Lines<BufReader<ChildStdout>>,
    port: u16,
    _folder: TempDir,
}

impl Godot {
    fn start() -> Option<Self> {
        if Command::new("godot3-server").arg("--version").output().is_err() {
            assert!(std::env::var_os("CI").is_none(), "install godot3-server");
            eprintln!("skipped: godot3-server is not installed");
            return None;
        }
        let folder = TempDir::new().unwrap();
        std::fs::write(folder.path().join("body.gd"), BODY).unwrap();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut command = Command::new("stdbuf");
        command
            .args(["-oL", "godot3-server", "-s", "body.gd"])
            .current_dir(&folder)
            .env("HOME", folder.path());
        let mut process = command
            .env("BODY_PORT", port.to_string())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let mut godot = Self { process, lines, port, _folder: folder };
        assert_eq!(godot.next("listening "), "0");
        Some(godot)
    }

    fn next(&mut self, prefix: &str) -> String {
        self.lines
            .find_map(|line| Some(line.ok()?.strip_prefix(prefix)?.to_owned()))
            .expect("Godot says more")
    }
}

impl Drop for Godot {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn run(port: u16, steps: &str) -> Output {
    let folder = TempDir::new().unwrap();
    let jcm = format!(
        "mas m {{ agent ada {{ beliefs: address(\"127.0.0.1\"), port({port})\n ag-class: vesna.VesnaAgent }} }}"
    );
    std::fs::write(folder.path().join("m.jcm"), jcm).unwrap();
    let source = format!(
        "!a. +!a <- {steps}. +!go(To) <- vesna.walk(To, _); .wait({{+movement(completed, Why)}}); .print(Why)."
    );
    std::fs::write(folder.path().join("ada.asl"), source).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_folkmoot"));
    command
        .args(["run", "m.jcm", "--body", "godot", "--timeout", "30"])
        .current_dir(&folder)
        .output()
        .unwrap()
}

#[track_caller]
fn assert_fails(output: &Output, message: &str) {
    let err = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && err.contains(message), "{err}");
}

#[test]
fn an_agent_drives_its_body() {
    let Some(mut godot) = Godot::start() else { return };
    let output = run(godot.port, "!go(hall); vesna.says(tell, bob, \"café\"); !go(desk); .stopMAS");
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    assert_eq!(String::from_utf8_lossy(&output.stdout), "[ada] destination_reached\n".repeat(2));
    assert_eq!([(); 3].map(|()| godot.next("frame ")), ["walk hall", "say \"café\"", "walk desk"]);
}

#[test]
fn a_vanished_body_ends_the_run() {
    let Some(godot) = Godot::start() else { return };
    assert_fails(
        &run(godot.port, "!go(exit)"),
        &format!("agent `ada` has lost its body at ws://127.0.0.1:{}", godot.port),
    );
}

#[test]
fn an_unreachable_body_is_named() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || drop(listener.accept()));
    assert_fails(
        &run(port, "!go(hall)"),
        &format!("agent `ada` cannot reach its body at ws://127.0.0.1:{port}"),
    );
}
