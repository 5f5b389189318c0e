//! Each kind of fault in real reports, through `evidence`.

use release_gate::criteria::Criteria;
use release_gate::kinds::read_in_memory;
use serde_json::{Value, json};

use crate::support::*;

pub fn read_all(files: &[&[u8]]) -> Value {
    let scratch = Scratch::folder();
    files.iter().enumerate().for_each(|(index, bytes)| scratch.write(&format!("{index}.out"), bytes));
    scratch.run("evidence --format json .").json()
}

#[track_caller]
pub fn sound(report: impl AsRef<[u8]>) -> Value {
    let found = read_all(&[report.as_ref()]);
    assert_eq!(found["evidence"][0]["problem"], Value::Null);
    found["summary"].clone()
}

#[track_caller]
pub fn assert_problem(report: impl AsRef<[u8]>, words: &str) {
    let problem = read_all(&[report.as_ref()])["evidence"][0]["problem"].to_string();
    assert!(problem.contains(words), "expected {words:?} in {problem}");
}

/// Passed, failed, skipped and flaky.
#[track_caller]
pub fn assert_tests(report: impl AsRef<[u8]>, expected: [u64; 4]) {
    assert_eq!(["passed", "failed", "skipped", "flaky"].map(|name| sound(&report)["tests"][name].clone()), expected);
}

pub fn coverage(summary: &Value) -> Value {
    json!(["linesCovered", "linesTotal", "branchesCovered", "branchesTotal"].map(|name| &summary["coverage"][name]))
}

pub fn suite(attributes: &str, body: &str) -> String {
    format!(
        "<testsuite {attributes}>{}</testsuite>",
        body.replace("<t", "<testcase classname='C' name='a'").replace("</t>", "</testcase>")
    )
}

#[test]
fn namesakes_are_attempts_only_for_producers_that_write_them_so() {
    let go = "<properties><property name='go.version' value='go1.26 linux/amd64'/></properties>";
    assert_tests(suite("name='jest'", "<t><failure/></t><t/>"), [1, 1, 0, 0]);
    assert_tests(suite("name='pytest' tests='1'", "<t/><t/>"), [1, 0, 0, 1]);
    assert_tests(suite("name='pytest'", "<t/><t><failure/></t><t><error/></t>"), [0, 1, 0, 0]);
    assert_tests(suite("name='pytest'", "<t><failure/></t><t/>"), [0, 1, 0, 0]);
    assert_tests(suite("tests='2' failures='1'", &format!("{go}<t><failure/></t><t/>")), [1, 0, 0, 1]);
    assert_tests(suite("", &format!("{go}<t><failure/></t><t><failure/></t>")), [0, 1, 0, 0]);
    let shards = [suite("name='pytest'", "<t><failure/></t>"), suite("name='pytest'", "<t/>")];
    assert_eq!(read_all(&shards.each_ref().map(|shard| shard.as_bytes()))["summary"]["tests"]["failed"], 1);
}

#[test]
fn junit_dialects() {
    assert_tests(suite("tests='4' failures='3'", "<t><flakyError/></t><t><failure/><rerunFailure/></t>"), [1, 1, 0, 1]);
    assert_tests(suite("", "<t><skipped/><error/></t><t><failure/><skipped/></t><t status='disabled'/>"), [0, 2, 1, 0]);
    assert_tests(suite("", "<t status='notrun'><skipped message='Unable to find executable'/></t>"), [0, 1, 0, 0]);
    assert_tests(
        format!("<testsuites tests='3' skipped='2'>{}</testsuites>", suite("tests='3'", "<t/>")),
        [1, 0, 2, 0],
    );
    assert_tests(
        suite("", "<t><system-out><![CDATA[<failure/> ]] >]]><!-- <error/> --></system-out></t>"),
        [1, 0, 0, 0],
    );
}

#[test]
fn broken_runs_are_problems() {
    assert_problem(suite("failures='1'", "<t/>"), "a failure that no test case shows");
    assert_problem(suite("failures='2'", "<t><failure/></t>"), "a failure that no test case shows");
    assert_problem(suite("tests='3'", "<t><flakyFailure/></t>"), "1 of them have no test case");
    assert_problem(suite("tests='40'", "<t/>"), "39 of them have no test case");
    assert_problem(suite("", "<t/><error/>"), "outside any test case");
    assert_problem("<testsuite>\n<testcase name='a'/>\n<testcase/></testsuite>", "line 3: a test case has no name");
    assert_problem(trx("Aborted", "Passed"), "aborted");
    assert_problem(trx("Failed", "Passed"), "a failure that no test case shows");
    assert_problem(
        "<test-run><test-suite result='Failed'><test-case name='a' result='Passed'/></test-suite></test-run>",
        "no test case shows",
    );
    assert_problem(
        "<assemblies><assembly><errors><error/></errors><test name='a' result='Pass'/></assembly></assemblies>",
        "outside any test",
    );
    assert_problem(junit("a") + &junit("!b"), "a second XML document");
    assert_problem("<project><modelVersion/></project>", "narrow the pattern");
    assert_problem("<report><entry/></report>", "measures no line");
}

fn trx(summary: &str, outcome: &str) -> String {
    format!(
        "<TestRun xmlns='http://microsoft.com/schemas/VisualStudio/TeamTest/2010'><Results><UnitTestResult testId='1' \
         testName='N.C.a' outcome='{outcome}'/><UnitTestResult testName='b' \
         outcome='NotExecuted'/></Results><ResultSummary outcome='{summary}'/></TestRun>"
    )
}

#[test]
fn dotnet_formats() {
    assert_tests(trx("Completed", "Passed"), [1, 0, 1, 0]);
    assert_tests(trx("Failed", "Timeout"), [0, 1, 1, 0]);
    assert_tests(
        "<test-results><test-case name='N.C.a' result='Success'/><test-case name='b' result='Error'/><test-case \
         name='c' executed='False'/></test-results>",
        [1, 1, 1, 0],
    );
    assert_tests(
        "<test-run><test-suite result='Failed'><test-case name='a' result='Failed'/><test-case name='b' \
         result='Inconclusive'/></test-suite></test-run>",
        [0, 1, 1, 0],
    );
    assert_tests(
        "<assemblies><assembly failed='1'><test name='a' result='Fail'/><test name='b' result='Skip'/><test name='c' \
         result='Pass'/></assembly></assemblies>",
        [1, 1, 1, 0],
    );
}

#[test]
fn an_empty_class_file_is_fine_only_beside_tests() {
    let scratch = Scratch::folder();
    scratch.write("TEST-Base.xml", suite("tests='0'", ""));
    scratch.run("evidence .").exits(1).says("holds no test");
    scratch.write("TEST-Real.xml", junit("a"));
    scratch.run("evidence . TEST-Real.xml ./TEST-R*.xml").ok().says("1 passed");
    scratch.write("rspec.xml", suite("tests='0'", ""));
    scratch.run("evidence .").exits(1).says("rspec.xml: it holds no test");
}

#[test]
fn encodings_colour_codes_and_entities() {
    let scratch = Scratch::folder();
    scratch.criteria(&json!({ "tests": { "minPassRate": 100 } }));
    let body = "<testsuite><testcase name='größe &amp; co'><failure \
                message='\u{1b}[31m&#27;&#0;'>\u{1b}</failure></testcase></testsuite>";
    let utf16 = format!("\u{feff}<?xml version='1.0' encoding='UTF-16'?>{body}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let latin =
        format!("<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>{body}").chars().map(|letter| letter as u8).collect();
    for bytes in [
        utf16,
        latin,
        format!("\u{feff}{body}").into_bytes(),
        format!("<?xml version='1.0' encoding='utf-16'?>{body}").into_bytes(),
    ] {
        scratch.write("a.xml", bytes);
        assert_eq!(gate(&scratch.decision("--junit a.xml"), "pass-rate")["items"], json!(["größe & co"]));
    }
    scratch.write("secret", "hunter2");
    scratch.write(
        "a.xml",
        "<!DOCTYPE t [<!ENTITY x SYSTEM 'secret'><!ENTITY y 'hunter2'>]><testsuite><testcase \
         name='&x;&y;'><failure>&x;</failure></testcase></testsuite>",
    );
    scratch.run("check --junit a.xml").exits(1).says("&x;&y;").lacks("hunter2");
}

const COBERTURA: &str = "<coverage lines-covered='9' lines-valid='9'><packages><package><classes><class \
                         filename='a.c'><methods><method><lines><line number='9' \
                         hits='1'/></lines></method></methods><lines><line number='1' hits='0'/><line number='2' \
                         hits='3' condition-coverage='50% (1/2)'/></lines></class><class filename='a.c'><lines><line \
                         number='2' hits='0'/><line number='3' \
                         hits='0'/></lines></class></classes></package></packages></coverage>";

#[test]
fn coverage_formats() {
    let jacoco = "<!DOCTYPE report PUBLIC 'x' 'report.dtd'[]><report><group><package name='p'><sourcefile \
                  name='A.java'><line nr='1' ci='2' mb='1' cb='3'/><line nr='2' mi='1' \
                  ci='0'/></sourcefile></package></group></report>";
    let clover = "<coverage clover='3'><project><file path='a.js'><line num='1' type='method' count='1'/><line \
                  num='2' type='cond' count='1' truecount='1' falsecount='2'/><line num='3' type='stmt' \
                  count='0'/></file></project></coverage>";
    let dialects = "TN:\r\nSF:a.c\r\nVER:1\r\nFNL:0,1\r\nDA:1,5000000000,LF:abc\r\nDA:2,0\r\nBRDA:1,0,jump to 4, or \
                    5,1\r\nBRDA:1,e0,1,-\r\nend_of_record\r\nSF:a.c\r\nDA:2,1.0e3\r\nend_of_record\r\nEOF";
    for (report, expected) in [
        (COBERTURA, json!([1, 3, 1, 2])),
        (jacoco, json!([1, 2, 3, 4])),
        (clover, json!([1, 2, 1, 3])),
        (dialects, json!([2, 2, 1, 2])),
        (
            "mode: set\nm/a.go:1.1,3.2 3 0\nm/a.go:4.1,5.2 2 0\nmode: set\nm/a.go:1.1,3.2 3 1\n",
            json!([3, 5, null, null]),
        ),
        ("covered=80 total=100\n", json!([80, 100, null, null])),
    ] {
        assert_eq!(coverage(&sound(report)), expected, "{report}");
    }
    assert_problem(COBERTURA.replacen("<methods>", "<class filename='b.c'/><methods>", 1), "inside another");
    assert_problem("covered=101 total=100", "at most total");
    assert_problem("mode: set\nm/a.go:1.1,3.2 3", "line 2");
    assert_problem("SF:a\nDA:1,x\nend_of_record\n", "line 2");
}

#[test]
fn a_long_cobertura_report_reads_alike_however_its_classes_end() {
    let class = |number: usize| {
        let lines = (1..=number % 7 + 1).map(|line| format!("<line number='{line}' hits='{}'/>\n", line % 2));
        format!("<class filename='{number}.c'><lines>\n{}</lines></class>\n", lines.collect::<String>())
    };
    let usual = format!("<coverage>\n{}</coverage>", (0..2100).map(class).collect::<String>());
    let commented = usual.replace("<lines>", "<lines><!-- </class><class filename='x'> -->");
    for report in [&usual, &commented, &usual.replace("</class>", "</class >")] {
        assert_eq!(coverage(&sound(report)), json!([4800, 8400, null, null]));
        let faulty = report.replace("'2099.c'><lines>", "'2099.c'><lines><line hits='1'/>");
        assert_problem(faulty, "line 12593");
    }
}

#[test]
fn coverage_merges_across_formats_and_records_win() {
    let found =
        read_all(&[COBERTURA.as_bytes(), b"SF:./a.c\nDA:1,1\nDA:4,0\nBRDA:2,0,0,1\nBRDA:2,0,1,1\nend_of_record\n"]);
    assert_eq!(coverage(&found["summary"]), json!([2, 4, 2, 2]));
    assert!(found["notes"].to_string().contains("its totals say 9 of 9 lines, but its records give 1 of 3"));
}

#[test]
fn sarif_levels_suppressions_and_broken_scans() {
    let rules = json!([{ "id": "E", "defaultConfiguration": { "level": "error" } }, { "id": "N",
        "defaultConfiguration": { "level": "note" } }]);
    let results = json!([
        { "ruleId": "E" }, { "ruleIndex": 1 }, { "ruleId": "E", "level": "note" }, { "ruleId": "other" }, { "rule": { "index": 0, "toolComponent": { "index": 0 } } },
        { "ruleId": "E", "suppressions": [] }, { "ruleId": "E", "suppressions": [{ "status": "underReview" }] },
        { "ruleId": "E", "suppressions": [{ "kind": "inSource" }] }, { "ruleId": "E", "kind": "pass" }, { "ruleId": "E", "baselineState": "absent" },
    ]);
    let tool = json!({ "driver": { "rules": rules }, "extensions": [{ "rules": [{ "id": "X",
        "defaultConfiguration": { "level": "error" } }] }] });
    assert_eq!(
        sound(json!({ "runs": [{ "results": results, "tool": tool }] }).to_string())["findings"],
        json!({ "error": 4, "warning": 1, "note": 2 })
    );
    for (run, words) in [
        (json!({ "results": [], "invocations": [{ "executionSuccessful": false }] }), "an error of its own"),
        (
            json!({ "results": [], "invocations": [{ "toolExecutionNotifications": [{ "level": "error" }] }] }),
            "an error of its own",
        ),
        (json!({ "tool": {} }), "did not run"),
        (json!({ "results": [{ "ruleIndex": "one" }] }), "not a valid JSON report"),
    ] {
        assert_problem(json!({ "version": "2.1.0", "runs": [run] }).to_string(), words);
    }
    assert_problem(r#"{ "name": "a package" }"#, "narrow the pattern");
}

#[test]
fn defect_exports_as_people_save_them() {
    let clean = sound("id,severity,status\n1,major,open\n2,minor,closed\n");
    assert_eq!(clean["defects"], json!({ "openTotal": 1, "open": { "major": 1 } }));
    let utf16: Vec<u8> =
        "\u{feff}ID\tSeverity\tStatus\r\n1\tMajor\tOpen\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for export in [
        &b"sep=;\r\nBugs, week 3;;\r\n;;\r\n ID ;Severity;STATUS\r\n\r\n1;Major ;Open\r\n;;\r\n"[..],
        b"\xef\xbb\xbfIssue key,Issue id,Comment,Comment,Priority,Status\nA-1,7,\"x\n2,8,,,blocker,open\n\"\"y\"\"\",caf\xe9 5\" disk,Major,Open\n",
        b"#,Tracker,Status,Priority\r1,Bug,New,Major\r",
        b"\"Bug ID\",\"bug_severity\",\"bug_status\"\n1,\"major\",\"CONFIRMED\"",
        &utf16,
    ] {
        assert_eq!(sound(export), clean, "{}", String::from_utf8_lossy(export));
    }
    assert_eq!(sound("id,severity,status\n")["defects"]["openTotal"], 0);
    assert_problem(
        b"id,severity,status\r\n\r\n1,s\xe9v\xe8re,open\r\n",
        "line 3: this text is not in the stated encoding; set `defects.encoding`",
    );
    assert_problem("id,impact,status\n1,a,b\n", "`defects.columns.severity`");
    assert_problem("id,severity,status,status\n1,a,b,c\n", "appears twice");
    assert_problem("id,title,severity,status\n1,a, b,blocker,open\n", "line 2: this row has 5 cells");
    assert_problem(
        "id,severity,status,title\n1,low,open,\"5 inch\n2,blocker,open,the \"big\" one\n",
        "line 2: a quote",
    );
    let rows =
        |count| format!("id,severity,status\n{}", (0..count).map(|id| format!("{id},low,open\n")).collect::<String>());
    assert!(read_all(&[rows(1000).as_bytes()])["notes"].to_string().contains("exactly 1000 rows"));
    assert_eq!(read_all(&[rows(999).as_bytes()])["notes"], json!([]));
}

#[test]
fn no_prefix_of_a_report_is_sound() {
    let reports = [
        "<?xml version='1.0'?><!DOCTYPE t><!-- c --><testsuites><testsuite><testcase name='a'/><testcase \
         name='b'><system-out><![CDATA[x]]></system-out></testcase></testsuite></testsuites>",
        "<TestRun><Results><UnitTestResult testName='a' outcome='Passed'/></Results><ResultSummary \
         outcome='Completed'/></TestRun>",
        "<test-run><test-suite><test-case name='a' result='Passed'/></test-suite></test-run>",
        "<assemblies><assembly><test name='a' result='Pass'/></assembly></assemblies>",
        "<coverage><sources><source>/a</source></sources><class filename='a'><line number='1' \
         hits='1'/></class></coverage>",
        "<coverage clover='1'><file name='a'><line num='1' count='1'/></file></coverage>",
        "<report><package name='p'><sourcefile name='A'><line nr='1' ci='1'/></sourcefile></package></report>",
        r#"{"version": "2.1.0", "runs": [{"results": []}, {"results": [{"level": "error"}]}]}"#,
    ];
    for report in reports {
        assert!(is_sound(report.as_bytes()), "{report}");
        (0..report.len()).for_each(|cut| assert!(!is_sound(&report.as_bytes()[..cut]), "{}", &report[..cut]));
    }
    let record = "TN:\nSF:a.c\nFN:1,f\nDA:1,10\nBRDA:1,0,0,1\nLF:1\nLH:1\nend_of_record\n";
    let two = record.repeat(2);
    for cut in 0..two.len() {
        assert_eq!(
            is_sound(&two.as_bytes()[..cut]),
            two[..cut].trim_end().ends_with("end_of_record"),
            "{}",
            &two[..cut]
        );
    }
}

fn is_sound(bytes: &[u8]) -> bool {
    read_in_memory(bytes, &Criteria::default().for_kinds()).is_sound
}
