//! What is recorded, and what `verify` catches.

use serde_json::json;

use crate::support::*;

#[test]
fn verify_lists_the_evidence_and_replays_the_verdict() {
    let scratch = Scratch::released();
    let decision = scratch.decision("--since v1 --label build-7");
    let sha256 = sha256(&junit("a b"));
    assert_eq!(decision["evidence"][0]["sha256"], sha256);
    scratch.remove("reports/junit.xml");
    scratch
        .run("verify")
        .ok()
        .says(&sha256)
        .says("the same verdict")
        .says("build-7")
        .says(decision["record"].as_str().unwrap());
    scratch.run("status").ok().says("RELEASABLE");
    assert_eq!(scratch.run("log --format json").ok().json()["records"][0]["record"], decision["record"]);
}

#[test]
fn the_same_check_reuses_its_record_and_prints_the_same_bytes() {
    let scratch = Scratch::released();
    scratch.tests("!a ~b");
    assert_eq!(scratch.run("check --format json").exits(1).stdout, scratch.run("check --format json").exits(1).stdout);
    assert_eq!(scratch.note("HEAD").len(), 1);
    scratch.run("check --strict").exits(1).says("Recorded as");
    scratch.tests("a b");
    scratch.run("check").ok().says("Recorded as");
    scratch.run("verify").ok().says("Earlier no-gos on this commit");
}

#[test]
fn a_no_go_is_intact_but_does_not_verify_as_a_release() {
    let scratch = Scratch::released();
    scratch.tests("!a");
    scratch.run("check --fail-on never").ok().says("Recorded as");
    scratch.run("verify").exits(1).says("the same verdict").says("is a no-go").lacks("released by override");
    scratch.cannot_release("v2", "no-go");
}

#[test]
fn any_changed_byte_in_a_record_fails() {
    let scratch = Scratch::released();
    scratch.run("check").ok();
    let line = scratch.note("HEAD").remove(0);
    let mut random = fastrand::Rng::with_seed(1);
    for at in (0..60)
        .step_by(7)
        .chain((line.len() - 170..line.len()).step_by(9))
        .chain((0..10).map(|_| random.usize(..line.len())))
    {
        let mut bytes = line.clone().into_bytes();
        bytes[at] = if bytes[at] == b'A' { b'B' } else { b'A' };
        scratch.set_note("HEAD", &[String::from_utf8(bytes).unwrap()]);
        scratch.run("verify").exits(1);
    }
    scratch.set_note("HEAD", &[line]);
    scratch.run("verify").ok();
}

fn facts_path(hash: &str) -> String {
    format!("{}/{}/release-gate-data", &hash[..2], &hash[2..])
}

fn stored_facts(scratch: &Scratch, hash: &str) -> String {
    scratch.git(&format!("show {FACTS}:{}", facts_path(hash)))
}

fn file_facts(scratch: &Scratch, hash: &str, facts: &str) {
    scratch.write("../facts", facts);
    let path = facts_path(hash);
    let add = format!("git update-index --add --cacheinfo 100644,$(git hash-object -w ../facts),{path}");
    let commit = format!("git update-ref {FACTS} $(git commit-tree -m edit -p {FACTS} $(git write-tree))");
    scratch.sh(&format!("export GIT_INDEX_FILE=../index; git read-tree {FACTS}; {add}; {commit}")).ok();
}

#[test]
fn facts_that_give_a_go_only_under_other_criteria_fail() {
    let scratch = Scratch::released();
    scratch.set("tests.minPassRate", json!(0));
    scratch.commit();
    scratch.tests("!a");
    scratch.run("check").exits(3);
    scratch.sign("approve", "qa").ok();
    let line = scratch.note("HEAD").remove(0);
    let honest = stored_facts(&scratch, statement(&line)["predicate"]["facts"].as_str().unwrap());
    for (pointer, value, what) in
        [("/criteria/tests/minPassRate", json!(1), "criteria"), ("/facts/files/0/path", json!("other.xml"), "evidence")]
    {
        let mut facts: serde_json::Value = serde_json::from_str(&honest).unwrap();
        *facts["content"].pointer_mut(pointer).unwrap() = value;
        let hash = sha256(&facts.to_string());
        file_facts(&scratch, &hash, &facts.to_string());
        let forged = scratch.forge(&line, "ci", |record| {
            claim_go(record);
            record["predicate"]["facts"] = json!(hash);
        });
        scratch.set_note("HEAD", &[forged]);
        scratch.run("verify").exits(1).says(&format!("not about its own {what}"));
    }
}

#[test]
fn changed_or_missing_facts_fail() {
    let scratch = Scratch::released();
    scratch.release("v2");
    let hash = statement(&scratch.note("HEAD")[0])["predicate"]["facts"].as_str().unwrap().to_owned();
    file_facts(&scratch, &hash, &stored_facts(&scratch, &hash).replace("\"a\"", "\"z\""));
    scratch.run("verify v2").exits(1).says("were changed");
    scratch.run("status").exits(1);
    scratch.run("tag v3").exits(1);
    scratch.git(&format!("update-ref -d {FACTS}"));
    scratch.run("verify v2").exits(1).says("are missing").says("sync --fetch");
}

#[test]
fn a_note_copied_to_another_commit_fails() {
    let scratch = Scratch::released();
    scratch.run("check").ok();
    scratch.commit();
    scratch.git(&format!("notes --ref {NOTES} copy HEAD~1 HEAD"));
    scratch.run("verify").exits(1).says("about another commit");
    scratch.cannot_release("v2", "untrusted-decision");
}

#[test]
fn a_signed_record_that_does_not_replay_fails() {
    let scratch = Scratch::released();
    let honest_facts = statement(&scratch.note("v1^{commit}")[0])["predicate"]["facts"].clone();
    scratch.tests("!a b");
    scratch.run("check").exits(1);
    let line = scratch.note("HEAD").remove(0);
    let fails_with = |code: &str, words: &str, edit: &dyn Fn(&mut serde_json::Value)| {
        scratch.set_note("HEAD", &[scratch.forge(&line, "ci", edit)]);
        scratch.run("verify").exits(1).says(words);
        scratch.cannot_release("v2", code);
    };
    fails_with("replay-differs", "deciding again from its facts gives no-go", &claim_go);
    fails_with("inconsistent-record", "does not follow from its own gates", &|record| {
        record["predicate"]["verdict"] = json!("go")
    });
    fails_with("replay-differs", "differs in pass-rate", &claim_go);
    fails_with("replay-differs", "differs in the figures", &|record| {
        record["predicate"]["summary"]["tests"]["failed"] = json!(0)
    });
    fails_with("foreign-facts", "not about its own evidence", &|record| {
        claim_go(record);
        record["predicate"]["facts"] = honest_facts.clone();
    });
    fails_with("foreign-criteria", "criteria other than the commit's own", &|record| {
        record["predicate"]["criteria"]["sha256"] = honest_facts.clone()
    });
    scratch.set_note(
        "HEAD",
        &[scratch.forge(&line, "ci", |record| record["predicate"]["summary"]["tests"]["failed"] = json!(0))],
    );
    scratch.sign("override", "qa").exits(1).says("deciding again");
}

#[test]
fn the_original_files_are_found_by_hash() {
    let scratch = Scratch::released();
    scratch.write("reports/more.xml", junit("c"));
    scratch.run("check").ok();
    scratch.sh("mkdir -p ../archive/x; cp reports/junit.xml ../archive/x/renamed; cp reports/more.xml ../archive").ok();
    scratch.run("verify --evidence ../archive").ok().says("and the original files");
    scratch.write("../archive/more.xml", junit("d"));
    scratch.remove("../archive/x/renamed");
    scratch
        .run("verify --evidence ../archive")
        .exits(1)
        .says("reports/more.xml was changed")
        .says("reports/junit.xml is missing");
}

#[test]
fn kept_evidence_moves_only_when_asked_and_can_be_written_out() {
    let scratch = Scratch::released();
    let server = scratch.server();
    scratch.run("check --keep-evidence").ok();
    scratch.run("tag v2").ok();
    scratch.publish();
    server.try_git("rev-parse --verify refs/release-gate/raw").fails();
    scratch.run("sync --raw").ok();
    let clone = scratch.fresh_clone("clone");
    clone.run("sync --fetch").ok();
    clone.run("verify v2 --write-evidence ../out").exits(1).says("sync --fetch --raw");
    clone.run("sync --fetch --raw").ok();
    clone.run("verify v2 --write-evidence ../out").ok().says("and the original files");
    assert_eq!(clone.read("../out/reports/junit.xml"), junit("a b"));
    clone.run("verify v2 --write-evidence ../out").exits(2).says("nothing is overwritten");
}

#[test]
fn an_artifact_verifies_only_while_its_decision_is_releasable() {
    let scratch = Scratch::released();
    scratch.write("../app", "one build");
    scratch.write("../other", "another build");
    scratch.run("check").ok();
    scratch.run("verify --artifact ../app").exits(1).says("no decision that counts names");
    scratch.run("check --artifact ../app").ok().says("Recorded as");
    scratch.run("verify --artifact ../app").ok();
    scratch.run("verify --artifact ../other").exits(1);
    scratch.run("verify v1 --artifact ../app").exits(1);
    scratch.tests("!a b");
    scratch.run("check --artifact ../app").exits(1);
    scratch.run("verify --artifact ../app").exits(1).says("no-go");
}

#[test]
fn no_secret_and_no_machine_path_reaches_git() {
    let criteria = json!({ "tests": { "minPassRate": 0 }, "defects": { "maxOpenTotal": 9 },
        "coverage": { "minLine": 0 }, "findings": { "max": { "error": 9 } } });
    let scratch = Scratch::repository().adopt(&criteria);
    let (server, home) = (scratch.server(), scratch.home.display().to_string());
    let cases = format!(
        "<testcase name='a' file='{home}/hunter2'><failure message='hunter2'>hunter2</failure></testcase><testcase \
         name='{home}/work/a.test.js'/>"
    );
    scratch.write(
        "../in/a.xml",
        format!(
            "<testsuite><properties><property name='token' \
             value='hunter2'/></properties>{cases}<system-out>hunter2</system-out></testsuite>"
        ),
    );
    scratch.write("../in/a.csv", "id,severity,status,title\n1,low,open,hunter2\n");
    scratch.write("../in/bad.csv", "hunter2,hunter2\n");
    scratch.write("../in/a.info", lcov("/home/hunter2/generated.c", "1"));
    let result = json!({ "level": "error", "message": { "text": "hunter2" },
        "locations": [{ "physicalLocation": { "artifactLocation": { "uri": "hunter2" } } }] });
    scratch.write("../in/a.sarif", json!({ "runs": [{ "results": [result] }] }).to_string());
    scratch.write("../in/bad.json", r#"{ "runs": "hunter2" }"#);
    scratch
        .run(&format!("check --junit {home}/in --defects {home}/in --coverage {home}/in --findings {home}/in"))
        .exits(3)
        .says("Recorded as");
    scratch.run("sync").ok();
    let payload = statement(&scratch.note("HEAD")[0]).to_string();
    for stored in [
        scratch.git("cat-file --batch-all-objects --batch"),
        server.git("cat-file --batch-all-objects --batch"),
        payload,
    ] {
        assert!(stored.contains(".../a.xml") && !stored.contains("hunter2") && !stored.contains(&home));
    }
}

/// Signs that a failing report passed. Its facts agree, so only the report itself can show otherwise.
fn misreport(scratch: &Scratch, edit: impl FnOnce(&mut serde_json::Value)) {
    let as_long = format!("{:1$}", junit("a b"), junit("a !b").len());
    scratch.write("reports/junit.xml", &as_long);
    scratch.run("check").ok();
    let line = scratch.note("HEAD").remove(0);
    let (passing, failing) = (sha256(&as_long), sha256(&junit("a !b")));
    let facts = stored_facts(scratch, statement(&line)["predicate"]["facts"].as_str().unwrap());
    let facts = facts.replace(&passing, &failing);
    file_facts(scratch, &sha256(&facts), &facts);
    let forged = scratch.forge(&line, "ci", |record| {
        record["predicate"]["facts"] = json!(sha256(&facts));
        record["predicate"]["evidence"][0]["sha256"] = json!(failing);
        edit(&mut record["predicate"]);
    });
    scratch.set_note("HEAD", &[forged]);
    scratch.write("../archive/junit.xml", junit("a !b"));
    scratch.run("verify").ok();
}

#[test]
fn facts_that_the_original_files_do_not_give_fail_unless_older_readers_are_believable() {
    let claim_older_readers = |decision: &mut serde_json::Value| decision["rules"]["readers"] = json!(1);
    let (current, first, later) = (Scratch::adopted(), Scratch::adopted(), Scratch::released());
    misreport(&current, |_| ());
    current.run("verify --evidence ../archive").refuses("replay-differs");
    misreport(&first, claim_older_readers);
    first.run("verify --evidence ../archive").ok().says("no-go");
    misreport(&later, claim_older_readers);
    later.run("verify --evidence ../archive").refuses("replay-differs");
}
