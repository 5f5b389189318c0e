//! Which files changed since the last release, and which edits keep a check from being recorded.

use serde_json::{Value, json};

use crate::support::fixtures::published;
use crate::support::*;

fn with_coverage() -> Scratch {
    let mut criteria = basic_criteria();
    criteria["inputs"]["coverage"] = json!(["reports/lcov.info"]);
    criteria["coverage"] = json!({ "changedLines": { "minLine": 100, "include": ["src/**"] },
        "changedFiles": { "minBranch": 50, "include": ["lib/**"] } });
    let scratch = Scratch::repository().adopt(&criteria);
    scratch.write("src/long.py", (1..=20).map(|line| format!("line {line}\n")).collect::<String>());
    scratch.commit();
    scratch.tests("a");
    scratch.release("v1");
    scratch
}

fn since(scratch: &Scratch) -> Value {
    scratch.decision("--dry-run")["since"]["name"].clone()
}

#[test]
fn the_last_release_is_the_nearest_earlier_tag_that_is_no_pre_release() {
    let scratch = Scratch::repository();
    scratch.criteria(&basic_criteria());
    scratch.advance();
    assert_eq!(since(&scratch), Value::Null);
    for tag in ["v9", "v2.3", "v2.4.0-rc1", "nightly", "v2.4"] {
        scratch.advance();
        scratch.git(&format!("tag --annotate --message m {tag}"));
    }
    scratch.git(&format!("tag v5 {}", scratch.git("rev-parse HEAD:CHANGES")));
    assert_eq!(since(&scratch), "v2.3");
}

#[test]
fn a_release_on_a_side_branch_counts_from_its_merge_base() {
    let scratch = Scratch::repository();
    scratch.criteria(&basic_criteria());
    for tag in ["v1", "v2"] {
        scratch.advance();
        scratch.git(&format!("checkout -b release-{tag}"));
        scratch.write("VERSION", tag);
        scratch.commit();
        scratch.git(&format!("tag {tag}"));
        scratch.git("checkout main");
    }
    scratch.advance();
    let decision = scratch.decision("");
    assert_eq!((&decision["since"]["name"], &decision["summary"]["changed"]["files"]), (&json!("v2"), &json!(1)));
}

#[test]
fn renames_are_followed_and_deletions_need_no_coverage() {
    let scratch = with_coverage();
    scratch.git("mv src/long.py src/moved.py");
    scratch.write("src/moved.py", scratch.read("src/moved.py").replace("line 3\n", "edited\n"));
    scratch.remove("src/a.py");
    scratch.commit();
    scratch.tests("a");
    scratch.write("reports/lcov.info", lcov("src/moved.py", "0010"));
    assert_eq!(
        scratch.decision("--dry-run")["summary"]["changed"],
        json!({ "files": 2, "linesCovered": 1, "linesTotal": 1 })
    );
    scratch.run("check --dry-run").ok();
    scratch.write("reports/lcov.info", lcov("src/moved.py", "1101"));
    scratch.run("check --dry-run").exits(1).says("src/moved.py:3 not covered");
    scratch.write("reports/lcov.info", lcov("src/moved.py", "11.1"));
    scratch.run("check --dry-run --explain").ok().says("no executable lines");
    scratch.write("reports/lcov.info", lcov("src/long.py", "1111"));
    scratch.run("check --dry-run").exits(1).says("src/moved.py: no coverage record");
}

#[test]
fn branches_of_changed_files() {
    let scratch = with_coverage();
    scratch.write("lib/b.py", "new\n");
    scratch.advance();
    for (branches, code) in [
        ("BRDA:1,0,0,1\nBRDA:1,0,1,0\n", 0),
        ("BRDA:1,0,0,0\n", 1),
        ("", 3),
        ("end_of_record\nSF:src/a.py\nBRDA:1,0,0,0\n", 0),
    ] {
        scratch.write("reports/lcov.info", format!("SF:lib/b.py\nDA:1,1\n{branches}end_of_record\n"));
        scratch.run("check --dry-run").exits(code);
    }
    scratch.write("reports/lines.info", lcov("lib/b.py", "1"));
    scratch.write("reports/lcov.info", "SF:src/a.py\nDA:1,1\nBRDA:1,0,0,1\nend_of_record\n");
    assert_gate(&scratch.decision("--dry-run --coverage reports"), "changed-branch-coverage", "not-checked");
}

#[test]
fn a_docs_only_release_needs_no_coverage_and_no_sign_off() {
    let scratch = with_coverage();
    scratch.advance();
    scratch.release("v2");
    scratch.run("verify --all").ok();
}

#[test]
fn uncommitted_edits_count_in_a_preview_and_stop_a_key_that_was_handed_over() {
    let scratch = with_coverage();
    scratch.advance();
    scratch.write("src/a.py", "one\ntwo\nthree\n");
    scratch.write("src/staged.py", "new\n");
    scratch.git("add src/staged.py");
    scratch.write("reports/lcov.info", lcov("src/a.py", "110") + &lcov("src/staged.py", "0"));
    let preview = scratch.run("check").exits(1).says("src/a.py:3 not covered").says("src/staged.py:1 not covered");
    preview.says("Preview, not recorded: tracked files are modified: src/a.py");
    scratch.check_as("ci").exits(2).says("tracked files are modified");
    scratch.run("status").exits(1).says("no decision");
}

#[test]
fn hidden_edits_are_seen_and_line_endings_are_not_edits() {
    let scratch = Scratch::released();
    scratch.git("update-index --assume-unchanged src/a.py");
    scratch.write("src/a.py", "eno\nowt\n");
    scratch.check_as("ci").exits(2).says("src/a.py");
    scratch.git("update-index --no-assume-unchanged src/a.py");
    scratch.git("config core.autocrlf true");
    scratch.sh("rm src/a.py .release-gate/*.json; git checkout .; grep -q $'\\r' .release-gate/criteria.json").ok();
    scratch.tests("a");
    scratch.release("v2");
}

#[test]
fn each_preview_says_why() {
    let scratch = Scratch::released();
    scratch.advance();
    scratch.write(
        "../other.json",
        json!({ "inputs": { "junit": ["reports/*.xml"] }, "tests": { "minPassRate": 100, "minCount": 1 } }).to_string(),
    );
    scratch.write("../list", "src/a.py\n");
    for (arguments, reason) in [
        ("--dry-run", "dry run"),
        ("--since HEAD~1", "--since leaves out changes"),
        ("--changed ../list", "from --changed"),
        ("--criteria ../other.json", "not the commit's own"),
    ] {
        scratch
            .run(&format!("check {arguments} --key {}", scratch.key("ci")))
            .ok()
            .says("Preview, not recorded")
            .says(reason);
    }
    scratch.git(&format!("config releaseGate.key {}", scratch.key("qa")));
    scratch.run("check").ok().says("Preview").says("does not have the role `decide`");
    scratch.check_as("qa").exits(2).says("does not have the role `decide`");
    scratch.git("config --unset releaseGate.key");
    assert_eq!(scratch.decision("")["record"], Value::Null);
    scratch.run("check").ok().says("there is no key");
    scratch.run("log").ok().lacks(&scratch.git("rev-parse --short=10 HEAD"));
}

#[test]
fn files_made_from_one_template_are_followed_as_git_follows_them() {
    let criteria = serde_json::json!({ "inputs": { "junit": ["reports"] }, "tests": { "minPassRate": 100 } });
    let scratch = Scratch::repository().adopt(&criteria);
    let template: String = (0..30).map(|line| format!("shared line {line}\n")).collect();
    (0..70).for_each(|index| scratch.write(&format!("old/f{index}.py"), format!("{template}old {index}\n")));
    scratch.commit();
    scratch.git("rm -r old");
    (0..70).for_each(|index| scratch.write(&format!("new/f{index}.py"), format!("{template}new {index}\n")));
    scratch.write("new/unlike.py", "shared line 1\nand much that no other file holds\n");
    scratch.advance();
    let by_git = scratch.git("diff --name-status -M HEAD~").lines().count();
    assert_eq!((by_git, &scratch.decision("--since HEAD~")["summary"]["changed"]["files"]), (72, &72.into()));
}

#[test]
fn a_submodule_is_one_changed_path_and_its_edits_stop_a_record() {
    let scratch = Scratch::released();
    scratch.beside("library").sh("git init; echo a > a; git add a; git commit -m a").ok();
    scratch.git("-c protocol.file.allow=always submodule add ../library library");
    scratch.advance();
    scratch.run("check").ok().says("Recorded").says("3 files");
    for (path, hours) in
        [("src/a.py", 3), ("CHANGES", 3), (".gitignore", 3), (".gitmodules", 3), ("reports/junit.xml", 2)]
    {
        scratch.set_age(path, hours);
    }
    scratch.run("check --dry-run").exits(3).says("evidence-current");
    scratch.write("library/a", "edited");
    scratch.check_as("ci").exits(2).says("modified: library");
    scratch.git("-C library commit -am b");
    scratch.check_as("ci").exits(2).says("modified: library");
}

#[test]
fn a_list_of_changes_must_be_paths() {
    let scratch = Scratch::adopted();
    scratch.write("reports/a b.txt", "");
    for (list, code) in
        [(" M src/a.py\n", 2), ("[\"src/a.py\"]", 2), ("fatal: bad revision\n", 2), ("reports/a b.txt\n", 0)]
    {
        scratch.write("reports/list", list);
        let output = scratch.run("check --changed reports/list").exits(code);
        assert_eq!(output.text().contains("reports/list:1: not a list of paths"), code == 2);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn an_edited_file_whose_name_is_not_utf_8_is_modified() {
    let scratch = published();
    scratch.sh(r"echo one > $'caf\xe9.txt'").ok();
    scratch.advance();
    scratch.check_as("ci").ok();
    scratch.sh(r"echo other > $'caf\xe9.txt'").ok();
    scratch.check_as("ci").exits(2).says(r"modified: caf\xe9.txt");
}

#[test]
fn a_comment_in_the_list_of_changes_is_no_file() {
    let scratch = Scratch::folder();
    scratch.criteria(&json!({ "evidence": { "triggers": { "junit": ["*.py"] } } }));
    scratch.write("changed", "# not src/a.py\nREADME.md\n");
    scratch.run("check --changed changed").ok();
    scratch.write("changed", "# but\nsrc/a.py\n");
    scratch.run("check --changed changed").exits(1).says("src/a.py changed");
}
