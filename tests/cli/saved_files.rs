//! Every kind of input, as editors save it and as people paste it.

use serde_json::Value;

use crate::{Answer, folder, typed};

struct Kind {
    extension: &'static str,
    /// It has accents wherever the language allows them, and a `>` outside those places.
    text: &'static str,
    command: &'static str,
    expected: &'static str,
}

const GAME: &str = "// Zoë counts\nx : [0 .. 3] init 0;\n    x' = x > 2 ? 0 : x + 1;\nlabel top = x == 3;\n";
const AGENT: &str = "// Zoë greets\n!greet.\n+!greet : 2 > 1\n    <- .print(\"ça va\").\n";

const KINDS: [Kind; 8] = [
    Kind { extension: "lcgs", text: GAME, command: "stats FILE --json", expected: r#""states":"4""# },
    Kind {
        extension: "atl",
        text: "// déjà vu\nA F\n    (top && x > 1)\n",
        command: "check plain.lcgs FILE --json",
        expected: r#""verdict":"holds""#,
    },
    Kind {
        extension: "json",
        text: "{\"note\": \"café\", \"player_count\": 1,\n    \"labeling\": [[], [0]], \"moves\": [[1], [1]], \"transitions\": [1, 0]}\n",
        command: "stats FILE --json",
        expected: r#""states":"2""#,
    },
    Kind {
        extension: "labs",
        text: "# Zoë's lamp\nsystem { spawn = Lamp: 1 }\nagent Lamp {\n    interface = lit: 0\n    Behavior = lit = 0 -> lit <- 1\n}\n",
        command: "stats FILE --json",
        expected: r#""states":"2""#,
    },
    Kind {
        extension: "bspl",
        text: "// Zoë's order\nOrder {\n    roles A, B\n    parameters out id key\n    A -> B: place[out id key]\n}\n",
        command: "check FILE --json",
        expected: r#""verdict":"holds""#,
    },
    Kind { extension: "asl", text: AGENT, command: "run FILE", expected: "] ça va" },
    Kind {
        extension: "jcm",
        text: "// Zoë's team\nmas team {\n    agent ada : \"zoë.asl\" {\n        beliefs: likes(\"thé\")\n    }\n}\n",
        command: "run FILE",
        expected: "[ada] ça va",
    },
    Kind {
        extension: "mas2j",
        text: "// Zoë's team\nMAS team {\n    agents:\n    ada \"zoë.asl\" [beliefs=\"likes(\\\"thé\\\")\"];\n}\n",
        command: "run FILE",
        expected: "[ada] ça va",
    },
];

impl Kind {
    fn answer(&self, extension: &str, bytes: &[u8]) -> Answer {
        let name = format!("mon été.{extension}");
        let folder =
            folder(&[(&name, bytes), ("plain.lcgs", GAME.as_bytes()), ("zoë.asl", AGENT.as_bytes())]);
        let mut answer = typed(folder.path(), &self.command.replace("FILE", &format!("'{name}'")));
        if let Ok(mut object) = serde_json::from_str::<Value>(&answer.out) {
            for result in object.get_mut("results").and_then(Value::as_array_mut).into_iter().flatten() {
                (result["seconds"], result["engine"]) = (Value::Null, Value::Null);
            }
            answer.out = object.to_string();
        }
        answer
    }
}

#[test]
fn every_way_of_saving_gives_the_same_result() {
    for kind in &KINDS {
        let (text, marked) = (kind.text, format!("\u{feff}{}", kind.text));
        let clean = kind.answer(kind.extension, text.as_bytes());
        assert!(clean.status == 0 && clean.out.contains(kind.expected) && clean.err.is_empty(), "{clean:?}");
        let windows = marked.replace('\n', "\r\n");
        let variants: [Vec<u8>; 7] = [
            marked.into(),
            text.replace('\n', "\r\n").into(),
            text.replace('\n', "\r").into(),
            windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            text.replace(' ', "\t").replace("ça\tva", "ça va").into(),
            text.trim_end().into(),
        ];
        for (number, bytes) in variants.iter().enumerate() {
            assert_eq!(kind.answer(kind.extension, bytes), clean, "{}, variant {number}", kind.extension);
        }
        assert_eq!(kind.answer(&kind.extension.to_uppercase(), text.as_bytes()), clean, "{}", kind.extension);
    }
}

#[test]
fn a_pasted_character_is_named_with_its_place() {
    for kind in &KINDS {
        for (pasted, code) in [('“', "U+201C"), ('←', "U+2190")] {
            let answer = kind.answer(
                kind.extension,
                kind.text.replacen("\n    ", &format!("\n  {pasted} "), 1).as_bytes(),
            );
            let line = kind.text[..kind.text.find("\n    ").unwrap()].lines().count() + 1;
            let place = format!(".{}:{line}:3", kind.extension);
            assert!(
                answer.status == 6 && answer.err.contains(code) && answer.err.contains(&place),
                "{answer:?}"
            );
        }
    }
}

#[test]
fn another_encoding_is_named_with_its_place() {
    for kind in &KINDS {
        let latin1: Vec<u8> = kind.text.chars().map(|letter| letter as u8).collect();
        let (column, byte) = (1..).zip(&latin1).find(|(_, byte)| !byte.is_ascii()).unwrap();
        let Answer { status, err, .. } = kind.answer(kind.extension, &latin1);
        assert!(
            status == 6 && err.contains(&format!(":1:{column}")) && err.contains(&format!("0x{byte:X}")),
            "{err}"
        );
    }
}
