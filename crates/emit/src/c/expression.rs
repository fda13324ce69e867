//! The model's expressions in C. What is used twice is computed once, and nothing can overflow or trap.

use foldhash::HashMap;
use folkmoot_model::{Binary, Expr, Interval, Node, Unary};

use super::Writer;

const DIVIDE: &str = "\
// Rounds toward zero, and never traps. A zero divisor is reported apart.
static int fm_divide(int a, int b) { return b == 0 ? 0 : b == -1 ? (int)(0u - (unsigned)a) : a / b; }";
const MODULO: &str = "\
// Takes the sign of the divisor.
static int fm_modulo(int a, int b) {
    int rest = b == 0 || b == -1 ? 0 : a % b;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}";
const MIN: &str = "static int fm_min(int a, int b) { return a < b ? a : b; }";
const MAX: &str = "static int fm_max(int a, int b) { return a < b ? b : a; }";
const ELEMENT: &str = "\
// A bad index is reported apart.
static int fm_element(int index, int count, const int *items) { return 0 <= index && index < count ? items[index] : 0; }";

/// A piece that grows longer than this gets a line of its own.
const LONGEST_PIECE: usize = 90;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    Conditional,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Operand,
}

struct Piece(String, Precedence);

impl Piece {
    /// Its text, where nothing looser than `least` may stand.
    fn at(&self, least: Precedence) -> String {
        if self.1 >= least { self.0.clone() } else { format!("({})", self.0) }
    }
}

/// The expressions that have names in the C block being written.
#[derive(Default)]
pub(super) struct Temporaries {
    names: HashMap<Expr, String>,
    uses: HashMap<Expr, usize>,
}

impl Temporaries {
    fn is_shared(&self, expr: Expr) -> bool {
        self.uses.get(&expr).is_some_and(|&uses| uses > 1)
    }

    /// All that the block computes.
    pub fn expressions(&self) -> impl Iterator<Item = Expr> {
        self.uses.keys().copied()
    }
}

impl Writer<'_> {
    /// Starts a block in which these are the expressions that will be written.
    pub fn temporaries(&self, roots: impl IntoIterator<Item = Expr>) -> Temporaries {
        let roots: Vec<_> = roots.into_iter().collect();
        let cone = self.model.exprs.cone(roots.iter().copied());
        let mut temporaries = Temporaries::default();
        for used in cone.into_iter().flat_map(|expr| self.model.exprs.node(expr).operands()).chain(roots) {
            *temporaries.uses.entry(used).or_default() += 1;
        }
        temporaries
    }

    /// The text of an expression. The temporaries that it needs are declared first.
    pub fn expression(&mut self, root: Expr, temporaries: &mut Temporaries) -> String {
        self.piece(root, temporaries).0
    }

    /// The text of the negation of a condition.
    pub fn negation(&mut self, root: Expr, temporaries: &mut Temporaries) -> String {
        match *self.model.exprs.node(root) {
            Node::Unary(Unary::Not, inner) if !temporaries.names.contains_key(&root) => {
                self.expression(inner, temporaries)
            }
            Node::Constant(value) => (value == 0).to_string(),
            _ if let Some((operator, operands)) = self.comparison_in(root, true)
                && !temporaries.is_shared(root) =>
            {
                comparison(operator, &operands.map(|operand| self.piece(operand, temporaries))).0
            }
            _ => format!("!{}", self.piece(root, temporaries).at(Precedence::Operand)),
        }
    }

    fn piece(&mut self, root: Expr, temporaries: &mut Temporaries) -> Piece {
        let exprs = &self.model.exprs;
        let (mut pending, mut done) = (vec![(root, false)], Vec::new());
        while let Some((expr, has_operands)) = pending.pop() {
            let operands = self.operands(expr);
            if let Some(name) = temporaries.names.get(&expr) {
                done.push(Piece(name.clone(), Precedence::Operand));
            } else if !has_operands {
                pending.push((expr, true));
                pending.extend(operands.iter().rev().map(|&operand| (operand, false)));
            } else {
                let parts = done.split_off(done.len() - operands.len());
                let mut piece = self.compose(expr, &parts);
                let shared = temporaries.is_shared(expr);
                if !exprs.node(expr).operands().is_empty()
                    && (shared || expr != root && piece.0.len() > LONGEST_PIECE)
                {
                    let name = format!("t_{}", temporaries.names.len() + 1);
                    self.code.line(format!("const int {name} = {};", piece.0));
                    temporaries.names.insert(expr, name.clone());
                    piece = Piece(name, Precedence::Operand);
                }
                done.push(piece);
            }
        }
        done.pop().expect("the root is written last")
    }

    /// The expression, or its negation, as one comparison.
    fn comparison_in(&self, inner: Expr, negated: bool) -> Option<(&'static str, [Expr; 2])> {
        let exprs = &self.model.exprs;
        match *exprs.node(inner) {
            Node::Unary(Unary::Not, inner) => self.comparison_in(inner, !negated),
            Node::Binary(Binary::Eq, a, b) => Some((if negated { "!=" } else { "==" }, [a, b])),
            Node::Binary(Binary::Lt, a, b) if exprs.value(a).is_some() => {
                Some((if negated { "<=" } else { ">" }, [b, a]))
            }
            Node::Binary(Binary::Lt, a, b) => Some((if negated { ">=" } else { "<" }, [a, b])),
            _ => None,
        }
    }

    fn operands(&self, expr: Expr) -> Vec<Expr> {
        self.comparison_in(expr, false)
            .map_or_else(|| self.model.exprs.node(expr).operands().to_vec(), |(_, pair)| pair.to_vec())
    }

    fn compose(&mut self, expr: Expr, parts: &[Piece]) -> Piece {
        use Precedence::*;
        if let Some((operator, _)) = self.comparison_in(expr, false) {
            return comparison(operator, parts);
        }
        let exprs = &self.model.exprs;
        let text = match exprs.node(expr) {
            &Node::Constant(value) => constant(value),
            // Bit-vectors are not promoted as standard types are.
            Node::Variable(id, _) => format!(
                "{}fm.{}",
                if self.options.bitvectors { "(int)" } else { "" },
                self.fields[id.index()]
            ),
            Node::Choice(index, _) => format!("c_{index}"),
            Node::Unary(Unary::Not, _) => format!("!{}", parts[0].at(Operand)),
            Node::Unary(Unary::Wrap16, _) => format!("(int16_t){}", parts[0].at(Operand)),
            &Node::Binary(operator, a, b) => {
                return self.binary(operator, [expr, a, b].map(|expr| exprs.range(expr)), parts);
            }
            Node::If(..) => {
                return Piece(
                    format!("{} ? {} : {}", parts[0].at(Or), parts[1].at(Or), parts[2].0),
                    Conditional,
                );
            }
            Node::Select(..) => {
                self.element(&parts[0], parts[1..].iter().map(|item| item.0.clone()).collect())
            }
            &Node::Lookup(_, table) => {
                self.element(&parts[0], exprs.table(table).iter().map(|&value| constant(value)).collect())
            }
            Node::Call(name, _) => {
                format!("{name}({})", parts.iter().map(|part| &*part.0).collect::<Vec<_>>().join(", "))
            }
        };
        Piece(text, Operand)
    }

    fn element(&mut self, index: &Piece, items: Vec<String>) -> String {
        self.helpers.insert(ELEMENT);
        format!("fm_element({}, {}, (const int[]){{{}}})", index.0, items.len(), items.join(", "))
    }

    fn binary(&mut self, operator: Binary, [result, left, right]: [Interval; 3], parts: &[Piece]) -> Piece {
        use Precedence::*;
        let (a, b) = (&parts[0], &parts[1]);
        let infix = |symbol, own, [left, right]: [Precedence; 2]| {
            Piece(format!("{} {symbol} {}", a.at(left), b.at(right)), own)
        };
        let arithmetic = |symbol, own, tighter| match result == Interval::ALL {
            true => Piece(
                format!("(int)((unsigned){} {symbol} (unsigned){})", a.at(Operand), b.at(Operand)),
                Operand,
            ),
            false => infix(symbol, own, [own, tighter]),
        };
        let (name, definition) = match operator {
            Binary::Add => return arithmetic("+", Sum, Product),
            Binary::Sub => return arithmetic("-", Sum, Product),
            Binary::Mul => return arithmetic("*", Product, Operand),
            Binary::Div if right.low > 0 => return infix("/", Product, [Product, Operand]),
            Binary::Mod if right.low > 0 && left.low >= 0 => return infix("%", Product, [Product, Operand]),
            Binary::And => return infix("&&", And, [And, And]),
            Binary::Or => {
                return infix("||", Or, [a, b].map(|part| if part.1 == And { Comparison } else { Or }));
            }
            Binary::Eq | Binary::Lt => unreachable!("comparisons are written apart"),
            Binary::Div => ("fm_divide", DIVIDE),
            Binary::Mod => ("fm_modulo", MODULO),
            Binary::Min => ("fm_min", MIN),
            Binary::Max => ("fm_max", MAX),
        };
        self.helpers.insert(definition);
        Piece(format!("{name}({}, {})", a.0, b.0), Operand)
    }
}

fn comparison(operator: &str, parts: &[Piece]) -> Piece {
    // A negation beside a comparison is bracketed, or compilers warn of it.
    let [a, b] = [&parts[0], &parts[1]]
        .map(|part| if part.0.starts_with('!') { format!("({})", part.0) } else { part.at(Precedence::Sum) });
    Piece(format!("{a} {operator} {b}"), Precedence::Comparison)
}

pub(super) fn constant(value: i32) -> String {
    if value == i32::MIN { "INT32_MIN".into() } else { value.to_string() }
}
