//! Text, Markdown, JSON and HTML from one model.
//!
//! Builders put users' text into a `Page` as it is. Each renderer escapes all of it, in one place.

pub mod audit;
mod charts;
pub mod decision;
pub mod figures;
pub mod github;
pub mod history_page;
mod html;
pub mod listings;
mod markdown;
mod text;

use serde::Serialize;

use crate::gates::Verdict;

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Text,
    Markdown,
    Json,
    Html,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Tone {
    Good,
    Caution,
    Bad,
    Plain,
}

impl Tone {
    /// Says the same as the colour, for readers who do not see it.
    fn mark(self) -> &'static str {
        ["✓", "!", "✗", "·"][self as usize]
    }
}

impl From<Verdict> for Tone {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Go => Self::Good,
            Verdict::GoWithConditions | Verdict::NeedsPerson => Self::Caution,
            Verdict::NoGo => Self::Bad,
        }
    }
}

pub type Fields = Vec<(&'static str, String)>;

pub enum Block {
    Title(Tone, String),
    Heading(String),
    Text(String),
    Fields(Fields),
    List(Vec<String>),
    Table(&'static [&'static str], Vec<Vec<String>>),
    Entry(Entry),
}

/// One gate, or one thing that was found.
pub struct Entry {
    pub tone: Tone,
    pub name: String,
    pub summary: String,
    pub fields: Fields,
    pub items: Vec<String>,
}

#[derive(Default)]
pub struct Page {
    blocks: Vec<Block>,
}

impl Page {
    pub fn add(&mut self, block: Block) {
        self.blocks.push(block);
    }

    /// Adds a heading and its blocks, unless they are all empty.
    pub fn section(&mut self, heading: &str, blocks: impl IntoIterator<Item = Block>) {
        let is_empty = |block: &Block| {
            matches!(block, Block::List(items) if items.is_empty())
                || matches!(block, Block::Table(_, rows) if rows.is_empty())
        };
        let blocks: Vec<_> = blocks.into_iter().filter(|block| !is_empty(block)).collect();
        if !blocks.is_empty() {
            self.add(Block::Heading(heading.to_owned()));
            self.blocks.extend(blocks);
        }
    }
}

/// A command's result, for people and for programs.
pub trait Report {
    fn page(&self) -> Page;

    fn json(&self) -> impl Serialize;

    /// Text holds colour codes, which the output stream strips unless it is a terminal.
    fn render(&self, format: Format) -> String {
        match format {
            Format::Text => text::render(&self.page()),
            Format::Markdown => markdown::render(&self.page()),
            Format::Json => json_text(&self.json()),
            Format::Html => html::document("release-gate", &html::render(&self.page())),
        }
    }
}

pub fn page_text(page: &Page) -> String {
    text::render(page)
}

/// JSON allows characters that a terminal or a CI runner would act on, so they are escaped too.
fn json_text(value: &impl Serialize) -> String {
    let text = serde_json::to_string_pretty(value).unwrap_or_default() + "\n";
    let mut safe = String::with_capacity(text.len());
    // serde_json has escaped the ASCII control codes.
    for part in text.split_inclusive(|letter: char| letter >= '\u{7f}' && crate::words::is_active(letter)) {
        match part.char_indices().next_back().filter(|&(_, last)| last >= '\u{7f}') {
            Some((at, last)) => safe.extend([&part[..at], &format!("\\u{:04x}", last as u32)]),
            None => safe += part,
        }
    }
    safe.replace("##[", "##\\u005b").replace("##vso[", "##vso\\u005b")
}

/// The first few of a list, and a last line that says how many are left out.
fn first_of(items: impl ExactSizeIterator<Item = String>, shown: usize, how_to_see: &str) -> Vec<String> {
    let more = items.len().saturating_sub(shown);
    items.take(shown).chain((more > 0).then(|| format!("and {more} more{how_to_see}"))).collect()
}

/// Splits text at backticks into plain and code parts. Anything doubtful stays plain.
fn spans(text: &str) -> Vec<(bool, &str)> {
    let parts: Vec<_> = text.split('`').enumerate().map(|(index, part)| (index % 2 == 1, part)).collect();
    let is_doubtful = parts.len() % 2 == 0
        || text.contains("``")
        || parts.iter().any(|&(is_code, part)| is_code && part.contains(['<', '>', '|', '[', '\\']));
    if is_doubtful { vec![(false, text)] } else { parts }
}
