//! Our agents with real SPADE agents.

use std::path::Path;
use std::time::Duration;

use folkmoot::agents::acl::Date;
use folkmoot::agents::{Agent, Message, Performative::*, Protocol, System};

use crate::servers::{Prosody, free_port, spade};
use crate::xmpp::{beside, client, component};
use crate::{folder, run, system};

fn spawn_bidders(system: &System) {
    for (name, price) in [("cheap", Some(3)), ("dear", Some(9)), ("busy", None)] {
        let bidder = Agent::new(())
            .on(Cfp, move |me, call| match price {
                Some(price) => me.reply(&call, Propose, price),
                None => me.reply(&call, Refuse, "busy"),
            })
            .on(AcceptProposal, |me, order| me.reply(&order, Inform, "done"));
        system.spawn(name, bidder).unwrap();
    }
}

#[test]
#[ignore = "needs prosody and SPADE"]
fn a_spade_initiator_completes_a_contract_net_with_rust_bidders() {
    let server = Prosody::start();
    for (xmpp, domain) in [(client(&server), "localhost"), (component(&server), "agents.localhost")] {
        let (system, transcript) = system();
        spawn_bidders(&system);
        xmpp.connect(&system).unwrap();
        let bidders = ["cheap", "dear", "busy"].map(|name| format!("{name}@{domain}"));
        let lines =
            beside(system, || server.spade("initiator.py", &bidders.each_ref().map(|jid| &**jid)).output());
        assert_eq!(
            lines[1..],
            ["busy refuse busy", "cheap propose 3", "dear propose 9", "cheap inform done"]
        );
        assert_eq!(transcript.warnings(), [""; 0]);
    }
}

#[test]
#[ignore = "needs prosody and SPADE"]
fn a_spade_initiator_completes_a_contract_net_with_the_example_bidders() {
    let server = Prosody::start();
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/agents/haulage");
    let mut hauliers = run(example, &format!("haulage.jcm {}", server.as_component()));
    (0..2).for_each(|_| _ = hauliers.until("open for calls"));
    let lines = server.spade("initiator.py", &["barge@agents.localhost", "lorry@agents.localhost"]).output();
    assert_eq!(lines[1..], ["barge propose 80", "lorry propose 140", "barge inform delivered(grain,20)"]);
}

#[test]
#[ignore = "needs prosody and SPADE"]
fn our_initiator_completes_a_contract_net_with_spade_bidders() {
    let server = Prosody::start();
    let mut bidders = server.spade("bidders.py", &[]);
    let (mut system, transcript) = system();
    let initiator = Agent::new(()).on_start(|me| {
        let call = Message::new(Cfp).with_protocol(Protocol::ContractNet).with_content("haul(grain,20)");
        let call = call.to_each(["low", "high@localhost", "idle@localhost"]);
        me.gather(call, Duration::from_secs(100), |me, gathered| {
            let mut bids = Vec::from_iter(gathered.of(Propose));
            bids.sort_by_key(|bid| bid.text().parse::<u32>().unwrap());
            me.print(format!("{} bids, {} refusal", bids.len(), gathered.of(Refuse).count()));
            me.reply(bids[1], RejectProposal, "too dear");
            me.ask(bids[0].reply(AcceptProposal), Duration::from_secs(100), |me, result| {
                let result = result.unwrap();
                me.print(format!("{} {} {}", result.sender_name(), result.performative(), result.text()));
                me.stop_system(0);
            });
        });
    });
    system.spawn("buyer", initiator).unwrap();
    let dialect = "accept_proposal,reject_proposal,local-time".parse().unwrap();
    client(&server).contact("low", "low@localhost").dialect("*@localhost", dialect).connect(&system).unwrap();
    system.run();
    assert_eq!(
        transcript.lines(),
        ["[buyer] 2 bids, 1 refusal", "[buyer] low inform done"],
        "{:?}",
        transcript.warnings()
    );
    bidders.until("high was rejected");
}

#[test]
#[ignore = "needs prosody and SPADE"]
fn every_parameter_survives_both_ways() {
    let server = Prosody::start();
    let mut mirror = server.spade("mirror.py", &[]);
    let text = " <a b='c'>&amp; \"ż\" 🙂\n]]> ";
    let sent = (Message::new(Confirm).with_content(text).with_topic("arrivals").with_conversation_id("t-1"))
        .with_language("prolog")
        .with_encoding("utf-8")
        .with_ontology("port")
        .with_protocol("docking")
        .with_reply_with("q1")
        .with_in_reply_to("q0")
        .with_reply_to("desk@localhost")
        .with_reply_by(Date(1_904_281_689_123))
        .with_parameter("service_type", text);
    let (mut system, transcript) = system();
    let (copy, (returned, mirrored)) = (sent.clone(), std::sync::mpsc::channel());
    let agent =
        Agent::new(()).on_start(|me| me.send(copy.to("mirror@localhost"))).on(Confirm, move |me, message| {
            returned.send(message).unwrap();
            me.stop_system(0);
        });
    system.spawn("me", agent).unwrap();
    component(&server).connect(&system).unwrap();
    system.run();
    assert_eq!(
        mirrored.try_recv(),
        Ok(sent.with_sender("mirror@localhost").to("me")),
        "{:?}",
        transcript.warnings()
    );
    let seen: serde_json::Value = serde_json::from_str(&mirror.until("thread")).unwrap();
    let metadata = serde_json::json!({
        "performative": "confirm", "topic": "arrivals", "language": "prolog", "encoding": "utf-8", "ontology": "port",
        "protocol": "docking", "reply-with": "q1", "in-reply-to": "q0", "reply-to": "desk@localhost",
        "reply-by": "2030-05-06T07:08:09.123+00:00", "service_type": text,
    });
    assert_eq!(seen, serde_json::json!({"body": text, "thread": "t-1", "metadata": metadata}));
}

#[test]
#[ignore = "needs prosody and SPADE"]
fn presence_goes_both_ways() {
    let ann = r#"!go. +!go <- .send(presence, achieve, follow(watcher)); .print(up).
        +presence(dnd, Status)[source(Who)] <- .print(Who, " ", Status); .send(presence, tell, away("at lunch, back soon")).
        +seen <- .stopMAS."#;
    let folder = folder(&[("ann.asl", ann)]);
    for is_client in [true, false] {
        let server = Prosody::start();
        let (options, jid) = match is_client {
            true => (server.as_client(), "ann@localhost"),
            false => (server.as_component(), "ann@agents.localhost"),
        };
        let watcher = server.spade("watcher.py", &[jid]);
        let lines = run(&folder, &format!("ann.asl {options} --contact watcher=watcher@localhost")).output();
        assert_eq!(lines, ["[ann] up", "[ann] watcher say \"no\""]);
        assert_eq!(watcher.output()[1..], ["available", "away: at lunch, back soon", "unavailable"]);
    }
}

#[test]
#[ignore = "needs prosody, SPADE and spade-bdi"]
fn literals_go_to_spade_bdi_and_back_and_a_spade_agent_answers_an_ask() {
    let server = Prosody::start();
    let (_bdi, _mirror) = (server.spade("bdi.py", &[]), server.spade("mirror.py", &[]));
    let ann = r#"!go.
        +!go <- .send("mirror@localhost", askOne, "{\"any\": \"text\"}", Answer); .print(Answer);
            .send(shop, achieve, stock([1, 2])); .send(shop, tell, price(tea, "Earl Grey", 2.5)).
        +undelivered(shop, achieve, What) <- .print(refused(What)).
        +noted(Item, Name, Price)[source(Who)] <- .print(Who, " ", Item, " ", Name, " ", Price); .send(Who, achieve, list).
        +!restock(Items, Shelf, _) <- .print(Items, " ", Shelf); .stopMAS."#;
    let options = "--contact shop=shop@localhost --dialect shop=bdi";
    let folder = folder(&[("ann.asl", ann)]);
    let lines = run(&folder, &format!("ann.asl {} {options}", server.as_component())).output();
    let expected =
        [r#"{"any": "text"}"#, "refused(stock([1,2]))", "shop tea Earl Grey 2.5", "[1,2] shelf(top)"];
    assert_eq!(lines, expected.map(|line| format!("[ann] {line}")));
}

#[test]
#[ignore = "needs SPADE"]
fn spades_embedded_server_is_trusted_by_its_own_certificate() {
    let ann = r#"!go. +!go <- .send("bob@localhost", askOne, hello, Answer); .print(Answer); .stopMAS."#;
    let (port, folder) = (free_port(), folder(&[("ann.asl", ann), ("bob.asl", "hello.")]));
    let _server = spade(port, "embedded.py", &[folder.path().to_str().unwrap()]);
    let end = run(
        &folder,
        &format!("ann.asl bob.asl --xmpp localhost:{port} --xmpp-register --ca localhost_cert.pem"),
    )
    .finish();
    assert_eq!((&*end.out.concat(), &*end.err), ("[ann] hello[source(bob@localhost)]", ""));
}
