//! Short histories with the answers that they must get. `tests/data/stories/README.md` has the language.

mod files;
mod forgery;
mod line;
mod stage;

use rayon::prelude::*;

use crate::support::project_file;

/// What is wrong with the first line that gets another answer than it states.
fn mistake(story: &str) -> Option<String> {
    let mut stage = stage::Stage::default();
    for text in story.lines().filter(|text| !text.starts_with('#')) {
        let (step, expected) = text.split_once(" => ").unwrap_or((text, "ok"));
        let answer = stage.play(&line::Line::parse(step)).err().unwrap_or("ok".into());
        if answer != expected {
            return Some(format!("{story}\n\n`{step}` gave {answer}"));
        }
    }
    None
}

#[test]
fn every_story_gets_its_answers() {
    let mut stories = Vec::new();
    for file in std::fs::read_dir(project_file("tests/data/stories")).unwrap() {
        let path = file.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "txt") {
            stories.extend(std::fs::read_to_string(path).unwrap().trim().split("\n\n").map(str::to_owned));
        }
    }
    assert!(!stories.is_empty());
    let mistakes: Vec<_> = stories.par_iter().filter_map(|story| mistake(story)).collect();
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n\n"));
}

#[test]
fn a_story_with_a_wrong_answer_fails() {
    assert_eq!(mistake("commit 0\nstatus 0 => no-decision"), None);
    assert!(mistake("commit 0\nstatus 0").unwrap().ends_with("`status 0` gave no-decision"));
}
