//! A page as one HTML file that loads nothing and runs no script.

use super::page::{Block, Entry, Fields, Page, Tone, spans};
use crate::words::inert;

pub fn escape(text: &str) -> String {
    quick_xml::escape::escape(inert(text)).into()
}

fn rich(text: &str) -> String {
    spans(text)
        .into_iter()
        .map(|(is_code, part)| if is_code { format!("<code>{}</code>", escape(part)) } else { escape(part) })
        .collect()
}

pub fn class(tone: Tone) -> &'static str {
    ["good", "caution", "bad", "plain"][tone as usize]
}

pub fn badge(tone: Tone, text: &str) -> String {
    format!(r#"<span class="badge {}">{} {}</span>"#, class(tone), tone.mark(), escape(text))
}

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
    let parts: String = parts.iter().map(|part| format!("<{inner}>{}</{inner}>", rich(part.as_ref()))).collect();
    if parts.is_empty() { parts } else { format!("<{outer}>{parts}</{outer}>") }
}

fn definitions(fields: &Fields) -> String {
    let pairs: String =
        fields.iter().map(|(label, value)| format!("<dt>{label}</dt><dd>{}</dd>", rich(value))).collect();
    if pairs.is_empty() { pairs } else { format!("<dl>{pairs}</dl>") }
}

pub fn render(page: &Page) -> String {
    let block = |block: &Block| match block {
        Block::Title(tone, text) => format!(r#"<h2 class="{}">{} {}</h2>"#, class(*tone), tone.mark(), escape(text)),
        Block::Heading(text) => format!("<h3>{}</h3>", escape(text)),
        Block::Text(text) => format!("<p>{}</p>", rich(text)),
        Block::Fields(fields) => definitions(fields),
        Block::List(items) => wrap_all("ul", "li", items),
        Block::Table(header, rows) => {
            let rows: String = rows.iter().map(|cells| wrap_all("tr", "td", cells)).collect();
            format!("<table><thead>{}</thead><tbody>{rows}</tbody></table>", wrap_all("tr", "th", header))
        }
        Block::Entry(Entry { tone, name, summary, fields, items }) => {
            format!(
                r#"<div class="entry">{} {}{}{}</div>"#,
                badge(*tone, name),
                rich(summary),
                definitions(fields),
                wrap_all("ul", "li", items)
            )
        }
    };
    page.blocks.iter().map(|each| block(each) + "\n").collect()
}
