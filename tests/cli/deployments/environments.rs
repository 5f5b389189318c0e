//! From a tag to production.

use rayon::prelude::*;
use serde_json::{Value, json};

use crate::support::fixtures::synced_clone;
use crate::support::*;

/// Has v1 and v2 on a guarded server. `ops` may deploy, and `lee` may approve too.
pub fn service_with(production: Value, approvals: Value) -> Scratch {
    let mut criteria = basic_criteria();
    criteria["environments"] = json!({ "dev": { "commits": true }, "staging": {}, "production": production });
    criteria["approvals"] = approvals;
    let scratch = Scratch::repository();
    scratch.criteria(&criteria);
    for (name, roles) in [("ops", "deploy"), ("lee", "approve,override"), ("forge", "delegate")] {
        scratch.add_signer(name, roles);
    }
    let scratch = scratch.adopt(&criteria);
    scratch.release("v1");
    scratch.advance();
    scratch.release("v2");
    scratch.server().run("hooks install --server").ok();
    scratch.publish();
    scratch
}

pub fn service() -> Scratch {
    service_with(json!({ "after": ["staging"], "approvals": 1 }), json!({}))
}

impl Scratch {
    pub fn deploy(&self, arguments: &str) -> Output {
        self.run(&format!("deploy --key {} {arguments}", self.key("ops")))
    }

    pub fn ship(&self, tag: &str) {
        self.deploy(&format!("{tag} --to staging")).ok();
        self.sign(&format!("approve {tag} --to production"), "qa").ok();
        self.deploy(&format!("{tag} --to production")).ok();
    }

    fn running(&self, arguments: &str) -> Value {
        self.run(&format!("deployed {arguments} --format json")).json()["environments"][0]["running"]["tag"].take()
    }
}

#[test]
fn a_release_goes_through_each_step_and_any_clone_sees_who_let_it_in() {
    let scratch = service();
    scratch.deploy("v2 --to production").exits(1).refuses("missing-step").says("deploy v2 --to staging");
    scratch.deploy("v2 --to staging --dry-run").ok().says("may go to staging");
    scratch.deploy("v2 --to production").refuses("missing-step");
    scratch.deploy("v2 --to Staging").ok();
    scratch.deploy("v2 --to production -- touch ran").exits(3).says("approve v2 --to production");
    assert!(!scratch.dir.join("ran").exists());
    scratch.sign("approve v2 --to production", "qa").ok();
    scratch.deploy("v2 --to production -- touch ran").ok();
    assert!(scratch.dir.join("ran").exists());

    let auditor = synced_clone(&scratch, "auditor");
    auditor.run("deployed production").ok().says("production: v2, since").says("approved by qa");
    assert_eq!(auditor.running("production --at 2020-01-01"), Value::Null);
    let table = auditor.run("verify --all --env production --format csv").ok();
    assert_eq!(table.says(",succeeded,yes,ops,approved by qa,").stdout.lines().count(), 2);
    auditor.run("verify --all --env production --to 2020-01-01").ok().says("0 deployments");
    auditor.run("verify --all --env prod").exits(2).refuses("no-environment");
    auditor.run("log --format html").ok().says("<h2>Deployments</h2>").says("approved by qa");
}

#[test]
fn an_approval_counts_for_one_release_in_one_place_while_its_key_does() {
    let scratch = service();
    ["v1", "v2"].iter().for_each(|tag| drop(scratch.deploy(&format!("{tag} --to staging")).ok()));
    for other in ["approve v2 --to staging", "approve v1 --to production", "approve v2"] {
        scratch.sign(other, "qa").ok();
        scratch.deploy("v2 --to production").exits(3);
    }
    scratch.sign("approve v2 --to production", "ops").refuses("lacks-role");
    scratch.sign("approve v2 --to production --for lee", "forge").ok();
    scratch.deploy("v2 --to production --dry-run").ok().says("lee (through forge)");
    scratch.run("deploy v2 --to production").refuses("lacks-role").says("`deploy`");
    scratch.run("signers remove lee").ok();
    scratch.commit();
    scratch.sign("approve", "qa").ok();
    scratch.deploy("v2 --to production").exits(3);
}

#[test]
fn no_branch_drops_or_adds_an_environment() {
    let scratch = service();
    for (environments, words) in [
        (json!({ "dev": { "commits": true }, "staging": {}, "production": {} }), "environments.production.after"),
        (json!({ "qa": {} }), "environments.qa"),
    ] {
        scratch.set("environments", environments);
        scratch.advance();
        scratch.run("check").exits(3).says(words);
        scratch.deploy("v2 --to production").refuses("missing-step");
        scratch.deploy("v2 --to qa").refuses("no-environment");
    }
    scratch.sign("approve", "qa").ok();
    scratch.git("push origin main");
    scratch.deploy("v2 --to qa").ok();
}

#[test]
fn a_slip_in_the_environments_is_named() {
    let scratch = Scratch::adopted();
    for (environments, words) in [
        (json!({ "a": { "after": ["stage"] } }), "names no environment"),
        (json!({ "a": { "after": ["b"] }, "b": { "after": ["a"] } }), "in a circle"),
        (json!({ "a": { "minHours": 1 } }), "lists nothing"),
        (json!({ "a": {}, "A": {} }), "letter case"),
        (json!({ "a": { "approvals": 2 } }), "can give only 1"),
    ] {
        scratch.set("environments", environments);
        scratch.advance();
        scratch.run("check").exits(2).says("criteria.json").says(words);
    }
}

#[test]
fn only_a_success_that_lasted_is_a_step() {
    let scratch = service_with(json!({ "after": ["staging"], "minHours": 0.001 }), json!({}));
    scratch.deploy("v2 --to staging -- false").exits(1).says("failed, and is recorded so");
    scratch
        .sh(&format!("release-gate deploy v2 --to staging --key {} -- sh -c 'kill -9 $PPID'", scratch.key("ops")))
        .fails();
    let other = synced_clone(&scratch, "other");
    other.run("deployed staging").ok().says(": failed").says("started, and not heard from");
    other.deploy("v2 --to production").refuses("missing-step").says("has not run in staging");
    scratch.deploy("v1 --to staging").ok();
    std::thread::sleep(std::time::Duration::from_secs(4));
    scratch.deploy("v1 --to production").ok();

    let scratch = service_with(json!({ "after": ["staging"], "minHours": 4 }), json!({}));
    scratch.deploy("v2 --to staging").ok();
    scratch.deploy("v2 --to production").refuses("missing-step").says("`minHours` asks for 4 hours");
}

#[test]
fn an_override_is_good_for_one_deployment() {
    let scratch = service();
    scratch.sign("override v2 --to staging", "qa").exits(1).says("no freeze and no missing step");
    scratch.sign("override v2 --to production", "qa").ok().says("has not run in staging");
    scratch.deploy("v2 --to production -- false").exits(1).says("overridden, although");
    scratch.deploy("v2 --to production").refuses("missing-step");
    scratch.run("verify --all --env production").ok().says("overridden: v2");
}

#[test]
fn going_back_needs_nobody_and_withdrawn_code_goes_nowhere() {
    let scratch = service();
    scratch.ship("v1");
    scratch.ship("v2");
    let approver = synced_clone(&scratch, "approver");
    approver.sign("withdraw v2", "qa").ok().says("still running in production, staging");
    approver.sign("freeze --until 2999-01-01", "qa").ok();
    approver.run("sync").ok();
    approver.run("deployed").exits(1).says("WITHDRAWN");
    scratch.deploy("v2 --to production").refuses("withdrawn");
    scratch.deploy("v1 --to production").ok().says("it had run there before");
    assert_eq!(scratch.running("production"), "v1");
    scratch.run("deployed production").ok();
    scratch.run("deployed").exits(1);
}

#[test]
fn a_commit_goes_only_where_commits_do_and_only_from_the_default_branch() {
    let scratch = service();
    let commit = scratch.advance();
    scratch.deploy("HEAD --to dev").refuses("no-decision");
    scratch.run("check").ok();
    scratch.git("push origin HEAD:refs/heads/side");
    scratch.deploy("HEAD --to dev").refuses("not-on-default-branch");
    scratch.git("push origin main");
    scratch.deploy("HEAD --to staging").refuses("not-a-release");
    scratch.deploy("HEAD --to dev").ok();
    scratch.advance();
    scratch.tests("a !b");
    scratch.run("check").exits(1);
    scratch.git("push origin main");
    scratch.deploy("HEAD --to dev").refuses("no-go");
    synced_clone(&scratch, "auditor").run("verify --all --env dev").ok().says(&commit[..10]);
    scratch.sign(&format!("withdraw {commit}"), "qa").ok().says("still running in dev");
    scratch.deploy(&format!("{commit} --to dev")).refuses("withdrawn");
}

#[test]
fn a_job_with_no_history_deploys_and_its_command_never_sees_the_key() {
    let scratch = service();
    scratch.git("push origin HEAD:refs/heads/other");
    let job = scratch.beside("job");
    job.git(&format!("clone --depth 1 --no-tags file://{}/server.git .", job.home.display()));
    let mut deploy = job.gate("deploy v1 --to staging -- env");
    Output::of(deploy.env("RELEASE_GATE_KEY", job.read("../ops.key"))).ok().says("HOME=").lacks("RELEASE_GATE_KEY");
    assert_eq!(job.git("rev-list --count v1"), "1");
    assert_eq!(synced_clone(&scratch, "auditor").running("staging"), "v1");
}

#[test]
fn a_tag_that_the_remote_lacks_or_that_was_made_by_hand_on_bad_code_goes_nowhere() {
    let scratch = service();
    scratch.advance();
    scratch.release("v3");
    scratch.deploy("v3 --to staging").exits(2).says("the remote has no tag v3");
    scratch.advance();
    scratch.sh("git tag v4; rm ../server.git/hooks/pre-receive; git push origin main v3 v4").ok();
    scratch.deploy("v4 --to staging").refuses("no-decision");
    scratch.deploy("v3 --to staging").ok();
}

#[test]
fn jobs_that_race_are_put_in_one_order() {
    let scratch = service();
    let jobs: Vec<_> = (0..4).map(|index| synced_clone(&scratch, &format!("job-{index}"))).collect();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.len()).build().unwrap();
    pool.install(|| jobs.par_iter().for_each(|job| drop(job.deploy("v2 --to staging -- true").ok())));
    let audit = synced_clone(&scratch, "auditor").run("verify --all --env staging").ok().says("4 deployments");
    assert_eq!(audit.stdout.matches("succeeded").count(), 4);
}

#[test]
fn a_remote_that_takes_no_entry_leaves_nothing_to_be_sent_later() {
    let scratch = service();
    scratch.sh("mv ../server.git/hooks/pre-receive ../hook; ln -s /bin/false ../server.git/hooks/pre-receive").ok();
    scratch.deploy("v2 --to staging -- touch ran").exits(2).says("Nothing was deployed");
    scratch.sh("test ! -e ran; mv ../hook ../server.git/hooks/pre-receive").ok();
    scratch.run("sync").ok();
    scratch.run("verify --all --env staging").ok().says("0 deployments");
}

#[test]
fn offline_takes_a_reason_and_the_audit_shows_what_was_missed() {
    let scratch = service();
    let approver = synced_clone(&scratch, "approver");
    approver.sign("withdraw v2", "qa").ok();
    approver.run("sync").ok();
    scratch.sh("mv ../server.git ../gone.git").ok();
    scratch.deploy("v1 --to staging").exits(2).says("--offline");
    let offline = |arguments: &str| {
        let mut command = scratch.gate(&format!("deploy --key {} {arguments}", scratch.key("ops")));
        Output::of(command.args(["--offline", "The forge is down.", "--", "true"]))
    };
    offline("v1 --to production").refuses("missing-step");
    offline("v1 --to staging").ok();
    offline("v2 --to staging").ok();
    scratch.sh("mv ../gone.git ../server.git").ok();
    scratch.run("sync").ok();
    approver.run("sync").ok();
    approver
        .run("verify --all --env staging")
        .exits(1)
        .says("NOT ALLOWED: v2; offline: v1, v2")
        .says("The forge is down");
    approver.run("deployed staging").exits(1);
}

#[test]
fn an_author_does_not_approve_his_own_release_for_an_environment() {
    let scratch = service();
    scratch.set("approvals.notAuthors", json!(true));
    let mut file: Value = serde_json::from_str(&scratch.read(".release-gate/signers.json")).unwrap();
    for signer in file["signers"].as_array_mut().unwrap() {
        signer["emails"] = json!([if signer["name"] == "lee" { "dev@example.com" } else { "other@example.com" }]);
    }
    scratch.write(".release-gate/signers.json", file.to_string());
    scratch.deploy("v2 --to staging").ok();
    scratch.sign("approve v2 --to production", "lee").ok();
    scratch.commit();
    scratch.sign("approve HEAD", "qa").ok();
    scratch.publish();
    scratch.sign("approve v2 --to production", "lee").refuses("signer-is-author");
    let job = scratch.beside("job");
    job.git(&format!("clone --depth 1 file://{}/server.git .", job.home.display()));
    job.deploy("v2 --to production").exits(3).says("Ask qa to");
    scratch.ship("v2");
}

#[test]
fn a_clone_that_has_not_synced_does_not_say_that_nothing_was_deployed() {
    let scratch = service();
    scratch.ship("v2");
    let clone = scratch.fresh_clone("manager");
    for command in ["deployed", "verify --all --env production"] {
        clone.run(command).exits(2).says("this clone has no ledger").says("sync --fetch");
    }
    clone.run("sync --fetch").ok();
    clone.run("deployed").ok().says("production: v2");
}

#[test]
fn deployed_says_when_what_runs_was_released_by_override() {
    let scratch = service();
    scratch.deploy("v2 --to staging").ok();
    scratch.run("deployed").ok().lacks("released by override");
    scratch.advance();
    scratch.tests("a !b");
    scratch.run("check").exits(1);
    scratch.sign("override", "qa").ok();
    scratch.run("tag v3 --push").ok();
    scratch.deploy("v3 --to staging").ok();
    scratch.run("deployed").ok().says("released by override");
}
