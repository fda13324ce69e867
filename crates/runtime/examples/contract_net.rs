//! A harbour calls for bids to unload a ship, and awards the work to the cheapest crane.

use std::time::Duration;

use folkmoot_runtime::Performative::*;
use folkmoot_runtime::{Agent, Message, NameTaken, Protocol, System, Template};

const PATIENCE: Duration = Duration::from_secs(2);

/// A crane with no price is out of order.
fn crane(price: Option<u32>) -> Agent {
    Agent::new(())
        .offering("unloading")
        .on(Template::new(Cfp).topic("arrival"), move |me, call| match price {
            Some(price) => me.reply(&call, Propose, price),
            None => me.reply(&call, Refuse, "out of order"),
        })
        .on(AcceptProposal, |me, award| {
            me.after(Duration::from_millis(100), move |me| me.reply(&award, Inform, "unloaded"));
        })
}

fn harbour() -> Agent {
    Agent::new(()).after(Duration::from_millis(10), |me| {
        let call = Message::new(Cfp)
            .to_each(me.search("unloading", None))
            .with_protocol(Protocol::ContractNet)
            .with_topic("arrival")
            .with_content("40 containers");
        me.gather(call, PATIENCE, |me, replies| {
            let mut bids: Vec<_> = replies.of(Propose).collect();
            bids.sort_by_key(|bid| bid.text().parse().unwrap_or(u32::MAX));
            let Some((best, others)) = bids.split_first() else { return me.print("nobody has bid") };
            for bid in others {
                me.reply(bid, RejectProposal, "too dear");
            }
            me.print(format!("{} wins at {}", best.sender_name(), best.text()));
            me.ask(best.reply(AcceptProposal), PATIENCE, |me, answer| match answer {
                Ok(result) => me.print(format!("{}: {}", result.sender_name(), result.text())),
                Err(why) => me.warn(why.to_string()),
            });
        });
    })
}

fn main() -> Result<(), NameTaken> {
    let mut system = System::default();
    system.spawn("north", crane(Some(70)))?;
    system.spawn("south", crane(Some(55)))?;
    system.spawn("east", crane(None))?;
    system.spawn("harbour", harbour())?;
    system.run();
    Ok(())
}
