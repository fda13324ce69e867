//! `folkmoot run` with real agents of the Python `bspl` package, whose interpreter `BSPL_PYTHON` names.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::udp::free_address;
use crate::{SALE, folder_with, folkmoot};

/// Runs 50 enactments between an AgentSpeak agent in one role and Python in the other.
fn trade(ours: &str, source: &str, theirs: &str) -> String {
    let [buyer, seller] = [(); 2].map(|()| free_address().port());
    let project = format!(
        "mas m {{ agent {ours}
            protocol shop: sale.bspl {{ roles: Buyer = buyer, Seller = seller  udp: buyer = {buyer}, seller = {seller} }}
        }}"
    );
    let folder = folder_with(&[("sale.bspl", SALE), ("m.jcm", &project), (&format!("{ours}.asl"), source)]);
    let start_python = || -> Child {
        Command::new(std::env::var("BSPL_PYTHON").expect("BSPL_PYTHON names a Python that has bspl"))
            .args(["tests/enact/peer.py", "tests/enact/protocols/sale.bspl", theirs])
            .arg(r#"{"name": "thé", "sizes": [1, 2.5, null, 12345678901234567890123]}"#)
            .args([buyer, seller, 50, 5].map(|number| number.to_string()))
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    };
    std::thread::scope(|scope| {
        let run = || scope.spawn(|| folkmoot(folder.path(), "run m.jcm --timeout 60"));
        // Python does not try again, so the seller must listen first.
        let early = (ours == "seller").then(run);
        while early.is_some() && !is_listening(seller) {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        let mut python = start_python();
        let mut lines = BufReader::new(python.stdout.take().unwrap()).lines();
        assert_eq!(lines.next().unwrap().unwrap(), "ready");
        let (status, output, warnings) = early.unwrap_or_else(run).join().unwrap();
        assert!(python.wait().unwrap().success());
        assert_eq!((status, &*warnings), (0, ""));
        output
    })
}

fn is_listening(port: u16) -> bool {
    let probe = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    probe.connect(("127.0.0.1", port)).and_then(|()| probe.send(b"[]")).is_ok()
        && probe.take_error().unwrap().is_none()
}

const COUNTING: &str =
    "done(0). @count[atomic] +complete(_) : done(N) <- -+done(N + 1). +done(50) <- .stopMAS.";

#[test]
#[ignore = "needs Python's bspl"]
fn we_sell_to_python() {
    let seller =
        "+enabled(offer(ID, Item, _)) <- .emit(offer(ID, Item, 4.5)). +ask(1, Item) <- .print(Item).";
    let item = r#"object([["name","thé"],["sizes",[1,2.5,null,integer("12345678901234567890123")]]])"#;
    assert_eq!(trade("seller", &format!("{COUNTING} {seller}"), "buyer"), format!("[seller] {item}\n"));
}

#[test]
#[ignore = "needs Python's bspl"]
fn we_buy_from_python() {
    let buyer = "+enabled(ask(_, _)) <- .emit(ask(_, jam)); for (.range(_, 1, 49)) { .emit(ask(_, tea)) }.
        +offer(ID, Item, Price) <- if (Item == jam) { .print(Price) }; .emit(accept(ID, Price, yes)).";
    assert_eq!(trade("buyer", &format!("{COUNTING} {buyer}"), "seller"), "[buyer] 4.5\n");
}
