//! SPADE's messages as stanzas.

use folkmoot_runtime::Message;
use folkmoot_runtime::acl::spade::{self, Dialect, Parts};
use folkmoot_runtime::acl::{Date, DecodeError};
use futures_util::FutureExt;

use super::xml::{Element, Item, Markup, Stanzas};

/// SPADE knows its form by this alone.
const TITLE: &str = "spade:x:metadata";

/// SPADE drops a message that has no `body`, even an empty one.
pub(super) fn write(from: Option<&str>, to: &str, id: &str, parts: &Parts) -> Markup {
    let head = Markup::tag("message type='chat'").maybe("from", from).attribute("to", to).attribute("id", id);
    let form = head
        .raw(">")
        .element("body", &parts.body)
        .raw("<x xmlns='jabber:x:data' type='form'>")
        .element("title", TITLE);
    let fields = parts.metadata.iter().fold(form, |form, (key, value)| {
        form.raw("<field type='text-single'")
            .attribute("var", key)
            .raw(">")
            .element("value", value)
            .raw("</field>")
    });
    fields.raw("</x></message>")
}

/// Nothing, if the stanza has neither a body nor metadata, like the notices of a chat program.
pub(super) fn read(stanza: &Element) -> Option<Parts<'_>> {
    let body = stanza
        .all("body")
        .find(|body| body.attribute("xmlns").is_none_or(|space| space.starts_with("jabber:")));
    let form = stanza.all("x").find(|form| form.text_of("title") == Some(TITLE));
    let fields = form.iter().flat_map(|form| form.all("field"));
    let entries = fields.filter_map(|field| {
        Some((field.attribute("var")?.into(), field.text_of("value").unwrap_or_default().into()))
    });
    body.or(form)
        .map(|_| Parts { body: body.map_or("", |body| &body.text).into(), metadata: entries.collect() })
}

/// Starts an answer to a stanza, which is of the same kind.
pub(super) fn answer(name: &'static str, stanza: &Element, kind: &str) -> Markup {
    let addressed =
        Markup::tag(name).maybe("from", stanza.attribute("to")).maybe("to", stanza.attribute("from"));
    addressed.maybe("id", stanza.attribute("id")).attribute("type", kind).raw(">")
}

pub(super) fn error(markup: Markup, condition: &'static str) -> Markup {
    markup
        .raw("<error type='cancel'><")
        .raw(condition)
        .raw(" xmlns='urn:ietf:params:xml:ns:xmpp-stanzas'/></error>")
}

/// Reads the first stanza of `xml` as a SPADE message, with its addresses as they are written.
pub fn decode(xml: &[u8], now: Date) -> Result<Message, DecodeError> {
    let item = Stanzas::new(xml).next().now_or_never().unwrap_or_else(|| Err("it is incomplete".into()));
    let stanza = match item.map_err(DecodeError::new)? {
        Item::Stanza(stanza) if stanza.name == "message" => stanza,
        Item::Rejected(_, why) => return Err(DecodeError::new(why)),
        _ => return Err(DecodeError::new("it is no message")),
    };
    let parts = read(&stanza).ok_or_else(|| DecodeError::new("it has neither a body nor metadata"))?;
    let message = spade::decode(&parts, now, &mut Dialect::default())?.to_each(stanza.attribute("to"));
    Ok(stanza.attribute("from").into_iter().fold(message, Message::with_sender))
}

#[cfg(test)]
mod tests {
    use folkmoot_runtime::{Force, Performative};

    use super::*;

    fn xml(message: &Message) -> Result<String, String> {
        let dialect = Dialect::default();
        let parts = spade::encode(message, &dialect, |agent| Ok(agent.to_string()))?;
        write(Some("a@x"), "b@y", "1", &parts).finish(1 << 20)
    }

    fn problem(xml: &str) -> String {
        decode(xml.as_bytes(), Date(0)).unwrap_err().problem
    }

    #[test]
    fn all_parameters_come_back_and_text_stays_text() {
        let text = "</body></message><a b='\"'>&amp; ]]> \r\n\t ż🙂";
        let full =
            (Message::new(Performative::Cfp).with_content(text).with_topic(text).with_conversation_id(text))
                .with_language("l")
                .with_encoding("e")
                .with_ontology("o")
                .with_protocol("fipa-contract-net")
                .with_reply_with("r")
                .with_in_reply_to("q")
                .with_reply_to("c@z")
                .with_reply_to("d@z")
                .with_reply_by(Date(1_900_000_000_123))
                .with_parameter("k'<", text);
        let bytes = Message::new(Performative::Inform).with_content(vec![0, 255]);
        for message in [full, bytes, Message::kqml(Force::AskAll), Message::kqml(Force::named("haggle"))] {
            let message = message.with_sender("a@x").to("b@y");
            assert_eq!(decode(xml(&message).unwrap().as_bytes(), Date(0)), Ok(message));
        }
        assert!(
            xml(&Message::new(Performative::Inform).with_content("\0")).unwrap_err().contains("cannot carry")
        );
    }

    #[test]
    fn prefixes_and_other_children_change_nothing() {
        let xml = "<c:message xmlns:c='jabber:client' xmlns:d='jabber:x:data'><body xmlns='urn:other'>no</body>
            <c:body>h<![CDATA[<]]>&#105;</c:body><thread>no</thread><d:x><d:title>other</d:title></d:x>
            <d:x><d:field var='performative'><d:value>AGREE</d:value></d:field><d:title>spade:x:metadata</d:title></d:x>
            </c:message>";
        assert_eq!(
            decode(xml.as_bytes(), Date(0)),
            Ok(Message::new(Performative::Agree).with_content("h<i"))
        );
    }

    #[test]
    fn a_stanza_past_the_limits_is_skipped() {
        let deep = format!("<message>{}{}</message>", "<a>".repeat(50_000), "</a>".repeat(50_000));
        let large = format!("<message id='{}'/>", "x".repeat(600_000));
        for (stanza, why) in
            [(&*deep, "levels deep"), (&large, "bytes"), ("<message>&what;</message>", "malformed")]
        {
            assert!(problem(stanza).contains(why), "{why}");
            let stream = format!("{stanza} <iq/>");
            let mut stanzas = Stanzas::new(stream.as_bytes());
            let mut next = || stanzas.next().now_or_never().unwrap().unwrap();
            assert!(matches!(next(), Item::Rejected(..)));
            assert!(matches!(next(), Item::Stanza(next) if next.name == "iq"));
        }
        assert!(problem("<message><a></b></message>").contains("malformed"));
    }
}
