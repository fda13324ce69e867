//! Boxes and arrows, as Graphviz text or as a picture.

use std::collections::BTreeMap;
use std::fmt::Write;

use folkmoot_model::{Model, Reference};
use layout::backends::svg::SVGWriter;
use layout::core::base::Orientation;
use layout::core::color::Color;
use layout::core::geometry::Point;
use layout::core::style::StyleAttr;
use layout::std_shapes::render::get_shape_size;
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;

use crate::names::{assignments, changed, describe_move};

#[derive(Clone, Debug, Default)]
pub struct Diagram {
    /// Each with its text, and whether it stands out.
    pub boxes: Vec<(String, bool)>,
    /// From box to box, with a text.
    pub arrows: Vec<(usize, usize, String)>,
}

impl Diagram {
    /// Laying out more boxes and arrows than this takes minutes.
    pub const MOST_DRAWN: usize = 400;
    /// With more arrows, the search for fewer crossings takes seconds, and leaves a tangle all the same.
    const MOST_UNTANGLED: usize = 100;
    const MOVES_PER_ARROW: usize = 2;

    /// A box for each state, with its values and labels, and one arrow for all moves between two states.
    pub fn of_states(model: &Model, reference: &Reference) -> Self {
        let interpreter = folkmoot_model::Interpreter::new(model);
        let mut diagram = Self::default();
        for (number, (state, edges)) in reference.states.iter().zip(&reference.edges).enumerate() {
            let mut lines = assignments(model, &changed(model, None, state), state);
            let labels = model.labels.iter().filter(|(_, condition)| interpreter.holds(*condition, state));
            lines.extend(labels.map(|(name, _)| format!("[{name}]")));
            diagram.boxes.push((lines.join("\n"), number < reference.initial_count));
            let mut moves: BTreeMap<usize, Vec<_>> = BTreeMap::new();
            edges.iter().for_each(|(by, target)| moves.entry(*target).or_default().push(by));
            for (target, moves) in moves {
                let mut lines: Vec<_> =
                    moves.iter().take(Self::MOVES_PER_ARROW).map(|by| describe_move(model, by)).collect();
                lines.extend(
                    (moves.len() > lines.len())
                        .then(|| format!("and {} more", moves.len() - Self::MOVES_PER_ARROW)),
                );
                diagram.arrows.push((number, target, lines.join("\n")));
            }
        }
        diagram
    }

    pub fn to_dot(&self) -> String {
        // Graphviz also reads HTML entities in a label.
        let quoted = |text: &str| {
            text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\n")
        };
        let mut out = String::from("digraph {\n  node [shape=box];\n");
        for (number, (text, stands_out)) in self.boxes.iter().enumerate() {
            writeln!(
                out,
                "  n{number} [label=\"{}\"{}];",
                quoted(text),
                if *stands_out { ", penwidth=3" } else { "" }
            )
            .ok();
        }
        for (from, to, text) in &self.arrows {
            writeln!(out, "  n{from} -> n{to} [label=\"{}\"];", quoted(text)).ok();
        }
        out + "}\n"
    }

    /// `None` if there are more than [`Diagram::MOST_DRAWN`] boxes and arrows.
    pub fn to_svg(&self) -> Option<String> {
        const FONT_SIZE: usize = 12;
        if !(1..=Self::MOST_DRAWN).contains(&(self.boxes.len() + self.arrows.len())) {
            return None;
        }
        let mut graph = VisualGraph::new(Orientation::TopToBottom);
        let mut add = |(text, stands_out): &(String, bool)| {
            let shape = ShapeKind::new_box(text);
            let look = StyleAttr::new(
                Color::fast("black"),
                if *stands_out { 3 } else { 1 },
                Some(Color::fast("white")),
                4,
                FONT_SIZE,
            );
            let Point { x, y } = get_shape_size(Orientation::LeftToRight, &shape, FONT_SIZE, false);
            graph.add_node(Element::create(
                shape,
                look,
                Orientation::LeftToRight,
                Point::new(0.7 * x + 10.0, y + 10.0),
            ))
        };
        let handles: Vec<_> = self.boxes.iter().map(&mut add).collect();
        for (from, to, text) in &self.arrows {
            let mut arrow = Arrow::simple(text);
            (arrow.look.font_size, arrow.look.line_width) = (FONT_SIZE - 2, 1);
            graph.add_edge(arrow, handles[*from], handles[*to]);
        }
        let mut writer = SVGWriter::new();
        graph.do_it(false, self.arrows.len() > Self::MOST_UNTANGLED, false, &mut writer);
        Some(writer.finalize())
    }
}
