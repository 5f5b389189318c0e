//! A page for a terminal.

use anstyle::{AnsiColor, Style};

use super::page::{Block, Card, Fields, Page, Tone};
use crate::words::inert;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
/// A wider cell does not push the whole column out.
const MAX_COLUMN: usize = 64;

fn style(tone: Tone) -> Style {
    let colour = match tone {
        Tone::Good => Some(AnsiColor::Green),
        Tone::Caution => Some(AnsiColor::Yellow),
        Tone::Bad => Some(AnsiColor::Red),
        Tone::Plain => None,
    };
    BOLD.fg_color(colour.map(Into::into))
}

/// Renders a page with colour codes, which the output stream strips unless it is a terminal.
pub fn render(page: &Page) -> String {
    let mut lines = Vec::new();
    for block in &page.blocks {
        if !lines.is_empty() && matches!(block, Block::Title(..) | Block::Heading(_) | Block::Text(_)) {
            lines.push(String::new());
        }
        match block {
            Block::Title(tone, text) => lines.push(format!("{0}{1}{0:#}", style(*tone), inert(text))),
            Block::Heading(text) => lines.push(format!("{BOLD}{}{BOLD:#}", inert(text))),
            Block::Text(text) | Block::Line(text) => lines.push(inert(text)),
            Block::Fields(fields) => lines.extend(field_lines(fields, "  ")),
            Block::List(items) => lines.extend(items.iter().map(|item| format!("  - {}", inert(item)))),
            Block::Table(header, rows) => lines.extend(table(header, rows)),
            Block::Card(Card { tone, name, summary, fields, items }) => {
                let (style, mark, name, summary) = (style(*tone), tone.mark(), inert(name), inert(summary));
                lines.push(match tone {
                    Tone::Good => format!("  {style}{mark}{style:#} {name}: {summary}"),
                    _ => format!("  {style}{mark} {name}{style:#}: {summary}"),
                });
                lines.extend(field_lines(fields, "      "));
                lines.extend(items.iter().map(|item| format!("      - {}", inert(item))));
            }
        }
    }
    lines.join("\n") + "\n"
}

fn field_lines<'a>(fields: &'a Fields, indent: &'a str) -> impl Iterator<Item = String> + 'a {
    let width = fields.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
    fields.iter().map(move |(label, value)| format!("{indent}{DIM}{label:width$}{DIM:#}  {}", inert(value)))
}

fn table(header: &[&str], rows: &[Vec<String>]) -> Vec<String> {
    let header = header.iter().map(|name| name.to_string()).collect::<Vec<_>>();
    let rows: Vec<Vec<_>> =
        [&header].into_iter().chain(rows).map(|row| row.iter().map(|cell| inert(cell)).collect()).collect();
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count())
            .filter(|&width| width <= MAX_COLUMN)
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<_> = (0..header.len()).map(width).collect();
    let line = |row: &Vec<String>| {
        row.iter()
            .zip(&widths)
            .map(|(cell, &width)| format!("  {cell:width$}"))
            .collect::<String>()
            .trim_end()
            .to_owned()
    };
    [format!("{DIM}{}{DIM:#}", line(&rows[0]))].into_iter().chain(rows[1..].iter().map(line)).collect()
}
