use std::time::Duration;

use folkmoot_runtime::Performative::*;
use folkmoot_runtime::*;

use crate::{SECOND, Stage, listener, show, starts};

fn tell_time(me: &mut Me<()>) {
    me.print(format!("{:?}", me.now()));
}

#[test]
fn timed_behaviours_run_on_time_until_they_are_ended() {
    let agent = starts(|me| {
        let ticks = me.every(2 * SECOND, tell_time);
        let never = me.after(3600 * SECOND, tell_time);
        me.after(5 * SECOND, move |me| [ticks, never].into_iter().for_each(|behaviour| me.end(behaviour)));
    });
    let played = Stage::new().with("a", agent).run();
    assert_eq!(played.lines, ["[a] 2s", "[a] 4s"]);
    assert_eq!(played.outcome.elapsed, 5 * SECOND);
}

#[test]
fn a_periodic_behaviour_can_end_itself() {
    let agent = Agent::new(None).on_start(|me| {
        *me.state = Some(me.every(SECOND, |me: &mut Me<Option<Behaviour>>| {
            me.print("once");
            me.end(me.state.unwrap());
        }));
    });
    assert_eq!(Stage::new().with("a", agent).lines(), ["[a] once"]);
}

#[test]
fn real_timers_fire_in_order_and_not_early() {
    let agent = [6, 2, 4].into_iter().fold(Agent::new(()), |agent, millis| {
        let delay = Duration::from_millis(millis * 10);
        agent.after(delay, move |me| me.print(format!("{millis} {}", me.now() >= delay)))
    });
    assert_eq!(Stage::threaded(2).with("a", agent).lines(), ["[a] 2 true", "[a] 4 true", "[a] 6 true"]);
}

#[test]
fn receive_takes_one_message_or_times_out() {
    let agent = listener().on_start(|me| {
        for _ in 0..2 {
            me.receive(Confirm, 3 * SECOND, |me, message| {
                me.print(format!("{} at {:?}", message.is_some(), me.now()))
            });
        }
    });
    let sender =
        starts(|me| [Inform, Confirm].into_iter().for_each(|act| me.send(Message::new(act).to("a"))));
    assert_eq!(
        Stage::new().with("a", agent).with("b", sender).lines(),
        ["[a] inform  from b", "[a] true at 0ns", "[a] false at 3s"]
    );
}

#[test]
fn the_first_matching_handler_takes_a_message() {
    let agent = Agent::new(())
        .on(Template::new(Inform).topic("rain").sender("b"), |me, _| me.print("rain"))
        .on(Template::any().conversation_id("c") & !Template::new(Confirm), |me, _| me.print("in c"))
        .on(Template::from(Force::Untell) | [Confirm, Disconfirm], |me, _| me.print("either"))
        .on(Template::any(), show);
    let sender = starts(|me| {
        me.broadcast(Message::new(Inform).with_topic("rain").with_conversation_id("c"));
        me.broadcast(Message::new(Inform).with_conversation_id("c"));
        me.broadcast(Message::new(Confirm).with_conversation_id("c"));
        me.broadcast(Message::kqml(Force::Untell));
        me.broadcast(Message::new(Inform).with_topic("sun").with_content("warm"));
    });
    assert_eq!(
        Stage::new().with("a", agent).with("b", sender).lines(),
        ["[a] rain", "[a] in c", "[a] either", "[a] either", "[a] inform warm from b"]
    );
}

#[test]
fn a_stopped_agent_reads_no_more() {
    let agent = Agent::new(()).on(Inform, |me, _| me.stop()).on_exit(|me, why| me.print(format!("{why:?}")));
    let sender = listener().on_start(|me| (0..2).for_each(|_| me.send(Message::new(Inform).to("a"))));
    assert_eq!(
        Stage::new().with("b", sender).with("a", agent).lines(),
        ["[a] Done", "[b] failure inform to `a` was not delivered: the receiver has ended from ams"]
    );
}
