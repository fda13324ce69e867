//! One game, written in LCGS and ATL for Folkmoot and CGAAL, and in ISPL for MCMAS.
//!
//! Conditions are in the syntax that the two languages nearly share, with a space around every token.

pub enum Question {
    Label(usize),
    Both(Box<Question>, Box<Question>),
    /// The coalition can enforce it.
    Always(Vec<usize>, Box<Question>),
    Eventually(Vec<usize>, Box<Question>),
}

struct Variable {
    name: String,
    high: usize,
    initial: usize,
    /// Conditions that exclude each other, and the values that they give. Under none, the value stays.
    rules: Vec<(String, String)>,
}

pub struct Game {
    variables: Vec<Variable>,
    /// For each player, its actions and their guards.
    actions: Vec<Vec<(String, String)>>,
    labels: Vec<String>,
    question: Question,
}

impl Game {
    pub fn new(players: usize) -> Self {
        Self {
            variables: Vec::new(),
            actions: vec![Vec::new(); players],
            labels: Vec::new(),
            question: Question::Label(0),
        }
    }

    pub fn variable(
        &mut self,
        name: &str,
        high: usize,
        initial: usize,
        rules: impl IntoIterator<Item = (String, String)>,
    ) {
        self.variables.push(Variable {
            name: name.into(),
            high,
            initial,
            rules: rules.into_iter().collect(),
        });
    }

    pub fn action(&mut self, player: usize, name: &str, guard: &str) {
        self.actions[player].push((name.into(), guard.into()));
    }

    pub fn label(&mut self, condition: String) -> Question {
        self.labels.push(condition);
        Question::Label(self.labels.len() - 1)
    }

    pub fn asking(self, question: Question) -> Self {
        Self { question, ..self }
    }

    pub fn lcgs(&self) -> String {
        let mut text = String::new();
        for Variable { name, high, initial, rules } in &self.variables {
            let update = rules.iter().rev().fold(name.clone(), |rest, (condition, value)| {
                format!("( {condition} ) ? {value} : ( {rest} )")
            });
            text += &format!("{name} : [0 .. {high}] init {initial};\n{name}' = {update};\n");
        }
        text.extend(
            self.labels
                .iter()
                .enumerate()
                .map(|(number, condition)| format!("label l{number} = {condition};\n")),
        );
        for (player, actions) in self.actions.iter().enumerate() {
            let actions: String =
                actions.iter().map(|(name, guard)| format!("  [{name}] {guard};\n")).collect();
            text += &format!("player p{player} = t{player};\ntemplate t{player}\n{actions}endtemplate\n");
        }
        text
    }

    pub fn atl(&self) -> String {
        self.question.write("&&", &mut |coalition| format!("<<{}>>", names(coalition)))
    }

    /// An agent cannot read another's variables, so all belong to the environment, for everyone to see.
    pub fn ispl(&self) -> String {
        let mut text = String::from("Semantics = SingleAssignment;\nAgent Environment\n  Obsvars:\n");
        text.extend(
            self.variables.iter().map(|variable| format!("    {} : 0..{};\n", variable.name, variable.high)),
        );
        text += "  end Obsvars\n  Actions = {none};\n  Protocol:\n    Other : {none};\n  end Protocol\n  Evolution:\n";
        for Variable { name, rules, .. } in &self.variables {
            text.extend(rules.iter().map(|(condition, value)| {
                format!("    {name} = {value} if {};\n", Self::translate(condition, ""))
            }));
        }
        text += "  end Evolution\nend Agent\n";
        for (player, actions) in self.actions.iter().enumerate() {
            let names = actions.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
            text += &format!(
                "Agent p{player}\n  Vars:\n    idle : boolean;\n  end Vars\n  Actions = {{{names}}};\n  Protocol:\n"
            );
            text.extend(actions.iter().map(|(name, guard)| {
                format!("    {} : {{{name}}};\n", Self::translate(guard, "Environment."))
            }));
            text +=
                "  end Protocol\n  Evolution:\n    idle = true if idle = true;\n  end Evolution\nend Agent\n";
        }
        text += "Evaluation\n";
        text.extend(self.labels.iter().enumerate().map(|(number, condition)| {
            format!("  l{number} if {};\n", Self::translate(condition, "Environment."))
        }));
        let values = self
            .variables
            .iter()
            .map(|variable| format!("Environment.{} = {}", variable.name, variable.initial));
        let initial: Vec<_> =
            values.chain((0..self.actions.len()).map(|player| format!("p{player}.idle = true"))).collect();
        let mut groups = Vec::new();
        let formula = self.question.write("and", &mut |coalition| {
            groups.push(format!("  g{} = {{{}}};\n", groups.len(), names(coalition)));
            format!("<g{}>", groups.len() - 1)
        });
        text + &format!(
            "end Evaluation\nInitStates\n  {};\nend InitStates\nGroups\n{}end Groups\nFormulae\n  {formula};\nend Formulae\n",
            initial.join(" and "),
            groups.concat()
        )
    }

    fn translate(condition: &str, owner: &str) -> String {
        let token = |token: &str| match (token, token.split_once('.')) {
            ("&&", _) => "and".into(),
            ("||", _) => "or".into(),
            ("==", _) => "=".into(),
            ("true", _) => "idle = true".into(),
            (_, Some((player, action))) => format!("{player}.Action = {action}"),
            _ if token.starts_with(char::is_alphabetic) => format!("{owner}{token}"),
            _ => token.to_owned(),
        };
        condition.split(' ').map(token).collect::<Vec<_>>().join(" ")
    }
}

fn names(coalition: &[usize]) -> String {
    coalition.iter().map(|player| format!("p{player}")).collect::<Vec<_>>().join(", ")
}

impl Question {
    fn write(&self, and: &str, quantifier: &mut dyn FnMut(&[usize]) -> String) -> String {
        match self {
            Self::Label(number) => format!("l{number}"),
            Self::Both(a, b) => format!("({} {and} {})", a.write(and, quantifier), b.write(and, quantifier)),
            Self::Always(coalition, kept) => {
                format!("({} G ({}))", quantifier(coalition), kept.write(and, quantifier))
            }
            Self::Eventually(coalition, goal) => {
                format!("({} F ({}))", quantifier(coalition), goal.write(and, quantifier))
            }
        }
    }
}
