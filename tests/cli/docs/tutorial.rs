//! Runs the tutorial's commands, and holds their output to what it shows.

use crate::support::*;

/// Ids, keys, times, names and paths differ from run to run.
fn steady(line: &str) -> String {
    let word = |word: &str| {
        let bare = word.trim_matches(|letter: char| !letter.is_alphanumeric());
        let is_id = bare.len() >= 10 && bare.chars().all(|letter| letter.is_ascii_hexdigit());
        let is_time = bare.len() >= 8 && bare.chars().all(|letter| letter.is_ascii_digit() || "-:".contains(letter));
        let differs = is_id || is_time || bare.starts_with("SHA256:") || word.starts_with('/');
        if differs { "*".to_owned() } else { word.to_owned() }
    };
    line.split_whitespace().map(word).collect::<Vec<_>>().join(" ")
}

/// In `shown`, `...` stands for any number of lines.
fn fits(shown: &[String], printed: &[String]) -> bool {
    match shown {
        [] => printed.is_empty(),
        [gap, rest @ ..] if gap == "..." => (0..=printed.len()).any(|skipped| fits(rest, &printed[skipped..])),
        [line, rest @ ..] => printed.first() == Some(line) && fits(rest, &printed[1..]),
    }
}

#[test]
#[ignore = "needs OpenSSH"]
fn every_command_prints_what_the_tutorial_shows() {
    let (scratch, tutorial) = (Scratch::folder(), std::fs::read_to_string(project_file("docs/tutorial.md")).unwrap());
    let blocks = tutorial.split("```console").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let steps: Vec<_> = blocks.flat_map(|block| block.split("\n$ ").skip(1)).collect();
    assert!(steps.len() > 40);
    for step in steps {
        let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
        let printed = scratch.sh(&format!("{{ {command}; }} 2>&1")).stdout;
        let lines = |text: &str| text.lines().map(steady).filter(|line| !line.is_empty()).collect::<Vec<_>>();
        assert!(fits(&lines(shown), &lines(&printed)), "$ {command}\n{printed}");
    }
}
