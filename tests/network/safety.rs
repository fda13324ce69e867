//! Certificates, secrets, and input that must do no harm.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;

use crate::process::{Ended, Process};
use crate::servers::{Broker, NEW_CERTIFICATE, Prosody, SECRET, certificates, openssl};
use crate::{command, folder, run};

const STOPPER: (&str, &str) = ("a.asl", "!go. +!go <- .print(connected); .stopMAS.");

#[track_caller]
fn check_refused(end: Ended, step: &str, advice: &str) {
    let is_explained = end.err.contains(&format!("error: cannot {step}")) && end.err.contains(advice);
    assert!(end.status == Some(1) && is_explained && !end.err.contains("sesame"), "{end:#?}");
}

fn with_secret(folder: &Path, arguments: &str, secret: &str) -> Process {
    Process::start(
        command(folder, arguments).env("FOLKMOOT_NATS_SECRET", secret).env("FOLKMOOT_XMPP_SECRET", secret),
    )
}

#[test]
fn faulty_options_are_refused_before_connecting() {
    let (folder, listener) = (folder(&[STOPPER]), TcpListener::bind("127.0.0.1:0").unwrap());
    let server = listener.local_addr().unwrap();
    let attempt = |arguments: String| run(&folder, &format!("a.asl {arguments}")).finish();
    check_refused(
        attempt(format!("--nats nats://ann:sesame@{server}")),
        "use the NATS URL",
        "FOLKMOOT_NATS_SECRET",
    );
    check_refused(attempt(format!("--xmpp ann:sesame@{server}")), "use that XMPP server", "HOST:PORT");
    check_refused(attempt(format!("--xmpp {server} --ca a.asl")), "read the certificates", "PEM");
    check_refused(attempt(format!("--xmpp {server} --trust nobody")), "use an XMPP address", "name@domain");
    check_refused(
        attempt(format!("--nats {server} --nats-user ann")),
        "log in to",
        "set FOLKMOOT_NATS_SECRET",
    );
    check_refused(attempt(format!("--nats {server} --system {}", "x".repeat(5000))), "join", "--system");
    assert_eq!(attempt(format!("--nats {server} --virtual-time")).status, Some(2));
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err());
}

#[test]
#[ignore = "needs nats-server"]
fn a_broker_is_verified_and_logged_in_to() {
    let (keys, folder) = (certificates(), folder(&[STOPPER, ("secret.txt", &format!("{SECRET}\r\n"))]));
    let file = |name: &str| keys.path().join(name).display().to_string();
    let (certificate, key, ca) = (file("localhost.crt"), file("localhost.key"), file("ca.crt"));
    let mut broker = Broker::start(&[
        "--tls",
        "--tlscert",
        &certificate,
        "--tlskey",
        &key,
        "--user",
        "ann",
        "--pass",
        SECRET,
    ]);
    let options = format!("a.asl --stay --nats-user ann --nats tls://localhost:{}", broker.port);
    let attempt = |more: &str, secret| with_secret(folder.path(), &format!("{options} {more}"), secret);
    check_refused(attempt("", SECRET).finish(), "verify the NATS server", "--ca");
    check_refused(attempt(&format!("--ca {ca}"), "close-sesame").finish(), "log in to", "--nats-secret-file");
    let traced = attempt(&format!("--ca {ca} --nats-secret-file secret.txt --trace run.jsonl"), "");
    assert_eq!(traced.output(), ["[a] connected"]);
    assert!(!std::fs::read_to_string(folder.path().join("run.jsonl")).unwrap().contains(SECRET));
    broker.process.kill();
    check_refused(attempt("", SECRET).finish(), "reach the NATS server", "nats-server runs");

    let plain = Broker::start(&["--auth", SECRET]);
    let attempt = |more: &str| {
        with_secret(folder.path(), &format!("a.asl --stay --nats {} {more}", plain.url()), SECRET)
    };
    assert_eq!(attempt("").output(), ["[a] connected"]);
    check_refused(attempt(&format!("--ca {ca}")).finish(), "start TLS with", "turn on TLS");
}

#[test]
#[ignore = "needs nats-server"]
fn a_self_signed_certificate_needs_the_right_name_and_dates() {
    let folder = folder(&[STOPPER]);
    let file = |name: &str| folder.path().join(name).display().to_string();
    for (subject, days, problem) in [
        ("/CN=localhost", 2, None),
        ("/CN=other -addext subjectAltName=DNS:localhost", 2, None),
        ("/CN=localhost.other/O=localhost", 2, Some("not valid for")),
        ("/CN=localhost -addext subjectAltName=DNS:other", 2, Some("not valid for")),
        ("/CN=localhost", -1, Some("xpired")),
    ] {
        openssl(&folder, &format!("{NEW_CERTIFICATE} -keyout own.key -out new.crt -subj {subject}"));
        openssl(&folder, &format!("x509 -in new.crt -signkey own.key -days {days} -out own.crt"));
        let broker = Broker::start(&["--tls", "--tlscert", &file("own.crt"), "--tlskey", &file("own.key")]);
        let node = run(&folder, &format!("a.asl --stay --nats localhost:{} --ca own.crt", broker.port));
        match problem {
            None => {
                assert_eq!(node.output(), ["[a] connected"]);
                let unaware = run(&folder, &format!("a.asl --nats localhost:{}", broker.port));
                check_refused(unaware.finish(), "verify the NATS server", "UnknownIssuer");
            }
            Some(problem) => check_refused(node.finish(), "verify the NATS server", problem),
        }
    }
}

#[test]
#[ignore = "needs prosody"]
fn an_xmpp_server_is_verified_and_logged_in_to() {
    let (server, other, folder) = (Prosody::start(), certificates(), folder(&[STOPPER]));
    let attempt = |options: &str, secret| with_secret(folder.path(), &format!("a.asl {options}"), secret);
    let trusting = |file: &Path| format!("--xmpp localhost:{} --ca {}", server.port, file.display());
    let unverified = format!("--xmpp localhost:{} --xmpp-register", server.port);
    check_refused(attempt(&unverified, SECRET).finish(), "verify the XMPP server", "--ca");
    check_refused(attempt(&trusting(&other.path().join("ca.crt")), SECRET).finish(), "verify", "--ca");
    check_refused(
        attempt(&trusting(&server.file("ca.crt")), SECRET).finish(),
        "log in as a@localhost",
        "--xmpp-register",
    );
    assert_eq!(attempt(&server.as_client(), SECRET).output(), ["[a] connected"]);
    assert_eq!(attempt(&trusting(&server.file("localhost.crt")), SECRET).output(), ["[a] connected"]);
    check_refused(attempt(&server.as_client(), "close-sesame").finish(), "log in as", "check the secret");
    check_refused(attempt(&server.as_client(), "").finish(), "log in to", "set FOLKMOOT_XMPP_SECRET");
    let elsewhere = format!("{} --xmpp-domain other.localhost", server.as_client());
    check_refused(attempt(&elsewhere, SECRET).finish(), "open a stream to other.localhost", "--xmpp-domain");
    check_refused(
        attempt(&server.as_component(), "close-sesame").finish(),
        "attach the component",
        "check the secret",
    );
}

#[test]
#[ignore = "needs nats-server"]
fn a_node_goes_on_after_rubbish_from_the_broker() {
    let broker = Broker::start(&[]);
    let folder = folder(&[
        ("a.asl", "!go. +!go <- .print(up). +done <- .stopMAS."),
        ("b.asl", "!go. +!go <- .send(a, tell, done)."),
    ]);
    let mut node = run(&folder, &format!("a.asl --stay --nats {}", broker.url()));
    node.until("up");
    let mut socket = TcpStream::connect(("127.0.0.1", broker.port)).unwrap();
    BufReader::new(&socket).read_line(&mut String::new()).unwrap();
    write!(socket, "CONNECT {{}}\r\n").unwrap();
    for (rubbish, why) in [("hello", "not from this version"), ("folkmoot1\x7fshort", "cut short")] {
        write!(socket, "PUB folkmoot.default.0 {}\r\n{rubbish}\r\n", rubbish.len()).unwrap();
        assert!(node.until("a NATS message is rejected").contains(why));
    }
    run(&folder, &format!("b.asl --node b --nats {}", broker.url())).output();
    node.output();
}

#[test]
#[ignore = "needs nats-server"]
fn a_broker_that_forbids_the_subjects_is_quoted_once() {
    let rules = r#"authorization { users = [{ user: ann, password: open-sesame, permissions: { publish: other } }] }"#;
    let folder = folder(&[STOPPER, ("nats.conf", rules)]);
    let broker = Broker::start(&["-c", &folder.path().join("nats.conf").display().to_string()]);
    let options = format!("a.asl --nats {} --nats-user ann --wait 1", broker.url());
    let end = with_secret(folder.path(), &options, SECRET).finish();
    assert_eq!(end.err.to_lowercase().matches("permissions violation").count(), 1, "{end:#?}");
}

#[test]
#[ignore = "needs prosody and SPADE"]
fn a_stranger_can_neither_run_code_nor_pass_as_another() {
    let server = Prosody::start();
    let guard = r#"!go. +!go <- .print(up).
        +claim(X) <- .findall(S, claim(X)[source(S)], Sources); .print(Sources).
        +done <- .findall(P, .relevant_plan({ +!planted }, P), Plans); .length(Plans, N); .print(plans(N)); .stopMAS."#;
    let folder = folder(&[("guard.asl", guard)]);
    let attempt = |options: &str| {
        let mut guard = run(&folder, &format!("guard.asl {} {options}", server.as_component()));
        guard.until("up");
        let _stranger = server.spade("stranger.py", &[]);
        guard.finish()
    };
    let end = attempt("");
    assert_eq!(end.out, ["[guard] up", "[guard] [stranger@localhost]", "[guard] plans(0)"], "{}", end.err);
    assert_eq!(end.err.matches("taken only from trusted senders").count(), 5, "{}", end.err);
    assert_eq!(end.err.matches("would match any source").count(), 4, "{}", end.err);
    for why in ["control character", "levels deep", "more than 524288 bytes", "is not a date", "is no JID"] {
        assert!(end.err.contains(why), "{why}: {}", end.err);
    }
    let trusted = attempt("--trust stranger@localhost").out;
    assert_eq!(trusted.last().unwrap(), "[guard] plans(2)", "{trusted:#?}");
}
