use std::sync::{Arc, Mutex};

use folkmoot_runtime::Performative::*;
use folkmoot_runtime::*;

use crate::{Stage, asker, listener, show, show_answer, starts};

fn news() -> Message {
    Message::new(Inform).with_content("news")
}

/// Sends `forward` into a ring of six that know both their neighbours, and returns who heard the news.
fn spread(forward: Forward) -> Vec<String> {
    let stage = (0..6).fold(Stage::new(), |stage, index| {
        let neighbours = [1, 5].map(|step| format!("{}", (index + step) % 6));
        stage.with(&index.to_string(), Agent::new(()).knowing(neighbours).on(Inform, |me, _| me.print("")))
    });
    let source = starts(|me| me.send(Message::new(Propagate).to("0").with_content(forward)));
    let mut heard: Vec<_> =
        stage.with("source", source).lines().iter().map(|line| line[1..2].to_owned()).collect();
    heard.sort();
    heard
}

#[test]
fn propagate_reaches_everyone_once() {
    for targets in [Targets::Neighbours, Targets::All] {
        assert_eq!(spread(Forward::new(targets, news()).with_hops(1000)), ["0", "1", "2", "3", "4", "5"]);
    }
}

#[test]
fn propagate_keeps_its_limits() {
    assert_eq!(spread(Forward::new(Targets::Neighbours, news()).with_hops(0)), ["0"]);
    assert_eq!(spread(Forward::new(Targets::Neighbours, news()).with_hops(1)), ["0", "1", "5"]);
    assert_eq!(spread(Forward::new(Targets::Neighbours, news()).with_hops(2).with_limit(1)), ["0", "1", "2"]);
}

fn market() -> Stage {
    let shop =
        |price| Agent::new(()).offering("tea").on(QueryRef, move |me, query| me.reply(&query, Inform, price));
    Stage::new().with("broker", Agent::new(())).with("s1", shop(1)).with("s2", shop(2)).with("s3", shop(3))
}

fn proxy(service: &str) -> Message {
    let forward = Forward::new(Targets::Service(service.into()), Message::new(QueryRef)).with_limit(2);
    Message::new(Proxy).to("broker").with_content(forward)
}

#[test]
fn a_proxy_delivers_up_to_its_limit_and_answers_go_to_the_origin() {
    let a = starts(|me| me.send(proxy("tea"))).on(Inform, show);
    assert_eq!(market().with("a", a).lines(), ["[a] inform 1 from s1", "[a] inform 2 from s2"]);
}

#[test]
fn a_broker_relays_the_answers() {
    let a = starts(|me| _ = me.follow(proxy("tea"), show_answer));
    assert_eq!(
        market().with("a", a).lines(),
        [
            "[a] agree  from broker",
            "[a] inform forwarded to 2 from broker",
            "[a] inform 1 from broker",
            "[a] inform 2 from broker"
        ]
    );
}

#[test]
fn a_recruiter_only_forwards() {
    let a = asker(proxy("tea").with_protocol(Protocol::Recruiting)).on(Inform, show);
    assert_eq!(
        market().with("a", a).lines(),
        ["[a] inform forwarded to 2 from broker", "[a] inform 1 from s1", "[a] inform 2 from s2"]
    );
}

#[test]
fn a_proxy_without_a_match_or_a_message_is_answered() {
    assert!(
        market().with("a", asker(proxy("coffee"))).lines()[0].starts_with("[a] failure there is no agent")
    );
    let garbled = proxy("tea").with_content("please");
    assert!(market().with("a", asker(garbled)).lines()[0].contains("not understood: nothing to forward"));
}

#[test]
fn nested_proxies_share_one_count_of_hops() {
    let through = |name: &str, message| Forward::new(Targets::Agents(vec![name.into()]), message);
    let run = |hops| {
        let inner = Message::new(Proxy).with_content(through("end", news()));
        let outer = Message::new(Proxy).to("first").with_content(through("second", inner).with_hops(hops));
        let stage = Stage::new().with("first", Agent::new(())).with("second", Agent::new(()));
        stage
            .with("end", Agent::new(()).on(Inform, show))
            .with("a", starts(|me| me.send(outer)).on(Failure, show))
            .lines()
    };
    assert_eq!(run(2), ["[end] inform news from second"]);
    assert!(run(1)[0].contains("no hop is left from second"));
}

/// Another platform, of which only `friend@there` is trusted. It keeps the acts that it is sent.
#[derive(Default)]
struct Abroad(Mutex<Vec<Performative>>);

impl Transport for Abroad {
    fn carry(&self, parcel: Parcel) -> Result<usize, String> {
        let Parcel::Message(message) = parcel else { return Err("only messages".into()) };
        self.0.lock().unwrap().push(message.performative());
        Ok(0)
    }

    fn backlog(&self) -> usize {
        0
    }

    fn announce(&self, _: &Change) {}

    fn claims(&self, name: &str) -> bool {
        name.ends_with("@there")
    }

    fn trusts(&self, sender: &str) -> bool {
        sender == "friend@there"
    }
}

#[test]
fn an_agent_forwards_only_for_a_trusted_sender() {
    let attempt = |sender: &str, outer: Message| {
        let stage = Stage::new().with("relay", Agent::new(())).with("target", listener());
        let abroad = Arc::new(Abroad::default());
        let mut gateway = stage.system.attach(abroad.clone());
        let forward = Forward::new(Targets::Agents(vec!["target".into()]), news());
        gateway.deliver(outer.with_sender(sender).to("relay").with_content(forward)).unwrap();
        (stage.run(), std::mem::take(&mut *abroad.0.lock().unwrap()))
    };
    for (outer, reply) in [
        (Message::new(Proxy), NotUnderstood),
        (Message::new(Propagate), NotUnderstood),
        (Message::new(Proxy).with_protocol(Protocol::Recruiting).with_conversation_id("c"), Refuse),
    ] {
        let (refused, replies) = attempt("stranger@there", outer.clone());
        assert_eq!((refused.lines, replies), (vec![], vec![reply]));
        assert!(refused.warnings[0].ends_with("the sender is not trusted"), "{:?}", refused.warnings);
        assert!(attempt("friend@there", outer).0.lines[0].ends_with("from relay"));
    }
}
