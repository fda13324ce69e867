//! An AgentSpeak gardener with an environment, a function and a colleague that are written in Rust.

use std::error::Error;

use folkmoot_agentspeak::{Environment, Fault, Percepts, Project, Scene, Term};
use folkmoot_runtime::{Agent, Performative, System};

const GARDENER: &str = r#"
    +moisture(Level) : Level < 60
       <- .send(forecaster, askOne, sunshine(_), sunshine(Hours));
          water(garden.dose(Hours)).
    +moisture(Level) <- .print("the bed is moist enough, at ", Level).
"#;

struct Bed {
    moisture: f64,
}

impl Bed {
    fn show(&self, percepts: &mut Percepts) {
        percepts.clear();
        percepts.add(Term::structure("moisture", [self.moisture.into()]));
    }
}

impl Environment for Bed {
    fn start(&mut self, percepts: &mut Percepts, _: Scene) {
        self.show(percepts);
    }

    fn act(&mut self, _agent: &str, action: &Term, percepts: &mut Percepts) -> Result<(), Fault> {
        match action.arguments() {
            [Term::Number(litres)] if action.functor() == Some("water".into()) => self.moisture += litres,
            _ => return Err(Fault::new("action_failed", format!("a bed cannot {action}"))),
        }
        self.show(percepts);
        Ok(())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut system = System::default();
    let forecaster = Agent::new(()).on(Performative::QueryRef, |me, question| {
        me.reply(&question, Performative::Inform, "sunshine(8)");
    });
    system.spawn("forecaster", forecaster)?;
    Project::new()
        .agent("gardener", GARDENER)
        .function("garden.dose", 1, |arguments| Some(5.0 + arguments[0].as_number()? / 2.0))
        .environment(Bed { moisture: 35.0 })
        .start(&system)?;
    system.run();
    Ok(())
}
