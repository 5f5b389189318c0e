//! A page as one HTML file that loads nothing and runs no script.

use super::page::{Block, Card, Fields, Page, Tone, spans};
use crate::words::inert;

/// Makes text safe in an element and in a quoted attribute, with control codes spelled out.
pub fn escape(text: &str) -> String {
    quick_xml::escape::escape(inert(text)).into()
}

/// As `escape`, and what stands between backticks becomes a `code` element.
fn escape_with_code(text: &str) -> String {
    spans(text)
        .into_iter()
        .map(|span| if span.is_code { format!("<code>{}</code>", escape(span.text)) } else { escape(span.text) })
        .collect()
}

/// The tone's name in `page.css`.
pub fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Good => "good",
        Tone::Caution => "caution",
        Tone::Bad => "bad",
        Tone::Plain => "plain",
    }
}

pub(super) fn badge(tone: Tone, text: &str) -> String {
    format!(r#"<span class="badge {}">{} {}</span>"#, class(tone), tone.mark(), escape(text))
}

/// A whole file with its styles. It escapes `title`, and takes `body` as HTML.
pub fn document(title: &str, body: &str) -> String {
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{}</title>
<style>
{}</style>
</head>
<body>
<main>
{body}</main>
</body>
</html>
"#,
        escape(title),
        include_str!("page.css")
    )
}

fn wrap_all<T: AsRef<str>>(outer: &str, inner: &str, parts: &[T]) -> String {
    let parts: String =
        parts.iter().map(|part| format!("<{inner}>{}</{inner}>", escape_with_code(part.as_ref()))).collect();
    if parts.is_empty() { parts } else { format!("<{outer}>{parts}</{outer}>") }
}

fn definitions(fields: &Fields) -> String {
    let pairs: String =
        fields.iter().map(|(label, value)| format!("<dt>{label}</dt><dd>{}</dd>", escape_with_code(value))).collect();
    if pairs.is_empty() { pairs } else { format!("<dl>{pairs}</dl>") }
}

/// Each cell knows its column's name, because a narrow screen shows a row as a list.
fn table(header: &[&str], rows: &[Vec<String>]) -> String {
    let cell = |(name, text): (&&str, &String)| format!(r#"<td data-name="{name}">{}</td>"#, escape_with_code(text));
    let row = |cells: &Vec<String>| format!("<tr>{}</tr>", header.iter().zip(cells).map(cell).collect::<String>());
    let (head, rows) = (wrap_all("tr", "th", header), rows.iter().map(row).collect::<String>());
    format!("<table><thead>{head}</thead><tbody>{rows}</tbody></table>")
}

fn block(block: &Block, title_level: u8) -> String {
    match block {
        Block::Title(tone, text) => {
            format!(r#"<h{title_level} class="{}">{} {}</h{title_level}>"#, class(*tone), tone.mark(), escape(text))
        }
        Block::Heading(text) => format!("<h{0}>{1}</h{0}>", title_level + 1, escape(text)),
        Block::Text(text) | Block::Line(text) => format!("<p>{}</p>", escape_with_code(text)),
        Block::Fields(fields) => definitions(fields),
        Block::List(items) => wrap_all("ul", "li", items),
        Block::Table(header, rows) => table(header, rows),
        Block::Card(Card { tone, name, summary, fields, items }) => {
            let details = definitions(fields) + &wrap_all("ul", "li", items);
            format!(
                r#"<div class="entry is-{}">{}: {}{details}</div>"#,
                class(*tone),
                badge(*tone, name),
                escape_with_code(summary)
            )
        }
    }
}

/// Renders a page as a part of a larger document.
pub fn render(page: &Page) -> String {
    page.blocks.iter().map(|each| block(each, 2) + "\n").collect()
}

/// Renders a page as a document of its own.
pub(super) fn render_whole(page: &Page) -> String {
    let title = page.blocks.iter().find_map(|block| match block {
        Block::Title(_, title) => Some(title.as_str()),
        _ => None,
    });
    let body: String = page.blocks.iter().map(|each| block(each, 1) + "\n").collect();
    document(title.unwrap_or("release-gate"), &body)
}
