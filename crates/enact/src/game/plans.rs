//! Players as AgentSpeak text.

use folkmoot_agentspeak::Term;

use super::Vocabulary;
use super::rules::{Condition, Relation, Rule};
use super::table::{Quantity, Table};

const LINE_WIDTH: usize = 100;

pub fn opponent(words: &Vocabulary, player: usize) -> String {
    format!(
        "// {} plays at random. Put better plans above this one.\n\n\
         +round(_, _)\n   <- .findall(Legal, legal(Legal), Moves);\n      .random(Moves, Move);\n      Move.\n",
        words.players[player]
    )
}

pub fn strategist(words: &Vocabulary, player: usize, formula: &str, table: &Table, rules: &[Rule]) -> String {
    let mut text = format!(
        "// {} plays a winning strategy for {formula}.\n\
         // It heeds no message, since one could pass for a percept.\n\
         +!kqml_received(_, _, _, _).\n\n\
         // The first plan that applies is the move. Each is right in the states that the strategy can reach.\n",
        words.players[player]
    );
    rules.iter().for_each(|rule| text += &Context::of(words, player, table).plan(rule));
    if rules.is_empty() || !table.foresees_legality {
        text += "+round(_, _) : legal(Move) <- Move.\n";
    }
    text
}

/// The context of one plan, as it is being written.
struct Context<'a> {
    words: &'a Vocabulary,
    player: usize,
    table: &'a Table,
    /// The columns that have been read, and their logical variables.
    bound: Vec<(usize, String)>,
    parts: Vec<String>,
}

impl<'a> Context<'a> {
    fn of(words: &'a Vocabulary, player: usize, table: &'a Table) -> Self {
        Self { words, player, table, bound: Vec::new(), parts: Vec::new() }
    }

    fn plan(mut self, rule: &Rule) -> String {
        for &(column, condition) in &rule.tests {
            let part = self.test(column, condition);
            self.parts.push(part);
        }
        let action = self.words.action(self.player, rule.play);
        self.parts.extend((!self.table.foresees_legality).then(|| format!("legal({action})")));
        let is_timed = self.bound.iter().any(|(column, _)| self.table.quantities[*column] == Quantity::Round);
        let trigger = if is_timed { "+round(_, Round)" } else { "+round(_, _)" };
        let context = self.parts.join(" & ");
        match context.len() + trigger.len() {
            _ if context.is_empty() => format!("{trigger} <- {action}.\n"),
            width if width < LINE_WIDTH - 20 => format!("{trigger} : {context} <- {action}.\n"),
            width if width < LINE_WIDTH + 10 => format!("{trigger}\n    : {context}\n   <- {action}.\n"),
            _ => format!("{trigger}\n    : {}\n   <- {action}.\n", self.parts.join("\n    & ")),
        }
    }

    fn test(&mut self, column: usize, condition: Condition) -> String {
        let words = self.words;
        let flag = |literal: Term| match condition {
            Condition::Constant(_, 0) => format!("not {}", spaced(&literal)),
            _ => spaced(&literal),
        };
        match (self.table.quantities[column], condition) {
            (Quantity::Label(at), _) => flag(words.literal(&words.labels[at], None)),
            (Quantity::Legal(value), _) => flag(Term::structure("legal", [words.action(self.player, value)])),
            (
                Quantity::Variable(id),
                Condition::Constant(how @ (Relation::Equal | Relation::Unequal), value),
            ) => {
                let literal = spaced(&words.literal(&words.variables[id.index()], Some(value.into())));
                if how == Relation::Equal { literal } else { format!("not {literal}") }
            }
            (_, Condition::Constant(how, value)) => format!("{} {} {value}", self.read(column), sign(how)),
            (_, Condition::Column(how, other)) => {
                format!("{} {} {}", self.read(column), sign(how), self.read(other))
            }
            (_, Condition::Remainder { divisor, remainder }) => {
                format!("{} mod {divisor} == {remainder}", self.read(column))
            }
        }
    }

    /// The logical variable that holds a number. At its first use, a query is added to bind it.
    fn read(&mut self, column: usize) -> String {
        if let Some((_, variable)) = self.bound.iter().find(|(known, _)| *known == column) {
            return variable.clone();
        }
        let mut variable = String::from("Round");
        if let Quantity::Variable(id) = self.table.quantities[column] {
            let name = &self.words.variables[id.index()];
            let player = name.player.map(|at| &*self.words.players[at]);
            let words = player.into_iter().chain([&*name.functor]).flat_map(|name| name.split('_'));
            variable = words
                .filter_map(|word| word.split_at_checked(1))
                .map(|(first, rest)| first.to_uppercase() + rest)
                .collect();
            while variable == "Round" || self.bound.iter().any(|(_, taken)| *taken == variable) {
                variable.push('_');
            }
            self.parts.push(format!(
                "{}({}{variable})",
                name.functor,
                player.map(|name| format!("{name}, ")).unwrap_or_default()
            ));
        }
        self.bound.push((column, variable.clone()));
        variable
    }
}

fn spaced(literal: &Term) -> String {
    literal.to_string().replace(',', ", ")
}

fn sign(relation: Relation) -> &'static str {
    match relation {
        Relation::Equal => "==",
        Relation::Unequal => "\\==",
        Relation::AtMost => "<=",
        Relation::AtLeast => ">=",
        Relation::Below => "<",
        Relation::Above => ">",
    }
}
