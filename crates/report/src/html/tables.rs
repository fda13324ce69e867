//! What the sections of a page share, and refer to by number.

use std::path::Path;
use std::sync::Arc;

use folkmoot_source::{Sources, Span};
use serde::{Serialize, Serializer};

use super::timeline::Column;

pub type Set<T> = indexmap::IndexSet<T, foldhash::fast::RandomState>;

pub fn as_list<S: Serializer>(set: &Set<impl Serialize>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(set)
}

/// A larger source file is left out.
const MOST_SOURCE_BYTES: usize = 1 << 20;

/// The number of a text in the set, which gains it if it is new.
pub fn intern(texts: &mut Set<String>, text: &str) -> usize {
    texts.get_index_of(text).unwrap_or_else(|| texts.insert_full(text.into()).0)
}

#[derive(Default, Serialize)]
pub struct Tables {
    #[serde(serialize_with = "as_list")]
    texts: Set<String>,
    files: Vec<File>,
    /// The file, then the line and column of the start and of the end.
    places: Vec<[usize; 5]>,
    /// The variables of each model.
    #[serde(serialize_with = "as_list")]
    pub columns: Set<Vec<Column>>,
    /// How many values the traces hold so far.
    #[serde(skip)]
    pub values: usize,
    /// The file, the first byte and the end of each place.
    #[serde(skip)]
    spans: Set<(usize, u32, u32)>,
    /// The text of each file tells it apart, since a page may draw on several [`Sources`].
    #[serde(skip)]
    originals: Vec<Arc<String>>,
}

#[derive(Serialize)]
struct File {
    name: String,
    text: String,
}

impl Tables {
    pub fn text(&mut self, text: &str) -> usize {
        intern(&mut self.texts, text)
    }

    pub fn places(&mut self, sources: &Sources, spans: impl IntoIterator<Item = Span>) -> Vec<usize> {
        let shown = spans.into_iter().filter(|span| sources.text(span.file).len() <= MOST_SOURCE_BYTES);
        shown.map(|span| self.place(sources, span)).collect()
    }

    fn place(&mut self, sources: &Sources, span: Span) -> usize {
        let text = sources.shared_text(span.file);
        let file = self.originals.iter().position(|known| Arc::ptr_eq(known, &text)).unwrap_or_else(|| {
            let name = Path::new(sources.name(span.file)).file_name().unwrap_or_default().to_string_lossy();
            self.files.push(File { name: name.into(), text: text.to_string() });
            self.originals.push(text);
            self.files.len() - 1
        });
        let (place, is_new) = self.spans.insert_full((file, span.start, span.end));
        if is_new {
            let [start, end] = [span, Span { start: span.end, ..span }].map(|span| sources.location(span));
            self.places.push([file, start.line, start.column, end.line, end.column]);
        }
        place
    }
}
