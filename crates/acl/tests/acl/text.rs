use std::collections::HashSet;

use folkmoot_acl::Text;
use proptest::prelude::*;

#[test]
fn every_length_around_the_inline_limit_survives() {
    let alphabet = "abcdefghijklmnopqrstuvwxyz0123456789";
    for length in 0..alphabet.len() {
        let text = Text::new(&alphabet[..length]);
        let copy = text.clone();
        drop(text);
        assert_eq!(copy.as_str(), &alphabet[..length]);
    }
    assert_ne!(Text::new("a"), Text::new("a\0"));
    assert_eq!(size_of::<Option<Text>>(), 24);
}

proptest! {
    #[test]
    fn text_behaves_as_str(left in "[aé\u{0}\u{10ffff}]{0,14}", right in "[aé\u{0}\u{10ffff}]{0,14}") {
        let (a, b) = (Text::new(&left), Text::new(&right));
        prop_assert_eq!(a.as_str(), &left);
        prop_assert_eq!(&a, &Text::new(&left));
        prop_assert_eq!(a == b, left == right);
        prop_assert_eq!(a.cmp(&b), left.cmp(&right));
        prop_assert!(HashSet::from([a]).contains(left.as_str()));
    }
}
