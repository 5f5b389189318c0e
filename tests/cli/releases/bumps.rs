//! A version bump inherits the decision of the commit before it, and nothing else does.

use serde_json::{Value, json};

use crate::support::*;

fn criteria() -> Value {
    json!({
        "release": { "bump": ["package.json", "CHANGELOG.md"] },
        "inputs": { "junit": ["reports/*.xml"] }, "tests": { "minPassRate": 100 }, "baseline": { "maxMissingShare": 0 },
    })
}

fn write_version(scratch: &Scratch, version: &str, pad: &str) {
    let manifest = json!({ "name": "shop", "version": version, "dependencies": { "pad": pad } });
    scratch.write("package.json", format!("{manifest:#}\n"));
}

fn bump(scratch: &Scratch, version: &str) -> String {
    write_version(scratch, version, "1.0.0");
    scratch.write("CHANGELOG.md", format!("# {version}\n"));
    scratch.commit()
}

fn adopted(criteria: &Value) -> Scratch {
    let scratch = Scratch::repository();
    write_version(&scratch, "1.0.0", "1.0.0");
    scratch.adopt(criteria)
}

/// Has the release v1.0.0, and one commit after it whose tests pass.
fn released() -> Scratch {
    let scratch = adopted(&criteria());
    scratch.release("v1.0.0");
    scratch.advance();
    scratch
}

/// As `released`, with a go on that commit.
fn checked() -> Scratch {
    let scratch = released();
    scratch.run("check").ok();
    scratch
}

#[test]
fn a_bump_is_tagged_by_hand_pushed_and_audited() {
    let scratch = checked();
    let (server, decided) = (scratch.server(), scratch.git("rev-parse HEAD"));
    scratch.publish();
    server.run("hooks install --server").ok();
    scratch.run("hooks install").ok();
    bump(&scratch, "1.1.0");
    scratch.run("status").ok();
    scratch.git("tag v1.1.0");
    scratch.publish();
    let clone = scratch.fresh_clone("auditor");
    clone.run("sync --fetch").ok();
    clone.run("verify --all --explain").ok().says("2 releases verified").says("package.json: 1.0.0 to 1.1.0");
    assert_eq!(clone.audit("v1.1.0")["bump"]["of"], decided);
    clone.run("log").ok().says(&format!("{}, v1.1.0", &decided[..10]));

    scratch.advance();
    scratch.tests("a");
    scratch.run("check").exits(1).says("since v1.1.0").says("1 of the 2 tests in v1.1.0").says("Changed  3 files");
}

#[test]
fn the_first_release_may_be_a_bump() {
    let scratch = adopted(&criteria());
    scratch.run("check").ok();
    bump(&scratch, "1.1.0");
    scratch.tag_without_key("v1.1.0").ok().says("as a version bump of");
    scratch.advance();
    scratch.run("check").ok();
    bump(&scratch, "1.2.0");
    scratch.run("tag v1.2.0").ok().says("Entered it in the ledger");
    scratch.run("verify --all").ok().says("2 releases verified");
}

#[test]
fn without_the_key_nothing_is_inherited() {
    let scratch = adopted(&basic_criteria());
    scratch.run("check").ok();
    bump(&scratch, "1.1.0");
    scratch.cannot_release("v1.1.0", "not-a-bump");
    scratch.run("status").says("is not in `release.bump`");
}

#[test]
fn anything_more_is_no_bump() {
    type Spoil = fn(&Scratch);
    let cases: [(Spoil, &str); 5] = [
        (|scratch| write_version(scratch, "1.1.0", "1.1.0"), "package.json:5 changes the dependency pad"),
        (|scratch| scratch.write("src/a.py", "other\n"), "src/a.py:1 is not in `release.bump`"),
        (|scratch| scratch.set("release.bump", json!(["**/package.json"])), "is not in `release.bump`"),
        (|scratch| drop(scratch.sh("chmod +x package.json").ok()), "package.json is new, is gone, or is not"),
        (|scratch| drop(scratch.sh("ln -s src/a.py CHANGELOG.md").ok()), "CHANGELOG.md is new, is gone, or is not"),
    ];
    let scratch = checked();
    for (spoil, words) in cases {
        write_version(&scratch, "1.1.0", "1.0.0");
        spoil(&scratch);
        scratch.commit();
        scratch.run("status").exits(1).says(words);
        scratch.cannot_release("v1.1.0", "not-a-bump");
        scratch.git("reset --hard HEAD~");
    }
}

#[test]
fn a_tag_on_a_false_bump_is_ungated_for_the_next_release() {
    let scratch = checked();
    write_version(&scratch, "1.1.0", "6.6.6");
    scratch.commit();
    scratch.git("tag v1.1.0");
    bump(&scratch, "1.2.0");
    scratch.cannot_release("v1.2.0", "not-a-bump");
    scratch.advance();
    scratch.run("check").exits(3).says("v1.1.0: not a bump");
}

#[test]
fn a_merge_inherits_nothing() {
    let scratch = checked();
    scratch.git("checkout -b version");
    bump(&scratch, "1.1.0");
    scratch.sh("git checkout main; git merge --no-ff -m merge version").ok();
    scratch.cannot_release("v1.1.0", "no-decision");
}

#[test]
fn a_changelog_and_a_version_may_be_two_commits() {
    let scratch = checked();
    scratch.write("CHANGELOG.md", "Soon.\n");
    scratch.commit();
    bump(&scratch, "1.1.0");
    scratch.run("tag v1.1.0").ok();
    scratch.run("verify --all").ok();
}

#[test]
fn sign_offs_are_inherited_and_may_be_given_on_the_bump() {
    let scratch = released();
    scratch.tests("a !b");
    scratch.run("check").exits(1);
    bump(&scratch, "1.1.0");
    scratch.cannot_release("v1.1.0", "no-go");
    scratch.sign("override", "qa").ok().says("Tag it");
    scratch.run("tag v1.1.0").ok().says("released by override");
    scratch.run("verify v1.1.0").ok().says(REASON);
}

#[test]
fn a_decision_is_good_for_one_release() {
    let scratch = checked();
    scratch.git("tag v1.0.1");
    bump(&scratch, "1.1.0");
    scratch.cannot_release("v1.1.0", "parent-released");
    scratch.tests("a b");
    scratch.release("v1.1.0");

    bump(&scratch, "1.2.0");
    scratch.without_tags("v1.1.0", || {
        scratch.server();
        scratch.git("tag v1.2.0");
    });
    scratch.run("verify v1.2.0").refuses("parent-released");
}

#[test]
fn a_later_tag_on_the_parent_does_not_undo_the_bump() {
    let scratch = checked();
    bump(&scratch, "1.1.0");
    scratch.run("tag v1.1.0").ok();
    scratch.run("tag v1.0.0-1 HEAD~").refuses("parent-released");
    scratch.git("tag v1.0.0-1 HEAD~");
    scratch.run("verify v1.1.0").ok();
}

#[test]
fn its_own_decision_comes_first() {
    let scratch = checked();
    let pin =
        format!("Release-Gate-Decision: {}", scratch.run("status --format json").json()["record"].as_str().unwrap());
    bump(&scratch, "1.1.0");
    scratch.tests("a !b");
    scratch.run("check").exits(1);
    scratch.cannot_release("v1.1.0", "no-go");
    scratch.sh(&format!("git tag -m '{pin}' v1.1.0")).ok();
    scratch.run("verify v1.1.0").refuses("no-go");
}

#[test]
fn late_checks_of_a_signed_bump_and_of_its_parent_change_nothing() {
    let scratch = checked();
    scratch.server();
    bump(&scratch, "1.1.0");
    scratch.publish();
    let laptop = scratch.fresh_clone("laptop");
    laptop.run("sync --fetch").ok();
    scratch.run("tag v1.1.0 --push").ok();
    scratch.advance();
    scratch.run("check").ok();
    bump(&scratch, "1.2.0");
    scratch.run("tag v1.2.0 --push").ok();
    for commit in ["main", "main~"] {
        laptop.git(&format!("checkout {commit}"));
        laptop.tests("a !b");
        laptop.check_as("ci").exits(1).says("Recorded");
    }
    laptop.run("sync").ok();
    scratch.run("sync").ok();
    scratch.run("verify --all").ok().says("3 releases verified");
    assert_eq!(scratch.audit("v1.1.0")["laterChecks"].as_array().unwrap().len(), 2);
}

#[test]
fn the_parent_of_a_released_bump_is_not_checked_again() {
    let scratch = checked();
    bump(&scratch, "1.1.0");
    scratch.sh("git tag v1.1.0; git checkout HEAD~").ok();
    scratch.tests("a !b");
    scratch.run("check").exits(1).says("already a verified release");
    scratch.run("verify v1.1.0").ok();
}

#[test]
fn a_withdrawal_of_the_parent_holds_for_the_bump() {
    let scratch = checked();
    bump(&scratch, "1.1.0");
    scratch.sign("withdraw HEAD~", "qa").ok();
    scratch.cannot_release("v1.1.0", "withdrawn");
    scratch.sign("override", "qa").ok();
    scratch.run("tag v1.1.0").ok();
}

#[test]
fn artifacts_do_not_carry_over() {
    let scratch = released();
    scratch.write("reports/shop.tgz", "build");
    scratch.run("check --artifact reports/shop.tgz").ok();
    write_version(&scratch, "1.1.0", "1.0.0");
    scratch.run(&format!("check --artifact reports/shop.tgz --key {}", scratch.key("ci"))).exits(2).says("modified");
    scratch.commit();
    scratch.run("tag v1.1.0").ok();
    assert_eq!(scratch.audit("v1.1.0")["artifacts"], json!([]));
    scratch.run("verify v1.1.0 --artifact reports/shop.tgz").refuses("unknown-artifact");
}

#[test]
fn a_change_of_signers_may_be_released_by_a_bump() {
    let scratch = released();
    scratch.replace_keys("", "2");
    scratch.check_as("ci2").exits(3);
    bump(&scratch, "1.1.0");
    scratch.cannot_release("v1.1.0", "signers-not-approved");
    scratch.sign("approve", "qa").ok();
    scratch.git("tag v1.1.0");
    scratch.advance();
    scratch.check_as("ci").exits(2).refuses("key-removed");
    scratch.check_as("ci2").ok();
    scratch.run("verify --all").ok();

    // The old key cannot displace what the bump inherits.
    let go = scratch.note("HEAD").remove(0);
    bump(&scratch, "1.2.0");
    scratch.tests("!a !b");
    scratch.check_as("ci2").exits(1);
    scratch.set_note("HEAD", &[scratch.forge(&scratch.note("HEAD")[0], "ci", |_| ())]);
    scratch.git("tag v1.2.0");
    assert_eq!(scratch.audit("v1.2.0")["record"], record_id(&go));
    scratch.run("verify v1.2.0").ok();
}

#[test]
fn a_longer_list_takes_a_sign_off() {
    let scratch = adopted(&criteria());
    scratch.release("v1.0.0");
    scratch.set("release.bump", json!(["package.json", "*.md"]));
    scratch.advance();
    scratch.run("check").exits(3);
    scratch.write("NEWS.md", "Other.\n");
    bump(&scratch, "1.1.0");
    scratch.cannot_release("v1.1.0", "not-a-bump");
    scratch.sign("approve HEAD~", "qa").ok();
    scratch.run("tag v1.1.0").ok();

    let scratch = adopted(&criteria());
    scratch.set("release.bump", json!(["src/**"]));
    scratch.run("check").exits(2).says("`release.bump.0` must end in the name of a file");
}

#[test]
fn a_bump_that_is_not_committed_is_left_out_of_the_check() {
    let scratch = released();
    scratch.set_age("reports/junit.xml", 0);
    write_version(&scratch, "1.1.0", "1.1.0");
    scratch.set_age("package.json", -1);
    scratch.run("check").exits(3).says("(preview)").says("no version bump, because package.json:5");
    write_version(&scratch, "1.1.0", "1.0.0");
    scratch.write("CHANGELOG.md", "New.\n");
    scratch.git("add --all");
    scratch.set_age("package.json", -1);
    scratch.run("check").ok().says("Recorded as").says("Commit the bump, and tag that commit.");
    scratch.commit();
    scratch.run("tag v1.1.0").ok();
}

#[test]
fn reports_from_before_a_bump_are_current_unless_the_manifest_changed_too() {
    let pause = || std::thread::sleep(std::time::Duration::from_millis(1100));
    let scratch = released();
    scratch.run("pack reports/../../packed").ok();
    pause();
    bump(&scratch, "1.1.0");
    scratch.run("check --dry-run").ok();
    scratch.run("check --dry-run --pack ../packed").ok();
    write_version(&scratch, "1.1.0", "2.0.0");
    scratch.commit();
    write_version(&scratch, "1.2.0", "2.0.0");
    scratch.run("check --dry-run").exits(3).says("changed after that");
    scratch.run("check --dry-run --pack ../packed").exits(3).says("packed from other code");
}

#[test]
fn the_tag_must_fit_the_manifest() {
    let scratch = checked();
    scratch.run("tag v1.1.0").refuses("version-differs").says("package.json:3 gives the version 1.0.0");
    bump(&scratch, "0.0.0-development");
    scratch.run("tag v1.1.0").ok();
}

#[test]
fn a_decision_is_inherited_through_twenty_bumps_and_no_more() {
    let mut criteria = basic_criteria();
    criteria["release"] = json!({ "bump": ["VERSION"] });
    let scratch = Scratch::repository();
    scratch.write("VERSION", "1.0.0\n");
    let scratch = scratch.adopt(&criteria);
    scratch.run("check").ok();
    scratch.sh("for n in $(seq 21); do echo 1.0.$n > VERSION; git commit -qam bump; done").ok();
    scratch.run("status HEAD~").ok();
    scratch.run("status").refuses("no-decision");
}
