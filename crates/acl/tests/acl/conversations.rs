use folkmoot_acl::Performative::*;
use folkmoot_acl::Side::*;
use folkmoot_acl::*;

/// Plays a script such as `I:cfp P:propose`, and says `open`, `over` or `illegal`.
fn play(protocol: Option<Protocol>, script: &str) -> &'static str {
    let mut turns = script.split(' ').map(|turn| {
        let side = if turn.starts_with('I') { Initiator } else { Participant };
        let message = Message::new(turn[2..].parse().unwrap());
        (side, protocol.into_iter().fold(message, Message::with_protocol))
    });
    let Ok(mut conversation) = Conversation::open(&turns.next().unwrap().1) else { return "illegal" };
    match turns.try_for_each(|(side, message)| conversation.advance(side, &message)) {
        Err(_) => "illegal",
        Ok(()) if conversation.is_over() => "over",
        Ok(()) => "open",
    }
}

#[test]
fn protocols_follow_their_machines() {
    for (protocol, script, expected) in [
        ("request", "I:request P:agree P:inform", "over"),
        ("request", "I:request P:failure", "over"),
        ("request", "I:request P:agree", "open"),
        ("request", "I:request P:agree P:refuse", "illegal"),
        ("request", "I:request P:inform P:inform", "illegal"),
        ("request", "I:request I:inform", "illegal"),
        ("request", "I:cfp", "illegal"),
        ("query", "I:query-if P:inform-if", "over"),
        ("query", "I:query-ref P:refuse", "over"),
        ("request-when", "I:request-when P:agree P:inform", "over"),
        ("request-when", "I:request-when P:inform", "illegal"),
        ("contract-net", "I:cfp P:propose I:accept-proposal P:inform", "over"),
        ("contract-net", "I:cfp P:propose I:reject-proposal", "over"),
        ("contract-net", "I:cfp P:agree", "illegal"),
        ("contract-net", "I:cfp P:propose P:inform", "illegal"),
        ("contract-net", "I:cfp P:propose I:cfp", "illegal"),
        ("iterated-contract-net", "I:cfp P:propose I:cfp P:refuse", "over"),
        ("propose", "I:propose P:accept-proposal", "over"),
        ("propose", "I:propose P:refuse", "illegal"),
        ("subscribe", "I:subscribe P:inform P:inform P:inform", "open"),
        ("subscribe", "I:request-whenever P:agree P:inform P:failure", "over"),
        ("subscribe", "I:subscribe P:agree I:cancel P:inform", "over"),
        ("subscribe", "I:subscribe P:agree I:cancel P:failure P:inform", "open"),
        ("subscribe", "I:subscribe P:agree P:cancel", "illegal"),
        ("brokering", "I:proxy P:agree P:inform P:propose P:refuse", "open"),
        ("recruiting", "I:proxy P:agree P:inform", "over"),
        ("contract-net", "I:cfp P:propose I:not-understood", "over"),
    ] {
        assert_eq!(play(Some(Protocol::named(protocol).unwrap()), script), expected, "{protocol}: {script}");
    }
}

#[test]
fn without_a_protocol_the_usual_replies_apply() {
    for (question, legal) in [
        (Request, [Agree, Refuse]),
        (RequestWhen, [Agree, Refuse]),
        (RequestWhenever, [Agree, Refuse]),
        (Propose, [AcceptProposal, RejectProposal]),
        (QueryIf, [Inform, InformIf]),
        (QueryRef, [Inform, InformRef]),
        (Cfp, [Propose, Refuse]),
    ] {
        for reply in Performative::ALL {
            let expected = if legal.contains(&reply) || reply == NotUnderstood { "over" } else { "illegal" };
            assert_eq!(play(None, &format!("I:{question} P:{reply}")), expected, "{question} {reply}");
        }
    }
}

#[test]
fn a_reply_may_cross_a_cancel() {
    let subscribe = Message::new(Subscribe).with_protocol(Protocol::Subscribe).with_reply_with("first");
    let cancel = Message::new(Cancel).with_reply_with("second");
    let mut conversation = Conversation::open(&subscribe).unwrap();
    conversation.advance(Initiator, &cancel).unwrap();
    conversation.advance(Participant, &subscribe.reply(Inform)).unwrap();
    assert!(!conversation.is_over());
    conversation.advance(Participant, &cancel.reply(Inform)).unwrap();
    assert!(conversation.is_over());
}

#[test]
fn an_illegal_reply_is_reported_with_the_conversation() {
    let call = Message::new(Cfp).with_protocol(Protocol::ContractNet).with_content("paint\nthe fence");
    let mut conversation = Conversation::open(&call).unwrap();
    conversation.advance(Participant, &call.reply(Propose).with_content(12)).unwrap();
    let illegal = conversation.advance(Initiator, &call.reply(Agree)).unwrap_err();
    assert_eq!(
        illegal.report("tom", "ben"),
        "illegal agree from tom under fipa-contract-net: expected accept-proposal or reject-proposal\n  \
         tom: cfp \"paint\\nthe fence\"\n  ben: propose \"12\"\n  tom: agree"
    );
}
