//! Sheets of manual tests, workbooks, and known defects.

use serde_json::{Value, json};

use crate::support::*;

fn with_sheet(manual: Value) -> Scratch {
    let mut criteria = basic_criteria();
    criteria["inputs"]["manual"] = json!(["reports/manual.*"]);
    criteria["manual"] = manual;
    Scratch::repository().adopt(&criteria)
}

fn copy_sample(scratch: &Scratch, name: &str) {
    scratch.write(&format!("reports/{name}"), std::fs::read(project_file("tests/data/reports").join(name)).unwrap());
}

#[test]
fn only_a_word_for_a_pass_is_one() {
    let scratch = with_sheet(json!({ "minPassRate": 100 }));
    for (result, code) in
        [("Pass", 0), (" OK ", 0), ("Fail", 1), ("Blocked", 1), ("Not run", 1), ("", 1), ("bestanden", 1)]
    {
        scratch.write("reports/manual.csv", format!("ID;Result;Tester\nMT-1;passed;Ann\nMT-2;{result};Bo\n"));
        let checked = scratch.run("check --dry-run").exits(code);
        assert_eq!(checked.text().contains("MT-2"), code == 1);
    }
    scratch.set("manual.passWords", json!(["Bestanden", "passed"]));
    assert_gate(&scratch.decision("--dry-run"), "manual-pass-rate", "met");
    for broken in ["ID,Result\n", "Name,Colour\na,b\n"] {
        scratch.write("reports/manual.csv", broken);
        assert_gate(&scratch.decision("--dry-run"), "manual-pass-rate", "not-checked");
    }
}

#[test]
fn a_pass_may_end_in_a_full_stop_or_be_in_wide_letters() {
    let scratch = with_sheet(json!({ "minPassRate": 100 }));
    for (result, code) in [("Passed.", 0), ("ＯＫ", 0), ("ＮＧ", 1), ("Passed?", 1), ("...", 1)] {
        scratch.write("reports/manual.csv", format!("ID,Result\nMT-1,{result}\n"));
        scratch.run("check --dry-run").exits(code);
    }
}

#[test]
fn a_row_of_totals_is_left_out_and_a_test_with_such_a_name_is_not() {
    let scratch = with_sheet(json!({ "minPassRate": 100 }));
    let totals = [",Total", "Grand total,1", "Total: 1,", "Total: 1", "Sum of tests,100%", "Count,1"];
    let tests = ["Total price is correct,", "Count updates,✗", "Sum,", "Total 2,", "Total,✗", "Count updates,1"];
    for (rows, code) in [(&totals[..], 0), (&tests, 1)] {
        for row in rows {
            scratch.write("reports/manual.csv", format!("ID,Result\nMT-1,pass\n{row}\n"));
            scratch.run("check --dry-run").exits(code);
        }
    }
}

#[test]
fn a_row_that_could_be_a_test_or_a_total_needs_a_person() {
    let in_words = with_sheet(json!({ "minPassRate": 100 }));
    let in_figures = with_sheet(json!({ "minPassRate": 100, "passWords": ["1"] }));
    for (scratch, rows) in [
        (&in_words, "MT-1,pass,\nTotal,,"),
        (&in_words, "MT-1,pass,\nTotal tests,,2027/01/02"),
        (&in_figures, "MT-1,1,\nTotal,0,"),
    ] {
        scratch.write("reports/manual.csv", format!("ID,Result,Day\n{rows}\n"));
        scratch.run("check --dry-run").exits(3).says("manual.csv:3").says("a test or a row of totals");
    }
}

#[test]
fn a_pass_on_another_commit_or_version_is_stale() {
    let scratch = with_sheet(json!({ "minPassRate": 100 }));
    scratch.write("reports/manual.csv", "ID,Result,Tester\nMT-1,pass,Annabel\n");
    scratch.release("v1.0.0");
    let (old, new) = (scratch.git("rev-parse --short HEAD"), scratch.advance());
    for (build, code) in [(&new[..9], 0), ("1.1.0", 0), ("nightly", 0), (&old, 3), ("v1.0.0", 3), ("1.2.0", 3)] {
        scratch.write("reports/manual.csv", format!("ID,Result,Build\nMT-1,pass,{build}\n"));
        let checked = scratch.run("check --dry-run --as v1.1.0").exits(code);
        assert_eq!(checked.text().contains("another build"), code == 3);
    }
    assert!(!scratch.run("verify v1.0.0 --format json").ok().text().contains("Annabel"));
}

#[test]
fn a_manual_test_shows_a_requirement_and_a_risk() {
    let scratch = with_sheet(json!({}));
    scratch.write("reports/list.csv", "ID\nREQ-1\n");
    scratch.set("inputs.requirements", json!(["reports/list.csv"]));
    scratch.set("requirements.minVerified", json!(100));
    scratch.set("risks", json!([{ "id": "paying", "always": true, "tests": ["MT-1"] }]));
    scratch.advance();
    for (result, status) in [("pass", "met"), ("fail", "not-met"), ("blocked", "not-met")] {
        scratch.write("reports/manual.csv", format!("ID,Requirement,Result\nMT-1,REQ-1,{result}\n"));
        let decision = scratch.decision("--dry-run");
        assert_gate(&decision, "requirements", status);
        assert_gate(&decision, "risk:paying", status);
    }
}

#[test]
fn all_three_sheets_are_read_as_libreoffice_saves_them() {
    for ending in ["xlsx", "ods"] {
        let scratch = with_sheet(json!({ "minPassRate": 50 }));
        for kind in ["manual", "defects", "requirements"] {
            copy_sample(&scratch, &format!("{kind}.{ending}"));
            scratch.set(&format!("inputs.{kind}"), json!([format!("reports/{kind}.{ending}")]));
        }
        scratch.set("defects.maxOpen.blocker", json!(0));
        let summary = scratch.decision("--dry-run")["summary"].take();
        assert_eq!(summary["manual"], json!({ "total": 4, "passed": 2, "failed": 1 }));
        assert_eq!((&summary["defects"]["openTotal"], &summary["requirements"]["total"]), (&json!(1), &json!(2)));

        let name = format!("reports/manual.{ending}");
        scratch.write(&name, &std::fs::read(scratch.dir.join(&name)).unwrap()[..2000]);
        assert_gate(&scratch.decision("--dry-run"), "manual-pass-rate", "not-checked");
    }
}

#[test]
fn a_known_defect_ships_until_its_day_and_every_report_lists_it() {
    let mut criteria = basic_criteria();
    criteria["inputs"]["defects"] = json!(["reports/defects.csv"]);
    criteria["defects"] =
        json!({ "maxOpen": { "blocker": 0 }, "accepted": [{ "id": "shop-1", "reason": "Only on Sundays." }] });
    let scratch = Scratch::repository().adopt(&criteria);
    scratch.write("reports/defects.csv", "ID,Severity,Status\nSHOP-1,Blocker,Open\n");
    scratch.run("check").ok().says("Only on Sundays.");
    scratch.run("tag v1").ok();
    for command in ["status", "verify v1", "report v1", "log --format html"] {
        scratch.run(command).ok().says("Only on Sundays.");
    }
    scratch.set("defects.accepted", json!([{ "id": "SHOP-1", "reason": "Only on Sundays.", "until": "2020-01-01" }]));
    scratch.advance();
    scratch.run("check --dry-run").exits(1).says("has expired");
    scratch
        .set("defects.accepted", json!([{ "id": "SHOP-1", "reason": "Rare." }, { "id": "SHOP-2", "reason": "Rare." }]));
    scratch.advance();
    assert_gate(&scratch.decision("--dry-run"), "criteria-unchanged", "not-met");
}
