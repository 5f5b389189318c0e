//! A page as GitHub-flavoured Markdown.

use super::bounds::fit;
use super::page::{Block, Card, Page, TextSpan, Tone, spans};
use crate::words::inert;

fn escape(text: &str) -> String {
    let text = inert(text);
    let mut safe = String::new();
    for TextSpan { text: part, is_code } in spans(&text) {
        if is_code {
            safe += &format!("`{part}`");
            continue;
        }
        for (at, letter) in part.char_indices() {
            let starts_block = "-+=.)".contains(letter)
                && safe.bytes().all(|byte| byte.is_ascii_digit() || byte == b' ')
                && !part[at + 1..].starts_with(char::is_alphanumeric);
            let starts_link = (letter == ':' && part[at..].starts_with("://"))
                || (letter == '.' && ["www", "WWW"].iter().any(|start| safe.ends_with(start)));
            match letter {
                '<' => safe += "&lt;",
                '>' => safe += "&gt;",
                '&' => safe += "&amp;",
                // A forge finds mentions and links after it has resolved the escapes, so these are broken up.
                _ if letter == '@' || starts_link => safe += &format!("{letter}&#8203;"),
                _ if starts_block || "\\`*_[]|#~$".contains(letter) => safe += &format!("\\{letter}"),
                _ => safe.push(letter),
            }
        }
    }
    safe
}

fn row<T: AsRef<str>>(cells: &[T]) -> String {
    format!("| {} |\n", cells.iter().map(|cell| escape(cell.as_ref())).collect::<Vec<_>>().join(" | "))
}

/// No text from a report can become markup, a link or a mention.
pub fn render(page: &Page) -> String {
    /// GitHub takes 65,536 characters in a comment, and more in a step's summary.
    const MOST_BYTES: usize = 64_000;
    const HOW_TO_SEE: &str = "; `--format text` has all";
    let whole = blocks(page);
    if whole.len() <= MOST_BYTES {
        return whole;
    }
    let mut text = fit(MOST_BYTES, 1000, |shown| blocks(&page.cut_to(shown, HOW_TO_SEE)));
    if text.len() > MOST_BYTES {
        text.truncate(text[..text.floor_char_boundary(MOST_BYTES)].rfind('\n').unwrap_or(0));
        text += &format!("\n\nThe rest is cut{HOW_TO_SEE}.\n");
    }
    text
}

fn blocks(page: &Page) -> String {
    let mut text = String::new();
    let mut was_card = false;
    for block in &page.blocks {
        let is_card = matches!(block, Block::Card(_));
        if !(text.is_empty() || (is_card && was_card)) {
            text.push('\n');
        }
        was_card = is_card;
        match block {
            Block::Title(tone, title) => text += &format!("## {} {}\n", tone.mark(), escape(title)),
            Block::Heading(heading) => text += &format!("### {}\n", escape(heading)),
            Block::Text(paragraph) | Block::Line(paragraph) => text += &format!("{}\n", escape(paragraph)),
            Block::Fields(fields) => {
                text.extend(fields.iter().map(|(label, value)| format!("- **{label}:** {}\n", escape(value))))
            }
            Block::List(items) => text.extend(items.iter().map(|item| format!("- {}\n", escape(item)))),
            Block::Table(header, rows) => {
                text += &format!("{}{}|\n", row(header), "|---".repeat(header.len()));
                text.extend(rows.iter().map(|cells| row(cells)));
            }
            Block::Card(Card { tone, name, summary, fields, items }) => {
                let bold = if *tone == Tone::Good { "" } else { "**" };
                text += &format!("- {} {bold}{}{bold}: {}\n", tone.mark(), escape(name.trim()), escape(summary));
                text.extend(fields.iter().map(|(label, value)| format!("  - *{label}:* {}\n", escape(value))));
                text.extend(items.iter().map(|item| format!("  - {}\n", escape(item))));
            }
        }
    }
    text
}
