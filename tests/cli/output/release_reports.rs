//! What `report` says of a release, and how it and the audits show an exception.

use serde_json::json;

use crate::support::*;

/// v1 was green and v2 had no report at all. `qa` approved both.
fn always_approved() -> Scratch {
    let mut criteria = basic_criteria();
    criteria["approvals"]["always"] = json!(true);
    let scratch = Scratch::repository().adopt(&criteria);
    scratch.release_approved("v1");
    scratch.advance();
    scratch.remove("reports/junit.xml");
    scratch.release_approved("v2");
    scratch
}

#[test]
fn an_untested_release_is_an_exception_in_every_overview_and_a_routine_sign_off_is_not() {
    let scratch = always_approved();
    let table = scratch.run("verify --all --format csv").ok().stdout;
    let [header, green, untested] = table.lines().collect::<Vec<_>>()[..] else { panic!("{table}") };
    assert!(header.ends_with("problems,tests_passed,tests_failed,line_coverage,open_gates"));
    assert!(green.contains("\"go, approved by qa\"") && green.ends_with(",2,0,,"), "{green}");
    assert!(
        untested.contains("as an exception") && untested.ends_with(",,,pass-rate | evidence-complete"),
        "{untested}"
    );
    let text = scratch.run("verify --all").ok().stdout;
    assert_eq!(text.lines().last(), Some("2 releases verified, 0 not verified; exceptions: v2"));
    assert_eq!(text.lines().count(), 5, "{text}");
    scratch.run("log --format html").ok().says("Exception, approved").lacks("There was no exception");
    scratch.run("report v1").ok().says("It passed every check. It was approved by qa.");
    scratch.run("report v2").ok().says("as an exception").says(REASON);
}

#[test]
fn a_report_says_what_came_and_went_over_several_releases_and_fits_a_tag() {
    let scratch = Scratch::repository().adopt(&json!({
        "inputs": { "junit": ["reports/*.xml"], "sbom": ["reports/sbom.json"], "defects": ["reports/defects.csv"],
            "findings": ["reports/scan.sarif"] },
        "tests": { "minPassRate": 100 },
    }));
    let evidence = |tests: &str, package: &str, defect: &str, findings: usize| {
        scratch.advance();
        scratch.tests(tests);
        crate::gates::packages::list(&scratch, &[package]);
        scratch.write("reports/defects.csv", format!("ID,Severity,Status\n{defect},minor,open\n"));
        let results = vec![json!({ "ruleId": "r", "level": "warning", "message": { "text": "m" } }); findings];
        let run = json!({ "tool": { "driver": { "name": "scan" } }, "results": results });
        scratch.write("reports/scan.sarif", json!({ "version": "2.1.0", "runs": [run] }).to_string());
    };
    evidence("old kept", "a@1", "SHOP-1", 3);
    scratch.release("v1");
    evidence("!kept", "a@1", "SHOP-1", 3);
    scratch.run("check").exits(1);
    scratch.sign("override", "qa").ok();
    scratch.run("tag v2").ok();
    evidence("kept new", "a@2", "SHOP-2", 1);
    scratch.run("report").exits(1).says("`release-gate report v2`");
    scratch.run("check").ok();
    scratch.sh("release-gate report --format markdown | release-gate tag v3 -F -").ok();
    assert!(scratch.git("tag -n99 v3").contains("### New packages"));

    let report = scratch.run("report v3 --since v1 --format json").ok().json();
    let moved = |came: &[&str], went: &[&str]| json!({ "came": came, "went": went });
    assert_eq!(report["cameAndWent"]["tests"], moved(&["C > new"], &["C > old"]));
    assert_eq!(report["cameAndWent"]["packages"], moved(&["pkg:npm/a@2"], &["pkg:npm/a@1"]));
    assert_eq!(report["cameAndWent"]["openDefects"], moved(&["SHOP-2 (minor, open)"], &["SHOP-1 (minor, open)"]));
    assert_eq!(report["cameAndWent"]["findings"], moved(&[], &["2 findings (warning)"]));
    assert_eq!((report["changes"].as_array().unwrap().len(), &report["exceptions"][0]["release"]), (2, &json!("v2")));
    let text = scratch.run("report v3 --since v1").ok().says("Exceptions in v2").stdout;
    assert!(!text.split(|letter: char| !letter.is_ascii_hexdigit()).any(|word| word.len() >= 7), "{text}");
    scratch.run("report v1 --since v3").exits(2).says("v3 does not come before v1");
    scratch.run("log --format html").ok().says("New packages");
}

#[test]
fn a_report_says_where_a_release_runs_and_that_it_was_withdrawn() {
    let scratch = crate::deployments::environments::service();
    scratch.ship("v2");
    scratch.run("report v2").ok().says("production, since").says("qa let it in");
    scratch.run("report v1").ok().lacks("production");
    scratch.sign("withdraw v2", "qa").ok();
    scratch.run("report v2").ok().says("It must not be used").lacks("passed every check");
}
