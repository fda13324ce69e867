//! Runs the generated agents of a protocol over a bad network, and has the verifier judge what they did.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use folkmoot::agents::enact::{Cast, Protocols};
use folkmoot::agents::{Config, Ending, Project, System, Term, TraceEvent, Tracer, Transcript};
use folkmoot::check::{self, Control, Options};
use folkmoot::model::Verdict;
use folkmoot::source::{Diagnostics, Sources};
use folkmoot_bspl::{Duty, Enactment, Event, Lowered, Protocol, Quality, Script, Search};

pub fn read(name: &str, text: &str) -> Vec<Protocol> {
    let mut sources = Sources::new();
    let file = sources.add(name, text);
    folkmoot_bspl::read(&sources, file, &mut Diagnostics::new()).unwrap_or_default()
}

pub fn is_safe_and_live(protocol: &Protocol) -> bool {
    let Lowered { model, .. } =
        Lowered::qualities(protocol, &[Quality::Live, Quality::Safe], Search::Reduced);
    let outcomes =
        check::check(&model, &Options::default(), &Control::default(), &mut Diagnostics::new(), |_| {});
    outcomes.is_ok_and(|outcomes| outcomes.iter().all(|outcome| outcome.verdict == Verdict::Holds))
}

/// Whether it was an emission, the role, and the message.
#[derive(Default)]
struct Observations(Mutex<Vec<(bool, String, Term)>>);

impl Tracer for Observations {
    fn record(&self, _: Duration, event: &TraceEvent) {
        if let TraceEvent::Note { kind: kind @ ("emitted" | "received"), detail, .. } = *event {
            let detail = detail.to_string();
            let (role, message) = detail.split_once(' ').unwrap();
            self.0.lock().unwrap().push((kind == "emitted", role.into(), message.parse().unwrap()));
        }
    }
}

/// An event, and the values that its message has for keys.
type Step = (Event, BTreeMap<usize, Term>);

/// Gives the number of messages that were emitted, or what went wrong.
pub fn enact(protocol: &Protocol, seeds: u64) -> Result<usize, String> {
    let script = Script::new(protocol);
    let agents = script.role_atoms();
    let roles: Vec<_> =
        protocol.roles.iter().zip(&agents).map(|(role, agent)| (&*role.name, &**agent)).collect();
    let cast = Cast::new("test", protocol, &roles).unwrap().shuffle(Duration::from_millis(20));
    let files = folkmoot_emit::asl::protocol::project(protocol, "", false);
    let mut emissions = 0;
    for seed in 0..seeds {
        let (observations, console) = (Arc::<Observations>::default(), Arc::<Transcript>::default());
        let mut system = System::new(Config {
            seed,
            virtual_time: true,
            timeout: Some(Duration::from_secs(20)),
            console: console.clone(),
            tracer: Some(observations.clone()),
            ..Config::default()
        });
        let project = Project::new().extension(Protocols::new().cast(&cast));
        let project = agents
            .iter()
            .zip(&files[1..])
            .fold(project, |project, (name, file)| project.agent(name, &file.text));
        let started = project.start(&system).map_err(|error| error.to_string())?;
        let (outcome, warnings) =
            (system.run(), [console.warnings().join("\n"), started.warnings(false)].concat());
        if outcome.ending != Ending::Quiet || !warnings.is_empty() {
            return Err(format!("seed {seed}: {:?}: {warnings:.2000}", outcome.ending));
        }
        let observations = observations.0.lock().unwrap();
        emissions += observations.iter().filter(|(is_emission, ..)| *is_emission).count();
        let steps: Vec<_> =
            observations.iter().filter_map(|observed| step(protocol, &script, observed)).collect();
        judge(protocol, &steps).map_err(|problem| format!("seed {seed}: {problem} in {observations:?}"))?;
    }
    Ok(emissions)
}

fn step(
    protocol: &Protocol,
    script: &Script,
    (is_emission, role, term): &(bool, String, Term),
) -> Option<Step> {
    let message = script.atoms.iter().position(|atom| *atom == term.functor().unwrap().text()).unwrap();
    let role = protocol.roles.iter().position(|own| own.name == *role).unwrap();
    let event = match (Some(message) == script.inputs, is_emission) {
        (true, _) => protocol.with_duty(Duty::Input).next().map(|_| Event::Inputs { role })?,
        (false, true) => Event::Send(message),
        (false, false) => Event::Receive { message, role },
    };
    assert_eq!(event.role(protocol), role);
    let keys = script.protocol.keys();
    let values = script.protocol.messages[message].carried().zip(term.arguments().iter().cloned());
    Some((event, values.filter(|(parameter, _)| keys.contains(parameter)).collect()))
}

/// The verifier follows one value for each key, while agents may start several enactments, or open a key twice.
/// So each choice of values is replayed, with the steps that it allows. Every step must be allowed under some
/// choice, and every value of the first key must be part of a complete enactment.
fn judge(protocol: &Protocol, steps: &[Step]) -> Result<(), String> {
    let mut choices = vec![BTreeMap::new()];
    for key in protocol.keys() {
        let mut values: Vec<_> = steps.iter().filter_map(|(_, keys)| keys.get(&key)).collect();
        values.sort();
        values.dedup();
        if !values.is_empty() {
            let extended =
                |choice: &BTreeMap<_, _>, value| choice.clone().into_iter().chain([(key, value)]).collect();
            choices = choices
                .iter()
                .flat_map(|choice| values.iter().map(|&value| extended(choice, value)))
                .collect();
        }
    }
    let (mut is_allowed, mut is_completed) = (vec![false; steps.len()], vec![false; steps.len()]);
    let mut is_any_complete = false;
    for choice in choices {
        let (mut enactment, mut taken) = (Enactment::new(protocol), Vec::new());
        for (at, (event, keys)) in steps.iter().enumerate() {
            let fits = keys.iter().all(|(key, value)| choice.get(key).is_none_or(|chosen| *chosen == value));
            if fits && enactment.allows(*event) {
                enactment.events.push(*event);
                taken.push(at);
            }
        }
        if enactment.clash().is_some() {
            return Err("two roles bound one parameter".into());
        }
        let is_complete = enactment.missing_outputs().is_empty();
        is_any_complete |= is_complete;
        for at in taken {
            is_allowed[at] = true;
            is_completed[at] |= is_complete;
        }
    }
    let is_opening = |event: Event| match event {
        Event::Send(message) => !protocol.messages[message].demands().any(|demand| demand.wants_known()),
        _ => false,
    };
    match (0..steps.len()).find(|&at| !is_allowed[at] || is_opening(steps[at].0) && !is_completed[at]) {
        Some(at) if !is_allowed[at] => {
            Err(format!("the verifier refuses step {at}, {}", steps[at].0.describe(protocol)))
        }
        Some(at) => Err(format!("what step {at} began is incomplete")),
        None if !is_any_complete => Err("nothing is complete".into()),
        None => Ok(()),
    }
}

#[test]
fn the_judge_refuses_a_run_that_is_out_of_order_or_incomplete() {
    let protocol = &read("sale.bspl", crate::SALE)[0];
    let receive = |message, role| Event::Receive { message, role };
    let run = [Event::Send(0), receive(0, 1), Event::Send(1), receive(1, 0), Event::Send(2)];
    let verdict = |events: &[Event]| {
        judge(protocol, &Vec::from_iter(events.iter().map(|&event| (event, BTreeMap::new()))))
    };
    assert_eq!(verdict(&run), Ok(()));
    assert_eq!(verdict(&run[..4]), Err("what step 0 began is incomplete".into()));
    assert_eq!(
        verdict(&[&run[..], &[Event::Send(3)]].concat()),
        Err("the verifier refuses step 5, Buyer sends decline".into())
    );
}
