//! Files that have the same path in different modules stay apart.

use serde_json::{Value, json};

use crate::support::*;

const WEB: &str = "web/src/main/java/shop/A.java";

const JOBS: &str = "jobs/src/main/java/shop/A.java";

fn package(name: &str, file: &str, ran: u8) -> String {
    format!("<package name='{name}'><sourcefile name='{file}'><line nr='1' ci='{ran}'/></sourcefile></package>")
}

fn jacoco(name: &str, body: &str) -> String {
    format!("<report name='{name}'>{body}</report>")
}

/// The decision on a commit that adds these one-line files.
fn decision(files: &[&str], reports: &[(&str, String)]) -> Value {
    let criteria =
        json!({ "inputs": { "coverage": ["**/out/*"] }, "coverage": { "changedLines": { "minLine": 100 } } });
    let scratch = Scratch::repository().adopt(&criteria);
    files.iter().for_each(|path| scratch.write(path, format!("{path}\n")));
    scratch.commit();
    reports.iter().for_each(|(path, text)| scratch.write(path, text));
    scratch.decision("--since HEAD~")
}

#[track_caller]
fn assert_lines(decision: &Value, covered: u64, total: u64) {
    let coverage = &decision["summary"]["coverage"];
    assert_eq!([&coverage["linesCovered"], &coverage["linesTotal"]], [covered, total], "{decision:#}");
}

#[test]
fn each_of_jacoco_s_groups_covers_its_own_module() {
    let group = |name: &str, ran| format!("<group name='{name}'>{}</group>", package("shop", "A.java", ran));
    let report = [("all/out/jacoco.xml", jacoco("all", &(group("web", 1) + &group("jobs", 0))))];
    let both = decision(&[WEB, JOBS], &report);
    assert_lines(&both, 1, 2);
    assert_eq!(gate(&both, "diff-coverage")["found"], "50% (1 of 2 changed lines)");
    for (only, status) in [(WEB, "met"), (JOBS, "not-met")] {
        let one = decision(&[only], &report);
        assert_lines(&one, 1, 2);
        assert_gate(&one, "diff-coverage", status);
    }
}

#[test]
fn a_report_for_each_module_is_told_by_its_place_or_its_name() {
    for [web, jobs] in [["web/out/a.xml", "jobs/out/a.xml"], ["out/1.xml", "out/2.xml"]] {
        let reports = [
            (web, jacoco("web", &package("shop", "A.java", 1))),
            (jobs, jacoco("jobs", &package("shop", "A.java", 0))),
        ];
        assert_eq!(gate(&decision(&[WEB, JOBS], &reports), "diff-coverage")["found"], "50% (1 of 2 changed lines)");
        assert_lines(&decision(&["other.txt"], &reports), 1, 2);
    }
}

#[test]
fn gathered_lcov_files_merge_only_where_the_path_fits_one_file() {
    for path in ["src/index.js", "/app/src/index.js"] {
        let reports = [("out/a.info", lcov(path, "1")), ("out/b.info", lcov(path, "0"))];
        let packages = decision(&["a/src/index.js", "b/src/index.js"], &reports);
        assert_lines(&packages, 1, 2);
        assert_gate(&packages, "diff-coverage", "not-met");
        assert_lines(&decision(&["src/index.js"], &reports), 1, 1);
    }
}

#[test]
fn kotlin_s_folders_may_leave_out_the_root_package() {
    let files = ["src/main/kotlin/Main.kt", "src/main/kotlin/cart/Cart.kt"];
    let own = package("com/shop", "Main.kt", 1) + &package("com/shop/cart", "Cart.kt", 1);
    assert_gate(&decision(&files, &[("out/a.xml", jacoco("shop", &own))]), "diff-coverage", "met");
    let namesake = package("com/shop", "Main.kt", 0) + &package("com/shop/made", "Main.kt", 1);
    let decision = decision(&files[..1], &[("out/a.xml", jacoco("shop", &namesake))]);
    assert_eq!(gate(&decision, "diff-coverage")["found"], "0% (0 of 1 changed lines)");
}

#[test]
fn a_report_that_only_counts_lines_cannot_show_that_the_changed_ones_ran() {
    for (missed, status) in [(1, "not-checked"), (0, "met")] {
        let lines =
            format!("<line nr='1'/><line nr='2'/><counter type='LINE' missed='{missed}' covered='{}'/>", 2 - missed);
        let report =
            jacoco("GCOVR", &format!("<package name=''><sourcefile name='a.c'>{lines}</sourcefile></package>"));
        let decision = decision(&["a.c"], &[("out/a.xml", report)]);
        assert_lines(&decision, 2 - missed, 2);
        assert_gate(&decision, "diff-coverage", status);
    }
}

#[test]
fn a_record_that_two_modules_claim_covers_no_changed_file() {
    let limit = json!({ "changedFiles": { "minLine": 100 } });
    let scratch = Scratch::repository().adopt(&json!({ "inputs": { "coverage": ["cov/*"] }, "coverage": limit }));
    let module = |name: &str| {
        let file = r#"<sourcefile name="B.java"><line nr="1" mi="0" ci="1" mb="0" cb="0"/></sourcefile>"#;
        format!(r#"<group name="{name}"><package name="shop">{file}</package></group>"#)
    };
    scratch.write("shop/B.java", "one\n");
    scratch.commit();
    for (modules, status) in [(module("one"), "met"), (module("one") + &module("two"), "not-met")] {
        scratch.write("cov/jacoco.xml", format!(r#"<report name="all">{modules}</report>"#));
        assert_gate(&scratch.decision("--dry-run --since HEAD~"), "changed-line-coverage", status);
    }
}
