//! Datagrams of the Python package `bspl`.

#![no_main]

use std::sync::LazyLock;

use folkmoot_enact::{Cast, read_datagram};

static CAST: LazyLock<Cast> = LazyLock::new(|| {
    let text = include_str!("../../examples/protocols/purchase-direct.bspl");
    Cast::parse("shop", text, &[("Buyer", "ada"), ("Seller", "bert")]).unwrap()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for message in read_datagram(std::slice::from_ref(&CAST), bytes).into_iter().flatten() {
        let _ = message.to_string();
    }
});
