//! What an agent does of its own accord: after a delay, periodically, or over and over.

use std::collections::VecDeque;
use std::time::Duration;

use foldhash::HashMap;
use folkmoot_acl::Message;

use super::{Me, Once, Template};
use crate::TimerId;

/// Names a behaviour, so that it can be ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Behaviour(u64);

type Action<S, T> = Box<dyn FnMut(&mut Me<S>) -> T + Send>;
type Receiver<S> = Box<dyn FnOnce(&mut Me<S>, Option<Message>) + Send>;

enum Task<S> {
    Once(Once<S>),
    Periodic {
        period: Duration,
        due: Duration,
        action: Action<S, ()>,
    },
    Cyclic(Action<S, bool>),
    Receive(Receiver<S>),
    /// Holds the place of a task while that runs, so that it can end itself.
    Running,
}

pub(super) struct Behaviours<S>(Option<Box<Tasks<S>>>);

struct Tasks<S> {
    by_token: HashMap<u64, (Task<S>, Option<TimerId>)>,
    cyclic: VecDeque<u64>,
    receivers: Vec<(u64, Template)>,
}

impl<S> Default for Behaviours<S> {
    fn default() -> Self {
        Self(None)
    }
}

impl<S> Behaviours<S> {
    fn tasks(&mut self) -> &mut Tasks<S> {
        let empty = || Tasks { by_token: HashMap::default(), cyclic: VecDeque::new(), receivers: Vec::new() };
        self.0.get_or_insert_with(|| Box::new(empty()))
    }

    #[inline]
    pub fn has_cyclic(&self) -> bool {
        self.0.as_ref().is_some_and(|tasks| !tasks.cyclic.is_empty())
    }

    pub fn receivers(&self) -> usize {
        self.0.as_ref().map_or(0, |tasks| tasks.receivers.len())
    }
}

impl<S: Send + 'static> Me<'_, S> {
    /// Runs `action` once, after `delay`.
    pub fn after(&mut self, delay: Duration, action: impl FnOnce(&mut Me<S>) + Send + 'static) -> Behaviour {
        self.begin(Task::Once(Box::new(action)), Some(delay))
    }

    /// Runs `action` at the end of each `period`. Ticks that are missed are skipped.
    pub fn every(
        &mut self,
        period: Duration,
        mut action: impl FnMut(&mut Me<S>) + Send + 'static,
    ) -> Behaviour {
        if period.is_zero() {
            return self.repeat(move |me| {
                action(me);
                true
            });
        }
        let due = self.now().saturating_add(period);
        self.begin(Task::Periodic { period, due, action: Box::new(action) }, Some(period))
    }

    /// Runs `action` again and again, between messages, for as long as it returns true.
    pub fn repeat(&mut self, action: impl FnMut(&mut Me<S>) -> bool + Send + 'static) -> Behaviour {
        let behaviour = self.begin(Task::Cyclic(Box::new(action)), None);
        self.work.behaviours.tasks().cyclic.push_back(behaviour.0);
        behaviour
    }

    /// Gives `then` the next message that matches `template`, or `None` once `timeout` has passed.
    pub fn receive(
        &mut self,
        template: impl Into<Template>,
        timeout: impl Into<Option<Duration>>,
        then: impl FnOnce(&mut Me<S>, Option<Message>) + Send + 'static,
    ) -> Behaviour {
        let behaviour = self.begin(Task::Receive(Box::new(then)), timeout.into());
        self.work.behaviours.tasks().receivers.push((behaviour.0, template.into()));
        behaviour
    }

    /// Ends a behaviour, if it has not ended yet. It does not run again.
    pub fn end(&mut self, behaviour: Behaviour) {
        self.remove_task(behaviour.0);
    }

    fn begin(&mut self, task: Task<S>, delay: Option<Duration>) -> Behaviour {
        let token = self.work.token();
        let timer = delay.map(|delay| self.context.set_timer(delay, token));
        self.work.behaviours.tasks().by_token.insert(token, (task, timer));
        Behaviour(token)
    }

    fn remove_task(&mut self, token: u64) -> Option<Task<S>> {
        let tasks = self.work.behaviours.tasks();
        let (task, timer) = tasks.by_token.remove(&token)?;
        if let Task::Receive(_) = task {
            tasks.receivers.retain(|(receiver, _)| *receiver != token);
        }
        if let Some(timer) = timer {
            self.context.cancel_timer(timer);
        }
        Some(task)
    }

    /// Runs a task whose time has come.
    pub(super) fn run_task(&mut self, token: u64) {
        let Some(task) = self.remove_task(token) else { return };
        match task {
            Task::Once(action) => action(self),
            Task::Receive(then) => then(self, None),
            Task::Periodic { period, due, mut action } => {
                if self.survives(token, |me| action(me)).is_some() {
                    let now = self.now();
                    let behind = now.saturating_sub(due).as_nanos() % period.as_nanos();
                    let delay = period - Duration::from_nanos_u128(behind);
                    let timer = self.context.set_timer(delay, token);
                    let task = Task::Periodic { period, due: now + delay, action };
                    self.work.behaviours.tasks().by_token.insert(token, (task, Some(timer)));
                }
            }
            Task::Cyclic(mut action) => {
                if self.survives(token, |me| action(me)) == Some(true) {
                    let tasks = self.work.behaviours.tasks();
                    tasks.by_token.insert(token, (Task::Cyclic(action), None));
                    tasks.cyclic.push_back(token);
                }
            }
            Task::Running => {}
        }
    }

    /// The result of `action`, unless it ended the behaviour that it belongs to.
    fn survives<T>(&mut self, token: u64, action: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.work.behaviours.tasks().by_token.insert(token, (Task::Running, None));
        let result = action(self);
        self.work.behaviours.tasks().by_token.remove(&token).map(|_| result)
    }

    pub(super) fn run_next_cyclic(&mut self) {
        if let Some(token) = self.work.behaviours.tasks().cyclic.pop_front() {
            self.run_task(token);
        }
    }

    /// Gives `message` to a pending `receive`, or else back.
    #[inline]
    pub(super) fn offer_to_receivers(&mut self, message: Message) -> Option<Message> {
        let mut receivers = self.work.behaviours.0.iter().flat_map(|tasks| &tasks.receivers);
        let token = receivers.find(|(_, template)| template.matches(&message)).map(|(token, _)| *token);
        let Some(Task::Receive(then)) = token.and_then(|token| self.remove_task(token)) else {
            return Some(message);
        };
        then(self, Some(message));
        None
    }
}
