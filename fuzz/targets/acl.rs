//! Messages in the FIPA, KQML and JSON encodings. What is decoded must survive being encoded again.

#![no_main]

use folkmoot_acl::{Date, fipa, json, kqml};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let now = Date(0);
    if let Ok(message) = fipa::decode(bytes, now) {
        let text = fipa::encode(&fipa::decode(fipa::encode(&message), now).unwrap());
        assert_eq!(fipa::encode(&fipa::decode(&text, now).expect(&text)), text);
    }
    if let Ok(message) = kqml::decode(bytes, now) {
        // The first round may respell a name.
        let text = kqml::encode(&kqml::decode(kqml::encode(&message), now).unwrap());
        assert_eq!(kqml::encode(&kqml::decode(&text, now).expect(&text)), text);
    }
    if let Ok(message) = json::decode(bytes, now) {
        let text = json::encode(&message);
        assert_eq!(json::encode(&json::decode(&text, now).expect(&text)), text);
    }
});
