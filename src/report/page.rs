//! The one model that text, Markdown and HTML are made from.

use crate::gates::Verdict;

/// Whether something is good news. It chooses the colour and the mark.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Tone {
    Good,
    Caution,
    Bad,
    Plain,
}

impl Tone {
    /// Says the same as the colour, for readers who do not see it.
    pub fn mark(self) -> &'static str {
        match self {
            Self::Good => "✓",
            Self::Caution => "!",
            Self::Bad => "✗",
            Self::Plain => "·",
        }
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

/// Labels with their values, in the order shown.
pub type Fields = Vec<(&'static str, String)>;

/// One part of a page. Its text is not yet escaped.
pub enum Block {
    Title(Tone, String),
    Heading(String),
    Text(String),
    /// Text that a terminal shows with no empty line above it.
    Line(String),
    Fields(Fields),
    List(Vec<String>),
    /// The names of the columns, and the rows.
    Table(&'static [&'static str], Vec<Vec<String>>),
    Card(Card),
}

/// A named thing with its details, such as one gate or one environment.
pub struct Card {
    pub tone: Tone,
    pub name: String,
    pub summary: String,
    pub fields: Fields,
    pub items: Vec<String>,
}

/// Blocks, from top to bottom.
#[derive(Default)]
pub struct Page {
    pub(super) blocks: Vec<Block>,
}

impl Page {
    /// Puts the block at the end, even if it is empty.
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

/// A part of a text that is either all plain or all code.
pub struct TextSpan<'a> {
    pub text: &'a str,
    /// It stood between backticks.
    pub is_code: bool,
}

/// Splits text at backticks into plain and code parts. If anything is doubtful, the whole text stays plain.
pub fn spans(text: &str) -> Vec<TextSpan<'_>> {
    let parts: Vec<_> =
        text.split('`').enumerate().map(|(index, text)| TextSpan { text, is_code: index % 2 == 1 }).collect();
    let has_unpaired_backtick = parts.len() % 2 == 0;
    let has_markup_in_code = parts.iter().any(|part| part.is_code && part.text.contains(['<', '>', '|', '[', '\\']));
    if has_unpaired_backtick || text.contains("``") || has_markup_in_code {
        return vec![TextSpan { text, is_code: false }];
    }
    parts
}
