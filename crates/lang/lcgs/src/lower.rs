//! From the syntax tree to the model: one joint command, with a choice for each player.

use std::mem::take;

use folkmoot_model::{
    Choice, Command, Expr, Group, Hazard, Initial, Interval, Model, PlayerId, Role, Update, VarId, Variable,
};
use folkmoot_source::{Diagnostic, Diagnostics};

use crate::expression::{Place, Translator};
use crate::resolve::{Label, Scope, Symbol, Symbols};
use crate::syntax::{self, Members, Name, Program};
use crate::{Game, MAX_PLAYERS};

/// The most labels, variables and actions that a game may have once its templates are copied.
const MAX_MEMBERS: usize = 2_000_000;

/// The global declarations, or one player's copy of a template.
struct Instance<'p> {
    scope: Scope<'p>,
    player: Option<Name<'p>>,
    members: &'p Members<'p>,
}

impl Instance<'_> {
    fn own_name(&self, name: Name) -> String {
        self.scope.rename(name).unwrap_or(name).text.into()
    }

    fn full_name(&self, name: Name) -> String {
        self.player.map_or(String::new(), |player| format!("{}.", player.text)) + &self.own_name(name)
    }
}

struct Lowering<'a> {
    symbols: Symbols,
    translator: Translator<'a>,
}

/// The game is only meaningful if no error is reported.
pub fn lower(program: &Program, values: &[(String, i32)], diagnostics: &mut Diagnostics) -> Game {
    let mut model = Model::default();
    let mut lowering =
        Lowering { symbols: Symbols::default(), translator: Translator::new(&mut model, diagnostics) };
    let instances = lowering.declare(program);
    lowering.constants(program, values);
    let variables = || {
        instances.iter().flat_map(|instance| instance.members.variables.iter().map(move |v| (instance, v)))
    };
    variables().for_each(|(instance, variable)| lowering.variable(instance, variable));
    instances.iter().for_each(|instance| lowering.labels(instance));
    let choices =
        instances.iter().filter_map(|instance| Some(lowering.choice(instance, instance.player?))).collect();
    let updates =
        variables().zip(0..).map(|((instance, v), id)| lowering.update(instance, v, VarId(id))).collect();
    let (hazards, symbols) = (lowering.translator.hazards, lowering.symbols);
    let players = instances.iter().filter(|instance| instance.player.is_some());
    Game {
        action_spans: players
            .map(|player| player.members.actions.iter().map(|a| a.name.span).collect())
            .collect(),
        update_spans: variables().map(|(_, variable)| variable.update.span).collect(),
        ..assemble(model, symbols, choices, updates, hazards)
    }
}

pub fn assemble(
    mut model: Model,
    symbols: Symbols,
    choices: Vec<Choice>,
    updates: Vec<Update>,
    hazards: Vec<Hazard>,
) -> Game {
    let command = Command { name: String::new(), span: None, guard: Expr::TRUE, choices, updates, hazards };
    model.groups.push(Group { name: "all".into(), owner: None, guard: Expr::TRUE, commands: vec![command] });
    model.labels = symbols.labels.iter().map(|label| (label.name.clone(), label.condition)).collect();
    Game { model, symbols, action_spans: Vec::new(), update_spans: Vec::new() }
}

impl Lowering<'_> {
    /// Enters every name, so that the order of declarations is free.
    fn declare<'p>(&mut self, program: &'p Program<'p>) -> Vec<Instance<'p>> {
        let global = Scope::default();
        for constant in &program.constants {
            self.enter(&global, constant.name, Symbol::Constant(None));
        }
        for (index, template) in program.templates.iter().enumerate() {
            self.enter(&global, template.name, Symbol::Template(index));
        }
        let mut instances = vec![Instance { scope: global.clone(), player: None, members: &program.globals }];
        let mut size = 0;
        for player in &program.players {
            let id = self.translator.model.add_player(player.name.text);
            self.enter(&global, player.name, Symbol::Player(id));
            let Some(template) = self.translator.reported(self.symbols.find_template(player.template)) else {
                continue;
            };
            let members = &program.templates[template].members;
            size += members.labels.len() + members.variables.len() + members.actions.len();
            if id.index() >= MAX_PLAYERS || size > MAX_MEMBERS {
                let message = format!(
                    "a game can have at most {MAX_PLAYERS} players, with {MAX_MEMBERS} declarations among them"
                );
                self.translator.diagnostics.push(Diagnostic::error("limit", message).at(player.name.span));
                break;
            }
            instances.push(Instance {
                scope: Scope::of(Some(id), &player.relabelling),
                player: Some(player.name),
                members,
            });
        }
        // Without all its players, a game would only show echoes of that error.
        if instances.len() <= program.players.len() {
            return Vec::new();
        }
        let (mut labels, mut variables) = (0.., 0..);
        for Instance { scope, members, .. } in &instances {
            for (label, number) in members.labels.iter().zip(&mut labels) {
                self.enter(scope, label.name, Symbol::Label(number));
            }
            for (variable, id) in members.variables.iter().zip(&mut variables) {
                self.enter(scope, variable.name, Symbol::Variable(VarId(id)));
            }
            for ((index, action), &player) in
                members.actions.iter().enumerate().zip(scope.player.iter().cycle())
            {
                self.enter(scope, action.name, Symbol::Action { player, index, of: members.actions.len() });
            }
        }
        instances
    }

    fn enter<'p>(&mut self, scope: &Scope<'p>, name: Name<'p>, symbol: Symbol) {
        let declared = scope.rename(name).and_then(|name| self.symbols.declare(scope.player, name, symbol));
        self.translator.reported(declared);
    }

    fn constants(&mut self, program: &Program, values: &[(String, i32)]) {
        let names = || program.constants.iter().map(|constant| constant.name.text);
        for (name, _) in values.iter().filter(|(name, _)| !names().any(|known| known == name)) {
            let error = Diagnostic::error("unknown-name", format!("the game has no constant `{name}`"));
            self.translator.diagnostics.push(error.suggest(name, names()));
        }
        for constant in &program.constants {
            let written = self.translator.constant(&constant.value, &self.symbols, &Scope::default());
            let given = values.iter().find(|(name, _)| name == constant.name.text).map(|&(_, value)| value);
            self.symbols.define_constant(constant.name, given.or(written).unwrap_or(1));
        }
    }

    fn variable(&mut self, instance: &Instance, variable: &syntax::Variable) {
        let name = instance.full_name(variable.name);
        let parts = [&variable.low, &variable.high, &variable.initial];
        let (mut range, mut initial) = (Interval::ALL, 0);
        match parts.map(|part| self.translator.constant(part, &self.symbols, &instance.scope)) {
            [Some(low), Some(high), _] if low > high => self.translator.diagnostics.push(
                Diagnostic::error("range", format!("the range {low} .. {high} of `{name}` is empty"))
                    .at(variable.low.span.to(variable.high.span)),
            ),
            [Some(low), Some(high), Some(value)] if value < low || high < value => {
                self.translator.diagnostics.push(
                    Diagnostic::error(
                        "range",
                        format!("`{name}` starts at {value}, outside its range {low} .. {high}"),
                    )
                    .at(variable.initial.span),
                )
            }
            [Some(low), Some(high), Some(value)] => (range, initial) = (Interval::new(low, high), value),
            _ => {}
        }
        self.translator.model.add_variable(Variable {
            name,
            span: Some(variable.name.span),
            owner: instance.scope.player,
            role: Role::Data,
            range,
            initial: Initial::exactly(initial),
            defined: None,
        });
    }

    fn labels(&mut self, instance: &Instance) {
        for label in &instance.members.labels {
            let condition = self.condition(&label.value, instance);
            let label = Label {
                name: instance.full_name(label.name),
                condition,
                hazards: take(&mut self.translator.hazards),
            };
            self.symbols.labels.push(label);
        }
    }

    fn condition(&mut self, term: &syntax::Term, instance: &Instance) -> Expr {
        let value = self.translator.translate(term, &self.symbols, &instance.scope, Place::Condition);
        self.translator.model.exprs.truth(value)
    }

    fn choice(&mut self, instance: &Instance, name: Name) -> Choice {
        let actions = &instance.members.actions;
        let guards: Vec<_> = actions.iter().map(|action| self.condition(&action.value, instance)).collect();
        let Translator { model, hazards, .. } = &mut self.translator;
        let can_move = model.exprs.any(guards.iter().copied());
        let stuck = model.exprs.not(can_move);
        if stuck != Expr::FALSE {
            let message = format!("player `{}` has no action whose guard holds", name.text);
            hazards.push(Hazard::error(stuck, "no-move", message, Some(name.span)));
        }
        model.hazards.append(hazards);
        let last = guards.len().saturating_sub(1) as i32;
        let value =
            model.exprs.choice(instance.scope.player.map_or(0, PlayerId::index), Interval::new(0, last));
        Choice {
            name: name.text.into(),
            player: instance.scope.player,
            low: Expr::FALSE,
            high: model.exprs.constant(last),
            legal: model.exprs.select(value, &guards),
            move_names: actions.iter().map(|action| instance.own_name(action.name)).collect(),
        }
    }

    fn update(&mut self, instance: &Instance, declared: &syntax::Variable, variable: VarId) -> Update {
        let value =
            self.translator.translate(&declared.update, &self.symbols, &instance.scope, Place::Update);
        let Translator { model, hazards, .. } = &mut self.translator;
        let Variable { name, range, .. } = &model.variables[variable.index()];
        let escapes = model.exprs.outside(value, *range);
        if escapes != Expr::FALSE {
            let message =
                format!("`{name}` leaves its range {} .. {}: it would become", range.low, range.high);
            hazards.push(Hazard {
                value: Some(value),
                ..Hazard::error(escapes, "range", message, Some(declared.update.span))
            });
        }
        Update { variable, value }
    }
}
