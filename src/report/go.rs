//! A go in at most ten lines. `--explain` has the rest.

use super::page::{Block, Fields, Page, Tone};
use crate::words::first_of;

/// How many lines may stand between the verdict and the next step.
const MIDDLE_LINES: usize = 8;
const MOST_CONDITIONS: usize = 3;

/// What a go says.
pub(super) struct ShortGo {
    pub tone: Tone,
    pub title: String,
    pub figures: Fields,
    pub conditions: Vec<String>,
    pub notes: Vec<String>,
    pub next_step: String,
}

/// At most `most` lines. If some are left out, the last line says how many.
fn within(lines: Vec<String>, most: usize) -> Vec<String> {
    let shown = if lines.len() > most { most - 1 } else { most };
    first_of(lines.into_iter(), shown, "; --explain lists all")
}

/// Fits the figures into `room` lines. The last ones share lines, so that none is lost.
fn packed(mut figures: Fields, room: usize) -> Fields {
    let mut at = figures.len();
    while figures.len() > room {
        at = if at < 2 { figures.len() } else { at };
        let (label, value) = figures.remove(at - 1);
        figures[at - 2].1 += &format!(". {label}: {value}");
        at -= 2;
    }
    figures
}

impl ShortGo {
    pub fn page(self) -> Page {
        const LEAST_FOR_NOTES: usize = 3;
        let conditions = within(self.conditions, MOST_CONDITIONS);
        let room = MIDDLE_LINES - conditions.len();
        let notes = within(self.notes, room.saturating_sub(self.figures.len()).max(LEAST_FOR_NOTES));
        let figures = packed(self.figures, room - notes.len());
        let mut page = Page::default();
        page.add(Block::Title(self.tone, self.title));
        page.blocks.extend((!figures.is_empty()).then_some(Block::Fields(figures)));
        let lines = [conditions, notes].concat();
        page.blocks.extend((!lines.is_empty()).then_some(Block::List(lines)));
        page.add(Block::Line(self.next_step));
        page
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::{markdown, text};

    #[test]
    fn a_go_takes_ten_lines_at_most_and_loses_no_figure() {
        for (figures, conditions, notes) in (0..12 * 6 * 12).map(|case| (case % 12, case / 12 % 6, case / 72)) {
            let page = ShortGo {
                tone: Tone::Good,
                title: "GO".into(),
                figures: vec![("Tests", "figure".into()); figures],
                conditions: vec!["condition".into(); conditions],
                notes: vec!["note".into(); notes],
                next_step: "Tag it.".into(),
            }
            .page();
            let shown = text::render(&page);
            assert!(shown.lines().count() <= 10 && shown.matches("figure").count() == figures, "{shown}");
            assert!(markdown::render(&page).lines().filter(|line| !line.is_empty()).count() <= 10);
        }
    }
}
