//! Small random swarms. Most treat their agents alike, and some break that in a sly way.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub struct Generator(Xoshiro256PlusPlus);

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.0.random_bool(probability)
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        *items.choose(&mut self.0).unwrap()
    }

    /// Agents that pass ids around.
    pub fn anonymous(&mut self) -> String {
        let (a, b) = self.pick(&[(3, 0), (3, 0), (2, 1), (2, 2), (3, 1), (4, 0)]);
        let mut guards = vec![
            "true",
            "s = 0",
            "s < 2",
            "who = id",
            "who != id",
            "who = -1",
            "seat[id] = 0",
            "(exists A o, s of o > s)",
            "(forall A o, o = id or s of o != 1)",
            "who != -1 and seat[who] = 1",
        ];
        let mut actions = vec![
            "s <- (s + 1) % 3",
            "s <- min(s + 1, 2)",
            "s <- [0..2]",
            "who <-- id",
            "who <-- id",
            "who <-- -1",
            "seat[id] <-- 1 - seat[id]",
            "{ o[] := pick 1 A; who <-- o[0] }",
            "{ o[] := pick 1 A where s of c2 = 0; s <- 1 + (s of o[0]) }",
        ];
        if a + b == 3 && self.chance(0.3) {
            guards.push("v = 0");
            actions.extend(["v <~ 1", "v <~ s % 2"]);
        }
        if self.chance(0.4) {
            guards.push(self.pick(&[
                "id = 0",
                "who < id",
                "who = 1",
                "s of 1 = 0",
                "seat[2] = 0",
                "who > 0",
            ]));
            actions.push(self.pick(&[
                "who <-- 1",
                "s <- id % 2",
                "seat[0] <-- 1",
                "who <-- [0..2]",
                "s <- 2 / s",
            ]));
        }
        let [first, second] = [(); 2].map(|()| self.behavior(&guards, &actions));
        let start = self.pick(&["0", "0", "[0, 1]", "id % 2"]);
        let stigmergies = if guards.contains(&"v = 0") { "stigmergies = S" } else { "" };
        format!(
            "system {{ environment = who: -1; seat[{}]: 0 spawn = A: {a}, B: {b} }}
            stigmergy S {{ link = true  v: 0 }}
            agent A {{ interface = s: {start} {stigmergies} Behavior = {first} }}
            agent B {{ interface = s: 0 {stigmergies} Behavior = {second} }}",
            a + b
        )
    }

    pub fn anonymous_property(&mut self) -> String {
        let predicate = self.pick(&[
            "forall A a, s of a != 2",
            "exists A a, s of a != 1",
            "exists A a, s of a = 2",
            "forall A a, s of a > 0",
            "forall A a, forall A b, a = b or s of a + s of b < 3",
            "exists A a, who = a and seat[a] = 0",
            "who = -1",
            "s of 0 != 2",
            "s of 1 <= s of 0",
            "who != 1",
        ]);
        let atom = self.pick(&["who = -1", "who != -1", "(exists A a, s of a = 1)"]);
        match self.pick(&["always", "always", "eventually", "finally", "fairly_inf", "<<A>> F", "<<A[1]>> G"])
        {
            modality if modality.starts_with('<') => format!("{modality} {atom}"),
            modality => format!("{modality} {predicate}"),
        }
    }

    /// Agents with a position `p` that steers them, though no value of `s` or `v` comes from it.
    pub fn steered(&mut self) -> String {
        let mut guards = vec!["true", "true", "p = 0", "p < 2", "p > s", "s < p", "s < 2", "w = 1"];
        let mut actions = vec!["p <- (p + 1) % 3", "p <- [0..2]", "s <- min(s + 1, 2)", "Skip"];
        actions.extend(self.pick(&[
            ["v <~ 1", "s <- 1"],
            ["w <~ 1", "w <~ p % 2"],
            ["w <~ 1", "s <- 1; w <~ 1"],
        ]));
        guards.extend(self.chance(0.3).then_some("2 / p = 1"));
        let mut behavior = self.behavior(&guards, &actions);
        if self.chance(0.2) {
            behavior = format!("(s < p -> s <- s + 1; Behavior) ++ ({behavior})");
        }
        if self.chance(0.4) {
            // Whether and when `w` arrives then depends on where the agents stand.
            let (first, then) = (self.pick(&actions[..2]), self.pick(&["w = 1 -> s <- 1", "s <- 1"]));
            behavior = format!("(id = 0 => w <~ 1); {first}; (w = 0 => w <~ 0); {then}");
        }
        let (link, start) = (
            self.pick(&["p of c1 <= p of c2", "abs(p of c1 - p of c2) < 2"]),
            self.pick(&["0", "0..2", "1..3"]),
        );
        let assumption = self.pick(&["true", "true", "p of 0 != s of 1", "always p of 0 + p of 1 < 4"]);
        format!(
            "system {{ spawn = A: 2 }}
            stigmergy S {{ link = true  v: 0 }} stigmergy T {{ link = {link}  w: 0 }}
            agent A {{ interface = s: 0; p: {start} stigmergies = S; T  Behavior = {behavior} }}
            assume {{ Given = {assumption} }}"
        )
    }

    pub fn steered_property(&mut self) -> String {
        let predicate = self.pick(&[
            "forall A a, v of a = 1",
            "exists A a, s of a < 2",
            "s of 0 > 0",
            "v of 0 = v of 1",
            "s of 1 < 3",
        ]);
        format!("{} {predicate}", self.pick(&["always", "eventually", "eventually", "finally"]))
    }

    fn behavior(&mut self, guards: &[&str], actions: &[&str]) -> String {
        let branch = |this: &mut Self| {
            let more = if this.chance(0.4) { format!("; {}", this.pick(actions)) } else { String::new() };
            format!("({} -> {}{more})", this.pick(guards), this.pick(actions))
        };
        let branches: Vec<_> = (0..self.pick(&[1, 2, 2, 3])).map(|_| branch(self)).collect();
        format!("({}){}", branches.join(" ++ "), self.pick(&["; Behavior", "; Behavior", ""]))
    }
}
