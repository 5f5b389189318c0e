//! Turns a report into the format that was asked for.

use serde::Serialize;

use super::page::Page;
use super::{html, markdown, text};

/// The values of `--format`.
#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum OutputFormat {
    Text,
    Markdown,
    Json,
    Html,
}

/// A command's result, for people and for programs.
pub trait Printable {
    fn page(&self) -> Page;

    fn json(&self) -> impl Serialize;

    /// Text holds colour codes, which the output stream strips unless it is a terminal.
    fn render(&self, format: OutputFormat) -> String {
        match format {
            OutputFormat::Text => text::render(&self.page()),
            OutputFormat::Markdown => markdown::render(&self.page()),
            OutputFormat::Json => inert_json(serde_json::to_string_pretty(&self.json()).unwrap_or_default() + "\n"),
            OutputFormat::Html => html::render_whole(&self.page()),
        }
    }
}

/// Renders a page that is no `Report`, and is only ever shown on a terminal.
pub fn page_text(page: &Page) -> String {
    text::render(page)
}

/// JSON allows characters that a terminal or a CI runner would act on, so they are escaped too.
pub(super) fn inert_json(text: String) -> String {
    let is_unsafe = |letter: char| letter >= '\u{7f}' && crate::words::is_display_control(letter);
    // A large report is seldom worth a copy.
    if !text.contains("##") && !text.contains(is_unsafe) {
        return text;
    }
    let mut safe = String::with_capacity(text.len());
    // serde_json has escaped the ASCII control codes.
    for letter in text.chars() {
        if is_unsafe(letter) || (letter == '[' && (safe.ends_with("##") || safe.ends_with("##vso"))) {
            safe += &format!("\\u{:04x}", letter as u32);
        } else {
            safe.push(letter);
        }
    }
    safe
}
