//! A game as an environment. Once every player's agent has acted, the reference interpreter makes the step.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use folkmoot_agentspeak::{Environment, Fault, Percepts, Scene, Term};
use folkmoot_model::{InitialStates, Interpreter, Model, Move, State};
use folkmoot_runtime::{Context, Event, Handle, Machine, Step, Wait};

use super::{Match, Objective, Vocabulary};

/// The agent that announces results, and that is listed as waiting when a player does not move.
const NAME: &str = "referee";
const LOST: i32 = 10;
const FAULTY: i32 = 6;

/// The environment of a [`Match`].
pub struct Referee {
    rules: Match,
    vocabulary: Vocabulary,
    players: HashMap<String, usize>,
    initial: State,
    state: State,
    /// Counts from 1.
    play: u32,
    /// How many rounds of this play are over.
    round: u32,
    lost: u32,
    /// Each player's legal moves in this round, which it perceives.
    legal: Vec<Vec<(Term, i32)>>,
    /// What all perceive: one place for each variable and label, and the round.
    shown: Vec<Option<Term>>,
    round_so_far: Arc<Mutex<Round>>,
    system: Option<Handle>,
}

#[derive(Default)]
struct Round {
    /// By player. Empty when no round is open.
    moves: Vec<Option<i32>>,
    missing: usize,
}

struct Announcement {
    text: String,
    exit_code: Option<i32>,
}

impl Referee {
    pub(super) fn new(rules: Match) -> Self {
        let vocabulary = Vocabulary::new(&rules.model);
        let initial = InitialStates::new(&rules.model).next().expect("a game has one initial state");
        Self {
            players: vocabulary.players.iter().cloned().zip(0..).collect(),
            legal: vec![Vec::new(); vocabulary.players.len()],
            shown: vec![None; vocabulary.variables.len() + vocabulary.labels.len() + 1],
            state: initial.clone(),
            play: 1,
            round: 0,
            lost: 0,
            round_so_far: Arc::default(),
            system: None,
            rules,
            vocabulary,
            initial,
        }
    }

    /// The agents that the game needs, in the order of its players.
    pub fn players(&self) -> &[String] {
        &self.vocabulary.players
    }

    /// Scores the plays that are over, and opens the next round if there is one.
    fn proceed(&mut self, percepts: &mut Percepts) -> Result<(), folkmoot_model::Fault> {
        let model = Arc::clone(&self.rules.model);
        let interpreter = Interpreter::new(&model);
        while let Some(is_won) = self.judge(&interpreter)? {
            if !is_won && self.lost == 0 {
                self.announce(format!("play {} is lost {}", self.play, self.position()), None);
            }
            // A play that is decided before any move is the same each time.
            let alike = if self.round == 0 { self.rules.plays - self.play + 1 } else { 1 };
            self.lost += u32::from(!is_won) * alike;
            if alike > self.rules.plays - self.play {
                self.announce(self.score(), (self.lost > 0).then_some(LOST));
                return Ok(());
            }
            (self.play, self.round, self.state) = (self.play + 1, 0, self.initial.clone());
        }
        interpreter.check_state(&self.state)?;
        self.show(&interpreter, percepts);
        *lock(&self.round_so_far) = Round { moves: vec![None; self.legal.len()], missing: self.legal.len() };
        Ok(())
    }

    fn judge(&self, interpreter: &Interpreter) -> Result<Option<bool>, folkmoot_model::Fault> {
        let objective: &Objective = &self.rules.objective;
        interpreter.check(&interpreter.model.properties[0].hazards, &self.state, &[])?;
        let is_cut_short = objective.horizon().is_none() && self.round >= self.rules.rounds;
        let decided = objective.judge(interpreter, &self.state, self.round);
        Ok(decided.or(is_cut_short.then(|| objective.wins_by_lasting())))
    }

    fn show(&mut self, interpreter: &Interpreter, percepts: &mut Percepts) {
        let (model, words, state): (&Model, _, _) = (interpreter.model, &self.vocabulary, &self.state);
        let values = words.variables.iter().zip(state);
        let values = values.map(|(name, &value)| Some(words.literal(name, Some(value.into()))));
        let labels = words.labels.iter().zip(&model.labels);
        let labels =
            labels.map(|(name, label)| interpreter.holds(label.1, state).then(|| words.literal(name, None)));
        let round = Term::structure("round", [f64::from(self.play).into(), f64::from(self.round + 1).into()]);
        for (old, new) in self.shown.iter_mut().zip(values.chain(labels).chain([Some(round)])) {
            if *old != new {
                old.iter().for_each(|old| percepts.remove(old));
                new.iter().for_each(|new| percepts.add(new.clone()));
                *old = new;
            }
        }
        let choices = &Move::default().command(model).choices;
        for (player, (choice, legal)) in choices.iter().zip(&mut self.legal).enumerate() {
            let values = interpreter.legal_values(choice, state, &vec![0; player]);
            if !values.iter().eq(legal.iter().map(|(_, value)| value)) {
                let (agent, percept) =
                    (&words.players[player], |action: &Term| Term::structure("legal", [action.clone()]));
                legal.iter().for_each(|(action, _)| percepts.remove_for(agent, &percept(action)));
                *legal = values.into_iter().map(|value| (words.action(player, value), value)).collect();
                legal.iter().for_each(|(action, _)| percepts.add_for(agent, percept(action)));
            }
        }
    }

    fn step(&mut self, choices: Vec<i32>, percepts: &mut Percepts) -> Result<(), folkmoot_model::Fault> {
        let by = Move { choices, ..Move::default() };
        self.state = Interpreter::new(&self.rules.model).apply(&self.state, &by)?;
        self.round += 1;
        self.proceed(percepts)
    }

    fn position(&self) -> String {
        let values = self.rules.model.variables.iter().zip(&self.state).take(24);
        let values: Vec<_> = values.map(|(variable, value)| format!("{} = {value}", variable.name)).collect();
        let rounds = if self.round == 1 { "round" } else { "rounds" };
        format!("after {} {rounds}, where {}", self.round, values.join(", "))
    }

    fn score(&self) -> String {
        let Match { model, objective, plays, rounds } = &self.rules;
        let is_cut_short = objective.horizon().is_none() && objective.wins_by_lasting();
        let extent = if is_cut_short { format!(" of up to {rounds} rounds") } else { String::new() };
        format!("{} was achieved in {} of {plays} plays{extent}", model.properties[0].text, plays - self.lost)
    }

    fn give_up(&self, fault: folkmoot_model::Fault) {
        let (play, position) = (self.play, self.position());
        let text = format!("the game is at fault in play {play}, {position}: {}", fault.diagnostic.message);
        self.announce(text, Some(FAULTY));
    }

    fn announce(&self, text: String, exit_code: Option<i32>) {
        // Only an agent that has killed the referee can make this fail.
        let _ = self.system.as_ref().map(|system| system.signal(NAME, Announcement { text, exit_code }));
    }
}

impl Environment for Referee {
    fn start(&mut self, percepts: &mut Percepts, scene: Scene) {
        let system = self.system.insert(scene.system().clone());
        let voice = Voice { players: self.vocabulary.players.clone(), round: Arc::clone(&self.round_so_far) };
        if let Err(taken) = system.spawn(NAME, voice) {
            system.console().warn(NAME, &taken.to_string());
            return system.stop_system(FAULTY);
        }
        self.proceed(percepts).unwrap_or_else(|fault| self.give_up(fault));
    }

    fn act(&mut self, agent: &str, action: &Term, percepts: &mut Percepts) -> Result<(), Fault> {
        let refusal = |why: String| Fault::new("action_failed", why);
        let player = *self.players.get(agent).ok_or_else(|| refusal(format!("{agent} is no player")))?;
        let mut round = lock(&self.round_so_far);
        let slot = round.moves.get_mut(player).ok_or_else(|| refusal("the last play is over".into()))?;
        if slot.is_some() {
            return Err(refusal(format!("{agent} has moved in this round already")));
        }
        let legal = &self.legal[player];
        let (_, value) = legal.iter().find(|(legal, _)| legal == action).ok_or_else(|| {
            let legal = Term::list(legal.iter().map(|(action, _)| action.clone()));
            refusal(format!("{action} is not legal; {agent} can choose from {legal}"))
        })?;
        *slot = Some(*value);
        round.missing -= 1;
        if round.missing == 0 {
            let choices = round.moves.drain(..).flatten().collect();
            drop(round);
            self.step(choices, percepts).unwrap_or_else(|fault| self.give_up(fault));
        }
        Ok(())
    }
}

struct Voice {
    players: Vec<String>,
    round: Arc<Mutex<Round>>,
}

impl Machine for Voice {
    fn step(&mut self, context: &mut Context, _budget: u32) -> Step {
        while let Some(event) = context.next_event() {
            if let Event::Signal(signal) = event
                && let Ok(announcement) = signal.downcast::<Announcement>()
            {
                context.print(&announcement.text);
                announcement.exit_code.into_iter().for_each(|code| context.stop_system(code));
            }
        }
        Step::Idle
    }

    fn waits(&self) -> Vec<Wait> {
        let round = lock(&self.round);
        let silent = self.players.iter().zip(&round.moves).filter(|(_, chosen)| chosen.is_none());
        silent.map(|(player, _)| Wait { what: format!("a move from {player}"), on_ask: true }).collect()
    }
}

fn lock(round: &Mutex<Round>) -> MutexGuard<'_, Round> {
    round.lock().unwrap_or_else(PoisonError::into_inner)
}
