//! One system on several nodes.

use std::path::Path;
use std::time::Duration;

use folkmoot::agents::{Agent, Ending, Message, Nats, Performative::*, Protocol, Speech};

use crate::servers::Broker;
use crate::{folder, run, system};

/// Each agent's lines, in its own order.
fn by_agent(mut lines: Vec<String>) -> Vec<String> {
    lines.sort_by_key(|line| line.split(']').next().map(String::from));
    lines
}

/// Runs a project on these nodes, and checks that its agents print what they print in one process.
fn check_same_outcome(folder: &Path, project: &str, places: &str, nodes: &[&str]) -> Vec<String> {
    let broker = Broker::start(&[]);
    let alone = run(folder, &format!("{project} --virtual-time")).finish();
    let start =
        |node| run(folder, &format!("{project} --nats {} --place {places} --node {node}", broker.url()));
    let ends = Vec::from_iter(Vec::from_iter(nodes.iter().map(start)).into_iter().map(|node| node.finish()));
    assert!(ends.iter().all(|end| end.status == alone.status), "{alone:#?} {ends:#?}");
    let lines = by_agent(ends.iter().flat_map(|end| end.out.clone()).collect());
    assert_eq!(lines, by_agent(alone.out), "{ends:#?}");
    lines
}

#[test]
#[ignore = "needs nats-server"]
fn the_examples_end_as_on_one_node() {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/agents");
    let office =
        check_same_outcome(&examples, "office/office.jcm", "nils=annex,olga=annex", &["main", "annex"]);
    assert!(office.contains(&"[piet] I overhear mara tell nils: granted(telescope)".into()));
    check_same_outcome(&examples, "auction/auction.mas2j", "ada=a,bert=b", &["a", "b", "main"]);
}

#[test]
#[ignore = "needs nats-server"]
fn names_the_directory_asks_plans_and_the_stop_cross_nodes() {
    let ann = r#"!main.
        +!main <- .df_subscribe(tea); .wait(provider(Shop, _)); .df_search(tea, Shops); .print(Shop, Shops);
            .all_names(All); .sort(All, Names); .print(Names);
            .send(bob, askAll, price(_, _), Prices); .print(Prices);
            .send(bob, tellHow, { +!double(X, Y) : X > 0 <- Y = X * 2; .print(doubled(Y)) });
            .send(bob, askHow, { +!double(_, _) }, Plans); .length(Plans, N); .print(N);
            .broadcast(achieve, double(21, _));
            .send(bob, askOne, hired(_), hired(Clerk)); .send(Clerk, askOne, alive, Alive); .print(Alive);
            .kill_agent(Clerk); .all_names(Left); .length(Left, Count); .print(Count);
            .send(bob, askOne, closed, _); .df_search(tea, None); .print(None);
            .stopMAS(0, 7)."#;
    let bob = r#"price(tea, 2.5). price("a \"b\"", ns::~odd([1|T], T)[k]) :- T = [].
        !open. +!open <- .df_register(tea).
        +?hired(clerk) <- .create_agent(clerk, "clerk.asl").
        +?closed <- .df_deregister(tea)."#;
    let folder = folder(&[("ann.asl", ann), ("bob.asl", bob), ("clerk.asl", "alive.")]);
    let lines = check_same_outcome(folder.path(), "ann.asl bob.asl", "bob=far", &["main", "far"]);
    assert_eq!(
        (lines.len(), &*lines[0], &*lines[7]),
        (8, "[ann] bob[bob]", "[bob] doubled(42)"),
        "{lines:#?}"
    );
}

#[test]
#[ignore = "needs nats-server"]
fn names_that_nodes_make_up_at_once_differ() {
    let maker = r#"!go. +!go <- for (.range(_, 1, 20)) { .create_agent(Kid, "kid.asl"); .create_agent(boss, "kid.asl") }."#;
    let boss = "+born : .count(born[source(_)], 80) <- .print(all).";
    let kid = "!go. +!go <- .send(boss, tell, born).";
    let folder = folder(&[("a.asl", maker), ("b.asl", maker), ("boss.asl", boss), ("kid.asl", kid)]);
    let lines = check_same_outcome(folder.path(), "a.asl b.asl boss.asl", "a=a,b=b", &["a", "b", "main"]);
    assert_eq!(lines, ["[boss] all"]);
}

#[test]
#[ignore = "needs nats-server"]
fn the_roles_of_a_protocol_can_be_on_two_nodes() {
    let sale = "Sale { roles Buyer, Seller\n parameters out ID key, out item, out price
        Buyer -> Seller: ask[out ID key, out item]
        Seller -> Buyer: offer[in ID key, in item, out price] }";
    let folder = folder(&[
        ("sale.bspl", sale),
        (
            "shop.jcm",
            "mas shop { agent ada agent bert protocol shop: sale.bspl { roles: Buyer = ada, Seller = bert } }",
        ),
        (
            "ada.asl",
            r#"!go. +!go <- .emit(ask(1, tea("green", [2.5]))). +offer(_, Item, Price) <- .print(Item, Price)."#,
        ),
        ("bert.asl", "+enabled(offer(ID, Item, _)) <- .emit(offer(ID, Item, 4))."),
    ]);
    let lines = check_same_outcome(folder.path(), "shop.jcm", "bert=far", &["main", "far"]);
    assert_eq!(lines, [r#"[ada] tea("green",[2.5])4"#]);
}

#[test]
#[ignore = "needs nats-server"]
fn a_node_that_starts_late_misses_nothing() {
    let broker = Broker::start(&[]);
    let folder =
        folder(&[("a.asl", "!go. +!go <- .send(b, tell, early)."), ("b.asl", "+early <- .print(heard).")]);
    let mut first = run(&folder, &format!("a.asl --nats {} --node a", broker.url()));
    first.until("waiting for another node");
    assert_eq!(run(&folder, &format!("b.asl --nats {} --node b", broker.url())).output(), ["[b] heard"]);
    first.output();
}

#[test]
#[ignore = "needs nats-server"]
fn a_node_that_never_comes_fails_the_send_and_the_run() {
    let broker = Broker::start(&[]);
    let a = "!go. +!go <- .send(b, tell, x). -!go[error(Why)] <- .print(Why).";
    let folder = folder(&[("a.asl", a), ("b.asl", "")]);
    let end = run(&folder, &format!("a.asl b.asl --nats {} --place b=far --wait 0.3", broker.url())).finish();
    assert_eq!((end.status, &end.out[..]), (Some(1), &["[a] receiver_not_found".to_owned()][..]));
    assert!(end.err.contains("node `far` did not join"), "{}", end.err);
}

#[test]
#[ignore = "needs nats-server"]
fn a_name_cannot_be_used_twice_and_systems_keep_apart() {
    let broker = Broker::start(&[]);
    let folder = folder(&[("a.asl", "!go. +!go <- .all_names(All); .print(All)."), ("b.asl", "")]);
    let start = |rest: &str| run(&folder, &format!("{rest} --nats {}", broker.url()));
    let mut first = start("a.asl --node one --stay --system x.y");
    first.until("[a] [a]");
    for (rest, why) in
        [("b.asl --node one", "a node of that name is running"), ("a.asl --node two", "has an agent `a` too")]
    {
        let end = start(&format!("{rest} --system x.y")).finish();
        assert!(end.status == Some(1) && end.err.contains(why), "{end:#?}");
    }
    start("a.asl --node one --stay --system x.*").until("[a] [a]");
}

#[test]
#[ignore = "needs nats-server"]
fn rust_agents_converse_overhear_and_send_more_than_a_frame_holds() {
    let broker = Broker::start(&[]);
    let large = Vec::from_iter((0..3_000_000u32).map(|number| (number % 251) as u8));
    let ((mut near, said), (mut far, heard)) = (system(), system());
    let sent = large.clone();
    let asker = Agent::new(()).on_offer("echo", move |me, offer| {
        let request = Message::new(Request).to(offer.agent.clone()).with_protocol(Protocol::Request);
        let expected = sent.clone().into();
        me.ask(request.with_content(sent.clone()), Duration::from_secs(100), move |me, answer| {
            me.print((answer.unwrap().content() == &expected).to_string());
            me.say(Speech::Public, Message::new(Inform).to("echo").with_content("thanks")).unwrap();
            me.send(Message::new(Inform).to("echo").with_content(vec![0; 17 << 20]));
        });
    });
    near.spawn("asker", asker.on(Failure, |me, failure| me.print(failure.text()))).unwrap();
    let echo = Agent::new(())
        .offering("echo")
        .on(Request, |me, request| me.reply(&request, Inform, request.content().clone()));
    far.spawn("echo", echo.on(Inform, |_, _| {})).unwrap();
    far.spawn("spy", Agent::new(()).on_overheard(Inform, |me, words| me.print(words.text()))).unwrap();
    ["asker", "echo"].iter().for_each(|agent| near.place(agent, "hall"));
    far.place("spy", "hall");
    std::thread::scope(|scope| {
        for (system, node) in [(&mut near, "near"), (&mut far, "far")] {
            let url = broker.url();
            scope.spawn(move || {
                Nats::new(&url, node).join(system).unwrap();
                assert_eq!(system.run().ending, Ending::Quiet);
            });
        }
    });
    assert_eq!((&*said.lines()[0], heard.lines()), ("[asker] true", vec!["[spy] thanks".to_owned()]));
    assert!(said.lines()[1].contains("the limit is 16777216"), "{:?}", said.lines());
}
