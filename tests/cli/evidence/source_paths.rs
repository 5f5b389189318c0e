//! Changed-line coverage from end to end, with reports written under another checkout path.

use serde_json::{Value, json};

use crate::support::*;

/// `path` has two lines at v1 and gains two. Its namesake `twin` does not change.
fn diff_coverage(path: &str, twin: &str, report: &str, rewrites: Value) -> Value {
    let scratch = Scratch::repository();
    scratch.criteria(&json!({ "inputs": { "coverage": ["reports/coverage"] }, "coverage": { "paths": rewrites,
        "changedLines": { "minLine": 100 } } }));
    scratch.write("svc/go.mod", "module example.com/shop\n");
    scratch.write(twin, "twin\n");
    scratch.write(path, "one\ntwo\n");
    scratch.commit();
    scratch.git("tag v1");
    scratch.write(path, "one\ntwo\nthree\nfour\n");
    scratch.commit();
    scratch.write("reports/coverage", report);
    scratch.decision("")
}

#[track_caller]
fn assert_line_four_is_uncovered(path: &str, twin: &str, report: &str) {
    let decision = diff_coverage(path, twin, report, json!({}));
    assert_eq!(
        decision["summary"]["changed"],
        json!({ "files": 1, "linesCovered": 1, "linesTotal": 2 }),
        "{decision:#}"
    );
    assert_eq!(gate(&decision, "diff-coverage")["items"], json!([format!("{path}:4 not covered")]));
}

#[test]
fn python() {
    let class =
        "<class filename='größe.py'><lines><line number='3' hits='1'/><line number='4' hits='0'/></lines></class>";
    assert_line_four_is_uncovered(
        "shop/größe.py",
        "tools/größe.py",
        &format!("<coverage><sources><source> /builds/x/shop </source></sources>{class}</coverage>"),
    );
}

#[test]
fn javascript_on_windows() {
    assert_line_four_is_uncovered(
        "web/src/index.js",
        "api/src/index.js",
        &(lcov(r"D:\a\shop\web\src\index.js", "1110") + &lcov(r"d:\a\shop\api\src\index.js", "1111")),
    );
}

#[test]
fn java() {
    let file = "<sourcefile name='Cart.java'><line nr='3' ci='1'/><line nr='4' ci='0'/></sourcefile>";
    assert_line_four_is_uncovered(
        "app/src/main/java/com/shop/Cart.java",
        "app/src/main/java/com/old/Cart.java",
        &format!("<report><package name='com/shop'>{file}</package></report>"),
    );
}

#[test]
fn go() {
    let profile = "mode: set\nexample.com/shop/main.go:1.5,3.9 2 1\nexample.com/shop/main.go:3.9,4.9 1 0\n";
    assert_line_four_is_uncovered("svc/main.go", "tools/main.go", profile);
}

#[test]
fn c_under_two_spellings_beside_a_system_header() {
    let report = lcov("/ci/build/../src/time.h", "..00")
        + &lcov("/ci/src/time.h", "..10")
        + &lcov("/usr/include/time.h", "1111");
    assert_line_four_is_uncovered("src/time.h", "time.h", &report);
}

#[test]
fn an_ambiguous_path_is_reported_until_it_is_rewritten() {
    let with = |rewrites| diff_coverage("a/lib/util.py", "b/lib/util.py", &lcov("/app/lib/util.py", "1111"), rewrites);
    let ambiguous = with(json!({}));
    assert_eq!(ambiguous["verdict"], "no-go");
    assert!(ambiguous["notes"].to_string().contains("could be a/lib/util.py or b/lib/util.py"), "{ambiguous:#}");
    assert_eq!(with(json!({ "/app/": "a/" }))["verdict"], "go");
    assert_eq!(with(json!({ "/app/": "b/" }))["verdict"], "no-go");
}
