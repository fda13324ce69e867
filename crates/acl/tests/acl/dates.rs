use std::time::Duration;

use folkmoot_acl::Date;

const NOW: Date = Date(1_000_000);

#[test]
fn all_forms_name_the_same_instant() {
    let date = Date::parse("20280229T235958007Z", NOW).unwrap();
    assert_eq!(date, Date(1_835_481_598_007));
    assert_eq!(date.to_fipa(), "20280229T235958007Z");
    assert_eq!(date.to_string(), "2028-02-29T23:59:58.007Z");
    assert_eq!(Date::parse("2028-03-01T01:59:58.007+02:00", NOW), Ok(date));
}

#[test]
fn zoneless_forms_agree_on_local_time() {
    let fipa = Date::parse("20280614T120000250", NOW).unwrap();
    assert_eq!(Date::parse("2028-06-14T12:00:00.250000", NOW), Ok(fipa));
    assert_eq!(Date::parse("2028-06-14 12:00:00", NOW), Ok(Date(fipa.0 - 250)));
}

#[test]
fn a_sign_counts_from_now() {
    assert_eq!(Date::parse("+00000001T000030500", NOW), Ok(NOW + Duration::from_millis(86_430_500)));
    assert_eq!(Date::parse("-00000000T000100000Z", NOW), Ok(Date(NOW.0 - 60_000)));
}

#[test]
fn impossible_dates_are_refused() {
    for text in
        ["20270229T000000000Z", "20280101T240000000Z", "20280101T000000000A", "2028é101T00000000", "soon", ""]
    {
        assert!(Date::parse(text, NOW).is_err(), "{text}");
    }
}

#[test]
fn an_endless_wait_is_still_a_date() {
    assert_eq!((NOW + Duration::MAX).to_fipa(), "99991231T235959999Z");
}
