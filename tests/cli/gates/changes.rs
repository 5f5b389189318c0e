//! Reviews and tickets, from exports in the shape of GitHub's and GitLab's. `tests/pipelines/` has a real Gitea.

use release_gate::gates::Inputs;
use release_gate::record::store;
use release_gate::repo::Repo;
use serde_json::{Value, json};

use crate::support::*;

fn with_changes(changes: Value) -> Scratch {
    let mut criteria = basic_criteria();
    criteria["inputs"]["reviews"] = json!(["reports/reviews.json"]);
    criteria["changes"] = changes;
    let scratch = Scratch::repository().adopt(&criteria);
    export(&scratch, &[]);
    scratch.release("v1");
    scratch
}

fn reviewed() -> Scratch {
    with_changes(json!({ "minReviewers": 1 }))
}

fn export(scratch: &Scratch, pulls: &[Value]) {
    scratch.write("reports/reviews.json", json!(pulls).to_string());
    scratch.tests("a b");
}

fn edit(scratch: &Scratch, path: &str) -> String {
    scratch.write(path, fastrand::u64(..).to_string());
    scratch.git("add --all");
    scratch.git(&format!("commit --quiet --message edit-{path}"));
    scratch.git("rev-parse HEAD")
}

fn approval(login: &str, commit: &str) -> Value {
    json!({ "author": { "login": login }, "authorAssociation": "MEMBER", "state": "APPROVED",
        "submittedAt": "2027-01-01T10:00:00Z", "commit": { "oid": commit }, "body": "Secret remark" })
}

/// Two commits on a branch, while main moves on by the reviewed pull request 1. Returns that, and the branch's head.
fn branch(scratch: &Scratch) -> (Value, String) {
    let news = edit(scratch, "news");
    scratch.git("switch --quiet --create topic HEAD^");
    edit(scratch, "one");
    let head = edit(scratch, "two");
    scratch.git("switch --quiet main");
    let mut first = pull(1, &news, &news, json!([approval("bo", &news)]));
    first["commits"] = json!([{ "oid": news }]);
    (first, head)
}

fn pull(number: u64, head: &str, merge: &str, reviews: Value) -> Value {
    json!({ "number": number, "title": "Secret title", "author": { "login": "ann" }, "headRefName": "topic",
        "headRefOid": head, "mergeCommit": { "oid": merge }, "mergedAt": "2027-01-01T11:00:00Z", "reviews": reviews })
}

fn merge(scratch: &Scratch, how: &str) -> String {
    scratch
        .sh(match how {
            "merge" => "git merge --no-ff --no-edit topic",
            "squash" => "git merge --squash topic && git commit --message squashed",
            _ => "git cherry-pick $(git rev-list --reverse --no-merges main..topic)",
        })
        .ok();
    scratch.git("rev-parse HEAD")
}

#[test]
fn each_kind_of_merge_counts_and_a_direct_push_beside_it_does_not() {
    for how in ["merge", "squash", "rebase"] {
        let scratch = reviewed();
        let (first, head) = branch(&scratch);
        let pulls = [first, pull(2, &head, &merge(&scratch, how), json!([approval("bo", &head)]))];
        export(&scratch, &pulls);
        assert_gate(&scratch.decision("--dry-run"), "reviewed-changes", "met");
        let pushed = edit(&scratch, "pushed");
        export(&scratch, &pulls);
        scratch.run("check").exits(1).says(&format!("{}: it came through no pull request", &pushed[..10]));
        assert!(!scratch.stored().contains("Secret"));
    }
}

#[test]
fn only_a_standing_approval_by_another_person_who_can_write_counts() {
    let scratch = reviewed();
    let (first, head) = branch(&scratch);
    let merged = merge(&scratch, "merge");
    let with = |key: &str, value: Value| {
        let mut review = approval("bo", &head);
        review[key] = value;
        review
    };
    let later = with("submittedAt", json!("2027-01-01T10:30:00Z"));
    let mut taken_back = later.clone();
    taken_back["state"] = json!("CHANGES_REQUESTED");
    for (reviews, code, words) in [
        (json!([later]), 0, "GO"),
        (json!([approval("bo", &head), taken_back]), 1, "#2 has 0 reviewers"),
        (json!([approval("Ann", &head)]), 1, "ann is one of its authors"),
        (json!([approval("helper[bot]", &head)]), 1, "is a bot"),
        (json!([with("state", json!("DISMISSED"))]), 1, "had the approval dismissed"),
        (json!([with("authorAssociation", json!("NONE"))]), 1, "is not shown as able to write"),
        (json!([with("submittedAt", json!("2027-01-01T12:00:00Z"))]), 1, "after the merge"),
        (json!([approval("bo", &scratch.git("rev-parse topic^"))]), 1, "before it was edited"),
        (json!([with("commit", Value::Null)]), 3, "the export cannot tell"),
    ] {
        export(&scratch, &[first.clone(), pull(2, &head, &merged, reviews)]);
        scratch.run("check --dry-run").exits(code).says(words);
    }
}

#[test]
fn merging_the_base_in_is_no_edit_unless_the_merge_edits() {
    for (inside_merge, code) in [("true", 0), ("echo x > smuggled; git add smuggled", 1)] {
        let scratch = reviewed();
        let (first, approved) = branch(&scratch);
        let script = format!("git switch topic; git merge --no-commit main; {inside_merge}; git commit --no-edit");
        scratch.sh(&format!("{script}; git switch main")).ok();
        let head = scratch.git("rev-parse topic");
        export(&scratch, &[first, pull(2, &head, &merge(&scratch, "squash"), json!([approval("bo", &approved)]))]);
        scratch.run("check").exits(code);
    }
}

#[test]
fn a_missing_or_broken_export_is_never_a_pass() {
    let scratch = reviewed();
    edit(&scratch, "pushed");
    scratch.tests("a b");
    for (text, words) in
        [("[{\"number\": 1", "reviews.json"), ("{\"message\": \"Bad credentials\"}", "no list of pull requests")]
    {
        scratch.write("reports/reviews.json", text);
        scratch.run("check --dry-run").exits(3).says(words);
    }
    scratch.remove("reports/reviews.json");
    scratch.run("check --dry-run").exits(3).says("reports/reviews.json");
}

#[test]
fn on_gitlab_an_approval_counts_if_nothing_was_pushed_after_it() {
    let scratch = reviewed();
    let (first, head) = branch(&scratch);
    let (merged, earlier) = (merge(&scratch, "squash"), scratch.git("rev-parse topic^"));
    for (approved_at, code) in [("2027-01-01T10:30:00.000Z", 0), ("2027-01-01T09:30:00.000Z", 1)] {
        let request = json!({ "iid": 2, "state": "merged", "sha": head, "merge_commit_sha": null, "squash_commit_sha": merged,
            "author": { "username": "ann" }, "approved_by": [{ "user": { "username": "bo" }, "approved_at": approved_at }],
            "versions": [{ "head_commit_sha": head, "created_at": "2027-01-01T10:00:00.000Z" },
                { "head_commit_sha": earlier, "created_at": "2027-01-01T09:00:00.000Z" }] });
        export(&scratch, &[first.clone(), request]);
        scratch.run("check --dry-run").exits(code);
    }
}

#[test]
fn a_ticket_may_stand_in_the_message_the_title_or_the_branch() {
    let scratch = with_changes(json!({ "tickets": ["SHOP"] }));
    scratch.git("commit --allow-empty --message Fix(shop-1)");
    let head = edit(&scratch, "plain");
    for (key, text, code) in [("title", "SHOP-2: pay", 0), ("headRefName", "shop-2-pay", 0), ("title", "CART-2", 1)] {
        let mut own = pull(1, &head, &head, json!([]));
        own[key] = json!(text);
        export(&scratch, &[own]);
        scratch.run("check --dry-run").exits(code);
    }
}

#[test]
fn a_bot_is_exempt_only_in_its_own_pull_requests_and_paths() {
    for (opener, path, code) in
        [("app/dependabot", "deps.lock", 0), ("app/dependabot", "main.c", 1), ("ann", "deps.lock", 1)]
    {
        let exempt = json!([{ "author": "dependabot[bot]", "paths": ["*.lock"] }]);
        let scratch = with_changes(json!({ "minReviewers": 1, "exempt": exempt }));
        scratch.sh("git config user.name 'dependabot[bot]'; git switch --create topic").ok();
        let head = edit(&scratch, path);
        scratch.git("switch main");
        let mut own = pull(1, &head, &merge(&scratch, "merge"), json!([]));
        own["author"]["login"] = json!(opener);
        export(&scratch, &[own]);
        scratch.run("check").exits(code);
    }
}

#[test]
fn loosening_takes_a_signature_and_tightening_does_not() {
    let scratch = with_changes(json!({ "minReviewers": 2 }));
    for (changes, status) in [
        (json!({ "minReviewers": 3, "tickets": ["SHOP"] }), "met"),
        (json!({ "minReviewers": 1 }), "not-met"),
        (json!({ "minReviewers": 2, "exempt": [{ "author": "ann", "paths": ["src/**"] }] }), "not-met"),
    ] {
        scratch.set("changes", changes);
        scratch.advance();
        assert_gate(&scratch.decision("--dry-run"), "criteria-unchanged", status);
    }
}

fn with_direct_push() -> (Scratch, String) {
    let scratch = reviewed();
    let pushed = edit(&scratch, "pushed");
    let (first, head) = branch(&scratch);
    export(&scratch, &[first, pull(2, &head, &merge(&scratch, "squash"), json!([approval("bo", &head)]))]);
    scratch.run("check").exits(1);
    (scratch, pushed)
}

#[test]
fn an_auditor_gets_a_row_for_each_change_with_its_exception() {
    let (scratch, pushed) = with_direct_push();
    scratch.sign("override", "qa").ok();
    scratch.run("tag v2").ok();
    let table = scratch.run("verify --all --changes --format csv").ok().stdout;
    let rows: Vec<_> = table.lines().skip(1).collect();
    assert_eq!(rows.len(), 3, "{table}");
    assert!(rows[0].ends_with(",Dev <dev@example.com>,2,bo,,,squashed"), "{table}");
    assert!(rows[2].starts_with(&format!("v2,{pushed},")) && rows[2].contains("not reviewed"), "{table}");
    assert!(rows[2].contains(&format!("overridden by qa: {REASON}")), "{table}");
    scratch.run("verify v1 --changes").ok().says("a first release has nothing to compare with");
    scratch.run("report v2").ok().says("3 changes since v1").says("#2").says("bo");
}

#[test]
fn a_record_that_leaves_a_change_out_fails_the_audit_of_changes() {
    let (scratch, pushed) = with_direct_push();
    let honest = scratch.note("HEAD").remove(0);
    let repo = Repo::discover(&scratch.dir).unwrap().unwrap();
    let digest = serde_json::from_value(statement(&honest)["predicate"]["facts"].take()).unwrap();
    let mut inputs: Inputs = store::read_facts(&repo, digest).unwrap();
    std::sync::Arc::make_mut(&mut inputs.facts)
        .changes
        .commits
        .retain(|commit| commit.id != pushed.parse::<gix::ObjectId>().unwrap());
    let blob = store::Blob::write(&repo, &release_gate::record::facts::encode(&inputs).unwrap()).unwrap();
    let flattering = blob.digest;
    store::file_blobs(&repo, FACTS, &[blob]).unwrap();
    let forged = scratch.forge(&honest, "ci", |statement| {
        claim_go(statement);
        statement["predicate"]["facts"] = json!(flattering);
        statement["predicate"]["blocking"] = json!({});
        statement["predicate"]["summary"]["changes"]["commits"] = json!(2);
    });
    for object in ["HEAD", "HEAD^{tree}"] {
        scratch.set_note(object, std::slice::from_ref(&forged));
    }
    scratch.run("tag v2").ok();
    scratch.run("verify v2 --changes").exits(1).says(&format!("the record left out {}", &pushed[..10]));
}
