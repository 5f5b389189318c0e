//! A freeze holds in every clone and on every branch.

use serde_json::json;

use crate::deployments::environments::{service, service_with};
use crate::support::fixtures::synced_clone;
use crate::support::*;

#[test]
fn a_freeze_of_one_environment_stops_only_that_and_ends() {
    let scratch = service();
    let approver = synced_clone(&scratch, "approver");
    approver.sign("freeze stageing --until 2999-01-01", "qa").refuses("no-environment");
    approver.sign("freeze staging --until 2020-01-01", "qa").exits(2).says("has passed");
    approver.sign("freeze staging --until 2999-01-01", "ci").refuses("lacks-role");
    approver.sign("freeze staging --until 2999/01/01", "qa").ok().says("2999-01-01 23:59:59 UTC");
    approver.run("sync").ok();
    scratch.deploy("v2 --to staging").exits(1).refuses("frozen").says(REASON.trim_end_matches('.'));
    scratch.deploy("v2 --to dev").ok();
    scratch.run("deployed").ok().says("staging is frozen until");
    scratch.advance();
    scratch.release("v3");
    scratch.sign("freeze --lift", "qa").exits(1).says("no freeze of everything");
    scratch.sign("freeze staging --lift", "qa").ok();
    scratch.deploy("v2 --to staging").ok();

    let soon = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(5);
    scratch.sign(&format!("freeze staging --until {soon}"), "qa").ok();
    std::thread::sleep(std::time::Duration::from_secs(5));
    scratch.deploy("v1 --to staging").ok();
}

#[test]
fn a_freeze_of_everything_stops_releases_on_any_branch_and_leaves_the_old_ones() {
    let scratch = service();
    let late = synced_clone(&scratch, "late");
    late.advance();
    late.release("v3");
    scratch.sign("freeze --until 2999-01-01", "qa").ok();
    scratch.run("sync").ok();
    late.run("sync").exits(1).refuses("frozen");
    scratch.git("checkout -b fix v1");
    scratch.advance();
    scratch.run("check").says("frozen");
    scratch.cannot_release("v1.1", "frozen");
    scratch.sh("git push origin fix; release-gate sync; git tag v1.1; git push origin v1.1").refuses("frozen");
    scratch.git("tag --delete v1.1");
    scratch.run("verify --all").ok();
    scratch.deploy("v2 --to staging").refuses("frozen");
    scratch.sign("freeze --lift", "qa").ok();
    scratch.run("tag v1.1").ok();
}

#[test]
fn it_takes_a_quorum_to_lift_or_override_and_an_override_answers_only_what_it_saw() {
    let scratch = service_with(json!({}), json!({ "required": 2 }));
    let freeze = || drop(scratch.sign("freeze production --until 2999-01-01", "qa").ok());
    let both = |action: &str| {
        scratch.sign(action, "qa").ok();
        scratch.sign(action, "qa").ok();
        scratch.deploy("v2 --to production --dry-run").refuses("frozen");
        scratch.sign(action, "lee").ok();
        scratch.deploy("v2 --to production --dry-run").ok();
    };
    freeze();
    both("override v2 --to production");
    freeze();
    scratch.deploy("v2 --to production").refuses("frozen");
    both("freeze production --lift");
}

#[test]
fn a_deployment_stops_to_say_that_a_pending_freeze_was_dropped() {
    let scratch = service();
    let laptop = synced_clone(&scratch, "laptop");
    laptop.sign("freeze staging --until 2999-01-01", "lee").ok();
    scratch.run("signers remove lee").ok();
    scratch.commit();
    scratch.sign("approve", "qa").ok();
    scratch.publish();
    laptop.deploy("v2 --to staging").exits(1).says("freeze").says("was dropped").refuses("not-admitted");
    laptop.deploy("v2 --to staging").ok();
}
