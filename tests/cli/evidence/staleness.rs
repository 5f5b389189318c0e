//! Stale evidence: reports and builds count only for the code that they came from.

use std::time::Duration;

use serde_json::json;

use crate::support::*;

/// Longer than a tick of the clock that files get their times from.
fn a_moment() {
    std::thread::sleep(Duration::from_millis(25));
}

/// The reflog counts in seconds.
fn a_second() {
    std::thread::sleep(Duration::from_millis(1050));
}

/// The branch `other` holds an older commit than the report, made by `edit`; main is tested.
fn tested_beside_a_branch(edit: &str) -> Scratch {
    let scratch = Scratch::adopted();
    scratch.sh(&format!("git switch -c other; {edit}; git add -A; git commit -m other; git switch main")).ok();
    scratch.tests("a b");
    a_moment();
    scratch
}

#[track_caller]
fn assert_stale(scratch: &Scratch, words: &str) {
    scratch.run("check --dry-run").exits(3).says("1 stale report").says(words);
}

#[test]
fn a_switch_or_a_pull_makes_the_reports_stale() {
    for (edit, path) in [("echo no > src/a.py", "src/a.py"), ("echo > b.py", "b.py"), ("git rm src/a.py", "src/a.py")] {
        for (step, wait) in [("switch other", a_moment as fn()), ("merge other", a_second)] {
            let scratch = tested_beside_a_branch(edit);
            scratch.run("check --dry-run").ok();
            wait();
            scratch.git(step);
            assert_stale(&scratch, &format!("{path} changed after that"));
            scratch.tests("a b");
            scratch.run("check").ok();
        }
    }
}

#[test]
fn a_switch_is_seen_without_a_reflog() {
    let scratch = tested_beside_a_branch("echo no > src/a.py");
    scratch.sh("git reflog expire --expire=all --all; rm -rf .git/logs; git config core.logAllRefUpdates false").ok();
    scratch.run("check --dry-run").ok();
    scratch.git("switch other");
    assert_stale(&scratch, "src/a.py");
}

#[test]
fn testing_and_then_committing_is_fine_but_not_an_edit_in_between() {
    for is_edited in [false, true] {
        let scratch = Scratch::adopted();
        scratch.sh("echo new > src/b.py; git rm src/a.py").ok();
        scratch.tests("a b");
        a_moment();
        if is_edited {
            scratch.write("src/b.py", "newer\n");
        }
        a_second();
        scratch.commit();
        match is_edited {
            true => assert_stale(&scratch, "src/b.py changed after that"),
            false => _ = scratch.run("check").ok(),
        }
    }
}

#[test]
fn a_squash_or_a_rebase_that_gives_the_same_tree_is_fine() {
    let scratch = tested_beside_a_branch("echo new > src/a.py; echo > b.py");
    scratch.git("switch other");
    scratch.tests("a b");
    a_second();
    scratch.sh("git rebase --force-rebase main; touch src/a.py").ok();
    scratch.run("check --dry-run").ok();
    scratch.sh("git switch main; git merge --squash other; git commit -m squashed").ok();
    scratch.run("check --dry-run").ok();
    scratch.sh("echo more >> b.py; git commit -a --amend -m squashed").ok();
    assert_stale(&scratch, "b.py changed after that");
}

#[test]
fn a_fix_that_was_tested_and_then_put_aside_is_not_the_commit_s() {
    for aside in ["git stash", "git restore .", "git switch -c fix; git commit -am fix; git switch main"] {
        let scratch = Scratch::adopted();
        scratch.write("src/a.py", "fixed\n");
        scratch.tests("a b");
        a_second();
        scratch.sh(aside).ok();
        assert_stale(&scratch, "src/a.py changed after that");
    }
}

#[test]
fn a_build_may_write_a_tracked_file_again_as_it_was() {
    let scratch = Scratch::adopted();
    a_second();
    scratch.sh("cp src/a.py copy; mv copy src/a.py").ok();
    scratch.run("check").ok();
}

#[test]
fn a_zoned_time_inside_a_report_counts() {
    let scratch = tested_beside_a_branch("echo no > src/a.py");
    let dated = |time: &str| junit("a").replace("<testsuite ", &format!("<testsuite timestamp='{time}' "));
    let before = jiff::Timestamp::now().to_string();
    a_second();
    scratch.git("switch other");
    for (time, code) in [(before.as_str(), 3), ("2020-01-01T00:00:00+02:00", 3), ("2020-01-01T00:00:00", 0)] {
        scratch.write("reports/junit.xml", dated(time));
        scratch.run("check --dry-run --explain").exits(code).says(if code == 0 { "0 stale" } else { "1 stale report" });
    }
    scratch.write("reports/junit.xml", dated(&jiff::Timestamp::now().to_string()));
    scratch.run("check --dry-run").ok();
}

#[test]
fn a_report_that_keeps_its_time_is_fine_in_a_newer_clone_of_the_same_commit() {
    let scratch = Scratch::adopted();
    a_second();
    scratch.server();
    let clone = scratch.fresh_clone("clone");
    clone.sh("cp -a ../work/reports .").ok();
    clone.run("check").ok();
    clone.set_age("reports/junit.xml", 1);
    assert_stale(&clone, "older than the code");
}

#[test]
fn code_that_ran_must_be_committed_or_ignored() {
    let scratch = Scratch::adopted();
    scratch.set("inputs.coverage", json!(["reports/lcov.info"]));
    scratch.commit();
    scratch.write("src/new.py", "code\n");
    let inside = scratch.dir.join("src/new.py").display().to_string();
    for spelling in ["src/new.py", "/app/src/new.py", "new.py", &inside] {
        scratch.write("reports/lcov.info", lcov("src/a.py", "11") + &lcov(spelling, "1"));
        assert_stale(&scratch, "it ran src/new.py, which is not committed");
    }
    scratch.write(".git/info/exclude", "new.py\n");
    scratch.run("check --dry-run").ok();
    scratch.remove(".git/info/exclude");
    scratch.write("reports/lcov.info", lcov("src/a.py", "11") + &lcov("src/new.py", "0"));
    scratch.run("check").ok();
}

#[test]
fn a_tracked_export_is_as_old_as_its_last_commit() {
    let scratch = Scratch::adopted();
    scratch.write("bugs.csv", "id,severity,status\n");
    scratch.sh("git add bugs.csv; GIT_COMMITTER_DATE=2024-01-01T00:00:00Z git commit -m export").ok();
    scratch.set("inputs.defects", json!(["bugs.csv"]));
    scratch.set("defects.maxAgeHours", json!(24));
    scratch.advance();
    scratch.run("check --keep-evidence").exits(3).says("bugs.csv: from 2024-01-01");
    scratch.sign("approve", "qa").ok();
    scratch.run("verify HEAD").ok().says("original");
    scratch.write("bugs.csv", "id,severity,status\n1,minor,closed\n");
    scratch.advance();
    scratch.run("check").ok();
}

/// The reflog counts in seconds, and a commit's file is allowed one more.
fn two_seconds() {
    std::thread::sleep(Duration::from_millis(2100));
}

fn assert_current(scratch: &Scratch, arguments: &str, status: &str) {
    assert_gate(&scratch.decision(&format!("--dry-run {arguments}")), "evidence-current", status);
}

#[test]
fn no_trick_with_times_hides_an_edit_after_the_tests() {
    for edit in [
        "cp -p reports/older.py src/a.py; git commit -am later",
        "echo broken >> src/a.py; GIT_COMMITTER_DATE='2020-01-01T00:00:00Z' git commit -am later",
    ] {
        let scratch = Scratch::adopted();
        scratch.write("reports/older.py", "broken\n");
        scratch.set_age("reports/older.py", 5);
        scratch.tests("a b");
        assert_current(&scratch, "", "met");
        two_seconds();
        scratch.sh(edit).ok();
        assert_current(&scratch, "", "not-met");
    }
    let scratch = Scratch::adopted();
    scratch.set_age("reports/junit.xml", -1);
    scratch.run("check --dry-run").exits(3).says("in the future");
}

#[test]
fn a_fix_in_a_submodule_that_was_tested_and_discarded_is_stale() {
    let scratch = Scratch::adopted();
    scratch
        .sh("git init lib; cd lib; echo bug > a; git add a; git commit -m a; cd ..; git add lib; git commit -m lib")
        .ok();
    scratch.tests("a b");
    assert_current(&scratch, "", "met");
    scratch.write("lib/a", "fix\n");
    scratch.tests("a b");
    std::thread::sleep(Duration::from_millis(50));
    scratch.git("-C lib checkout a");
    assert_current(&scratch, "", "not-met");
}

#[test]
fn what_run_saw_counts_before_any_time() {
    let scratch = Scratch::adopted();
    scratch.write("reports/fresh.txt", junit("a b c"));
    let run = "run -- cp reports/fresh.txt reports/junit.xml";
    scratch.sh("cp src/a.py reports/a.py; echo fix >> src/a.py; echo new > src/new.py").ok();
    scratch.run(run).ok();
    scratch.commit();
    scratch.set_age("reports/junit.xml", -1);
    assert_current(&scratch, "", "met");

    scratch.sh("cp src/a.py reports/a.py; echo more >> src/a.py").ok();
    scratch.run(run).ok();
    scratch.sh("cp -p reports/a.py src/a.py; touch reports/junit.xml").ok();
    scratch.run("check --dry-run").exits(3).says("saw it written with another src/a.py");
    scratch.run(run).ok();
    assert_current(&scratch, "", "met");
}

#[test]
fn a_build_from_other_code_is_stale() {
    let scratch = Scratch::adopted();
    scratch.write("reports/app.bin", "old");
    two_seconds();
    scratch.sh("echo more >> src/a.py; git commit -am more").ok();
    scratch.tests("a b");
    scratch.run("check --artifact reports/app.bin").exits(3).says("app.bin: it was built before this code");
    scratch.write("reports/app.bin", "new");
    scratch.run("check --artifact reports/app.bin").ok();
}

#[test]
fn a_report_older_than_the_code_needs_a_person() {
    let scratch = Scratch::released();
    scratch.set_age("reports/junit.xml", 2);
    scratch.run("check --dry-run").exits(3).says("evidence-current");
    // The tests ran first, and the commit came after.
    for path in ["src/a.py", "CHANGES", ".gitignore"] {
        scratch.set_age(path, 3);
    }
    scratch.run("check --dry-run").ok();
}
