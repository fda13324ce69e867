//! One thread's way through a run.

use folkmoot_model::{Expr, Fault, Gravity, Interpreter, Move, Sampler, State, Step, Trace};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::script::{Part, Script};
use super::{Run, Settlement};
use crate::Compile;
use crate::layout::Layout;
use crate::program::{Runner, flag};

const STOPS: u64 = flag::ERROR | flag::LIMIT;

pub struct Walker<'m> {
    sampler: Sampler<'m>,
    /// Only puts hazards into words.
    interpreter: Interpreter<'m>,
    machine: Machine,
    random: Xoshiro256PlusPlus,
    /// The commands whose guards hold, and where each group's lie among them.
    enabled: Vec<u64>,
    groups: Vec<std::ops::Range<usize>>,
    /// The commands that have warned in this run.
    warned: Vec<usize>,
    stamps: Vec<u64>,
}

/// A spread state, and room for the programs that read it.
struct Machine {
    words: Vec<u64>,
    runners: Vec<Option<Runner>>,
    compile: Compile,
}

impl Machine {
    /// Gives the flags that the part raises, and what it emits. The state comes along, to be written to.
    #[inline]
    fn run(&mut self, script: &Script, part: Part) -> (u64, &[u64], &mut [u64]) {
        let (program, number) = script.program(part);
        let runner = self.runners[number].get_or_insert_with(|| program.runner());
        program.warm(self.compile, runner.effort);
        loop {
            runner.truncate(0);
            match program.run(&self.words, runner) {
                flags if flags & flag::FULL == 0 => return (flags, runner.words(), &mut self.words),
                _ => runner.grow(),
            }
        }
    }
}

fn state_in(words: &[u64], script: &Script) -> State {
    script.model.variable_ids().map(|id| words[Layout::spread_variable(id)] as i32).collect()
}

impl<'m> Walker<'m> {
    pub fn new(script: &Script<'m>, sampler: Sampler<'m>, compile: Compile) -> Self {
        let runners = script.programs.iter().map(|_| None).collect();
        Self {
            sampler,
            interpreter: Interpreter::new(script.model),
            machine: Machine { words: vec![0; script.layout.words], runners, compile },
            random: Xoshiro256PlusPlus::seed_from_u64(0),
            enabled: Vec::new(),
            groups: Vec::new(),
            warned: Vec::new(),
            stamps: Vec::new(),
        }
    }

    pub fn run(&mut self, script: &Script, seed: u64, number: u64, steps: usize, is_traced: bool) -> Run {
        self.random = Xoshiro256PlusPlus::seed_from_u64(
            Xoshiro256PlusPlus::seed_from_u64(seed).random::<u64>() ^ number,
        );
        let drawn = self.sampler.draw(&mut self.random);
        let starts_uniformly = drawn.is_some();
        let initial =
            drawn.unwrap_or_else(|| self.sampler.search(&mut self.random, || script.some_initial()));
        for (id, &value) in script.model.variable_ids().zip(&initial) {
            self.machine.words[Layout::spread_variable(id)] = value as u64;
        }
        let trace = Trace { initial, ..Trace::default() };
        let mut run = Run { trace, starts_uniformly, settlements: Vec::new(), faults: Vec::new() };
        self.warned.clear();
        if let Err(fault) = self.walk(script, &mut run, steps, is_traced) {
            run.faults.push(fault);
        }
        run
    }

    fn walk(&mut self, script: &Script, run: &mut Run, steps: usize, is_traced: bool) -> Result<(), Fault> {
        let mut open: Vec<_> = (0..script.monitors.len()).collect();
        let mut by = Move::default();
        for taken in 0..=steps {
            for &property in &open {
                let hazards = &script.model.properties[property].hazards;
                if !hazards.is_empty() && self.machine.run(script, Part::Hazards { property }).0 & STOPS != 0
                {
                    self.interpreter.check(hazards, &state_in(&self.machine.words, script), &[])?;
                }
            }
            let (flags, enabled, _) = self.machine.run(script, Part::Enabled);
            enabled.clone_into(&mut self.enabled);
            let is_dead_end = flags & STOPS == 0 && !self.pick(script, &mut by);
            open.retain(|&property| {
                let judge = |at_end| {
                    let verdicts =
                        self.machine.run(script, Part::Verdicts { property, at_end, is_dead_end }).1;
                    verdicts.iter().position(|&is_met| is_met != 0).map(|at| at == 0)
                };
                let satisfied = script.monitors[property].settle(taken, is_dead_end, judge);
                run.settlements.extend(satisfied.map(|satisfied| Settlement {
                    property,
                    satisfied,
                    after_steps: taken,
                }));
                satisfied.is_none()
            });
            if taken == steps {
                break;
            } else if flags & STOPS != 0 {
                return self.interpreter.check_state(&state_in(&self.machine.words, script));
            } else if is_dead_end {
                run.trace.ends_in_dead_end = true;
                break;
            }
            self.apply(script, &by, &mut run.faults)?;
            if is_traced {
                run.trace.steps.push(Step { by: by.clone(), to: state_in(&self.machine.words, script) });
            }
        }
        Ok(())
    }

    /// Draws a move among the enabled commands, if there is one.
    fn pick(&mut self, script: &Script, by: &mut Move) -> bool {
        self.groups.clear();
        for commands in self.enabled.chunk_by(|a, b| a >> 32 == b >> 32) {
            let start = self.groups.last().map_or(0, |last| last.end);
            self.groups.push(start..start + commands.len());
        }
        while !self.groups.is_empty() {
            let group = self.below(self.groups.len());
            let mut untried = self.groups.swap_remove(group);
            while !untried.is_empty() {
                let drawn = untried.start + self.below(untried.len());
                let name = self.enabled[drawn];
                self.enabled[drawn] = self.enabled[untried.start];
                untried.start += 1;
                (by.group, by.command) = ((name >> 32) as usize, name as u32 as usize);
                by.choices.clear();
                if self.complete(script, script.first_commands[by.group] + by.command, &mut by.choices) {
                    return true;
                }
            }
        }
        false
    }

    /// Makes the remaining choices, each evenly among the values after which the rest can be made.
    fn complete(&mut self, script: &Script, command: usize, made: &mut Vec<i32>) -> bool {
        let choice = made.len();
        let Some(definition) = script.commands[command].command.choices.get(choice) else { return true };
        let bounds = self.machine.run(script, Part::Bounds { command, choice }).1;
        let (low, high) = (bounds[0] as i64, bounds[1] as i64);
        // A shuffle that stores only the places that it has changed, since a range can be wide.
        let mut moved = foldhash::HashMap::default();
        for left in (1..=high - low + 1).rev().map(|left| left as usize) {
            let (drawn, place) = (self.below(left), |at| moved.get(&at).copied().unwrap_or(at));
            let (value, last) = (low + place(drawn) as i64, place(left - 1));
            self.machine.words[script.layout.spread_choice(choice)] = value as u64;
            if definition.legal == Expr::TRUE
                || self.machine.run(script, Part::Legal { command, choice }).1 != [0]
            {
                made.push(value as i32);
                if self.complete(script, command, made) {
                    return true;
                }
                made.pop();
            }
            moved.insert(drawn, last);
        }
        false
    }

    fn below(&mut self, count: usize) -> usize {
        if count == 1 { 0 } else { self.random.random_range(0..count) }
    }

    fn apply(&mut self, script: &Script, by: &Move, faults: &mut Vec<Fault>) -> Result<(), Fault> {
        let command = script.first_commands[by.group] + by.command;
        let line = &script.commands[command];
        let (flags, values, words) = self.machine.run(script, Part::Effect { command });
        if flags & STOPS != 0 || flags != 0 && !self.warned.contains(&command) {
            let state = state_in(words, script);
            self.interpreter.check(&line.command.hazards, &state, &by.choices)?;
            self.warned.push(command);
            for diagnostic in self.interpreter.warnings(&state, by) {
                if faults.iter().all(|earlier| earlier.diagnostic.span != diagnostic.span) {
                    faults.push(Fault { gravity: Gravity::Warning, diagnostic });
                }
            }
        }
        for (update, &value) in line.command.updates.iter().zip(values) {
            words[Layout::spread_variable(update.variable)] = value;
        }
        for &order in &line.orders {
            let places = script.model.orders[order].iter().map(|&stamp| Layout::spread_variable(stamp));
            self.stamps.clear();
            self.stamps.extend(places.clone().map(|place| words[place]));
            self.stamps.sort_unstable();
            self.stamps.dedup();
            places
                .for_each(|place| words[place] = self.stamps.partition_point(|&it| it < words[place]) as u64);
        }
        Ok(())
    }
}
