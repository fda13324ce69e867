//! Rust agents in roles.

use std::time::Duration;

use folkmoot::agents::enact::{Cast, Enacting, Part, Protocols};
use folkmoot::agents::{Agent, Message, Performative, Project};

use crate::{SALE, TRADERS, system};

pub fn seller(cast: &Cast) -> Part {
    Part::new("bert", [cast], ())
        .on_enabled("offer", |me, offer| _ = me.emit(offer.with("price", 4.5)).unwrap())
}

#[test]
fn a_rust_agent_trades_with_an_agentspeak_agent() {
    let (cast, (mut system, transcript)) = (Cast::parse("shop", SALE, &TRADERS).unwrap(), system(true));
    let seller = seller(&cast)
        .on_received("accept", |me, accept| {
            let again = accept.cast().form("offer").with("ID", 1).with("price", 9);
            let refusal = me.emit(again).unwrap_err();
            me.print(refusal.to_string());
        })
        .on_complete(|me, sale| {
            me.print(format!("{} for {}", sale.get("item").unwrap(), sale.get("price").unwrap()))
        });
    system.spawn("bert", seller.agent().unwrap()).unwrap();
    let buyer =
        "!start. +!start <- .emit(ask(1, tea)). +offer(ID, _, Price) <- .emit(accept(ID, Price, yes)).";
    Project::new().extension(Protocols::new().cast(&cast)).agent("ada", buyer).start(&system).unwrap();
    assert_eq!(system.run().waiting, []);
    let refusal = "[bert] cannot emit offer(1,_2,9): Seller already knows price, from offer(1,tea,4.5)";
    assert_eq!(transcript.lines(), [refusal, "[bert] tea for 4.5"]);
}

#[test]
fn of_two_rivals_only_the_first_is_offered_and_memory_stays_bounded() {
    let cast = Cast::parse("shop", SALE, &TRADERS).unwrap().retention(Duration::from_millis(10));
    let (mut system, transcript) = system(true);
    let ask = cast.form("ask").with("item", "tea");
    let buyer = Part::new("ada", [&cast], 0)
        .on_enabled("accept", |me, accept| _ = me.emit(accept.with("decision", true)).unwrap())
        .on_enabled("decline", |_, _| panic!("`accept` has ruled it out"))
        .on_complete(|me, _| **me.state += 1);
    let buyer = buyer.agent().unwrap().every(Duration::from_millis(1), move |me| {
        assert!(me.player().enactments() <= 14);
        match **me.state {
            1000 => me.stop_system(0),
            _ => _ = me.emit(ask.clone()).unwrap(),
        }
    });
    system.spawn("ada", buyer).unwrap();
    let seller = seller(&cast).on_complete(|me, _| assert!(me.player().enactments() <= 14));
    system.spawn("bert", seller.agent().unwrap()).unwrap();
    assert_eq!((system.run().ending, transcript.warnings()), (folkmoot::agents::Ending::Stopped(0), vec![]));
}

#[test]
fn forged_and_malformed_messages_are_rejected() {
    let (cast, (mut system, transcript)) = (Cast::parse("shop", SALE, &TRADERS).unwrap(), system(true));
    let seller = Part::new("bert", [&cast], ()).on_rejected(|me, _, reason| me.print(reason));
    system.spawn("bert", seller.agent().unwrap()).unwrap();
    system.spawn("ada", Agent::new(())).unwrap();
    let sent = [
        ("eve", "ask(1,tea)"),
        ("ada", "ask(1)"),
        ("ada", "ask(1,X)"),
        ("ada", "{{"),
        ("bert", "offer(1,tea,4)"),
        ("ada", "accept(1,4,yes)"),
        ("ada", "accept(1,4,yes)"),
        ("ada", "accept(1,5,yes)"),
    ];
    for (sender, content) in sent {
        let message = Message::new(Performative::Inform).with_protocol("bspl").with_ontology("shop");
        system.inject(message.with_sender(sender).to("bert").with_content(content));
    }
    system.run();
    let reasons = [
        "only ada may send it",
        "the message is ask(ID, item)",
        "item has no value",
        "`shop` has no such message",
        "bert does not receive it in `shop`",
        "price already has another value, from accept(1,4,yes)",
    ];
    assert_eq!(transcript.lines(), reasons.map(|reason| format!("[bert] {reason}")));
    assert_eq!(transcript.warnings().len(), reasons.len());
}

#[test]
fn a_wrong_name_is_an_error() {
    let cast = Cast::parse("shop", SALE, &TRADERS).unwrap();
    let error = |part: Part| part.agent().err().unwrap().to_string();
    assert_eq!(error(Part::new("eve", [&cast], ())), "`eve` plays no role");
    assert_eq!(error(seller(&cast).on_received("acept", |_, _| {})), "no protocol has a message `acept`");
}
