//! Turning a protocol's names into identifiers that both SARL and the Java behind it accept.

use foldhash::HashSet;

/// Keywords that `^` escapes.
const SARL_KEYWORDS: &str = "agent annotation artifact as assume behavior capacity create def dispatch event \
    extension fires on override requires skill space typeof uses val var with \
    AFTER BEFORE ELSE ELSEIF ENDFOR ENDIF FOR IF SEPARATOR";

/// Words that no escape makes a name.
const FORBIDDEN: &str = "_ abstract assert boolean break byte case catch char class const continue default do \
    double else enum extends false final finally float for goto if implements import instanceof int interface \
    it java long native new null occurrence package permits private protected public record return sealed self \
    short static strictfp super switch synchronized this throw throws transient true try var void volatile \
    while yield";

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

pub fn escaped(name: &str) -> String {
    if is_among(SARL_KEYWORDS, name) { format!("^{name}") } else { name.into() }
}

/// A dotted name with each part escaped.
pub fn escaped_path(path: &str) -> String {
    path.split('.').map(escaped).collect::<Vec<_>>().join(".")
}

pub fn package(written: &str) -> String {
    let part = |part| if is_among(FORBIDDEN, part) { format!("{part}_") } else { identifier(part) };
    written.split('.').map(part).collect::<Vec<_>>().join(".")
}

pub fn capitalised(name: &str) -> String {
    let mut letters = name.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Camel case in place of whatever cannot be part of an identifier.
pub fn identifier(name: &str) -> String {
    let plain = |letter| match letter {
        '₀'..='₉' => char::from(b'0' + (letter as u32 - '₀' as u32) as u8),
        _ => letter,
    };
    let name: String = name.chars().map(plain).collect();
    let fits = |letter: char| {
        letter.is_ascii_digit() || letter == '_' || letter.is_alphabetic() && letter.len_utf16() == 1
    };
    let mut words = name.split(|letter| !fits(letter)).filter(|word| !word.is_empty());
    let first = words.next().unwrap_or("unnamed");
    let prefix = if first.starts_with(|letter: char| letter.is_ascii_digit()) { "n" } else { "" };
    [prefix.to_owned(), first.to_owned()].into_iter().chain(words.map(capitalised)).collect()
}

/// Hands out names that differ in more than letter case, as accessors and some file systems need.
#[derive(Default)]
pub struct Namer {
    /// Not to be used in this very spelling.
    pub reserved: HashSet<String>,
    taken: HashSet<String>,
}

impl Namer {
    pub fn reserving<'w>(words: impl IntoIterator<Item = &'w str>) -> Self {
        Self { reserved: words.into_iter().map(String::from).collect(), taken: HashSet::default() }
    }

    /// A reserved name gets the suffix, and one that is taken gets a number.
    pub fn claim(&mut self, wanted: &str, suffix: &str) -> String {
        self.claim_with(wanted, suffix, &[""])
    }

    /// Claims a stem together with the names that it makes with each ending.
    pub fn claim_with(&mut self, wanted: &str, suffix: &str, endings: &[&str]) -> String {
        let forms = |stem: &str| endings.iter().map(|ending| format!("{stem}{ending}")).collect::<Vec<_>>();
        let is_reserved =
            forms(wanted).iter().any(|form| is_among(FORBIDDEN, form) || self.reserved.contains(form));
        let stem = if is_reserved { format!("{wanted}{suffix}") } else { wanted.into() };
        let mut candidates =
            std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}{number}")));
        let is_free =
            |form: &String| !self.taken.contains(&form.to_lowercase()) && !self.reserved.contains(form);
        let name = candidates.find(|stem| forms(stem).iter().all(is_free)).expect("numbers do not run out");
        self.taken.extend(forms(&name).iter().map(|form| form.to_lowercase()));
        name
    }
}
