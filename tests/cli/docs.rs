//! The docs say what the program does.

use std::collections::BTreeSet;

use clap::CommandFactory;
use release_gate::gates::catalog;
use release_gate::kinds::shared::declaration::{Declaration, Runs};
use release_gate::trust::{Occasion, Rule};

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
    let flow = code_blocks(&readme, "sh").into_iter().filter(|block| !block.contains("cargo ")).collect::<String>();
    scratch.sh(&flow).ok().says("Pushed records").says("1 release verified");
}

#[test]
fn the_readme_s_report_is_the_demo_s() {
    let (readme, demo) = (page("README.md"), Scratch::folder().run("demo").ok().stdout);
    let shown = code_blocks(&readme, "text")[0];
    let steady = shown
        .lines()
        .filter(|line| !line.starts_with("NO-GO") && !line.starts_with("Recorded") && line.trim() != "...");
    assert!(steady.clone().count() > 10);
    steady.for_each(|line| assert!(demo.contains(line), "the demo does not print {line:?}"));
}

#[test]
fn the_documented_criteria_are_valid_and_every_gate_and_key_is_documented() {
    let (scratch, gates) = (Scratch::folder(), page("docs/gates.md"));
    let pages = ["criteria", "findings", "metrics", "requirements"].map(|name| page(&format!("docs/{name}.md")));
    for page in &pages {
        scratch.write(CRITERIA, code_blocks(page, "json")[0]);
        for gate in scratch.run("gates --format json").ok().json()["gates"].as_array().unwrap() {
            let family = gate["id"].as_str().unwrap().split(':').next().unwrap();
            assert!(gates.contains(&format!("`{family}")), "{family} is not in docs/gates.md");
        }
    }
    let mut pending = vec![scratch.run("schema criteria").json()];
    while let Some(schema) = pending.pop() {
        for (key, child) in schema["properties"].as_object().into_iter().flatten() {
            assert!(pages.iter().any(|page| page.contains(key.as_str())), "{key} is not in the manual");
            // The keys of `effects` are the gates, which have a page of their own.
            if key != "effects" {
                pending.extend([child.clone(), child["items"].clone()]);
            }
        }
    }
}

#[test]
fn the_tables_of_gates_are_their_declarations() {
    let stated = catalog::declarations().filter_map(|Declaration { id, runs, effect, rule, .. }| match runs {
        Runs::IfStated(key) => Some(format!("| `{id}` | `{key}` | {} | {rule} |", effect.name())),
        Runs::Always | Runs::WithReport => None,
    });
    assert_table("docs/gates.md", "| Gate | Key | Effect | Rule |", stated);
    let always = catalog::declarations().filter(|declaration| declaration.runs == Runs::Always);
    let rows = always.map(|Declaration { id, rule, .. }| format!("| `{id}` | {rule} |"));
    assert_table("docs/gates.md", "| Gate | Met when |", rows);
}

#[test]
fn the_table_of_rules_is_the_program_s() {
    let row = |rule: Rule| {
        let answer = |occasion| if rule.applies(occasion) { "yes" } else { "no" };
        let tag = match [true, false].map(|is_signed| answer(Occasion::Tag { is_signed })) {
            ["no", "yes"] => "keyless",
            [with_key, _] => with_key,
        };
        format!("{rule:?} {} {tag} {} {}", answer(Occasion::Status), answer(Occasion::Push), answer(Occasion::Audit))
    };
    let manual = page("docs/trust.md");
    let rows = manual.lines().map(|line| line.split('|').map(str::trim).collect::<Vec<_>>());
    let printed: Vec<_> = rows
        .filter(|cells| cells.len() == 9)
        .skip(2)
        .map(|cells| format!("{} {}", cells[1], cells[3..7].join(" ")))
        .collect();
    assert_eq!(printed, Rule::ALL.map(row));
}

#[test]
fn every_code_of_a_refusal_is_documented() {
    let (source, manual) = (page("src/trust/obstacle.rs"), page("docs/refusals.md"));
    let codes: BTreeSet<_> =
        source.lines().filter_map(|line| line.split_once("=> \"")?.1.strip_suffix("\",")).collect();
    let first_cells = manual.lines().filter_map(|line| line.split('|').nth(1));
    let documented: BTreeSet<_> = first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    assert_eq!(documented, codes);
}
