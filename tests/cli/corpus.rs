//! Reports from real tools, with their right answers. `.ci/run` points `RELEASE_GATE_CORPUS` at them.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::*;

fn corpus() -> PathBuf {
    std::env::var_os("RELEASE_GATE_CORPUS").expect("RELEASE_GATE_CORPUS names the corpus").into()
}

/// Where the summary keeps a figure of the corpus.
fn figure<'a>(summary: &'a Value, name: &'a str) -> &'a Value {
    let (section, name) = match name {
        "lines_covered" | "statements_covered" => ("coverage", "linesCovered"),
        "lines_total" | "statements_total" => ("coverage", "linesTotal"),
        "branches_covered" => ("coverage", "branchesCovered"),
        "branches_total" => ("coverage", "branchesTotal"),
        "open_total" => ("defects", "openTotal"),
        "open" => ("defects", name),
        "error" | "warning" | "note" => ("findings", name),
        _ => ("tests", name),
    };
    &summary[section][name]
}

#[test]
#[ignore = "needs the corpus"]
fn every_case_gives_its_right_answer() {
    let scratch = Scratch::folder();
    let (mut cases, mut wrong) = (0, Vec::new());
    for folder in ["generated", "field", "public", "reported"].map(|name| corpus().join(name)) {
        for case in serde_json::from_slice::<Vec<Value>>(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap()
        {
            scratch.criteria(&json!({ "defects": case.get("criteria").unwrap_or(&json!({})) }));
            let files = case["files"].as_array().unwrap().iter().map(|file| folder.join(file.as_str().unwrap()));
            let found = Output::of(scratch.gate("evidence --format json").args(files)).json();
            let (evidence, is_unreadable) =
                (found["evidence"].as_array().unwrap(), case["expect"]["unreadable"] == true);
            let has_problem = evidence.iter().any(|file| !file["problem"].is_null());
            let are_figures_right = || {
                case["expect"].as_object().unwrap().iter().all(|(name, value)| figure(&found["summary"], name) == value)
            };
            if has_problem != (is_unreadable || case["problem"] == true)
                || !(is_unreadable || (evidence[0]["kind"] == case["kind"] && are_figures_right()))
            {
                wrong.push(format!("{case}\n  gave {found}"));
            }
            cases += 1;
        }
    }
    assert!(cases > 100 && wrong.is_empty(), "{} of {cases} cases are wrong:\n{}", wrong.len(), wrong.join("\n"));
}

#[test]
#[ignore = "needs the corpus"]
fn the_k11_candidates_get_their_verdicts() {
    let scratch = Scratch::folder();
    scratch.criteria(&json!({
        "inputs": { "junit": ["test-results/**/*.xml"],
        "findings": [".qa-mcp/**/*.json", "llm-assure-report/assessment.json"] },
        "tests": { "minPassRate": 100 },
        "evidence": { "kinds": ["api_tests", "contract", "ui_heal", "llm"], "maxAgeHours": 876_000 },
    }));
    for (candidate, verdict, counts) in [("rc1", "no-go", [7, 2, 3, 1]), ("rc2", "needs-person", [0, 1, 1, 1])] {
        let decision =
            Output::of(scratch.gate("check --format json --evidence-root").arg(corpus().join("k11").join(candidate)))
                .json();
        let open = |effect| {
            decision["gates"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|gate| gate["status"] != "met" && gate["effect"] == effect)
                .count()
        };
        assert_eq!(
            (decision["verdict"].as_str(), ["block", "needs-person", "condition", "note"].map(open)),
            (Some(verdict), counts),
            "{decision:#}"
        );
    }
}
