//! The README and the manual say what the program does.

use std::collections::BTreeSet;

use clap::CommandFactory;
use release_gate::gates::catalog;
use release_gate::kinds::shared::declaration::{Declaration, Runs};
use serde_json::Value;

use crate::support::*;

fn page(path: &str) -> String {
    std::fs::read_to_string(project_file(path)).unwrap()
}

/// Holds the table that starts with `header` to `rows`, or with `UPDATE_DOCS` writes it.
fn assert_table(path: &str, header: &str, rows: impl Iterator<Item = String>) {
    let manual = page(path);
    let (before, rest) = manual.split_once(header).unwrap();
    let after = rest.split_once("\n\n").unwrap().1;
    let rule = "|---".repeat(header.matches('|').count() - 1);
    let expected = format!("{before}{header}\n{rule}|\n{}\n\n{after}", rows.collect::<Vec<_>>().join("\n"));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(project_file(path), &expected).unwrap();
    }
    assert!(page(path) == expected, "run `UPDATE_DOCS=1 cargo test docs`");
}

fn code_blocks<'a>(text: &'a str, language: &str) -> Vec<&'a str> {
    text.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[test]
fn the_command_reference_is_the_program_s_help() {
    let mut expected = "# Commands\n\nThis page is the program's `--help`. To write it again, run `UPDATE_DOCS=1 \
                        cargo test docs`.\n"
        .to_owned();
    let (scratch, mut pending) = (Scratch::folder(), vec![(String::new(), release_gate::cli::Cli::command())]);
    while let Some((words, command)) = pending.pop() {
        let help = scratch.run(&format!("{words} --help")).ok().stdout;
        assert!(help.contains("\nExample") || words.matches(' ').count() > 1, "{words} has no example");
        expected += &format!(
            "\n## release-gate{words}\n\n```text\n{}\n```\n",
            help.lines().map(str::trim_end).collect::<Vec<_>>().join("\n")
        );
        let nested: Vec<_> = command
            .get_subcommands()
            .filter(|nested| !nested.is_hide_set())
            .map(|nested| (format!("{words} {}", nested.get_name()), nested.clone()))
            .collect();
        pending.extend(nested.into_iter().rev());
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(project_file("docs/commands.md"), &expected).unwrap();
    }
    assert!(page("docs/commands.md") == expected, "run `UPDATE_DOCS=1 cargo test docs`");
}

#[test]
fn the_readme_s_release_flow_works_as_written() {
    let readme = page("README.md");
    let scratch = Scratch::repository();
    scratch.write("src/a.py", "code\n");
    scratch.commit();
    scratch.server();
    scratch.tests("a b");
    let flow =
        code_blocks(&readme, "sh").into_iter().filter(|block| !block.contains("cargo ")).skip(1).collect::<String>();
    scratch.sh(&flow).ok().says("Pushed records").says("1 release verified");
}

#[test]
fn the_readme_s_report_is_the_demo_s() {
    let (readme, demo) = (page("README.md"), Scratch::folder().run("demo").ok().stdout);
    let shown = code_blocks(&readme, "text")[0];
    let steady = shown.lines().filter(|line| !line.contains("54eb3cc3ca") && line.trim() != "...");
    assert!(steady.clone().count() > 5);
    steady.for_each(|line| assert!(demo.contains(line), "the demo does not print {line:?}"));
}

#[test]
fn the_documented_criteria_are_valid() {
    let scratch = Scratch::folder();
    for name in ["contents", "criteria", "deploying", "findings", "metrics", "requirements", "migrating"] {
        scratch.write(CRITERIA, code_blocks(&page(&format!("docs/{name}.md")), "json")[0]);
        scratch.run("gates").ok();
    }
}

/// A row for each key below `path` that holds a value, and no further keys.
fn rows_of_keys(schema: &Value, path: &str) -> Vec<String> {
    let mut rows = Vec::new();
    for (key, child) in schema["properties"].as_object().unwrap() {
        let path = format!("{path}{key}");
        if child["items"]["properties"].is_object() {
            rows.extend(rows_of_keys(&child["items"], &format!("{path}[].")));
        } else if child["additionalProperties"]["properties"].is_object() {
            rows.extend(rows_of_keys(&child["additionalProperties"], &format!("{path}.NAME.")));
        } else if child["properties"].is_object() && key != "effects" {
            rows.extend(rows_of_keys(child, &format!("{path}.")));
        } else {
            let meaning = child["description"].as_str().unwrap_or_else(|| panic!("{path} has no comment"));
            let value = match child["type"].as_str().or(child["type"][0].as_str()) {
                Some("array") => "list",
                Some("boolean") => "true or false",
                Some("integer") => "whole number",
                Some("string") | None => "text",
                Some(other) => other,
            };
            let is_required = schema["required"].as_array().is_some_and(|keys| keys.contains(&key.as_str().into()));
            let required = if is_required { ", required" } else { "" };
            rows.push(format!("| `{path}` | {value}{required} | {} |", meaning.replace('\n', " ")));
        }
    }
    rows
}

#[test]
fn the_table_of_keys_is_the_schema() {
    let rows = rows_of_keys(&Scratch::folder().run("schema criteria").json(), "");
    assert_table("docs/criteria-keys.md", "| Key | Value | Meaning |", rows.into_iter());
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    let pages = std::fs::read_dir(project_file("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    for path in pages.chain(["README.md", "CHANGELOG.md", "ARCHITECTURE.md"].map(project_file)) {
        let text = std::fs::read_to_string(&path).unwrap();
        for link in text.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0) {
            if link.starts_with("https://") {
                continue;
            }
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            assert!(target.exists(), "{}: {link}", path.display());
            let is_it = |line: &str| line.starts_with('#') && anchor(line) == heading;
            let has_heading = || std::fs::read_to_string(&target).unwrap().lines().any(is_it);
            assert!(heading.is_empty() || has_heading(), "{}: {link}", path.display());
        }
    }
}

fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
    words.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "")
}

#[test]
fn the_tables_of_gates_are_their_declarations() {
    let stated = catalog::declarations().filter_map(|Declaration { id, title, runs, effect, rule, .. }| match runs {
        Runs::IfStated(key) => Some(format!("| {title} (`{id}`) | `{key}` | {} | {rule} |", effect.name())),
        Runs::Always | Runs::WithReport => None,
    });
    assert_table("docs/gates.md", "| Gate | Key | Effect | Rule |", stated);
    let always = catalog::declarations().filter(|declaration| declaration.runs == Runs::Always);
    let rows = always.map(|Declaration { id, title, rule, .. }| format!("| {title} (`{id}`) | {rule} |"));
    assert_table("docs/gates.md", "| Gate | Met when |", rows);
    let of_k11 = catalog::declarations().filter(|declaration| declaration.runs == Runs::WithReport);
    let row = |Declaration { id, reads, effect, rule, .. }: &Declaration| {
        format!("| `{}` | `{id}` | {} | {rule} |", reads.unwrap().name(), effect.name())
    };
    assert_table("docs/gates.md", "| Kind | Rule | Effect | Met when |", of_k11.map(row));
}

#[test]
fn every_code_of_a_refusal_is_documented() {
    let (source, manual) = (page("src/release/obstacle.rs"), page("docs/refusals.md"));
    let codes: BTreeSet<_> = source.split('"').skip(1).step_by(2).collect();
    let documented: BTreeSet<_> =
        manual.lines().filter_map(|line| line.strip_prefix("## `")?.strip_suffix('`')).collect();
    assert_eq!(documented, codes);
}

#[test]
fn the_manual_has_at_most_20_000_words_and_40_terms() {
    let pages = std::fs::read_dir(project_file("docs")).unwrap().map(|entry| entry.unwrap().file_name());
    let pages = pages.map(|name| format!("docs/{}", name.display())).filter(|path| path.ends_with(".md"));
    let mut words = 0;
    for path in pages.filter(|path| !["docs/commands.md", "docs/criteria-keys.md"].contains(&path.as_str())) {
        let is_generated = |line: &&str| path == "docs/gates.md" && line.starts_with('|');
        words += page(&path).lines().filter(|line| !is_generated(line)).flat_map(str::split_whitespace).count();
    }
    let terms = page("docs/glossary.md").matches("**").count() / 2;
    assert!(words <= 20_000 && terms <= 40, "{words} words, {terms} terms");
}
