//! Each gate at its limit and one step past it, outside git.

use serde_json::{Value, json};

use crate::support::*;

fn judged(mut criteria: Value, files: &[(&str, &str)], arguments: &str) -> Value {
    let scratch = Scratch::folder();
    criteria["inputs"] = json!({ "junit": ["*.xml"], "coverage": ["*.info"], "defects": ["*.csv"], "findings": [] });
    scratch.criteria(&criteria);
    files.iter().for_each(|(path, text)| scratch.write(path, text));
    scratch.decision(arguments)
}

#[track_caller]
fn assert_tests(tests: Value, id: &str, cases: &[(&str, &str)]) {
    for (names, status) in cases {
        assert_gate(&judged(json!({ "tests": tests }), &[("a.xml", &junit(names))], ""), id, status);
    }
}

#[test]
fn pass_rate() {
    let cases = [("a b c ~d !e -f", "met"), ("a b c !e", "not-met"), ("-a", "not-checked")];
    assert_tests(json!({ "minPassRate": 80 }), "pass-rate", &cases);
}

#[test]
fn critical_suites() {
    let cases = [
        ("Cart:a !Other:b", "met"),
        ("!Cart:a Cart:b", "not-met"),
        ("-Cart:a Other:b", "not-met"),
        ("CartX:a", "not-met"),
    ];
    assert_tests(json!({ "criticalSuites": { "suites": ["Cart"] } }), "critical-suites", &cases);
    assert_tests(
        json!({ "criticalSuites": { "suites": ["suite"], "maxFailing": 1 } }),
        "critical-suites",
        &[("!a b", "met"), ("!a !b", "not-met")],
    );
}

#[test]
fn skipped_flaky_and_count() {
    assert_tests(json!({ "maxSkippedShare": 25 }), "skipped-share", &[("a b !c -d", "met"), ("a b -d", "not-met")]);
    assert_tests(
        json!({ "maxFlaky": 1 }),
        "flaky-count",
        &[("a ~b", "met"), ("~a ~b", "not-met"), ("-a", "not-checked")],
    );
    assert_tests(json!({ "minCount": 3 }), "test-count", &[("a ~b !c", "met"), ("a b -c", "not-met")]);
    let accepted = json!({ "minCount": 2, "accepted": [{ "test": "C > b", "ticket": "T-1", "reason": "Known" }] });
    assert_tests(accepted, "test-count", &[("a !b", "met"), ("a -b", "not-met")]);
}

#[test]
fn repeats_are_retries_only_when_the_criteria_say_so() {
    let files = [("1.xml", junit("!a !b -c")), ("2.xml", junit("a !b c"))];
    let files = files.each_ref().map(|(path, text)| (*path, text.as_str()));
    let tests = |retries: bool| {
        judged(json!({ "tests": { "minPassRate": 0, "repeatsAreRetries": retries } }), &files, "")["summary"]["tests"]
            .clone()
    };
    assert_eq!(tests(false), json!({ "total": 6, "passed": 2, "failed": 3, "skipped": 1, "flaky": 0 }));
    assert_eq!(tests(true), json!({ "total": 3, "passed": 2, "failed": 1, "skipped": 0, "flaky": 1 }));
    assert_tests(
        json!({ "minPassRate": 100, "repeatsAreRetries": true }),
        "pass-rate",
        &[("!a -a b", "not-met"), ("!a b", "not-met")],
    );
}

#[test]
fn unexplained_failures_with_history() {
    let criteria = json!({ "tests": { "noUnexplainedFailures": { "lastRuns": 3, "explained": ["C > known"] } } });
    for (now, before, arguments, status) in [
        ("a !known", "a !known", "--history h/1.xml --history h/2", "met"),
        ("a", "!a", "--history h/1.xml --history h/2", "not-met"),
        ("!a", "a", "--history h/1.xml", "not-met"),
        ("a", "a", "--history h/2", "not-checked"),
        ("a", "a", "--history h/1.xml --history h/1.xml", "not-checked"),
        ("a", "a", "--history h/1.xml --history a.xml", "not-checked"),
        ("a", "a", "--history h/1.xml --history h/cut", "not-checked"),
        ("a", "a", "", "not-checked"),
    ] {
        let (now, before, clean) = (junit(now), junit(before), junit("a"));
        let files = [
            ("a.xml", &*now),
            ("h/1.xml", &before),
            ("h/2/x.xml", &clean),
            ("h/2/y.xml", &clean),
            ("h/cut/x.xml", &clean),
            ("h/cut/y.xml", "<testsuite>"),
        ];
        assert_gate(&judged(criteria.clone(), &files, arguments), "unexplained-failures", status);
    }
}

#[test]
fn accepted_failures_hold_until_they_expire() {
    let today = jiff::Timestamp::now().strftime("%Y/%m/%d").to_string();
    let with = |test: &str, until: &str| {
        let accepted = json!([{ "test": test, "ticket": "S-12", "reason": "Vendor outage", "until": until }]);
        judged(json!({ "tests": { "minPassRate": 100, "accepted": accepted } }), &[("a.xml", &junit("a !Feed:x"))], "")
    };
    for (test, until, verdict, note) in [
        ("Feed > *", "2999-1-1", "go", "S-12: Vendor outage, until 2999-01-01): Feed > x"),
        ("Feed > x", &today, "go", "S-12"),
        ("Feed > *", "2020-01-01", "no-go", "has expired, so it counts again"),
        ("Feed > y", "2999-01-01", "no-go", "matches no failing test"),
        ("Food > x", "2999-01-01", "no-go", "matches no failing test"),
    ] {
        let decision = with(test, until);
        assert_eq!((&decision["verdict"], &decision["summary"]["tests"]["failed"]), (&json!(verdict), &json!(1)));
        assert!(decision["notes"].to_string().contains(note), "{}", decision["notes"]);
    }
}

#[test]
fn percentages_are_exact() {
    let with =
        |limit: f64, report: &str| judged(json!({ "coverage": { "minLine": limit } }), &[("a.info", report)], "");
    assert_eq!(with(80.0, "covered=80 total=100\n")["verdict"], "go");
    let miss = with(95.0, "covered=94999 total=100000");
    assert_eq!(
        (&miss["verdict"], &gate(&miss, "line-coverage")["found"]),
        (&json!("no-go"), &json!("94.999% (94999 of 100000 lines)"))
    );
}

#[test]
fn branch_coverage_and_exclusions() {
    let branches = "SF:a.c\nDA:1,1\nBRDA:1,0,0,1\nBRDA:1,0,1,-\nend_of_record\n";
    for (limit, report, status) in
        [(50, branches, "met"), (51, branches, "not-met"), (0, &lcov("a.c", "1"), "not-checked")]
    {
        assert_gate(
            &judged(json!({ "coverage": { "minBranch": limit } }), &[("a.info", report)], ""),
            "branch-coverage",
            status,
        );
    }
    let report = lcov("src/a.c", "11") + &lcov("/ci/build/x/src/vendored/b.c", "00");
    for (exclude, status) in [("src/vendored/**", "met"), ("src/other/**", "not-met"), ("*.c", "not-checked")] {
        assert_gate(
            &judged(json!({ "coverage": { "minLine": 100, "exclude": [exclude] } }), &[("a.info", &report)], ""),
            "line-coverage",
            status,
        );
    }
}

#[test]
fn changed_files_from_a_list() {
    let criteria = json!({ "coverage": { "changedFiles": { "minLine": 100, "minBranch": 0, "ignore": ["*.md"] },
        "changedLines": { "minLine": 5 } } });
    let report = lcov("/ci/src/größe.c", "11") + &lcov("/ci/src/b.c", "10");
    let with = |list: &str, arguments| judged(criteria.clone(), &[("a.info", &report), ("list", list)], arguments);
    for (list, status) in [
        ("\"src/gr\\303\\266\\303\\237e.c\"\r\ndocs/x.md\r\n.release-gate/criteria.json\r\n", "met"),
        ("D\tsrc/gone.c\nR90\tsrc/old.c\tsrc/größe.c\n", "met"),
        ("src/b.c\n", "not-met"),
        ("src/größe.c\nsrc/new.c\n", "not-met"),
    ] {
        assert_gate(&with(list, "--changed list"), "changed-line-coverage", status);
    }
    assert_gate(&with("src/b.c", "--changed list"), "changed-branch-coverage", "not-checked");
    assert_gate(&with("src/b.c", "--changed list"), "diff-coverage", "not-checked");
    assert_gate(&with("", ""), "changed-line-coverage", "not-checked");
    assert_gate(
        &judged(criteria, &[("a.info", "covered=1 total=1"), ("list", "a.c")], "--changed list"),
        "changed-line-coverage",
        "not-checked",
    );
}

#[test]
fn open_defects() {
    let criteria = json!({ "defects": { "closedStatuses": ["Done"], "maxOpen": { "Blocker": 0, "major": 1 },
        "maxOpenTotal": 2 } });
    for (rows, id, status) in [
        ("1,blocker, DONE \n2,major,open", "open-defects:blocker", "met"),
        ("1, BLOCKER ,Resolved", "open-defects:blocker", "not-met"),
        ("1,\"ui, blocker, low\",open", "open-defects:blocker", "not-met"),
        ("1,minor,open\n1,blocker,open\n1,blocker,done", "open-defects:blocker", "not-met"),
        ("1,blocker,open\n1,major,open", "open-defects:blocker", "not-met"),
        ("1,major,open\n1,major,open", "open-defects:major", "met"),
        ("1,major,open\n2,major,open", "open-defects:major", "not-met"),
        (",major,open\n,major,open", "open-defects:major", "not-met"),
        ("1,low,open\n2,low,new", "open-defects:total", "met"),
        ("1,low,open\n2,low,new\n3,low,", "open-defects:total", "not-met"),
        ("1,low,open\n2,,done\n3,\"ui, low\",open", "defect-severity", "met"),
        ("1,,open", "defect-severity", "not-met"),
        ("1,Highest,open", "defect-severity", "not-checked"),
        ("1,\"low, severity::1\",open", "defect-severity", "not-checked"),
        ("1,\"low, priority::1\",open", "defect-severity", "not-checked"),
    ] {
        assert_gate(&judged(criteria.clone(), &[("a.csv", &format!("id,severity,status\n{rows}\n"))], ""), id, status);
    }
    let only = |defects: Value| {
        judged(json!({ "defects": defects }), &[("a.csv", "id,severity,status\n1,odd,open\n")], "")["verdict"].clone()
    };
    assert_eq!(
        [
            only(json!({ "maxOpenTotal": 1 })),
            only(json!({ "maxOpenTotal": 0 })),
            only(json!({ "maxOpen": { "odd": 0 } }))
        ],
        ["go", "no-go", "no-go"]
    );
}

#[test]
fn findings_by_level() {
    let scan = json!({ "version": "2.1.0", "runs": [{ "results": [{ "level": "error" }, {}, {}] }] }).to_string();
    let decision = judged(
        json!({ "findings": { "max": { "error": 1, "warning": 1, "note": 0 } } }),
        &[("scan", &scan)],
        "--findings scan",
    );
    for (level, status) in [("error", "met"), ("warning", "not-met"), ("note", "met")] {
        assert_gate(&decision, &format!("findings:{level}"), status);
    }
    assert_gate(&judged(json!({ "findings": { "max": { "error": 9 } } }), &[], ""), "findings:error", "not-checked");
}

#[test]
fn required_files() {
    let scratch = Scratch::folder();
    scratch.criteria(&json!({ "evidence": { "required": ["./out/sign-off.pdf"] } }));
    scratch.run("check").exits(1).says("does not exist");
    scratch.write("out/sign-off.pdf", "");
    scratch.run("check").exits(1).says("is empty");
    scratch.write("out/sign-off.pdf", "abc");
    assert_eq!(
        scratch.decision("")["evidence"][0]["sha256"],
        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
    );
    scratch.run("check --explain").ok().says("1 of 1");
    scratch.sh("mv out real; ln -s real out").ok();
    scratch.run("check").exits(1).says("is a link");
    scratch.sh("mkdir -p root; mv real root/out").ok();
    scratch.run("check --evidence-root root").ok();
}

#[test]
fn age_goes_by_the_older_time_and_distrusts_the_future() {
    let scratch = Scratch::folder();
    scratch.criteria(&json!({ "inputs": { "junit": ["a.xml"] }, "evidence": { "maxAgeHours": 24 } }));
    assert_gate(&scratch.decision(""), "evidence-age", "not-checked");
    for (inner, hours, code) in [
        ("", 23, 0),
        ("", 25, 3),
        ("", -48, 3),
        ("2020-01-01T00:00:00Z", 0, 3),
        ("2020-01-01T00:00:00", 0, 0),
        ("2999-01-01T00:00:00+01:00", 0, 3),
    ] {
        scratch.write("a.xml", junit("a").replace("name=\"suite\"", &format!("timestamp=\"{inner}\"")));
        scratch.set_age("a.xml", hours);
        scratch.run("check").exits(code);
    }
}

#[test]
fn part_of_the_evidence_never_meets_a_gate() {
    let criteria = json!({ "tests": { "minPassRate": 100 } });
    for (good, cut, verdict, status) in
        [("a", "b", "needs-person", "not-checked"), ("!a", "b", "no-go", "not-met"), ("a", "!b", "no-go", "not-met")]
    {
        let decision = judged(
            criteria.clone(),
            &[("1.xml", &junit(good)), ("2.xml", &junit(cut).replace("</testsuites>", ""))],
            "",
        );
        assert_eq!(decision["verdict"], verdict);
        assert_gate(&decision, "pass-rate", status);
        assert_gate(&decision, "evidence-complete", "not-met");
    }
}

#[test]
fn effects_strict_and_fail_on_give_the_exit_code() {
    let scratch = Scratch::folder();
    scratch.tests("!a");
    for (effect, verdict, codes) in [
        ("block", "no-go", [1, 1, 1, 0]),
        ("needs-person", "needs-person", [0, 3, 3, 0]),
        ("condition", "go-with-conditions", [0, 0, 1, 0]),
        ("note", "go", [0; 4]),
        ("off", "go", [0; 4]),
    ] {
        scratch.criteria(&json!({ "inputs": { "junit": ["reports"] }, "tests": { "minPassRate": 100, "minCount": 1 },
            "effects": { "pass-rate": effect } }));
        for (fail_on, code) in ["no-go", "needs-person", "conditions", "never"].into_iter().zip(codes) {
            assert_eq!(
                scratch.run(&format!("check --format json --fail-on {fail_on}")).exits(code).json()["verdict"],
                verdict
            );
        }
    }
    scratch.set("coverage.minLine", json!(5));
    scratch.run("check").exits(3);
    scratch.run("check --strict").exits(1);
}

#[test]
fn only_a_needed_pattern_must_match() {
    let scratch = Scratch::folder();
    scratch.criteria(&json!({ "inputs": { "junit": ["reports/*.xml"], "coverage": ["nothing.info"] },
        "tests": { "minPassRate": 100 } }));
    scratch.tests("a");
    scratch.run("check").ok();
    scratch.set("inputs.junit", json!(["reports/*.xml", "shard-2/*.xml"]));
    scratch.run("check").exits(3).says("shard-2/*.xml (junit) matches no file");
}

#[test]
fn a_kind_is_judged_on_what_is_there_even_when_nothing_calls_for_it() {
    let criteria = json!({ "evidence": { "triggers": { "junit": ["src/**"] } } });
    for (report, arguments, status) in
        [(junit("a"), "", "met"), ("<testsuite>".into(), "--changed list", "not-checked")]
    {
        assert_gate(
            &judged(criteria.clone(), &[("a.xml", &report), ("list", "docs/a.md")], arguments),
            "evidence-required:junit",
            status,
        );
    }
}

#[test]
fn a_required_kind_makes_its_pattern_needed() {
    let criteria = json!({ "evidence": { "kinds": ["junit"] }, "effects": { "evidence-required": "note" } });
    assert_gate(&judged(criteria, &[], ""), "evidence-complete", "not-met");
}

#[test]
fn a_risk_that_applies_is_not_excused_by_triggers_or_unknown_changes() {
    let criteria = json!({ "risks": [{ "id": "r", "paths": ["lib/**"], "tests": ["C"] }],
        "evidence": { "triggers": { "junit": ["src/**"] } } });
    assert_gate(&judged(criteria.clone(), &[("list", "lib/a.c")], "--changed list"), "risk:r", "not-checked");
    for (tests, status) in [("a", "met"), ("!a", "not-checked")] {
        assert_gate(&judged(criteria.clone(), &[("a.xml", &junit(tests))], ""), "risk:r", status);
    }
}

#[test]
fn of_two_rows_with_equal_limits_the_graver_counts() {
    let criteria = json!({ "defects": { "maxOpen": { "major": 1, "critical": 1 } } });
    for rows in ["1,major,open\n1,critical,open", "1,critical,open\n1,major,open"] {
        let decision =
            judged(criteria.clone(), &[("a.csv", &format!("id,severity,status\n{rows}\n2,critical,open\n"))], "");
        assert_eq!(decision["summary"]["defects"]["open"], json!({ "critical": 2 }));
    }
}

#[test]
fn each_required_file_and_each_stale_file_is_named() {
    let scratch = Scratch::folder();
    scratch.criteria(&json!({ "evidence": { "required": ["there", "gone"], "maxAgeHours": 1 } }));
    scratch.write("there", "text");
    scratch.set_age("there", 2);
    scratch.write("old.xml", junit("a"));
    scratch.set_age("old.xml", 9);
    scratch
        .run("check --history old.xml")
        .exits(1)
        .says("not met")
        .says("1 of 2")
        .says("- there: from")
        .lacks("old.xml");
}

#[test]
fn uncovered_files_are_listed_only_when_they_matter() {
    let report = lcov("a.c", "10") + &lcov("b.c", "11") + &lcov("c.c", "00");
    let items = |limit: u8| {
        gate(&judged(json!({ "coverage": { "minLine": limit } }), &[("a.info", &report)], ""), "line-coverage")["items"]
            .clone()
    };
    assert_eq!([items(51), items(50)], [json!(["c.c: 0 of 2 lines covered", "a.c: 1 of 2 lines covered"]), json!([])]);
}

#[test]
fn a_run_of_no_tests_is_too_few_tests() {
    let scratch = Scratch::folder();
    scratch.criteria(&json!({ "inputs": { "junit": ["reports/*.xml"] }, "tests": { "minCount": 1 } }));
    for (tests, status) in [("a", "met"), ("-a", "not-met")] {
        scratch.tests(tests);
        assert_gate(&scratch.decision(""), "test-count", status);
    }
}
