use folkmoot_acl::Performative::*;
use folkmoot_acl::*;
use proptest::prelude::*;

const NOW: Date = Date(0);

fn order() -> Message {
    Message::new(Request)
        .with_sender("mill")
        .to("farm")
        .with_reply_to("clerk")
        .with_content("deliver(\"rye\",4)")
        .with_language("prolog")
        .with_ontology("grain")
        .with_protocol(Protocol::Request)
        .with_conversation_id("9-b")
        .with_reply_with("q2")
        .with_reply_by(Date(86_400_000))
        .with_topic("supply")
}

#[test]
fn each_encoding_writes_its_own_form() {
    let message =
        Message::new(QueryRef).with_sender("mill").to("farm").with_content("(stock rye)").with_topic("9 am");
    assert_eq!(
        fipa::encode(&message),
        "(query-ref :sender (agent-identifier :name mill) :receiver (set (agent-identifier :name farm)) \
         :content \"(stock rye)\" :X-topic \"9 am\")"
    );
    assert_eq!(
        kqml::encode(&message),
        "(ask-one :sender mill :receiver farm :content (stock rye) :topic \"9 am\")"
    );
    let expected = serde_json::json!({
        "performative": "query-ref", "sender": {"name": "mill"}, "receiver": [{"name": "farm"}],
        "content": "(stock rye)", "topic": "9 am",
    });
    assert_eq!(json::to_value(&message), expected);
}

#[test]
fn performatives_are_read_in_any_spelling() {
    for act in Performative::ALL {
        let shouted = act.name().to_uppercase().replace('-', "_");
        assert_eq!(fipa::decode(format!("({shouted})"), NOW).unwrap().performative(), act);
        assert_eq!(kqml::decode(format!("({shouted})"), NOW).unwrap().performative(), act);
        assert_eq!(
            json::decode(format!(r#"{{"Performative":"{shouted}"}}"#), NOW).unwrap().performative(),
            act
        );
    }
    for spelling in ["ask-all", "ASK_ALL", "askAll"] {
        assert_eq!(kqml::decode(format!("({spelling})"), NOW).unwrap().force(), Force::AskAll);
    }
}

#[test]
fn input_as_people_write_it_is_read() {
    let expected =
        Message::new(Cfp).to("a").with_in_reply_to("7").with_content("{\"lot\":3}").with_topic("rye");
    let string = "\u{feff}(CFP\r\n\t:Receiver (SET(Agent_Identifier :Name a))\r\n:IN_REPLY_TO 7 :topic rye \
                  :content #9\"{\"lot\":3})\r\n";
    assert_eq!(fipa::decode(string, NOW), Ok(expected.clone()));
    let object = "\u{feff}{\"performative\":\"CFP\",\"receiver\":\"a\",\"in_reply_to\":7,\"content\":{\"lot\":3},\
                  \"X-topic\":\"rye\",\"language\":null}";
    assert_eq!(json::decode(object, NOW), Ok(expected));
}

#[test]
fn counted_strings_count_bytes_in_fipa_and_characters_in_kqml() {
    assert_eq!(fipa::decode("(inform :content #3\"né)", NOW).unwrap().text(), "né");
    assert_eq!(kqml::decode("(tell :content #2\"né)", NOW).unwrap().text(), "né");
    assert_eq!(fipa::decode(b"(inform :content #2\"\xff\x00)", NOW).unwrap().content(), &vec![255, 0].into());
}

#[test]
fn base64_is_marked_once_whatever_mark_the_message_had() {
    let bytes = fipa::decode(b"(inform :X-jade-encoding Base74 :content \"\xff\")", NOW).unwrap();
    assert_eq!(fipa::decode(fipa::encode(&bytes), NOW).unwrap().content(), bytes.content());
    assert_eq!(kqml::decode(kqml::encode(&bytes), NOW).unwrap().content(), bytes.content());
    let unquotable = bytes.with_content("é\\");
    assert_eq!(fipa::decode(fipa::encode(&unquotable), NOW).unwrap().text(), "é\\");
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let deep = format!("(inform :ontology {}", "(".repeat(100_000));
    let long = " ".repeat(MAX_BYTES + 1);
    for (input, cause) in [
        ("", "ends too early"),
        ("(whisper)", "`whisper` is not a FIPA performative"),
        ("(inform :content \"a", "never closed (at byte 17)"),
        ("(inform :content)", "`:content` has no value"),
        ("(inform :colour red)", "`colour` is not a parameter"),
        ("(inform :topic a :X-Topic b)", "given twice"),
        ("(inform :sender mill)", "expected `(agent-identifier ...)`"),
        ("(inform :reply-with 9-b)", "put it in quotes"),
        ("(inform :reply-by tomorrow)", "not a date"),
        ("(inform :content #99999999999999999\"a)", "shorter than its count"),
        ("(inform :X-JADE-Encoding Base64 :content \"?\")", "not Base64"),
        ("(inform) (inform)", "more text"),
        (&deep, "nested more than 64 deep"),
        (&long, "the limit is"),
    ] {
        let error = fipa::decode(input, NOW).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert!(kqml::decode(format!("(tell :content {}a)", "'".repeat(100_000)), NOW).is_err());
    assert!(json::decode("[".repeat(100_000), NOW).is_err());
    assert!(json::decode("{}", NOW).unwrap_err().problem.contains("no `performative`"));
}

#[test]
fn a_reply_goes_to_reply_to_and_keeps_the_conversation() {
    let expected = Message::new(Agree)
        .to("clerk")
        .with_language("prolog")
        .with_ontology("grain")
        .with_protocol(Protocol::Request)
        .with_conversation_id("9-b")
        .with_in_reply_to("q2")
        .with_topic("supply");
    assert_eq!(order().reply(Agree), expected);
    let answer = Message::kqml(Force::AskOne).with_sender("mill").reply(InformRef);
    assert_eq!(answer, Message::kqml(Force::Tell).to("mill"));
}

#[test]
fn a_native_value_is_printed_only_on_the_wire() {
    let message = Message::new(Inform).with_content(Content::native(4.5_f32));
    assert_eq!(message.content().downcast::<f32>(), Some(&4.5));
    assert_eq!(fipa::encode(&message), "(inform :content \"4.5\")");
}

#[test]
fn a_forward_survives_the_wire() {
    for targets in [
        Targets::All,
        Targets::Neighbours,
        Targets::Service("dry goods".into()),
        Targets::Agents(vec!["a".into()]),
    ] {
        let forward = Forward {
            visited: vec!["b c".into()],
            ..Forward::new(targets, order()).with_hops(2).with_limit(5)
        };
        let wire = fipa::encode(&Message::new(Proxy).with_content(forward.clone()));
        assert_eq!(Forward::read(fipa::decode(wire, NOW).unwrap().content(), NOW), Ok(forward));
    }
}

const AWKWARD: &str = "[a-c1 ()\"\\\\#:'`,é\n-]{0,8}";

prop_compose! {
    fn agents()(name in AWKWARD, addresses in prop::collection::vec(AWKWARD, 0..2), resolver in prop::option::of(AWKWARD)) -> AgentId {
        let addresses = addresses.into_iter().map(Text::from).collect();
        AgentId::new(name.into(), Contact { addresses, resolvers: resolver.into_iter().map(AgentId::from).collect(), parameters: vec![] })
    }
}

prop_compose! {
    fn messages()(
        act in prop::sample::select(Performative::ALL.to_vec()),
        receivers in prop::collection::vec(agents(), 0..3),
        content in prop_oneof![AWKWARD.prop_map(Content::from), any::<Vec<u8>>().prop_map(Content::from)],
        texts in prop::array::uniform6(AWKWARD),
        date in 0..4_000_000_000_000_i64,
    ) -> Message {
        let [sender, topic, id, tag, encoding, note] = texts;
        Message::new(act).with_sender(sender).to_each(receivers).with_content(content).with_topic(topic)
            .with_conversation_id(id).with_in_reply_to(tag).with_encoding(encoding).with_parameter("content", note)
            .with_reply_by(Date(date))
    }
}

proptest! {
    #[test]
    fn every_message_comes_back(message in messages(), is_kqml: bool) {
        let mut message = if is_kqml { message.with_force(Force::UntellHow) } else { message };
        prop_assert_eq!(&json::decode(json::encode(&message), NOW)?, &message);

        // Text that only Base64 can carry comes back as its bytes.
        let back = fipa::decode(fipa::encode(&message), NOW)?;
        prop_assert_eq!(back.text(), message.text());
        prop_assert_eq!(&back.with_content(message.content().clone()), &message);

        let names: Vec<_> = message.take_receivers().into_iter().map(|agent| agent.name).collect();
        let force = message.force();
        let message = message.to_each(names).with_force(force);
        prop_assert_eq!(kqml::decode(kqml::encode(&message), NOW)?, message);
    }

    #[test]
    fn damaged_input_is_refused_or_read_as_a_message(message in messages(), at: prop::sample::Index, byte: u8) {
        let mut wire = fipa::encode(&message).into_bytes();
        *at.get_mut(&mut wire) = byte;
        for result in [fipa::decode(&wire, NOW), kqml::decode(&wire, NOW)] {
            match result {
                Ok(read) => prop_assert!(json::decode(json::encode(&read), NOW).is_ok()),
                Err(error) => prop_assert!(error.offset.is_none_or(|offset| offset <= wire.len())),
            }
        }
    }
}

#[test]
fn parameters_whose_names_are_spelt_alike_both_survive() {
    let message = Message::new(Performative::Inform).with_parameter("a b", "1").with_parameter("a#b", "2");
    for copy in [fipa::decode(fipa::encode(&message), Date(0)), kqml::decode(kqml::encode(&message), Date(0))]
    {
        let parameters: Vec<_> =
            copy.unwrap().parameters().iter().map(|(key, value)| format!("{key}={value}")).collect();
        assert_eq!(parameters, ["a_b=1", "a_b_=2"]);
    }
}
