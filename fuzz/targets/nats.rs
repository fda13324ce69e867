//! Frames between nodes, and the packed messages in them. What is decoded must survive being packed again.

#![no_main]

use folkmoot_acl::packed::{Reader, Writer, decode, encode};
use folkmoot_agentspeak::Terms;
use folkmoot_net::nats::check_frame;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = check_frame::<Terms>(&[b"folkmoot1", bytes].concat());
    if let Ok(message) = decode::<Terms>(&mut Reader(bytes)) {
        let mut packed = Writer::default();
        if encode::<Terms>(&message, &mut packed).is_ok() {
            decode::<Terms>(&mut Reader(&packed.0)).unwrap();
        }
        folkmoot_acl::json::encode(&message);
    }
});
