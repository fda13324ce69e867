//! The content of `propagate` and `proxy`: a message to pass on, to whom, and how far.

use std::fmt;

use crate::encoding::sexp::{self, Dialect::Fipa, Expr, Kind};
use crate::{Content, Date, DecodeError, Message, Text, fipa};

/// Whom to forward to. Each forwarder works this out for itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Targets {
    Agents(Vec<Text>),
    /// Those who offer a service in the directory.
    Service(Text),
    /// Those whom the forwarder knows.
    Neighbours,
    All,
}

/// A message to pass on. As text: `(targets message :hops 8 :limit 1024 :visited (set ...))`.
#[derive(Clone, Debug, PartialEq)]
pub struct Forward {
    pub targets: Targets,
    pub message: Message,
    /// How many more times it may be passed on.
    pub hops: u32,
    /// The most agents that one forwarder sends it to.
    pub limit: u32,
    /// Agents that it has been sent to on its way here, and that need no second copy.
    pub visited: Vec<Text>,
}

impl Forward {
    pub fn new(targets: Targets, message: Message) -> Self {
        Self { targets, message, hops: 8, limit: 1024, visited: Vec::new() }
    }

    pub fn with_hops(self, hops: u32) -> Self {
        Self { hops, ..self }
    }

    pub fn with_limit(self, limit: u32) -> Self {
        Self { limit, ..self }
    }

    /// Takes the native value out of `content`, or else reads its text.
    pub fn read(content: &Content, now: Date) -> Result<Self, DecodeError> {
        if let Some(forward) = content.downcast::<Self>() {
            return Ok(forward.clone());
        }
        let text = content.text();
        let expr = sexp::read(text.as_bytes(), Fipa)?;
        let items = if let Kind::List(items) = &expr.kind { &items[..] } else { &[] };
        let [targets, message, options @ ..] = items else {
            return Err(expr.error("expected `(targets message)`"));
        };
        let mut forward = Self::new(read_targets(targets)?, fipa::message(message, now)?);
        for pair in sexp::pairs(options) {
            let (key, value) = pair?;
            let count =
                || value.text()?.parse().map_err(|_| value.error(format!("`:{key}` must be a count")));
            match key.to_ascii_lowercase().as_str() {
                "hops" => forward.hops = count()?,
                "limit" => forward.limit = count()?,
                "visited" => forward.visited = read_names(value)?,
                _ => return Err(value.error(format!("`:{key}` is not `:hops`, `:limit` or `:visited`"))),
            }
        }
        Ok(forward)
    }
}

fn read_names(expr: &Expr) -> Result<Vec<Text>, DecodeError> {
    expr.items_of("set")?.iter().map(|name| name.atom("a name").map(Text::from)).collect()
}

fn read_targets(expr: &Expr) -> Result<Targets, DecodeError> {
    match (expr.text()?.to_ascii_lowercase().as_str(), expr.items_of("service")) {
        ("all", _) => Ok(Targets::All),
        ("neighbours", _) => Ok(Targets::Neighbours),
        (_, Ok([service])) => Ok(Targets::Service(service.atom("a service")?.into())),
        _ => read_names(expr)
            .map(Targets::Agents)
            .map_err(|_| expr.error("expected `all`, `neighbours`, `(service name)` or `(set name ...)`")),
    }
}

impl fmt::Display for Forward {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let set = |names: &[Text]| sexp::list("set", names.iter().map(|name| sexp::atom(name, Fipa)));
        let targets = match &self.targets {
            Targets::Agents(names) => set(names),
            Targets::Service(service) => sexp::list("service", [sexp::atom(service, Fipa)]),
            Targets::Neighbours => "neighbours".to_owned(),
            Targets::All => "all".to_owned(),
        };
        let Self { message, hops, limit, visited, .. } = self;
        write!(f, "({targets} {message} :hops {hops} :limit {limit} :visited {})", set(visited))
    }
}

impl From<Forward> for Content {
    fn from(forward: Forward) -> Self {
        Self::native(forward)
    }
}
