//! `findings.maxNew`.

use serde_json::{Value, json};

use crate::support::*;

/// Each result is `path line rule message`, and then perhaps a fingerprint.
fn scan(scratch: &Scratch, version: &str, results: &[&str]) {
    let result = |text: &&str| {
        let words: Vec<_> = text.split(' ').collect();
        let place = json!({ "artifactLocation": { "uri": words[0] },
            "region": { "startLine": words[1].parse::<u64>().unwrap() } });
        let mut result = json!({ "ruleId": words[2], "level": "error", "message": { "text": words[3] },
            "locations": [{ "physicalLocation": place }] });
        if let Some(print) = words.get(4) {
            result["partialFingerprints"] = json!({ "line/v1": print });
        }
        result
    };
    let run = json!({ "tool": { "driver": { "name": "lint", "version": version } },
        "results": results.iter().map(result).collect::<Value>() });
    scratch.write("reports/lint.sarif", json!({ "version": "2.1.0", "runs": [run] }).to_string());
}

fn under(findings: Value) -> Scratch {
    let criteria = json!({ "inputs": { "findings": ["reports/*.sarif"] }, "findings": findings });
    Scratch::repository().adopt(&criteria)
}

fn released_with(results: &[&str]) -> Scratch {
    let scratch = under(json!({ "maxNew": { "error": 0 } }));
    scan(&scratch, "1", results);
    scratch.release("v1");
    scratch.advance();
    scratch
}

#[test]
fn a_finding_that_only_moved_is_not_new_and_a_second_one_like_it_is() {
    let scratch = released_with(&["src/a.py 1 F401 unused-os", "src/a.py 2 E501 length-93"]);
    for (version, results, code, words) in [
        ("1", &["src/a.py 8 F401 unused-os", "src/a.py 9 E501 length-97"][..], 0, "0 new findings and 0 fixed"),
        ("1", &["file:///ci/job/src/a.py 8 F401 unused-os"], 0, "0 new findings and 1 fixed"),
        ("2", &["src/a.py 1 F401 reworded"], 0, "0 new findings"),
        ("1", &["src/a.py 8 F401 unused-sys"], 1, "1 new finding and 2 fixed"),
        ("1", &["src/a.py 1 F401 unused-os", "src/a.py 7 F401 unused-os"], 1, "F401 at src/a.py:7"),
        ("2", &["src/a.py 1 F401 reworded", "src/a.py 7 F401 reworded"], 1, "1 new finding"),
        ("1", &["src/b.py 1 F401 unused-os"], 1, "F401 at src/b.py:1"),
    ] {
        scan(&scratch, version, results);
        scratch.run("check --dry-run --explain").exits(code).says(words);
    }
    let mut on_github = scratch.gate("check --dry-run");
    Output::of(on_github.env("GITHUB_ACTIONS", "true")).says(",file=src/b.py,line=1,endLine=1::F401");
}

#[test]
fn a_renamed_file_keeps_its_findings_and_a_copy_does_not() {
    let scratch = released_with(&["src/a.py 1 F401 unused-os abc"]);
    scratch.sh("cp src/a.py src/b.py").ok();
    scratch.commit();
    scan(&scratch, "1", &["src/b.py 1 F401 unused-os def"]);
    scratch.run("check --dry-run").exits(1).says("1 new finding and 1 fixed");
    scratch.remove("src/a.py");
    scratch.commit();
    scan(&scratch, "1", &["src/b.py 1 F401 unused-os def"]);
    scratch.run("check --dry-run --explain").ok().says("0 new findings and 0 fixed");
}

#[test]
fn a_finding_is_known_by_the_text_of_its_line_whatever_its_fingerprint() {
    let scratch = released_with(&["src/a.py 1 S1 tainted abc"]);
    let first = scratch.read("src/a.py").lines().next().unwrap().to_owned();
    scratch.write("src/a.py", format!("eval(other)\n    {first}\n"));
    scratch.commit();
    scan(&scratch, "1", &["src/a.py 2 S1 reworded def"]);
    scratch.run("check").ok();
    scratch.run("verify --evidence reports").ok();
    scan(&scratch, "1", &["src/a.py 1 S1 tainted abc"]);
    scratch.run("check --dry-run").exits(1).says("1 new finding and 1 fixed");
}

#[test]
fn a_vulnerability_is_known_by_its_id_and_package_until_its_severity_rises() {
    let scratch = under(json!({ "maxNew": { "error": 0 } }));
    let write = |edit: &dyn Fn(String) -> String| scratch.write("reports/osv.sarif", edit(sample("osv-scanner.sarif")));
    write(&|text| text.replace("9.8", "7.5"));
    scratch.release("v1");
    scratch.advance();
    write(&|text| text.replace("9.8", "7.5").replace("requirements.txt", "app-2.jar").replace("2.4.1", "2.4.2"));
    scratch.run("check --dry-run").ok();
    write(&|text| text.replace("9.8", "7.5").replace("jinja2", "other"));
    scratch.run("check --dry-run").exits(1).says("1 new finding");
    write(&|text| text);
    scratch.run("check --dry-run").exits(1).says("1 new finding");
}

#[test]
fn only_digests_are_stored_and_the_verdict_is_replayed_from_them() {
    let scratch = released_with(&["src/a.py 1 OLDRULE hunter2"]);
    scan(&scratch, "1", &["src/a.py 1 OLDRULE hunter2", "vendor/hole.py 3 NEWRULE hunter3"]);
    scratch.run("check").exits(1).says("NEWRULE at vendor/hole.py:3");
    scratch.sign("override", "qa").ok();
    scratch.run("tag v2").ok();
    scratch.run("verify --all").ok();
    scratch.run("verify v2 --evidence .").ok();
    let stored = scratch.stored();
    assert!(stored.contains("hasIdentities"));
    assert!(["hunter", "OLDRULE", "NEWRULE", "hole.py"].iter().all(|text| !stored.contains(text)));
}

#[test]
fn a_baseline_with_no_digests_or_a_broken_scan_is_not_checked() {
    let scratch = under(json!({ "max": { "error": 5 } }));
    scan(&scratch, "1", &[]);
    scratch.release("v1");
    scratch.set("findings.maxNew.error", json!(0));
    scratch.commit();
    scan(&scratch, "1", &[]);
    assert_gate(&scratch.decision("--dry-run"), "new-findings:error", "not-checked");
    scratch.release_approved("v2");
    scratch.advance();
    scan(&scratch, "1", &[]);
    assert_gate(&scratch.decision("--dry-run"), "new-findings:error", "met");
    scratch.write("reports/second.sarif", r#"{"version":"2.1.0","runs":[{"results":["#);
    assert_gate(&scratch.decision("--dry-run"), "new-findings:error", "not-checked");
}
