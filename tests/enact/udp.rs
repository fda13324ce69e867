//! Enactment over UDP, with a plain socket as the peer.

use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use folkmoot::agents::Project;
use folkmoot::agents::enact::{Cast, Protocols, Udp, read_datagram};

use crate::rust::seller;
use crate::{SALE, TRADERS, system};

fn socket() -> UdpSocket {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(20))).unwrap();
    socket
}

pub fn free_address() -> SocketAddr {
    socket().local_addr().unwrap()
}

fn receive(socket: &UdpSocket) -> String {
    let mut datagram = vec![0; 1 << 16];
    let length = socket.recv(&mut datagram).unwrap();
    String::from_utf8_lossy(&datagram[..length]).into()
}

fn message(schema: &str, payload: &str) -> String {
    format!(r#"{{"schema":"Sale/{schema}","payload":{payload},"meta":{{"system":"shop"}}}}"#)
}

#[test]
fn bad_datagrams_are_dropped_and_values_come_back_unchanged() {
    let (cast, (mut system, transcript)) = (Cast::parse("shop", SALE, &TRADERS).unwrap(), system(false));
    let (peer, address) = (socket(), free_address());
    Udp::new([&cast]).listen("bert", address).peer("ada", peer.local_addr().unwrap()).start(&system).unwrap();
    system.spawn("bert", seller(&cast).agent().unwrap()).unwrap();
    let handle = system.handle();
    let running = std::thread::spawn(move || system.run());
    let deep = format!(r#"{{"ID":1,"item":{}{}}}"#, "[".repeat(20_000), "]".repeat(20_000));
    let bad = [
        String::new(),
        "[{".into(),
        message("ask", r#"{"ID":1,"item":"a bare object"}"#),
        format!("[{}]", message("haggle", "{}")),
        format!("[{}]", message("ask", r#"{"ID":1,"item":null}"#)),
        format!("[{}]", message("ask", r#"{"ID":[1],"item":1}"#)),
        format!("[{}]", message("ask", r#"{"ID":1,"item":1e999}"#)),
        format!("[{}]", message("ask", &deep)),
        format!("[{}]", message("offer", r#"{"ID":1,"item":"tea","price":0}"#)),
        format!("[{}]", message("ask", r#"{"ID":1,"item":1}"#).replace("shop", "other")),
    ];
    bad.iter().for_each(|datagram| _ = peer.send_to(datagram.as_bytes(), address).unwrap());
    peer.send_to(b"[\"\xff\"]", address).unwrap();
    let known = r#"{"ID":123456789012345678901234567890,"item":{"a":[true,null,-0.25],"b\"":"é\n\\"}"#;
    peer.send_to(format!("[7,{}]", message("ask", &format!(r#"{known},"extra":1}}"#))).as_bytes(), address)
        .unwrap();
    assert_eq!(receive(&peer), format!("[{}]", message("offer", &format!(r#"{known},"price":4.5}}"#))));
    handle.stop_system(0);
    assert_eq!(running.join().unwrap().crashes, []);
    assert_eq!(transcript.warnings().len(), bad.len() + 2, "{:#?}", transcript.warnings());
    UdpSocket::bind(address).expect("the port is free again");
}

#[test]
fn a_peer_may_start_late_and_gets_what_is_emitted_just_before_the_end() {
    let (cast, (mut system, transcript)) = (Cast::parse("shop", SALE, &TRADERS).unwrap(), system(false));
    let (own, other) = (free_address(), free_address());
    Udp::new([&cast]).listen("ada", own).peer("bert", other).start(&system).unwrap();
    let buyer = "!start. +!start <- .emit(ask(first, tea)).
        +offer(first, tea, Price) <- .emit(accept(first, Price, yes)); .resend(ask(first, tea)); .stopMAS.";
    Project::new().extension(Protocols::new().cast(&cast)).agent("ada", buyer).start(&system).unwrap();
    let running = std::thread::spawn(move || system.run());
    std::thread::sleep(Duration::from_millis(100));
    let peer = UdpSocket::bind(other).unwrap();
    peer.set_read_timeout(Some(Duration::from_secs(20))).unwrap();
    let ask = message("ask", r#"{"ID":"first","item":"tea"}"#);
    assert_eq!(receive(&peer), format!("[{ask}]"));
    let offer = message("offer", r#"{"ID":"first","item":"tea","price":4}"#);
    peer.send_to(format!("[{offer}]").as_bytes(), own).unwrap();
    running.join().unwrap();
    let mut last = receive(&peer);
    assert!(last.contains(&message("accept", r#"{"ID":"first","price":4,"decision":"yes"}"#)));
    while !last.contains(&ask) {
        last = receive(&peer);
    }
    assert_eq!(transcript.warnings(), [""; 0]);
}

#[test]
fn a_port_that_is_taken_is_an_error() {
    let (cast, taken) = (Cast::parse("shop", SALE, &TRADERS).unwrap(), socket());
    let udp = Udp::new([&cast]).listen("ada", taken.local_addr().unwrap()).peer("bert", free_address());
    assert!(
        udp.start(&system(false).0).unwrap_err().to_string().starts_with("`ada` cannot listen at 127.0.0.1:")
    );
}

#[test]
fn a_referenced_protocol_names_its_messages_and_its_private_parameters() {
    let roles = [("Self", "a"), ("Runner", "b"), ("Clerk", "c")];
    let cast = Cast::load("day", "tests/enact/protocols/errand.bspl", &roles).unwrap();
    let datagram =
        br#"[{"schema":"Leg2/go","payload":{"job":1,"there":2,"note":3},"meta":{"system":"day"}}]"#;
    let [Ok(instance)] = &read_datagram(&[cast], datagram)[..] else { panic!("one message was expected") };
    assert_eq!((instance.name(), instance.to_string()), ("Leg2/go", "leg2_go(1,2,3)".into()));
}
