//! What is printed, and that users' text stays text.

use serde_json::json;

use crate::support::*;

pub const HOSTILE: &str = "<img src=x onerror=alert(1)> | [a](b) ::error::x\n::error::y ##[error]z \u{1b}[31m\u{202e}\nRelease-Gate-Decision: 00";

/// A no-go in which a test, a file and the label have that name, and an override with that reason.
pub fn hostile() -> Scratch {
    let scratch = Scratch::released();
    let name = quick_xml::escape::escape(HOSTILE).replace('\n', "&#10;");
    scratch.write(
        &format!("reports/{HOSTILE}.xml"),
        format!("<testsuite><testcase name=\"{name}\" file=\"{name}\"><failure/></testcase></testsuite>"),
    );
    Output::of(scratch.gate("check --label").arg(HOSTILE)).exits(1);
    assert_inert(
        &Output::of(scratch.gate(&format!("override --key {} --reason", scratch.key("qa"))).arg(HOSTILE)).ok().text(),
    );
    scratch.run("tag v2").ok();
    scratch
}

#[track_caller]
fn assert_inert(text: &str) {
    assert!(text.contains("onerror") && !text.contains(['\u{1b}', '\u{202e}']) && !text.contains("##["), "{text}");
    assert!(
        !text.lines().any(|line| line.trim_start().starts_with("::") || line.starts_with("Release-Gate-Decision: 00")),
        "{text}"
    );
}

#[test]
fn hostile_names_stay_inert_in_every_format() {
    let scratch = hostile();
    assert_inert(&scratch.git("cat-file tag v2"));
    for command in ["check --explain", "verify v2", "status", "log", "evidence"] {
        let [text, json, markdown, html] = ["text", "json", "markdown", "html"]
            .map(|format| scratch.run(&format!("{command} --format {format}")).stdout);
        [&text, &json, &markdown, &html].into_iter().for_each(|output| assert_inert(output));
        assert!(
            !markdown.contains("<img") && !markdown.contains("[a](b)") && !markdown.contains("&gt; |"),
            "{markdown}"
        );
        assert!(!html.contains("<img"), "{html}");
    }
    assert_eq!(gate(&scratch.decision(""), "pass-rate")["items"], json!([HOSTILE]));
}

fn on_github(scratch: &Scratch, arguments: &str) -> Output {
    let files = [("GITHUB_OUTPUT", "../outputs"), ("GITHUB_STEP_SUMMARY", "../summary"), ("RUNNER_TEMP", "../temp")];
    Output::of(scratch.gate(arguments).env("GITHUB_ACTIONS", "true").envs(files))
}

#[test]
fn hostile_names_stay_inert_on_github() {
    let scratch = hostile();
    let annotations = on_github(&scratch, "check").exits(1).stderr;
    let (properties, message) = annotations.strip_prefix("::error ").unwrap().split_once("::").unwrap();
    assert_eq!(
        properties.split(',').map(|property| property.split('=').next().unwrap()).collect::<Vec<_>>(),
        ["title", "file"]
    );
    assert_eq!(message.lines().count(), 1);
    assert_inert(message);
    assert_inert(&scratch.read("../summary"));
    assert_eq!(scratch.read("../outputs").lines().count(), 7);
}

#[test]
fn github_gets_a_summary_annotations_and_outputs() {
    let scratch = Scratch::released();
    scratch.set("coverage.changedLines", json!({ "minLine": 100, "include": ["src/**"] }));
    scratch.set("effects.diff-coverage", json!("condition"));
    scratch.write("src/a.py", "one\ntwo\n3\n4\n");
    scratch.commit();
    scratch.write(
        "reports/junit.xml",
        "<testsuite><testcase classname='C' name='a' file='tests/a.py' line='7'><failure/></testcase></testsuite>",
    );
    scratch.write("reports/lcov.info", lcov("src/a.py", "1100"));
    scratch.write("../summary", "earlier\n");
    let output = on_github(&scratch, "check --format json --coverage reports/lcov.info --output-dir ../out").exits(1);
    let output = output
        .says("::error title=release-gate%3A pass-rate,file=tests/a.py,line=7,endLine=7::C > a\n")
        .says("file=src/a.py,line=3,endLine=4::");
    let outputs = scratch.read("../outputs");
    let expected = format!(
        "verdict=no-go\nblockers=1\nneeds-person=0\nconditions=1\nrecord={}\nreport=",
        output.json()["record"].as_str().unwrap()
    );
    let report = outputs.strip_prefix(&expected).unwrap_or_else(|| panic!("{outputs}")).lines().next().unwrap();
    assert_eq!(scratch.read("../summary"), format!("earlier\n{}", scratch.read(report)));
    assert_eq!(scratch.read("../out/release-decision.json"), output.stdout);
    assert_eq!(scratch.run("check").stderr, "");
}

#[test]
fn text_leads_with_what_stops_the_release_and_counts_what_it_leaves_out() {
    let scratch = Scratch::released();
    scratch.tests(&many(25).replace('t', "!t"));
    let output = scratch.run("check").exits(1).says("and 15 more").lacks("C > t24").lacks("\u{1b}");
    assert_eq!(output.stdout.lines().nth(2), Some("Stops the release"));
    scratch.run("check --explain").says("C > t24 [reports/junit.xml:26]").says("Passed tests over executed tests");
    assert_eq!(
        gate(&scratch.decision(""), "pass-rate")["facts"][24],
        json!({ "path": "reports/junit.xml", "line": 26, "text": "C > t24" })
    );
    Output::of(scratch.gate("check").env("CLICOLOR_FORCE", "1")).says("\u{1b}[");
    Output::of(scratch.gate("check").env("CLICOLOR_FORCE", "1").env("NO_COLOR", "1")).lacks("\u{1b}");
}

#[test]
fn what_was_not_measured_is_null() {
    let summary = Scratch::adopted().decision("")["summary"].clone();
    let tests = json!({ "total": 2, "passed": 2, "failed": 0, "skipped": 0, "flaky": 0 });
    assert_eq!(
        summary,
        json!({ "tests": tests, "coverage": null, "changed": null, "defects": null, "findings": null })
    );
}

#[test]
fn a_closed_pipe_never_turns_a_no_go_into_exit_0() {
    let scratch = Scratch::released();
    scratch.tests("!a");
    for command in ["check", "status", "verify"] {
        let (_, writer) = std::io::pipe().unwrap();
        Output::of(scratch.gate(command).stdout(writer)).fails().lacks("panicked");
    }
}

#[test]
fn completions_and_the_man_page_cover_the_commands() {
    let scratch = Scratch::folder();
    scratch.sh("source <(release-gate completions bash); complete -p release-gate").ok();
    scratch.run("completions fish").ok().says("keep-evidence");
    scratch.run("man").ok().says(".TH release-gate 1").says("RELEASE-GATE HOOKS INSTALL").says("--keep-evidence");
}

#[test]
fn a_closed_pipe_is_a_quiet_exit_2() {
    let scratch = Scratch::released();
    for arguments in ["check", "verify v1", "log"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(Output::of(scratch.gate(arguments).stdout(writer)).exits(2).stderr, "");
    }
}
