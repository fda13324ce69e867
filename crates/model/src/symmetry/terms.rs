//! Expressions in a normal form that forgets the order of operands, and their images under a renaming.
//!
//! A renaming acts on a state and its choices: it moves variables, and maps the ids that pointers and picks
//! hold. An expression has up to two images, each a term over the renamed state. The *plain* one has the
//! expression's old value. The *mapped* one has that value as the renaming maps it. Equal terms mean equal
//! values, so nothing false is ever proved; unequal terms only cost the reduction.

use foldhash::{HashMap, HashSet};

use crate::{Binary, Choice, Expr, Exprs, Interval, Node, PlayerId, Unary, VarId};

pub type Term = u32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Tag {
    Constant(i32),
    Variable(VarId),
    Choice(usize),
    Unary(Unary),
    Binary(Binary),
    If,
    Select,
    Lookup(usize),
    Group(Option<PlayerId>),
    List,
    Set,
}

#[derive(Default)]
pub struct Terms {
    known: indexmap::IndexSet<(Tag, Vec<Term>), foldhash::fast::RandomState>,
    effort: usize,
}

impl Terms {
    /// How many operands may be handled before the proofs are given up.
    const MOST_EFFORT: usize = 8_000_000;

    pub fn list(&mut self, tag: Tag, operands: Vec<Term>) -> Term {
        self.effort += 4 + operands.len();
        self.known.insert_full((tag, operands)).0 as Term
    }

    pub fn set(&mut self, tag: Tag, mut operands: Vec<Term>) -> Term {
        operands.sort_unstable();
        self.list(tag, operands)
    }

    /// An associative and commutative operator over any number of operands.
    pub fn chain(&mut self, operator: Binary, operands: Vec<Term>) -> Term {
        let mut flat = Vec::new();
        for operand in operands {
            match &self.known[operand as usize] {
                (tag, inner) if *tag == Tag::Binary(operator) => flat.extend(inner),
                _ => flat.push(operand),
            }
        }
        flat.sort();
        if !matches!(operator, Binary::Add | Binary::Mul) {
            flat.dedup();
        }
        if let [only] = flat[..] { only } else { self.list(Tag::Binary(operator), flat) }
    }
}

/// Each map is a permutation, and leaves alone what it does not list.
#[derive(Default)]
pub struct Renaming {
    pub variables: HashMap<VarId, VarId>,
    pub players: HashMap<PlayerId, PlayerId>,
    pub ids: HashMap<i32, i32>,
    /// The ids that are listed.
    pub moved: Option<Interval>,
    pub pointers: HashSet<VarId>,
    /// The choices that pick an agent, by their index and range.
    pub picks: HashSet<(usize, Interval)>,
}

impl Renaming {
    fn id(&self, id: i32) -> i32 {
        *self.ids.get(&id).unwrap_or(&id)
    }

    /// Whether it maps every value of the range to itself.
    fn fixes(&self, range: Interval) -> bool {
        self.moved.is_none_or(|moved| moved.meet(range).is_none())
    }

    /// Whether it keeps the numbers below `bound` below it.
    fn respects(&self, bound: i64) -> bool {
        self.moved.is_none_or(|moved| bound <= moved.low.into() || bound > moved.high.into())
    }
}

pub struct Image<'a> {
    pub terms: &'a mut Terms,
    pub renaming: &'a Renaming,
    exprs: &'a Exprs,
    /// By expression, the plain image and the mapped one.
    images: Vec<[Option<Term>; 2]>,
}

impl<'a> Image<'a> {
    pub fn new(
        terms: &'a mut Terms,
        renaming: &'a Renaming,
        exprs: &'a Exprs,
        cone: &[Expr],
    ) -> Option<Self> {
        let mut this = Self { terms, renaming, exprs, images: vec![[None; 2]; exprs.count()] };
        for &expr in cone {
            let [plain, mapped] = [false, true].map(|is_mapped| this.derive(expr, is_mapped));
            this.images[expr.index()] =
                if renaming.fixes(exprs.range(expr)) { [plain.or(mapped); 2] } else { [plain, mapped] };
            if this.terms.effort > Terms::MOST_EFFORT {
                return None;
            }
        }
        Some(this)
    }

    pub fn plain(&self, expr: Expr) -> Option<Term> {
        self.of(expr, false)
    }

    /// The value that the image of the variable is given.
    pub fn stored_in(&self, variable: VarId, value: Expr) -> Option<Term> {
        self.of(value, self.renaming.pointers.contains(&variable))
    }

    pub fn variable(&mut self, id: VarId) -> Term {
        self.terms.list(Tag::Variable(*self.renaming.variables.get(&id).unwrap_or(&id)), Vec::new())
    }

    /// The ends of a choice's candidates. Those of a pick must be mapped onto themselves.
    pub fn candidates(&self, index: usize, choice: &Choice) -> Option<[Term; 2]> {
        let (low, high) = (self.exprs.range(choice.low), self.exprs.range(choice.high));
        let cuts = [i64::from(low.low), i64::from(high.high) + 1];
        let is_closed =
            low.value().and(high.value()).is_some() && cuts.iter().all(|&it| self.renaming.respects(it));
        let is_pick = self.renaming.picks.contains(&(index, choice.range(self.exprs)));
        (is_closed || !is_pick).then_some([self.plain(choice.low)?, self.plain(choice.high)?])
    }

    fn of(&self, expr: Expr, is_mapped: bool) -> Option<Term> {
        self.images[expr.index()][usize::from(is_mapped)]
    }

    fn derive(&mut self, expr: Expr, is_mapped: bool) -> Option<Term> {
        let renaming = self.renaming;
        let (tag, operands) = match *self.exprs.node(expr) {
            Node::Constant(value) => {
                (Tag::Constant(if is_mapped { renaming.id(value) } else { value }), vec![])
            }
            Node::Variable(id, _) => {
                return (renaming.pointers.contains(&id) == is_mapped).then(|| self.variable(id));
            }
            Node::Choice(index, range) if renaming.picks.contains(&(index, range)) == is_mapped => {
                (Tag::Choice(index), vec![])
            }
            Node::If(condition, a, b) => {
                (Tag::If, vec![self.plain(condition)?, self.of(a, is_mapped)?, self.of(b, is_mapped)?])
            }
            Node::Select(index, ref items) => (Tag::Select, self.selection(index, items, is_mapped)?),
            Node::Choice(..) | Node::Call(..) => return None,
            _ if is_mapped => return None,
            Node::Lookup(index, table) => (Tag::Lookup(table), vec![self.plain(index)?]),
            Node::Unary(operator, a) => (Tag::Unary(operator), vec![self.plain(a)?]),
            Node::Binary(Binary::Eq, a, b) => {
                let both = |is_mapped| Some(vec![self.of(a, is_mapped)?, self.of(b, is_mapped)?]);
                let operands = both(false).or_else(|| both(true))?;
                return Some(self.terms.set(Tag::Binary(Binary::Eq), operands));
            }
            Node::Binary(Binary::Lt, a, b) => {
                // An id may be compared with a bound that no id crosses.
                let side = |this: Expr, bound: Option<i64>| {
                    self.plain(this)
                        .or(self.of(this, true).filter(|_| bound.is_some_and(|it| renaming.respects(it))))
                };
                let [left, right] = [a, b].map(|side| self.exprs.value(side).map(i64::from));
                (Tag::Binary(Binary::Lt), vec![side(a, right)?, side(b, left.map(|left| left + 1))?])
            }
            Node::Binary(operator, a, b) if operator.commutes() => {
                let operands = vec![self.plain(a)?, self.plain(b)?];
                return Some(self.terms.chain(operator, operands));
            }
            Node::Binary(operator, a, b) => (Tag::Binary(operator), vec![self.plain(a)?, self.plain(b)?]),
        };
        Some(self.terms.list(tag, operands))
    }

    /// The index, then the items. If the index is an id, the items move with it.
    fn selection(&mut self, index: Expr, items: &[Expr], is_mapped: bool) -> Option<Vec<Term>> {
        let (renaming, places) = (self.renaming, Interval::new(0, items.len() as i32 - 1));
        let by_id = self.plain(index).is_none();
        // Outside its items a selection is 0.
        let may_be_wrong_zero = is_mapped && renaming.id(0) != 0 && !self.exprs.range(index).within(places);
        if may_be_wrong_zero || by_id && !renaming.moved?.within(places) {
            return None;
        }
        let mut operands = vec![self.of(index, by_id)?; items.len() + 1];
        for (at, &item) in (0..).zip(items) {
            operands[1 + if by_id { renaming.id(at) } else { at } as usize] = self.of(item, is_mapped)?;
        }
        Some(operands)
    }
}
