//! Finds source files, follows their directives, and compiles them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use foldhash::{HashMap, HashSet};
use folkmoot_source::{Diagnostic, Diagnostics, FileId, MAX_FILE_BYTES, Sources, Span};

use super::{Library, Plan, Program, patterns};
use crate::actions;
use crate::code::{Code, Lifetime};
use crate::logic::{Bindings, Clause, Rule};
use crate::syntax::{Functions, Item, Parser};
use crate::term::{Kind, PlanParts, Symbol, Term};

/// Files that JaCaMo's examples include for what is built in here, or is refused elsewhere.
const EMPTY_TEMPLATES: [&str; 3] = ["common-cartago.asl", "common-moise.asl", "org-obedient.asl"];
const MAX_INCLUDE_DEPTH: usize = 50;
/// How many files one source may take in, counting a file each time that it is included.
const MAX_INCLUDES: usize = 10_000;

static MESSAGE_PLANS: LazyLock<Vec<Code<Plan>>> = LazyLock::new(|| {
    let plans = patterns::parse_plans(include_str!("messages.asl")).expect("the built-in plans parse");
    plans.iter().filter_map(|plan| Plan::new(&plan.sourced(), Lifetime::Loaded)).collect()
});

/// The refusal of anything that only a Java class could provide.
pub fn needs_java(role: &str, class: &str) -> Diagnostic {
    Diagnostic::error("needs-java", format!("{role} `{class}` is a Java class, and Folkmoot runs no Java"))
        .hint(
            "internal actions, functions and environments can be written in Rust instead: \
         see `Project::action`, `Project::function` and `Project::environment` in `folkmoot::agents`",
        )
}

#[derive(Default)]
pub struct Loader {
    pub sources: Sources,
    pub diagnostics: Diagnostics,
    /// The folder of the project file.
    pub home: PathBuf,
    pub source_path: Vec<PathBuf>,
    /// The actions and functions registered from Rust.
    pub actions: HashSet<Symbol>,
    pub functions: Functions,
    /// Whether the project uses KQML-S.
    pub situated: bool,
    /// Sources given as text, by name.
    pub texts: HashMap<String, FileId>,
    programs: HashMap<(String, Symbol), Arc<Program>>,
    /// The files being read, outermost first.
    reading: Vec<PathBuf>,
    /// How many files, and how many bytes, the outermost has taken in.
    included: (usize, usize),
    namespaces_made: u32,
    plans_labelled: u32,
}

/// What a file or a block holds, before it is compiled.
#[derive(Default)]
pub(super) struct Clauses {
    /// Each with its body, if it is a rule.
    beliefs: Vec<(Term, Option<Term>)>,
    goals: Vec<Term>,
    pub plans: Vec<(Term, Option<Span>)>,
}

impl Clauses {
    pub fn add_belief(&mut self, literal: Term) {
        let body = (!literal.is_ground()).then_some(Term::TRUE);
        self.beliefs.push((literal, body));
    }

    fn append(&mut self, other: Self) {
        self.beliefs.extend(other.beliefs);
        self.goals.extend(other.goals);
        self.plans.extend(other.plans);
    }
}

/// A file that was found: where it is, and what `code_src` calls it.
struct Found {
    path: PathBuf,
    name: String,
}

impl Loader {
    /// The program in a file, read in `namespace`. What is wrong with it goes to the diagnostics.
    pub fn load(&mut self, file: &str, namespace: Symbol, wanted_at: Option<Span>) -> Arc<Program> {
        let key = (file.to_owned(), namespace);
        if let Some(program) = self.programs.get(&key) {
            return Arc::clone(program);
        }
        let (made_before, mut functions) = (self.namespaces_made, self.functions.clone());
        self.included = (0, 0);
        let clauses = self.read(file, None, namespace, &mut functions, wanted_at);
        // A local namespace is made anew each time that its file is included.
        let is_reusable = namespace == Symbol::DEFAULT || self.namespaces_made == made_before;
        let is_kept = is_reusable && !namespace.text().starts_with('#') && !self.diagnostics.has_errors();
        let program =
            Arc::new(self.compile(clauses, if is_kept { Lifetime::Loaded } else { Lifetime::Added }));
        if is_kept && !self.diagnostics.has_errors() {
            self.programs.insert(key, Arc::clone(&program));
        }
        program
    }

    /// A program with only the plans that serve messages.
    pub fn empty(&mut self) -> Arc<Program> {
        Arc::new(self.compile(Clauses::default(), Lifetime::Added))
    }

    /// A path as a program means it: from the project's folder, or else from the working directory.
    pub fn locate(&self, path: &Path) -> Option<PathBuf> {
        [self.home.join(path), path.into()].into_iter().find(|path| path.exists())
    }

    /// Where sources are looked for: in the project's folder first, and only then in the working directory.
    fn find(&self, file: &str, beside: Option<&Found>) -> Option<Found> {
        // Files that Jason bundles are looked for among the project's own.
        let bundled = file.starts_with('$').then(|| file.rsplit('/').next()).flatten();
        let file = bundled.unwrap_or(file).trim_start_matches("file:").replace('\\', "/");
        let sibling = beside.map(|found| Found {
            path: found.path.with_file_name("").join(&file),
            name: Path::new(&found.name).with_file_name("").join(&file).display().to_string(),
        });
        let names = || {
            [PathBuf::from(&file)].into_iter().chain(self.source_path.iter().map(|folder| folder.join(&file)))
        };
        let on_path = [&*self.home, Path::new("")].into_iter().flat_map(|root| {
            names().map(move |name| Found { path: root.join(&name), name: name.display().to_string() })
        });
        sibling.into_iter().chain(on_path).find(|found| found.path.exists() && !found.path.is_dir())
    }

    fn open(&mut self, file: &str, beside: Option<&Found>) -> Result<(Found, FileId), Diagnostic> {
        if let Some(text) = self.texts.get(file) {
            return Ok((Found { path: file.into(), name: file.into() }, *text));
        }
        let found = self.find(file, beside).ok_or_else(|| {
            let folders = [PathBuf::from(".")].into_iter().chain(self.source_path.iter().cloned());
            let folders: Vec<_> =
                folders.map(|folder| self.home.join(folder).display().to_string()).collect();
            Diagnostic::error("missing-file", format!("cannot find `{file}`"))
                .hint(format!("it was looked for in {}", folders.join(", ")))
        })?;
        let id = self.sources.load(&found.path)?;
        Ok((found, id))
    }

    fn admit(&mut self, file: &str, found: &Found, id: FileId) -> Result<(), Diagnostic> {
        self.included = (self.included.0 + 1, self.included.1 + self.sources.text(id).len());
        let limit = match () {
            _ if self.reading.contains(&found.path) => {
                return Err(Diagnostic::error("circular-include", format!("`{file}` includes itself")));
            }
            _ if self.reading.len() == MAX_INCLUDE_DEPTH => {
                format!("nest more than {MAX_INCLUDE_DEPTH} deep")
            }
            _ if self.is_past_limit() => {
                format!("come to more than {MAX_INCLUDES} files or {} MiB", MAX_FILE_BYTES >> 20)
            }
            _ => return Ok(()),
        };
        Err(Diagnostic::error("limit", format!("with `{file}`, the includes {limit}")))
    }

    fn is_past_limit(&self) -> bool {
        self.included.0 > MAX_INCLUDES || self.included.1 as u64 > MAX_FILE_BYTES
    }

    fn read(
        &mut self,
        file: &str,
        beside: Option<&Found>,
        namespace: Symbol,
        functions: &mut Functions,
        wanted_at: Option<Span>,
    ) -> Clauses {
        if self.is_past_limit() {
            return Clauses::default();
        }
        let opened = self
            .open(file, beside)
            .and_then(|(found, id)| self.admit(file, &found, id).map(|()| (found, id)));
        let (found, id) = match opened {
            Ok(opened) => opened,
            Err(_) if file.starts_with('$') && EMPTY_TEMPLATES.iter().any(|name| file.ends_with(name)) => {
                return Clauses::default();
            }
            Err(error) => {
                let span = error.span.or(wanted_at);
                self.diagnostics.push(error.at(span));
                return Clauses::default();
            }
        };
        let text = self.sources.shared_text(id);
        let mut parser = Parser::new(Span::new(id, 0..text.len()), &text, Some(&found.name));
        parser.this_namespace = namespace;
        std::mem::swap(&mut parser.functions, functions);
        self.reading.push(found.path.clone());
        let clauses = self.read_block(&mut parser, &found, None);
        self.reading.pop();
        std::mem::swap(&mut parser.functions, functions);
        self.diagnostics.extend(parser.cursor.finish());
        clauses
    }

    /// Reads to the end of the file or, in a block that began at `begun`, to its `{ end }`.
    fn read_block(&mut self, parser: &mut Parser, file: &Found, begun: Option<Span>) -> Clauses {
        let mut clauses = Clauses::default();
        let url = Term::structure("url", [Term::string(format!("file:{}", file.name))]);
        while let Some((item, span)) = parser.next_item() {
            match item {
                Item::Belief(literal) => clauses.add_belief(literal),
                Item::Goal(literal) => clauses.goals.push(literal),
                Item::Rule(head, body) => {
                    self.check_actions(parser, &body, false);
                    clauses.beliefs.push((head, Some(body)));
                }
                Item::Plan(plan) => {
                    self.check_actions(parser, &plan, false);
                    clauses.plans.push((plan.with_annotations([url.clone()]), Some(span)));
                }
                Item::End if begun.is_some() => return clauses,
                Item::End => _ = parser.error(span, "this `{ end }` has no `{ begin ... }`"),
                Item::Directive(directive) => {
                    clauses.append(self.directive(parser, file, &directive, span, false))
                }
                Item::Begin(directive) if parser.cursor.descend().is_ok() => {
                    clauses.append(self.directive(parser, file, &directive, span, true));
                    parser.cursor.ascend();
                }
                Item::Begin(_) => {}
            }
        }
        if let Some(span) = begun {
            parser.error(span, "this block has no `{ end }`");
        }
        clauses
    }

    fn directive(
        &mut self,
        parser: &mut Parser,
        file: &Found,
        directive: &Term,
        span: Span,
        is_block: bool,
    ) -> Clauses {
        let name = directive.functor().unwrap_or(Symbol::NONE).text();
        let outer_namespace = parser.this_namespace;
        if let ("namespace", [Term::Atom(namespace), scope @ ..]) = (&*name, directive.arguments()) {
            match scope.first().map(Term::text).as_deref() {
                Some("local") if !parser.local_namespaces.contains_key(namespace) => {
                    parser.local_namespaces.insert(*namespace, self.unique_namespace(&namespace.text()));
                }
                Some("global") => _ = parser.local_namespaces.remove(namespace),
                Some("local") | None => {}
                Some(other) => {
                    _ = parser.error(span, format!("expected `local` or `global`, found `{other}`"))
                }
            }
            parser.this_namespace = parser.local_namespaces.get(namespace).copied().unwrap_or(*namespace);
        }
        let mut clauses =
            if is_block { self.read_block(parser, file, Some(span)) } else { Clauses::default() };
        parser.this_namespace = outer_namespace;
        match (&*name, directive.arguments()) {
            ("namespace", [Term::Atom(_)] | [Term::Atom(_), _]) => {}
            ("include", [Term::String(included), namespace @ ..]) if namespace.len() <= 1 => {
                let namespace = match namespace.first() {
                    Some(Term::Atom(name)) => parser.local_namespaces.get(name).copied().unwrap_or(*name),
                    Some(_) => self.unique_namespace(""),
                    None => outer_namespace,
                };
                clauses.append(self.read(included, Some(file), namespace, &mut parser.functions, Some(span)));
            }
            ("register_function", [Term::String(function), Term::Number(arity), Term::String(predicate)]) => {
                parser.functions.insert((Symbol::new(function), *arity as usize), Symbol::new(predicate));
            }
            ("register_function", [Term::String(class)]) if self.actions.contains(&Symbol::new(class)) => {}
            ("register_function", [Term::String(class)]) => {
                parser.cursor.report(needs_java("the function", class).at(span))
            }
            _ if patterns::apply(directive, &mut clauses).is_some() => {}
            _ => parser.cursor.report(bad_directive(&name).at(span)),
        }
        clauses
    }

    pub fn unique_namespace(&mut self, name: &str) -> Symbol {
        self.namespaces_made += 1;
        Symbol::new(&format!("#{}{name}", self.namespaces_made))
    }

    /// Reports the internal actions that `code` would call but that do not exist, or not in a context.
    fn check_actions(&self, parser: &mut Parser, code: &Term, in_context: bool) {
        let parts = code.arguments();
        let inner = match (code.kind(), code.functor()) {
            (Some(Kind::Plan), _) => {
                self.check_actions(parser, &parts[2], true);
                parts[5].items().for_each(|sub_plan| self.check_actions(parser, sub_plan, false));
                &parts[3..5]
            }
            (Some(Kind::And | Kind::Or | Kind::Not | Kind::Body | Kind::Step(_)), _)
            | (_, Some(Symbol::IF | Symbol::FOR | Symbol::WHILE | Symbol::FORK)) => parts,
            (Some(Kind::Action), Some(name)) => {
                if let Some(problem) = self.problem_with_action(name, parts.len(), in_context) {
                    let span =
                        parser.dotted_names.iter().find(|(used, _)| *used == name).map(|(_, span)| *span);
                    parser.cursor.report(problem.at(span));
                }
                let is_formula =
                    |part: &&Term| matches!(part.kind(), Some(Kind::And | Kind::Or | Kind::Not | Kind::Plan));
                return parts
                    .iter()
                    .filter(is_formula)
                    .for_each(|part| self.check_actions(parser, part, false));
            }
            _ => return,
        };
        inner.iter().for_each(|part| self.check_actions(parser, part, in_context));
    }

    fn problem_with_action(&self, name: Symbol, arity: usize, in_context: bool) -> Option<Diagnostic> {
        match actions::builtin(name) {
            Some(builtin) if in_context && builtin.is_step_only() => {
                Some(Diagnostic::error("misplaced-action", format!("`{name}` cannot be used in a context")))
            }
            Some(builtin) => {
                builtin.arity_problem(arity).map(|problem| Diagnostic::warning("wrong-arguments", problem))
            }
            None if self.actions.contains(&name) => None,
            // As in Jason, the program runs: the step may never be reached.
            None if name.text().starts_with('.') => Some(
                Diagnostic::warning("unknown-action", format!("there is no internal action `{name}`"))
                    .suggest(&name.text(), actions::names()),
            ),
            None => Some(needs_java("the internal action", &name.text())),
        }
    }

    /// `plan` with a source, and with a name in its label.
    pub fn labelled(&mut self, plan: &Term) -> Term {
        let label = &plan.arguments()[0];
        if label.functor().is_some_and(|name| name != Symbol::NONE) {
            return plan.sourced();
        }
        self.plans_labelled += 1;
        let label = Term::atom(&*format!("p__{}", self.plans_labelled)).annotated(label.annotation_set());
        plan.with_argument(0, label.sourced())
    }

    fn compile(&mut self, clauses: Clauses, lifetime: Lifetime) -> Program {
        let mut library = Library::default();
        for (term, span) in clauses.plans {
            let mut parts = PlanParts::of(&self.labelled(&term)).unwrap_or_else(PlanParts::blank);
            parts.sub_plans = parts.sub_plans.items().map(|plan| self.labelled(plan)).collect();
            let Some(plan) = Plan::new(&parts.into_term(), lifetime) else { continue };
            if self.situated && plan.is_old_notify() {
                let warning = Diagnostic::warning("old-notify", "`notify` with four arguments is the old form")
                    .hint("it is still raised; the present form is `+notify(Performative, Receiver, Msg)[source(Sender)]`");
                self.diagnostics.push(warning.at(span.map(|span| Span { end: span.start + 1, ..span })));
            }
            match library.labelled(&plan.label) {
                None => library.insert(plan, false),
                Some(known) if known.does_the_same(&plan) => {}
                Some(known) => {
                    let message = format!(
                        "the plan at {} already has the label `{}`",
                        known.term.origin(),
                        plan.label.bare()
                    );
                    self.diagnostics.push(Diagnostic::error("duplicate-label", message).at(span));
                }
            }
        }
        let (plans, intercepts_messages) = (library.plans.clone(), library.intercepts_messages);
        MESSAGE_PLANS.iter().for_each(|plan| library.insert(plan.clone(), false));
        library.intercepts_messages = intercepts_messages;
        let beliefs = clauses.beliefs.into_iter().map(|(head, body)| match body {
            Some(body) => Clause::Rule(Code::new(Rule::new(head.sourced(), body), lifetime)),
            None => Clause::Fact(Bindings::default().resolve(&head, 0).unwrap_or(head).sourced()),
        });
        let goals = clauses.goals.iter().map(Term::sourced).collect();
        Program { beliefs: beliefs.collect(), goals, plans, library: Arc::new(library) }
    }
}

fn bad_directive(name: &str) -> Diagnostic {
    let known = ["include", "namespace", "register_function"].into_iter().chain(patterns::NAMES);
    match known.clone().any(|known| known == name) {
        true => Diagnostic::error("bad-directive", format!("`{name}` does not take these arguments")),
        false => {
            Diagnostic::error("bad-directive", format!("there is no directive `{name}`")).suggest(name, known)
        }
    }
}
