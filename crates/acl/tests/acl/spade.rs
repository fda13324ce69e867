//! SPADE's metadata, and its dialects.

use folkmoot_acl::spade::{Dialect, Parts, decode, encode};
use folkmoot_acl::{Date, Force, Message, Performative::*};

fn read(metadata: &[(&str, &str)], dialect: &mut Dialect) -> Message {
    let metadata = metadata.iter().map(|&(key, value)| (key.into(), value.into())).collect();
    decode(&Parts { body: "x".into(), metadata }, Date(0), dialect).unwrap()
}

fn written(message: &Message, dialect: &Dialect) -> Result<Vec<String>, String> {
    let parts = encode(message, dialect, |agent| Ok(agent.to_string()))?;
    Ok(parts.metadata.iter().map(|(key, value)| format!("{key}={value}")).collect())
}

#[test]
fn a_peer_is_answered_in_its_own_dialect() {
    let mut dialect = Dialect::default();
    let metadata =
        [("performative", "Query_Ref"), ("conversation-id", "c"), ("reply-by", "2030-05-06T07:08:09.123000")];
    let question = read(&metadata, &mut dialect);
    assert_eq!(question.performative(), QueryRef);
    let expected = [
        "performative=Query_Ref",
        "_thread_node=c",
        "conversation-id=c",
        "reply-by=2030-05-06T07:08:09.123000",
    ];
    assert_eq!(written(&question, &dialect).unwrap(), expected);
    assert_eq!("Query_Ref, local-time,conversation-id".parse(), Ok(dialect));
    assert!("bdy".parse::<Dialect>().is_err());
}

#[test]
fn a_force_that_a_reply_has_merely_copied_is_dropped() {
    let force = |act| {
        read(&[("performative", act), ("kqml-performative", "askAll")], &mut Dialect::default()).force()
    };
    assert_eq!((force("inform-ref"), force("inform")), (Force::AskAll, Force::Tell));
}

#[test]
fn a_parameter_cannot_replace_the_performative_or_the_thread() {
    let message =
        Message::new(Inform).with_parameter("Performative", "cfp").with_parameter("_thread_node", "t");
    let expected = ["performative=inform", "X-Performative=cfp", "X-_thread_node=t"];
    assert_eq!(written(&message, &Dialect::default()).unwrap(), expected);
}

#[test]
fn spade_bdi_gets_only_what_it_survives() {
    let mut dialect = Dialect::default();
    assert_eq!(read(&[("performative", "BDI"), ("ilf_type", "untell")], &mut dialect).force(), Force::Untell);
    let attempt = |force, content: &str| written(&Message::kqml(force).with_content(content), &dialect);
    for flat in ["go", r#"price(tea, "a b",-2.5)"#] {
        assert_eq!(attempt(Force::Tell, flat).unwrap(), ["performative=BDI", "ilf_type=tell"]);
    }
    for fatal in ["size([1,2])", r#"ping("a,b")"#, "inner(f(x))", "p(X)", "p(1)[a]", "", "p()"] {
        assert!(attempt(Force::Achieve, fatal).is_err(), "{fatal}");
    }
    assert!(attempt(Force::AskOne, "go").is_err());
}
