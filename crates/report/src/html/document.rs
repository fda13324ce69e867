//! The page's sources and its data, as one file.

use std::io::{self, Write};

use serde::Serialize;

macro_rules! sources {
    ($($name:literal),*) => { [$(include_str!(concat!("../../page/", $name))),*] };
}

const STYLES: [&str; 3] = sources!("page.css", "stepper.css", "chart.css");
/// They share one scope in the page, so no two may declare the same name.
const SCRIPTS: [&str; 15] = sources!(
    "data.js",
    "dom.js",
    "list.js",
    "course.js",
    "source.js",
    "variables.js",
    "grid.js",
    "plots.js",
    "stepper.js",
    "play.js",
    "frequencies.js",
    "selection.js",
    "drawing.js",
    "chart.js",
    "main.js"
);

/// The policy keeps the page from loading or sending anything.
const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>Folkmoot report</title>
"#;

pub fn write(out: &mut dyn Write, data: &impl Serialize) -> io::Result<()> {
    // In JSON a `<` stands only inside strings. Without one, no text can end the element or start a comment.
    let data = serde_json::to_string(data)?.replace('<', "\\u003c");
    write!(out, "{HEAD}<style>\n{}</style>\n<body>\n", STYLES.concat())?;
    writeln!(out, "<noscript>This report needs JavaScript.</noscript>")?;
    writeln!(out, r#"<script type="application/json" id="data">{data}</script>"#)?;
    write!(out, "<script type=\"module\">\n{}</script>\n", SCRIPTS.map(without_imports).concat())
}

fn without_imports(script: &str) -> &str {
    script.rsplit_once(".js\";").map_or(script, |(_, body)| body)
}
