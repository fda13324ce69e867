//! XMPP stanzas.

#![no_main]

use folkmoot_acl::Date;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = folkmoot_net::xmpp::decode(bytes, Date(0));
});
