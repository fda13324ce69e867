//! The client against servers on loopback.

use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use folkmoot_net::{Network, WebSocket};
use tokio_tungstenite::tungstenite::{self, Message};

type Peer = tungstenite::WebSocket<TcpStream>;

fn connect<T: Send + 'static>(
    network: &Network,
    serve: fn(Peer) -> T,
) -> (WebSocket, Receiver<Result<String, String>>, JoinHandle<T>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("ws://{}", listener.local_addr().unwrap());
    let server =
        std::thread::spawn(move || serve(tungstenite::accept(listener.accept().unwrap().0).unwrap()));
    let (sender, news) = channel();
    (network.websocket(&url, move |frame| drop(sender.send(frame))).unwrap(), news, server)
}

#[test]
fn frames_go_both_ways_until_the_server_vanishes() {
    let network = Network::new().unwrap();
    let (socket, news, _) = connect(&network, |mut peer| {
        let frame = peer.read().unwrap();
        peer.send(frame).and_then(|()| peer.send(Message::binary(&b"bytes"[..]))).unwrap();
    });
    socket.send("hello".into());
    let next = || news.recv_timeout(Duration::from_secs(20)).unwrap();
    assert_eq!([next(), next()], [Ok("hello".into()), Ok("bytes".into())]);
    assert!(next().is_err());
}

#[test]
fn closing_delivers_what_was_sent_and_is_no_loss() {
    let network = Network::new().unwrap();
    let (socket, news, server) = connect(&network, |mut peer| {
        std::iter::from_fn(|| peer.read().ok()).filter(Message::is_text).count()
    });
    (0..100).for_each(|number| socket.send(number.to_string()));
    drop(socket);
    assert_eq!(server.join().unwrap(), 100);
    drop(network);
    assert_eq!(news.iter().count(), 0);
}

#[test]
fn a_server_that_speaks_no_websocket_is_an_error() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("ws://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || drop(listener.accept()));
    assert!(Network::new().unwrap().websocket(&url, |_| {}).is_err());
}
