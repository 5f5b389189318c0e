//! The gates on open defects, and how they read an export.

use serde_json::json;

use crate::support::fixtures::judged;
use crate::support::*;

#[test]
fn an_export_is_read_as_it_was_meant() {
    let criteria = json!({ "inputs": { "defects": ["reports/d.csv"] }, "defects": { "maxOpen": { "blocker": 0 } } });
    let export = |rows: &str| format!("Issue key,Priority,Status,Custom field (Severity)\n{rows}");
    for (rows, status) in [("A-1,Low,Open,Blocker\n", "not-met"), ("A-1,Low,Open,Low\nTotal: 1\n", "met")] {
        assert_eq!(judged(criteria.clone(), &[("reports/d.csv", &export(rows))], "open-defects:blocker"), status);
    }
    for (then, code) in [("A-1,Low,Open,Low\n", 3), ("A-1,Low,Done,Low\n", 0)] {
        let scratch = Scratch::repository().adopt(&criteria);
        scratch.write("reports/d.csv", export(then));
        scratch.release("v1");
        scratch.advance();
        scratch.write("reports/d.csv", export(""));
        assert_eq!(scratch.run("check").exits(code).text().contains("only its header"), code == 3);
    }
}

#[test]
fn a_severity_that_holds_a_separator_is_not_split() {
    let scratch = Scratch::folder();
    let limits = json!({ "maxOpen": { "high, data loss": 0, "high": 1 } });
    scratch.criteria(&json!({ "inputs": { "defects": ["bugs.csv"] }, "defects": limits }));
    for (severity, exit_code) in [("high", 0), ("high, data loss", 1)] {
        scratch.write("bugs.csv", format!("id,severity,status\n1,\"{severity}\",open\n"));
        scratch.run("check").exits(exit_code);
    }
}
