//! The emitted skills are run, by an interpreter of the few statements that they use, beside the protocol's
//! own rules. They must announce and send exactly what those allow.

use std::collections::{BTreeSet, HashMap, HashSet};

use folkmoot_bspl::{Duty, Enactment, Event, Protocol};

use crate::resolution::{code, matches};

/// A role's skill, with values left out: an argument is there or null.
#[derive(Clone, Default)]
struct Skill {
    /// The fields that are present, and `set:item` for what the sets hold.
    facts: BTreeSet<String>,
    woken: Vec<String>,
    /// Each event with which of its arguments are there, and how many roles it goes to.
    emitted: Vec<(String, Vec<bool>, usize)>,
}

/// By name: the parameters, and the lines of the body.
type Methods = HashMap<String, (Vec<String>, Vec<String>)>;

fn methods(code: &str) -> Methods {
    let method = |found: Vec<String>| {
        let parameters = matches(r"[(,] ?(\w+) : ", &found[1]).concat();
        (found[0].clone(), (parameters, found[2].lines().map(|line| line.trim().to_owned()).collect()))
    };
    matches(r"(?m)^\t[\w ]*?(?:def|override) (\w+)(.*) \{\n((?s:.*?))^\t\}", code)
        .into_iter()
        .map(method)
        .collect()
}

impl Skill {
    fn call(&mut self, methods: &Methods, name: &str, arguments: &[bool]) -> bool {
        let (parameters, lines) = &methods[name];
        let locals: HashMap<_, _> =
            parameters.iter().map(String::as_str).zip(arguments.iter().copied()).collect();
        let (mut is_skipping, mut result) = (false, true);
        for line in lines {
            if is_skipping || line == "}" {
                is_skipping = line != "}";
            } else if let Some(condition) = line.strip_prefix("if (") {
                is_skipping = !self.value(methods, &locals, condition.trim_end_matches(") {"));
            } else if let Some(answer) = line.strip_prefix("return ") {
                return answer == "true";
            } else {
                result = self.value(methods, &locals, line);
            }
        }
        result
    }

    fn value(&mut self, methods: &Methods, locals: &HashMap<&str, bool>, text: &str) -> bool {
        if let Some((first, rest)) = text.split_once(" && ") {
            return self.value(methods, locals, first) && self.value(methods, locals, rest);
        } else if let Some(inner) = text.strip_prefix('!') {
            return !self.value(methods, locals, inner);
        }
        let (head, list) = text.split_once('(').unwrap_or((text, ""));
        let arguments: Vec<_> =
            list.trim_end_matches(')').split(", ").filter(|argument| !argument.is_empty()).collect();
        let mut values =
            || arguments.iter().map(|argument| self.value(methods, locals, argument)).collect::<Vec<_>>();
        match head.split('.').collect::<Vec<_>>()[..] {
            [null] if null.starts_with("null as ") => return false,
            [local] if locals.contains_key(local) => return locals[local],
            [made] if made.starts_with("val evt = new ") => {
                let values = values();
                self.emitted.push((made[14..].into(), values, 0));
            }
            ["wake"] => self.woken.push(arguments[0][4..].into()),
            ["true" | "debug"] | ["Bindings", "check" | "require"] => {}
            [method] => {
                let values = values();
                return self.call(methods, method, &values);
            }
            ["Bindings", "isNew"] => return locals["value"] && !self.facts.contains(&arguments[0][5..]),
            ["this", "protocolSpace", "emit"] => self.emitted.last_mut().unwrap().2 = arguments.len() - 2,
            ["this", "protocolSpace", "complete"] => _ = self.facts.insert("space:complete".into()),
            ["this", field, "isPresent"] => return self.facts.contains(field),
            ["this", field, "get"] => {
                assert!(self.facts.contains(field), "{field} is read while it is empty")
            }
            ["this", field, "set"] => _ = self.facts.insert(field.into()),
            ["this", set, "add"] => return self.facts.insert(format!("{set}:{}", arguments[0])),
            ["this", set, "contains"] => return self.facts.contains(&format!("{set}:{}", arguments[0])),
            _ => panic!("unknown statement: {text}"),
        }
        true
    }
}

/// A role's code. Its senders, and the fields that it has, are in the protocol's order.
struct Program {
    methods: Methods,
    senders: Vec<String>,
    setters: Vec<String>,
    /// By event: the method that the behavior calls, and the event's fields that it passes.
    handlers: HashMap<String, (String, Vec<String>)>,
}

struct World<'a> {
    protocol: &'a Protocol,
    programs: Vec<Program>,
    fields: HashMap<String, Vec<String>>,
    seen: HashSet<Vec<Event>>,
}

/// What each message was emitted as.
type Mail = HashMap<usize, (String, Vec<bool>, usize)>;

impl World<'_> {
    const MOST_STATES: usize = 400;

    fn explore(&mut self, enactment: &Enactment, skills: &[Skill], mail: &Mail) {
        let (protocol, mut key) = (self.protocol, enactment.events.clone());
        key.sort_unstable();
        if self.seen.len() == Self::MOST_STATES || !self.seen.insert(key) {
            return;
        }
        for event in protocol.events() {
            let (role, mut skills, mut mail) = (event.role(protocol), skills.to_vec(), mail.clone());
            let (skill, program) = (&mut skills[role], &self.programs[role]);
            match event {
                Event::Send(message) => self.send(enactment, message, skill, &mut mail),
                _ if !enactment.allows(event) => continue,
                Event::Receive { message, .. } => {
                    let (name, values, _) = &mail[&message];
                    let (method, fields) = &program.handlers[name];
                    let value =
                        |field| values[self.fields[name].iter().position(|found| found == field).unwrap()];
                    skill.call(&program.methods, method, &fields.iter().map(value).collect::<Vec<_>>());
                }
                Event::Inputs { .. } => {
                    let gives_input =
                        |setter: &&String| program.methods[*setter].1.contains(&"announce".into());
                    program
                        .setters
                        .iter()
                        .filter(gives_input)
                        .for_each(|setter| _ = skill.call(&program.methods, setter, &[true]));
                }
            }
            assert!(skill.emitted.is_empty(), "receiving never sends");
            if enactment.allows(event) {
                let next = Enactment { protocol, events: [&enactment.events[..], &[event]].concat() };
                let known = next.view(role, &[]);
                assert_eq!(
                    skill.woken.iter().filter(|name| name.ends_with("Bound")).count(),
                    known.iter().filter(|known| **known).count()
                );
                assert_eq!(
                    skill.facts.contains("space:complete"),
                    protocol.with_duty(Duty::Output).all(|output| known[output])
                );
                self.explore(&next, &skills, &mail);
            }
        }
    }

    fn send(&self, enactment: &Enactment, index: usize, skill: &mut Skill, mail: &mut Mail) {
        let message = &self.protocol.messages[index];
        let (program, known) = (&self.programs[message.sender], enactment.view(message.sender, &[]));
        let is_viable = !enactment.has_sent(index)
            && message.unmet_demands(|parameter| known[parameter]).next().is_none();
        let rank =
            self.protocol.messages[..index].iter().filter(|earlier| earlier.sender == message.sender).count();
        let sender = &program.senders[rank];
        let is_announced = skill.facts.contains(&format!("announced:\"{}\"", &sender[4..]));
        assert!(is_announced || !is_viable, "{} is not announced", message.name);

        let mut by_setters = skill.clone();
        let trigger = format!("emit{}IfReady", &sender[4..]);
        let setters: Vec<_> =
            program.setters.iter().filter(|setter| program.methods[*setter].1.contains(&trigger)).collect();
        for setter in &setters {
            assert!(by_setters.emitted.is_empty(), "it waits for all its outs");
            by_setters.call(&program.methods, setter, &[true]);
        }
        let woken = skill.woken.len();
        assert_eq!(
            skill.call(&program.methods, sender, &vec![true; program.methods[sender].0.len()]),
            is_viable,
            "{sender}"
        );
        assert!(
            setters.is_empty() || by_setters.emitted == skill.emitted,
            "the setters of {sender} differ from it"
        );
        assert!(is_viable || skill.woken.len() == woken);
        if let Some(emitted) = skill.emitted.pop() {
            assert_eq!(
                (emitted.1.iter().filter(|is_there| **is_there).count(), emitted.2),
                (message.carried().count(), message.recipients.len())
            );
            assert_eq!(skill.woken.contains(&format!("{}Enabled", emitted.0)), is_viable);
            mail.insert(index, emitted);
        }
    }
}

#[test]
fn skills_announce_and_send_exactly_what_is_viable() {
    let mut states = 0;
    for (protocols, files) in crate::projects() {
        let own: Vec<_> = files.iter().filter(|file| !file.origin.is_empty()).collect();
        let packages = own.chunk_by(|_, next| !next.path.ends_with("Events.sarl"));
        for (protocol, files) in protocols.iter().zip(packages) {
            let ending_in = |end: &'static str| {
                files.iter().filter(move |file| file.path.ends_with(end)).map(|file| code(file))
            };
            let program = |(skill, behavior): (String, String)| {
                let handler = |found: Vec<String>| {
                    (found[0].clone(), (found[1].clone(), matches(r"occurrence\.(\w+)", &found[2]).concat()))
                };
                Program {
                    methods: methods(&skill),
                    senders: matches(r"override (send\w+)", &skill).concat(),
                    setters: matches(r"override (set\w+)", &skill).concat(),
                    handlers: matches(r"on (\w+) \{\s*(\w+)(.*)", &behavior)
                        .into_iter()
                        .map(handler)
                        .collect(),
                }
            };
            let programs: Vec<_> =
                ending_in("ProtocolSkill.sarl").zip(ending_in("Behavior.sarl")).map(program).collect();
            let events = matches(r"event (\w+) \{((?s:.*?))\n\}", &code(files[0]));
            let fields = events
                .into_iter()
                .map(|found| (found[0].clone(), matches(r"var (\w+)", &found[1]).concat()))
                .collect();
            let mut skills = vec![Skill::default(); programs.len()];
            for (skill, program) in skills.iter_mut().zip(&programs) {
                skill.call(&program.methods, &program.handlers["ProtocolReady"].0, &[]);
            }
            let mut world = World { protocol, programs, fields, seen: HashSet::new() };
            world.explore(&Enactment::new(protocol), &skills, &Mail::new());
            states += world.seen.len();
        }
    }
    assert!(states > 200, "{states}");
}
