//! Terms on their way between nodes.

use folkmoot_agentspeak::{Term, Terms};
use folkmoot_runtime::acl::packed::{Reader, Writer, decode, encode};
use folkmoot_runtime::{Force, Message};

fn pack(term: &Term) -> Vec<u8> {
    let mut out = Writer::default();
    encode::<Terms>(&Message::kqml(Force::Tell).with_content(term.clone()), &mut out).unwrap();
    out.0
}

fn samples() -> Vec<Term> {
    let written = [
        "ns::~p(1, -2.5, 1e300, 4294967296, \"s\", [], [a, X | T], Y[k])[source(b), n(X) | More]",
        "{ @l[atomic] +!g(X) : a(X) & not b | X > math.abs(-X) ** 2 <- !h; !!i; ?j; -+k(X mod 2); .print(X) }",
        "{ r(X) :- .member(X, [1]) & X =.. L & X \\== 2 }",
        "[{ -!g }, { ^!g }, { +?g }, { if (a) { b } else { while (c) { --d } } }]",
    ];
    let unwritable = [
        Term::atom("white-pages"),
        Term::atom("ann@host"),
        Term::string("ends in \\"),
        Term::string("\r\\n"),
    ];
    written.map(|text| text.parse().unwrap()).into_iter().chain(unwritable).collect()
}

#[test]
fn a_term_arrives_exactly() {
    for term in samples() {
        let message = decode::<Terms>(&mut Reader(&pack(&term))).unwrap();
        let arrived = message.content().downcast::<Term>().unwrap();
        assert_eq!((arrived, format!("{arrived:#}")), (&term, format!("{term:#}")));
    }
}

#[test]
fn damaged_bytes_give_an_error_or_a_term_that_can_travel_on() {
    for bytes in samples().iter().map(pack) {
        for at in 0..bytes.len() {
            assert!(decode::<Terms>(&mut Reader(&bytes[..at])).is_err());
            for byte in (0..48).chain([0x7f, 0xff]) {
                let damaged = [&bytes[..at], &[byte], &bytes[at + 1..]].concat();
                if let Ok(message) = decode::<Terms>(&mut Reader(&damaged)) {
                    let _ = message.to_string();
                    assert_eq!(encode::<Terms>(&message, &mut Writer::default()), Ok(()));
                }
            }
        }
    }
}
