//! `log`, and its HTML page.

use serde_json::json;

use crate::support::*;

/// v1.1 was overridden, v1.0.1 is a hotfix, v1.2 is withdrawn, and HEAD has a no-go.
pub fn eventful() -> Scratch {
    let mut criteria = basic_criteria();
    criteria["name"] = "Shop".into();
    criteria["tests"]["accepted"] = json!([{ "test": "C > known*", "ticket": "S-1", "reason": "Vendor outage" }]);
    let scratch = Scratch::repository().adopt(&criteria);
    scratch.tests("a ~shaky !known_bug");
    scratch.release("v1.0");
    scratch.advance();
    scratch.tests("a b c !rounds_up");
    scratch.run("check").exits(1);
    scratch.sign("override", "qa").ok();
    scratch.run("tag v1.1").ok();
    scratch.git("checkout -b hotfix v1.0");
    scratch.advance();
    scratch.release("v1.0.1");
    scratch.git("checkout main");
    scratch.advance();
    scratch.release("v1.2");
    scratch.sign("withdraw v1.2", "qa").ok();
    scratch.advance();
    scratch.tests("!a b");
    scratch.run("check").exits(1);
    scratch
}

/// The part of the page between two marks.
fn part(page: &str, from: &str, to: &str) -> Output {
    let rest = page.split_once(from).unwrap_or_else(|| panic!("no {from} in {page}")).1;
    Output { code: 0, stdout: rest.split(to).next().unwrap().to_owned(), stderr: String::new() }
}

#[test]
fn the_page_opens_with_what_an_override_excused_and_with_a_command_that_works() {
    let scratch = eventful();
    let page = scratch.run("log --format html").ok().stdout;
    let opening = part(&page, "<h1>", "<h2>Trends").says("Shop: release audit").says("3 releases verified");
    opening
        .says(r##"Exception, overridden</span> <a href="#v1.1">"##)
        .says("C &gt; rounds_up")
        .says(REASON)
        .says("Withdrawn");
    part(&page, r#"<div id="v1.0">"#, "</details>").says("C &gt; shaky").says("C &gt; known_bug").says("Dev &lt;");

    scratch.server();
    scratch.publish();
    let repeat = part(&page, "<pre><code>", "</code>").says(&format!("--trust {}", scratch.git("rev-parse v1.0^{}")));
    scratch.fresh_clone("auditor").sh(&repeat.stdout).ok().says("3 releases verified");
}

#[test]
fn a_chart_shows_the_gate_s_pass_rate_on_the_main_line_and_no_figure_that_does_not_verify() {
    let page = eventful().run("log --format html").ok().stdout;
    let chart = part(&page, "<figcaption>Pass rate", "</figure>").says("<span>75% in v1.1</span>");
    let chart = chart.says("<title>v1.0: 100%<").says("<title>v1.0.1: 100%, a hotfix<").says("<title>v1.2: withdrawn<");
    assert_eq!(chart.stdout.matches("<circle").count(), 2);
    part(&page, "Checks between releases", "</figure>").says("<span>1 in ");
}

#[test]
fn nothing_verified_is_never_green() {
    let scratch = Scratch::released();
    scratch.run("log --format html").says(r#"good">✓ 1 release verified"#);
    scratch.sign("withdraw v1", "qa").ok();
    scratch.run("log --format html").says(r#"caution">! 0 releases verified"#);
}

#[test]
fn a_commit_with_no_tag_is_not_released_by_override() {
    let scratch = Scratch::released();
    scratch.tests("!a");
    scratch.run("check").exits(1);
    scratch.sign("override", "qa").ok();
    for command in ["status", "log", "log --format html"] {
        scratch.run(command).ok().says("no-go, overridden").lacks("released by");
    }
    scratch.run("tag v2").ok();
    scratch.run("log").says("no-go, released by override");
}

#[test]
fn a_project_s_page_bears_its_own_name() {
    let scratch = Scratch::repository();
    scratch.write(".release-gate/projects/web.json", r#"{ "name": "Web shop", "release": { "tags": "web-*" } }"#);
    scratch.write(".release-gate/projects/api.json", r#"{ "release": { "tags": "api-*" } }"#);
    let mut criteria = basic_criteria();
    criteria["name"] = "Shop".into();
    let scratch = scratch.adopt(&criteria);
    scratch.run("log --format html --project web").says("<h1>Web shop: release audit");
    scratch.run("log --format html --project api").says("<h1>Shop (api): release audit").says("--project api");
}

#[test]
fn log_shows_as_many_of_the_newest_as_are_asked_for() {
    let scratch = eventful();
    scratch.run("log -n 2").ok().says("no-go (pass-rate)").says("the newest 2 of 7 records").lacks("v1.0");
    assert_eq!(scratch.run("log -n 2 --format json").json()["records"].as_array().unwrap().len(), 2);
    scratch.run("log").says("v1.0").lacks("the newest");
}

#[test]
#[ignore = "needs Chromium, and the npm packages that .ci/run installs"]
fn the_page_works_in_a_browser_and_passes_an_accessibility_check() {
    let scratch = eventful();
    scratch.write("../audit.html", scratch.run("log --format html").ok().stdout);
    scratch.write("../check.html", scratch.run("check --format html").exits(1).stdout);
    scratch.write("../hostile.html", crate::output::rendering::hostile().run("log --format html").ok().stdout);
    let mut node = scratch.command("node");
    node.env("NODE_PATH", std::env::var_os("RELEASE_TOOLS").unwrap());
    Output::of(node.arg(project_file("tests/scripts/browser.js")).arg(&scratch.home)).ok();
}
