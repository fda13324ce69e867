//! The properties that are asked of a swarm: its own, further LAbS properties, and ATL.

use folkmoot_model::atl::{self, Atom, Vocabulary};
use folkmoot_model::{Model, PlayerId};
use folkmoot_source::{Diagnostic, Diagnostics, FileId, Sources, Span};

use crate::lower::{self, Layout, Lowering};
use crate::parser;
use crate::program::{NamedProperty, Program, Term};
use crate::resolve::{self, Findings};
use crate::syntax::Modality;

/// Which properties to put in the model, and how to judge them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Questions<'a> {
    /// Whether to take the file's own properties when no other is asked for.
    pub own_by_default: bool,
    /// Own properties, by name.
    pub named: &'a [String],
    /// Each holds one LAbS property or ATL formula.
    pub formulas: &'a [FileId],
    /// Judge runs of this many steps.
    pub steps: Option<u32>,
    /// Whether the steps are those of a simulation. What such a run cannot settle is then left out.
    pub simulated: bool,
    pub excuse_dead_ends: bool,
}

pub(crate) enum Question<'p> {
    Own(&'p NamedProperty),
    Given(Box<NamedProperty>),
    /// ATL is read straight into the model, so it waits until there is one.
    Atl(FileId),
}

impl Question<'_> {
    fn property(&self) -> Option<&NamedProperty> {
        match self {
            Self::Own(property) => Some(property),
            Self::Given(property) => Some(property),
            Self::Atl(_) => None,
        }
    }

    /// How many steps it looks at, if that is limited.
    pub fn horizon(&self, questions: &Questions) -> Option<u32> {
        match self.property()?.property.modality {
            Modality::After(Term::Number(steps)) => Some(steps as u32),
            _ => questions.steps,
        }
    }
}

pub(crate) fn gather<'p>(
    program: &'p Program,
    findings: &mut Findings,
    sources: &Sources,
    questions: &Questions,
) -> Vec<Question<'p>> {
    let names: Vec<_> =
        program.properties.iter().flat_map(|own| &own.name).map(|name| name.text.as_str()).collect();
    for name in questions.named.iter().filter(|name| !names.contains(&name.as_str())) {
        let error = Diagnostic::error("unknown-property", format!("this model has no property `{name}`"));
        let listed = if names.is_empty() { "none".into() } else { names.join(", ") };
        findings.diagnostics.push(error.hint(format!("its properties are: {listed}")).suggest(name, &names));
    }
    let all = questions.own_by_default && questions.named.is_empty() && questions.formulas.is_empty();
    let own = program.properties.iter().zip(names);
    let own = own.filter(|(_, name)| all || questions.named.iter().any(|asked| asked == name));
    let mut asked: Vec<_> = own.map(|(property, _)| Question::Own(property)).collect();
    for &file in questions.formulas {
        let text = sources.text(file);
        if !parser::is_property(file, text) {
            asked.push(Question::Atl(file));
        } else if let Some((name, written)) = parser::parse_property(file, text, &mut findings.diagnostics) {
            asked.push(Question::Given(Box::new(NamedProperty {
                name,
                ..resolve::property(program, findings, &written)
            })));
        }
    }
    asked
}

/// Adds the questions to the model as its properties.
pub(crate) fn pose(
    asked: &[Question],
    lowering: &mut Lowering,
    findings: &mut Findings,
    sources: &Sources,
    questions: &Questions,
) {
    for question in asked {
        let posed = match question {
            Question::Own(property) => lowering.property(property, questions),
            Question::Given(property) => lowering.property(property, questions),
            Question::Atl(file) => {
                let mut found = Diagnostics::new();
                let mut words = Words { program: lowering.program, layout: &lowering.layout, findings };
                let parsed =
                    atl::parse(&mut lowering.model, &mut words, *file, sources.text(*file), &mut found);
                findings.diagnostics.extend(found);
                if let Some(property) = parsed {
                    let number = lowering.model.properties.len();
                    lowering.model.properties.push(property);
                    questions.steps.into_iter().for_each(|steps| lowering.model.limit_steps(number, steps));
                }
                continue;
            }
        };
        match posed {
            Ok(property) => lowering.model.properties.extend(property),
            Err(error) => findings.diagnostics.push(error),
        }
    }
}

/// What LAbS adds to ATL.
struct Words<'a> {
    program: &'a Program,
    layout: &'a Layout,
    findings: &'a mut Findings,
}

impl Vocabulary for Words<'_> {
    const READS_CONNECTIVES: bool = true;

    fn atom(
        &mut self,
        model: &mut Model,
        source: &str,
        span: Span,
        diagnostics: &mut Diagnostics,
    ) -> Option<Atom> {
        let written = parser::parse_atom(span, source, diagnostics)?;
        let mut findings = Findings::default();
        let term = resolve::predicate(self.program, &mut findings, &written);
        self.findings.functions.extend(findings.functions);
        findings.diagnostics.extend(lower::check_size(self.program, &term, span).err());
        crate::passed(findings.diagnostics, diagnostics)?;
        let (condition, hazards) = lower::predicate(model, self.program, self.layout, &term);
        Some(Atom { condition, hazards, text: written.to_string() })
    }

    fn players(&self, model: &Model, name: &str, span: Span) -> Result<Vec<PlayerId>, Diagnostic> {
        if name == "scheduler" {
            return Ok(model.scheduler.into_iter().collect());
        }
        let (type_name, index) = name.strip_suffix(']').and_then(|rest| rest.split_once('[')).unzip();
        let type_name = type_name.unwrap_or(name).trim();
        let types = &self.program.types;
        let Some(agent_type) = types.iter().find(|agent_type| agent_type.name == type_name) else {
            let known = types.iter().map(|agent_type| agent_type.name.as_str()).chain(["scheduler"]);
            return Err(Diagnostic::error("unknown-name", format!("there is no player `{name}`"))
                .at(span)
                .hint("a player is an agent type, one agent such as `Bird[0]`, or `scheduler`")
                .suggest(type_name, known));
        };
        let mut players = agent_type.ids.clone().map(|id| self.layout.agent(id).player);
        let Some(index) = index else { return Ok(players.collect()) };
        let player = index.trim().parse().ok().and_then(|index| players.nth(index));
        player.map(|player| vec![player]).ok_or_else(|| {
            let hint =
                format!("the {} agents of this type count from `{type_name}[0]`", agent_type.ids.len());
            Diagnostic::error("bad-agent", format!("there is no player `{name}`")).at(span).hint(hint)
        })
    }
}
