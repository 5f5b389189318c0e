//! Repositories, criteria and checks that the tests of several subjects share.

use serde_json::Value;

use crate::support::*;

pub fn guarded() -> (Scratch, Scratch) {
    let scratch = Scratch::released();
    let server = scratch.server();
    scratch.publish();
    server.run("hooks install --server").ok().says(&scratch.git("rev-parse v1^{commit}"));
    (scratch, server)
}

pub fn published() -> Scratch {
    let scratch = Scratch::released();
    scratch.server();
    scratch.publish();
    scratch
}

pub fn synced_clone(scratch: &Scratch, name: &str) -> Scratch {
    let clone = scratch.fresh_clone(name);
    clone.run("sync --fetch").ok();
    clone.git(&format!("config releaseGate.key {}", scratch.key("ci")));
    clone
}

pub fn records(scratch: &Scratch) -> Vec<String> {
    let log = scratch.run("log --format json").ok().json();
    let mut ids: Vec<_> =
        log["records"].as_array().unwrap().iter().map(|record| record["record"].to_string()).collect();
    ids.sort();
    ids
}

pub fn edit(scratch: &Scratch, key: &str, value: serde_json::Value, tests: &str) {
    scratch.set(key, value);
    scratch.commit();
    scratch.tests(tests);
}

/// v2 replaces `ci` and `qa` with `ci2` and `qa2`.
pub fn rotated() -> Scratch {
    let scratch = Scratch::released();
    scratch.rotate("", "2");
    scratch.release("v2");
    scratch
}

/// What one gate makes of these files, outside git.
pub fn judged(criteria: Value, files: &[(&str, &str)], gate_id: &str) -> Value {
    let scratch = Scratch::folder();
    scratch.criteria(&criteria);
    files.iter().for_each(|(path, text)| scratch.write(path, text));
    gate(&scratch.decision(""), gate_id)["status"].clone()
}

#[track_caller]
pub fn assert_now(scratch: &Scratch, id: &str, status: &str) {
    assert_gate(&scratch.decision("--dry-run"), id, status);
}

pub fn criteria_with(edit: impl FnOnce(&mut Value)) -> Value {
    let mut criteria = basic_criteria();
    edit(&mut criteria);
    criteria
}
