use std::time::Duration;

use folkmoot_runtime::Performative::*;
use folkmoot_runtime::*;

use crate::{SECOND, Stage, asker, listener, show, show_answer, starts};

fn answers(acts: &'static [Performative]) -> Agent {
    Agent::new(()).on(NotUnderstood, |me, _| me.print("was not understood")).on(
        Template::any(),
        move |me, message| {
            acts.iter().for_each(|&act| me.reply(&message, act, "it"));
        },
    )
}

fn request() -> Message {
    Message::new(Request).to("b").with_protocol(Protocol::Request).with_content("sweep")
}

#[test]
fn under_a_protocol_ask_waits_past_agree() {
    let stage = Stage::new().with("a", asker(request())).with("b", answers(&[Agree, Inform]));
    assert_eq!(stage.lines(), ["[a] inform it from b"]);
}

#[test]
fn without_a_protocol_agree_is_the_answer() {
    let a = asker(Message::new(Request).to("b")).on(Inform, |me, _| me.print("and then the result"));
    let stage = Stage::new().with("a", a).with("b", answers(&[Agree, Inform]));
    assert_eq!(stage.lines(), ["[a] agree it from b", "[a] and then the result"]);
}

#[test]
fn an_illegal_reply_is_reported_with_the_conversation() {
    let played = Stage::new().with("a", asker(request())).with("b", answers(&[Agree, Refuse])).run();
    let report = "illegal refuse from b under fipa-request: expected failure or inform\n  \
                  a: request \"sweep\"\n  b: agree \"it\"\n  b: refuse \"it\"";
    assert_eq!(played.warnings, [format!("[a] {report}")]);
    assert_eq!(played.lines.join("\n"), format!("[a] no answer: {report}\n[b] was not understood"));
    assert_eq!(played.outcome.waiting, []);
}

#[test]
fn replies_to_a_plain_send_are_checked_too() {
    let a = listener().on_start(|me| me.send(Message::new(QueryIf).to("b")));
    let played = Stage::new().with("a", a).with("b", answers(&[Agree])).run();
    assert_eq!(played.lines, ["[b] was not understood"]);
    assert!(played.warnings[0].contains("names no protocol: expected inform or inform-if\n  a: query-if"));
}

#[test]
fn a_message_after_the_end_or_before_the_start_is_illegal() {
    let played = Stage::new().with("a", asker(request())).with("b", answers(&[Inform, Inform])).run();
    assert!(played.warnings[0].contains("the conversation is over\n  a: request"), "{:?}", played.warnings);
    let stray = Message::new(Agree).to("b").with_protocol(Protocol::Request);
    let played = Stage::new().with("a", asker(stray)).with("b", listener()).run();
    assert!(
        played.lines[0].starts_with("[a] no answer: not understood: illegal agree from a"),
        "{:?}",
        played.lines
    );
}

#[test]
fn a_message_without_a_handler_is_not_understood_once() {
    let a = starts(|me| me.send(Message::new(Inform).to("b").with_topic("rain")));
    let played = Stage::new().with("a", a).with("b", Agent::new(())).run();
    assert_eq!(
        played.warnings,
        ["[a] not-understood on `rain` from b: no handler for inform on `rain` from a"]
    );
}

#[test]
fn a_message_to_nobody_fails() {
    let stage = Stage::new().with("a", asker(request())).with("c", asker(Message::new(Request)));
    assert_eq!(
        stage.lines(),
        [
            "[a] no answer: request to `b` was not delivered: there is no such agent",
            "[c] no answer: the message names no receiver"
        ]
    );
}

#[test]
fn a_late_bid_is_reported_and_rejected() {
    let bidder = |delay: u32| {
        listener_except_cfp(move |me, call| {
            _ = me.after(delay * SECOND, move |me| me.reply(&call, Propose, delay))
        })
    };
    let manager = starts(|me| {
        let call =
            Message::new(Cfp).to_each(["quick", "slow", "absent"]).with_protocol(Protocol::ContractNet);
        me.gather(call, 2 * SECOND, |me, replies| {
            let missing: Vec<_> =
                replies.missing.iter().map(|(name, why)| (name, *why == NoAnswer::Timeout)).collect();
            me.print(format!("{missing:?} at {:?}", me.now()));
            replies.of(Propose).for_each(|bid| me.reply(bid, RejectProposal, "no"));
        });
    });
    let played = Stage::new().with("m", manager).with("quick", bidder(1)).with("slow", bidder(3)).run();
    assert_eq!(
        played.lines,
        [
            r#"[m] [("absent", false), ("slow", true)] at 2s"#,
            "[quick] reject-proposal no from m",
            "[slow] reject-proposal too late from m"
        ]
    );
    assert_eq!(played.warnings, ["[m] propose from slow came too late"]);
    assert_eq!(played.outcome.waiting, []);
}

fn listener_except_cfp(on_call: impl FnMut(&mut Me<()>, Message) + Send + 'static) -> Agent {
    Agent::new(()).on(Cfp, on_call).on(Template::any(), show)
}

#[test]
fn a_contract_net_completes_on_several_threads_even_with_the_manager_bidding() {
    let bidder = |price: u32| {
        Agent::new(())
            .on(Cfp, move |me, call| me.reply(&call, Propose, price))
            .on(AcceptProposal, |me, award| me.reply(&award, Inform, "done"))
            .on(RejectProposal, |_, _| ())
    };
    for (own_price, winner) in [(500, "b7"), (1, "m")] {
        let manager = bidder(own_price).on_start(|me| {
            let call = Message::new(Cfp).to_each(me.agents()).with_protocol(Protocol::ContractNet);
            me.gather(call, 50 * SECOND, |me, mut replies| {
                assert_eq!(replies.answers.len(), 201);
                replies.answers.sort_by_key(|bid| bid.text().parse::<u32>().unwrap());
                replies.answers[1..].iter().for_each(|bid| me.reply(bid, RejectProposal, ""));
                me.ask(replies.answers[0].reply(AcceptProposal), 50 * SECOND, show_answer);
            });
        });
        let stage =
            (7..207).fold(Stage::threaded(3), |stage, price| stage.with(&format!("b{price}"), bidder(price)));
        assert_eq!(stage.with("m", manager).lines(), [format!("[m] inform done from {winner}")]);
    }
}

#[test]
fn reply_by_is_a_deadline_for_a_plain_send() {
    let a = listener()
        .on_start(|me| {
            me.send(Message::new(QueryRef).to_each(["b", "mute"]).with_reply_by(me.date() + 4 * SECOND))
        })
        .on_timeout(|me, sent| me.print(format!("{} is silent at {:?}", sent.receivers()[0], me.now())));
    let mute = Agent::new(()).on(QueryRef, |_, _| ());
    let stage = Stage::new().with("a", a).with("b", answers(&[Inform])).with("mute", mute);
    assert_eq!(stage.lines(), ["[a] inform it from b", "[a] mute is silent at 4s"]);
}

#[test]
fn an_answered_ask_leaves_no_timer() {
    let played = Stage::new().with("a", asker(request())).with("b", answers(&[Refuse])).run();
    assert_eq!((played.lines.len(), played.outcome.elapsed), (1, Duration::ZERO));
}

#[test]
fn questions_in_one_conversation_get_their_own_answers() {
    let a = starts(|me| {
        for delay in [2, 1] {
            let query = Message::new(QueryRef).to("b").with_conversation_id("c").with_content(delay);
            me.ask(query, 5 * SECOND, move |me, answer| {
                me.print(format!("{delay}: {}", answer.unwrap().text()))
            });
        }
    });
    let b = Agent::new(()).on(QueryRef, |me, query| {
        me.after(query.text().parse::<u32>().unwrap() * SECOND, move |me| {
            me.reply(&query, Inform, query.text())
        });
    });
    assert_eq!(Stage::new().with("a", a).with("b", b).lines(), ["[a] 1: 1", "[a] 2: 2"]);
}

#[test]
fn a_reply_that_keeps_only_the_conversation_id_is_recognised() {
    for query in [Message::new(QueryRef), Message::new(QueryRef).with_conversation_id("mine")] {
        let b = Agent::new(()).on(QueryRef, |me, query| {
            me.send(
                Message::new(Inform)
                    .to("a")
                    .with_conversation_id(query.conversation_id().unwrap())
                    .with_content(1),
            );
        });
        assert_eq!(
            Stage::new().with("a", asker(query.to("b"))).with("b", b).lines(),
            ["[a] inform 1 from b"]
        );
    }
}

#[test]
fn replies_go_to_reply_to() {
    let a = starts(|me| me.send(request().with_reply_to("c")));
    let stage = Stage::new().with("a", a).with("b", answers(&[Agree, Inform])).with("c", listener());
    assert_eq!(stage.lines(), ["[c] agree it from b", "[c] inform it from b"]);
}

#[test]
fn kqml_keeps_its_own_rules() {
    let achieve = Message::kqml(Force::Achieve).to("b");
    assert_eq!(
        Stage::new().with("a", asker(achieve)).with("b", answers(&[Inform])).lines(),
        ["[a] tell it from b"]
    );

    let teller = Agent::new(()).on(Request, |me, request| {
        me.send(Message::kqml(Force::Untell).to("a").with_in_reply_to(request.reply_with().unwrap()));
    });
    assert_eq!(Stage::new().with("a", asker(request())).with("b", teller).lines(), ["[a] untell  from b"]);

    let a = asker(Message::kqml(Force::AskAll).to("b"))
        .on_start(|me| me.send(Message::kqml(Force::Tell).to("b")));
    let played = Stage::new().with("a", a).with("b", Agent::new(())).run();
    assert_eq!(played.lines, ["[a] no answer: not understood: no handler for askAll from a"]);
    assert_eq!(played.warnings, ["[b] no handler for tell from a"]);
}

#[test]
fn a_quiet_system_says_who_waits_for_what() {
    let a = starts(|me| {
        me.follow(request().with_conversation_id("job"), show_answer);
        me.receive(Confirm, None, |_, _| ());
    });
    let outcome = Stage::new().with("a", a).with("b", answers(&[])).run().outcome;
    let waits: Vec<_> =
        outcome.waiting.iter().map(|(name, wait)| format!("{name}: {} {}", wait.what, wait.on_ask)).collect();
    assert_eq!(
        waits,
        [
            "a: agree or failure or inform or refuse from b, after request job true",
            "a: a message to `receive` false"
        ]
    );
}

#[test]
fn an_ask_outlives_many_unanswered_requests() {
    let a =
        asker(request()).on_start(|me| (0..10_000).for_each(|_| me.send(Message::new(Request).to("mute"))));
    let b = Agent::new(())
        .on(Request, |me, request| _ = me.after(SECOND, move |me| me.reply(&request, Inform, "it")));
    let stage = Stage::new().with("a", a).with("b", b).with("mute", answers(&[]));
    assert_eq!(stage.lines(), ["[a] inform it from b"]);
}
