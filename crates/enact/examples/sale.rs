//! A seller in Rust and a buyer in AgentSpeak, both held to one protocol.

use folkmoot_agentspeak::Project;
use folkmoot_enact::{Cast, Enacting, Part, Protocols};
use folkmoot_runtime::System;

const SALE: &str = "Sale {
  roles Buyer, Seller
  parameters out ID key, out item, out price

  Buyer -> Seller: ask[out ID key, out item]
  Seller -> Buyer: offer[in ID key, in item, out price]
}";

const BUYER: &str = r#"
+enabled(ask(_, _)) <- .emit(ask(_, tea)).
+offer(_, Item, Price) <- .print(Item, " costs ", Price).
"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let shop = Cast::parse("shop", SALE, &[("Buyer", "ada"), ("Seller", "bert")])?;
    let seller = Part::new("bert", [&shop], ()).on_enabled("offer", |me, offer| {
        me.emit(offer.clone().with("price", 4)).expect("it is enabled");
        if let Err(refusal) = me.emit(offer.with("price", 5)) {
            me.print(refusal.to_string());
        }
    });

    let mut system = System::default();
    system.spawn("bert", seller.agent()?)?;
    Project::new().extension(Protocols::new().cast(&shop)).agent("ada", BUYER).start(&system)?;
    system.run();
    Ok(())
}
