//! What a name in an expression refers to, and whose it is.

use folkmoot_source::{Diagnostic, Span};

use super::term::{Argument, Binding, Context, Scope, misplaced_choice, not_constant};
use crate::program::{Access, At, Term};
use crate::syntax::{Expr, ExprKind, Place};

/// An agent's id, and its type where the text alone tells.
struct Owner(Term, Option<usize>);

impl Scope<'_> {
    pub fn reference(&mut self, place: &Place, owner: Option<&Expr>, span: Span) -> Term {
        let name = place.name.text.as_str();
        let plain = place.subscripts.is_empty() && owner.is_none();
        let constant = if let Context::Constant(what) = self.context { Some(what) } else { None };
        match (self.binding(name).cloned(), constant) {
            (Some(Binding::Parameter(Argument::Value(term, at), _)), _) if plain => {
                self.passed(term, at.0, span)
            }
            (Some(Binding::Parameter(Argument::Value(_, at), _)), _) => {
                let error =
                    Diagnostic::error("argument", format!("the argument for `{name}` must be a variable"));
                self.fail(error.at(at.0).label(span, "it is used as one here"))
            }
            (Some(Binding::Let), _) if plain => Term::Bound(name.into()),
            (_, Some(what)) => self.fail(not_constant(what).at(span).suggest(name, self.extern_names())),
            (Some(Binding::Parameter(Argument::Variable(passed), _)), _) => {
                let access = self.extended(passed, place);
                // The caller's variable is its own, even where others need `of`.
                let context = match self.context {
                    Context::Filter(picker, _) if owner.is_none() => Context::Process(picker),
                    other => other,
                };
                self.within(context, |scope| scope.read(access, owner))
            }
            (Some(Binding::Local | Binding::Quantified(_)), _) if plain => Term::Bound(name.into()),
            (Some(Binding::Picked(_)), _) if owner.is_none() => {
                if place.subscripts.len() != 1 {
                    let error =
                        Diagnostic::error("shape", format!("`{name}` is a list of picked agents")).at(span);
                    return self.fail(error.hint(format!("the first is `{name}[0]`")));
                }
                Term::Picked(self.access(place))
            }
            _ if self.means_id(name) && place.subscripts.is_empty() => match self.owner(owner, name, span) {
                Some(Owner(id, Some(_))) => id,
                Some(Owner(id, None)) => Term::IdOf(Box::new(id), At(span)),
                None => Term::Number(1),
            },
            _ => {
                let access = self.access(place);
                self.read(access, owner)
            }
        }
    }

    fn extern_names(&self) -> Vec<String> {
        self.program.externs.keys().map(|name| format!("_{name}")).collect()
    }

    pub fn means_id(&self, name: &str) -> bool {
        name == "id" || name == "self" && !self.is_declared(name)
    }

    pub fn is_declared(&self, name: &str) -> bool {
        self.program.variables.iter().any(|variable| *variable.name == *name)
    }

    pub fn access(&mut self, place: &Place) -> Access {
        Access {
            name: place.name.text.as_str().into(),
            indices: self.terms(&place.subscripts),
            at: At(place.span),
        }
    }

    /// A variable that was passed as an argument, with the subscripts that its parameter has here.
    pub fn extended(&mut self, mut passed: Access, parameter: &Place) -> Access {
        passed.indices.iter().for_each(|index| _ = self.passed(index.clone(), passed.at.0, parameter.span));
        passed.indices.extend(self.terms(&parameter.subscripts));
        passed
    }

    /// An argument, if it may stand where its parameter is `used`.
    fn passed(&mut self, term: Term, written: Span, used: Span) -> Term {
        let has = |wanted: fn(&Term) -> bool| term.subterms().any(wanted);
        let varies = || {
            !term.is_constant()
                || has(|term| matches!(term, Term::Actor | Term::IdOf(..) | Term::Quantified { .. }))
        };
        let error = match self.context {
            Context::Constant(what) if varies() => not_constant(what),
            _ if !self.may_choose && has(|term| matches!(term, Term::Any(_))) => misplaced_choice(),
            _ => return term,
        };
        self.fail(error.at(written).label(used, "the argument is used here"))
    }

    pub fn read(&mut self, access: Access, owner: Option<&Expr>) -> Term {
        let (name, span) = (&access.name, access.at.0);
        if let Some(&variable) = self.program.environment.get(name) {
            if owner.is_some() {
                self.owner(owner, name, span);
            }
            return if self.check_shape(variable, &access) {
                Term::Environment(access)
            } else {
                Term::Number(1)
            };
        }
        if !self.is_declared(name) {
            return self.unknown(name, span);
        }
        match self.owner(owner, name, span) {
            Some(owner) if self.check_owned(&access, &owner) => Term::Owned(access, Box::new(owner.0)),
            _ => Term::Number(1),
        }
    }

    fn unknown(&mut self, name: &str, span: Span) -> Term {
        let error = Diagnostic::error("unknown-name", format!("there is no variable `{name}`")).at(span);
        if self.findings.diagnostics.is_full() {
            return self.fail(error);
        } else if self.program.externs.contains_key(name) {
            return self.fail(error.hint(format!("an extern is written with an underscore: `_{name}`")));
        }
        let variables = self.program.variables.iter().map(|variable| &variable.name);
        let known = variables.chain(self.bindings.iter().map(|(bound, _)| bound));
        let hint =
            "declare it in `interface`, `environment` or a stigmergy; a local must be set before it is read";
        self.fail(error.hint(hint).suggest(name, known))
    }

    fn owner(&mut self, owner: Option<&Expr>, name: &str, span: Span) -> Option<Owner> {
        let hint = match (owner, self.context) {
            (None, Context::Process(actor) | Context::Initialiser(Some(actor))) => {
                return Some(Owner(Term::Actor, Some(actor)));
            }
            (Some(owner), _) => return self.written_owner(owner),
            (None, Context::Link(_)) => {
                format!("write `{name} of 1` for the sender's, or `{name} of 2` for the receiver's")
            }
            (None, Context::Filter(..)) => {
                format!("write `{name} of 1` for the picker's, or `{name} of 2` for the candidate's")
            }
            (None, Context::Property) => {
                format!("write `{name} of 0`, or `forall T a, {name} of a ...` for a type T")
            }
            (None, _) => {
                "the environment belongs to no agent, so its initialisers can read only the environment"
                    .into()
            }
        };
        self.fail(
            Diagnostic::error("no-owner", format!("it is not said whose `{name}` this is"))
                .at(span)
                .hint(hint),
        );
        None
    }

    fn written_owner(&mut self, owner: &Expr) -> Option<Owner> {
        let ends = match self.context {
            Context::Link(_) => Some((None, None)),
            Context::Filter(picker, candidates) => Some((Some(picker), candidates)),
            _ => None,
        };
        if let (Some(end), Some((actor, peer))) = (self.end_number(owner), ends) {
            match end {
                1 => return Some(Owner(Term::Actor, actor)),
                2 => return Some(Owner(Term::Peer, peer)),
                _ => self.fail(Diagnostic::error("no-owner", "here `of` takes 1 or 2").at(owner.span)),
            };
            return None;
        }
        let id = self.end_number(owner).map_or_else(|| self.term(owner), Term::Number);
        let agent_type = match (&id, self.context) {
            (Term::Actor, Context::Process(actor)) => Some(actor),
            (Term::Bound(name) | Term::Picked(Access { name, .. }), _) => match self.binding(name) {
                Some(&Binding::Quantified(agent_type) | &Binding::Picked(Some(agent_type))) => {
                    Some(agent_type)
                }
                _ => None,
            },
            // In a process a guard may keep a bad id from ever being used.
            (&Term::Number(id), Context::Property) if self.end_number(owner).is_some() => {
                if self.program.type_of(id).is_none() {
                    let hint = format!("the {} agents are numbered from 0", self.program.agent_count());
                    self.fail(
                        Diagnostic::error("bad-agent", format!("there is no agent {id}"))
                            .at(owner.span)
                            .hint(hint),
                    );
                }
                Some(self.program.type_of(id)?)
            }
            _ => None,
        };
        Some(Owner(id, agent_type))
    }

    /// The number that follows `of`, where `c1` and `c2` are older spellings of 1 and 2.
    fn end_number(&self, owner: &Expr) -> Option<i32> {
        match &owner.kind {
            ExprKind::Number(number) => Some(*number),
            ExprKind::Reference(place, None) if place.subscripts.is_empty() => {
                let name = place.name.text.as_str();
                let number = ["c1", "c2"].iter().position(|end| *end == name)?;
                let is_variable = matches!(self.context, Context::Process(_)) && self.is_declared(name);
                (self.binding(name).is_none() && !is_variable).then_some(number as i32 + 1)
            }
            _ => None,
        }
    }

    /// Whether the owner can have the variable, in the shape in which it is used.
    fn check_owned(&mut self, access: &Access, Owner(id, known): &Owner) -> bool {
        let (program, name, span) = (self.program, &access.name, access.at.0);
        let link = if let (Context::Link(tuple), Term::Actor | Term::Peer) = (self.context, id) {
            Some(tuple)
        } else {
            None
        };
        let possible: Vec<usize> = (0..program.types.len())
            .filter(|&index| known.is_none_or(|known| known == index))
            .filter(|&index| link.is_none_or(|tuple| program.types[index].tuples.contains(&tuple)))
            .collect();
        let (having, lacking): (Vec<usize>, Vec<usize>) =
            possible.iter().partition(|&&index| program.types[index].variables.contains_key(name));
        if let (Term::Actor, Some(actor), Some(tuple), []) = (id, known, program.tuple_of(name), &having[..])
        {
            self.findings.joined.entry((*actor, program.tuples[tuple].stigmergy)).or_insert(span);
            return self.check_shape(program.stigmergic[name], access);
        }
        if let Some(&without) = lacking.first() {
            let message = format!("`{}` agents have no `{name}`", program.types[without].name);
            if having.is_empty() {
                let hint = "declare it in their `interface`, or list its stigmergy in their `stigmergies`";
                self.fail(Diagnostic::error("unknown-name", message).at(span).hint(hint));
                return false;
            } else if link.is_some() {
                let hint = "it is an error if this link ever needs it from one of them";
                self.findings.report(Diagnostic::warning("missing-attribute", message).at(span).hint(hint));
            }
        }
        let variables: Vec<usize> =
            having.iter().map(|&index| program.types[index].variables[name]).collect();
        // Where types differ in shape, the agent that is met at run time decides.
        let fits = |&variable: &usize| program.variables[variable].dimensions.len() == access.indices.len();
        variables.is_empty()
            || variables.iter().any(fits)
            || variables.iter().filter(|&&variable| self.check_shape(variable, access)).count() > 0
    }

    pub fn check_shape(&mut self, index: usize, access: &Access) -> bool {
        let variable = &self.program.variables[index];
        let (name, needed) = (&variable.name, variable.dimensions.len());
        if needed == access.indices.len() {
            return true;
        }
        if variable.could_be_array && needed == 0 {
            self.findings.arrays.insert(index);
        }
        let (message, hint) = match needed {
            0 => (format!("`{name}` is not an array"), format!("declare an array as `{name}[3]: 0`")),
            1 => (format!("`{name}` is an array, and takes one index"), format!("write `{name}[i]`")),
            _ => (
                format!("`{name}` takes {needed} indices"),
                format!("write `{name}[{}]`", vec!["i"; needed].join(", ")),
            ),
        };
        self.fail(
            Diagnostic::error("shape", message)
                .at(access.at.0)
                .label(variable.span, "declared here")
                .hint(hint),
        );
        false
    }
}
