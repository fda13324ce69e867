use folkmoot_runtime::Performative::*;
use folkmoot_runtime::*;

use crate::{SECOND, Stage, listener, show_answer, starts};

/// A tank whose level changes each second, and that fires when it is above the number in the request.
fn tank() -> Agent<u32> {
    let is_above = |me: &Me<u32>, request: &Message| *me.state > request.text().parse().unwrap();
    let agent = Agent::new(1)
        .when(Template::any(), is_above, |me, _| *me.state)
        .publish(Subscribe, |me, _| *me.state);
    (1..)
        .zip([7, 8, 8, 2, 9])
        .fold(agent, |agent, (second, level)| agent.after(second * SECOND, move |me| *me.state = level))
}

fn heard(lines: Vec<String>) -> String {
    Vec::from_iter(lines.iter().map(|line| line[4..].trim_end_matches(" from tank").trim())).join(", ")
}

fn follower(act: Performative, threshold: u32, cancel_after_millis: u32) -> Agent {
    starts(move |me| {
        let following = me.follow(Message::new(act).to("tank").with_content(threshold), show_answer);
        me.after(SECOND * cancel_after_millis / 1000, move |me| me.cancel(&following));
    })
}

fn follow(act: Performative, threshold: u32, cancel_after_millis: u32) -> String {
    heard(Stage::new().with("tank", tank()).with("a", follower(act, threshold, cancel_after_millis)).lines())
}

#[test]
fn request_when_fires_once() {
    assert_eq!(follow(RequestWhen, 5, 9000), "agree, inform 7");
    assert_eq!(follow(RequestWhen, 0, 9000), "agree, inform 1");
    assert_eq!(follow(RequestWhen, 8, 1500), "agree, no answer: cancelled");
}

#[test]
fn request_whenever_fires_each_time_the_condition_turns_true() {
    assert_eq!(follow(RequestWhenever, 5, 9000), "agree, inform 7, inform 9, no answer: cancelled");
    assert_eq!(follow(RequestWhenever, 5, 4500), "agree, inform 7, no answer: cancelled");
}

#[test]
fn a_subscription_reports_each_change() {
    assert_eq!(
        follow(Subscribe, 0, 4500),
        "agree, inform 1, inform 7, inform 8, inform 2, no answer: cancelled"
    );
}

#[test]
fn a_cancel_may_cross_the_last_reply() {
    assert_eq!(follow(RequestWhen, 5, 1000), "agree, inform 7");
}

#[test]
fn standing_requests_work_without_a_protocol() {
    let whenever = Message::new(RequestWhenever).to("tank").with_content(5).with_conversation_id("c");
    let a = listener()
        .on_start(|me| me.send(whenever))
        .after(3 * SECOND, |me| me.send(Message::new(Cancel).to("tank").with_conversation_id("c")));
    assert_eq!(
        heard(Stage::new().with("tank", tank()).with("a", a).lines()),
        "agree, inform 7, inform cancelled"
    );
}

#[test]
fn the_end_of_either_side_ends_a_subscription() {
    let subscriber = || starts(|me| _ = me.follow(Message::new(Subscribe).to("tank"), show_answer));
    let played =
        Stage::new().with("tank", tank()).with("a", subscriber().after(SECOND / 2, |me| me.stop())).run();
    assert_eq!((heard(played.lines).as_str(), played.outcome.lost), ("agree, inform 1", 0));

    let stage = Stage::new().with("tank", tank().after(SECOND / 2, |me| me.stop())).with("a", subscriber());
    assert_eq!(heard(stage.lines()), "agree, inform 1, no answer: `tank` has ended");
}

#[test]
fn a_cancel_that_no_handler_takes_fails_and_the_work_goes_on() {
    let worker = Agent::new(()).on(Request, |me, request| {
        me.after(2 * SECOND, move |me| me.reply(&request, Inform, "done"));
    });
    let stage = Stage::new().with("tank", worker).with("a", follower(Request, 0, 1000));
    assert_eq!(heard(stage.lines()), "failure cannot cancel, inform done");
}
