//! Keeps a report within what its reader can take. Whatever is cut, it says so.

use serde_json::{Value, json};

use super::page::{Block, Card, Page};
use crate::words::first_of;

/// The most bytes of one cell, item or value.
const LONGEST_TEXT: usize = 1000;

/// What `render` gives for the most items, up to `most`, that fit in `bytes`. It may not fit even with one.
pub fn fit(bytes: usize, most: usize, render: impl Fn(usize) -> String) -> String {
    let mut shown = most;
    loop {
        let text = render(shown);
        if text.len() <= bytes || shown <= 1 {
            return text;
        }
        shown = shown * 2 / 3;
    }
}

fn clipped(text: &str) -> String {
    if text.len() <= LONGEST_TEXT {
        text.to_owned()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(LONGEST_TEXT)])
    }
}

impl Page {
    /// A copy with at most `shown` items in each list and table. `how_to_see` follows "and 3 more".
    pub(super) fn cut_to(&self, shown: usize, how_to_see: &str) -> Self {
        let list = |items: &[String]| first_of(items.iter().map(|item| clipped(item)), shown, how_to_see);
        let fields = |fields: &super::page::Fields| {
            // Only a repeated label makes them many.
            let most = shown.max(30);
            let mut kept: Vec<_> = fields.iter().take(most).map(|(label, value)| (*label, clipped(value))).collect();
            kept.extend(
                (fields.len() > most).then(|| ("Left out", format!("{} more{how_to_see}", fields.len() - most))),
            );
            kept
        };
        let mut page = Self::default();
        for block in &self.blocks {
            page.add(match block {
                Block::Title(tone, text) => Block::Title(*tone, clipped(text)),
                Block::Heading(text) => Block::Heading(clipped(text)),
                Block::Text(text) => Block::Text(clipped(text)),
                Block::Line(text) => Block::Line(clipped(text)),
                Block::Fields(all) => Block::Fields(fields(all)),
                Block::List(items) => Block::List(list(items)),
                Block::Table(header, rows) => Block::Table(
                    header,
                    rows.iter().take(shown).map(|row| row.iter().map(|cell| clipped(cell)).collect()).collect(),
                ),
                Block::Card(card) => Block::Card(Card {
                    tone: card.tone,
                    name: clipped(&card.name),
                    summary: clipped(&card.summary),
                    fields: fields(&card.fields),
                    items: list(&card.items),
                }),
            });
            if let Block::Table(_, rows) = block
                && rows.len() > shown
            {
                page.add(Block::Text(format!("And {} more rows{how_to_see}.", rows.len() - shown)));
            }
        }
        page
    }
}

fn cut_json(value: &Value, shown: usize, depth: usize) -> Value {
    match value {
        Value::String(text) => clipped(text).into(),
        Value::Array(items) => {
            // The outermost lists hold the gates and the releases, so they are the last to go.
            let most = if depth <= 1 { shown.saturating_mul(16) } else { shown };
            items.iter().take(most).map(|item| cut_json(item, shown, depth + 1)).collect()
        }
        Value::Object(keys) => {
            let kept = keys.iter().take(shown.max(64));
            Value::Object(kept.map(|(key, child)| (key.clone(), cut_json(child, shown, depth + 1))).collect())
        }
        plain => plain.clone(),
    }
}

/// An object as compact JSON of at most `bytes`, even once it is quoted. `command` gives it whole.
pub fn json_within(value: &Value, bytes: usize, command: &str) -> String {
    let quoted_length = |text: &str| text.len() + text.matches(['"', '\\']).count();
    let whole = super::render::inert_json(value.to_string());
    if quoted_length(&whole) <= bytes {
        return whole;
    }
    let cut = |value: &Value, shown| {
        let mut cut = cut_json(value, shown, 0);
        cut["shortened"] = json!(format!("Long lists and texts are cut. For all of it, run `{command}`."));
        super::render::inert_json(cut.to_string())
    };
    let tries = [256, 64, 16, 4, 1].into_iter().map(|shown| cut(value, shown));
    tries.into_iter().find(|text| quoted_length(text) <= bytes).unwrap_or_else(|| cut(value, 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_is_cut_only_where_it_is_too_long_and_then_says_so() {
        let of = |items: usize| json!({ "verdict": "no-go", "gates": [{ "items": vec!["a \"test\""; items] }] });
        assert_eq!(json_within(&of(3), 1000, "check"), of(3).to_string());
        let text = json_within(&of(100_000), 1000, "check");
        let cut: Value = serde_json::from_str(&text).unwrap();
        assert!(json!(text).to_string().len() <= 1002 && cut["verdict"] == "no-go");
        assert!(cut["shortened"].as_str().unwrap().contains("run `check`"));
    }
}
