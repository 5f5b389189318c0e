//! Which tags are releases, which are pre-releases, and which only float.

use serde_json::{Value, json};

use crate::support::*;

fn with_tags(tags: &str) -> Scratch {
    let scratch = Scratch::repository();
    for tag in tags.split(' ') {
        scratch.advance();
        scratch.git(&format!("tag {tag}"));
    }
    scratch
}

#[test]
fn init_takes_the_pattern_from_the_tags() {
    for (tags, pattern) in
        [("8.1 8.2.0 docs-1.0 8.2.1", "[0-9]*"), ("shop-1.0 build-7", "shop-[0-9]*"), ("1.0 v1.1", "{[0-9]*,v[0-9]*}")]
    {
        let scratch = with_tags(tags);
        scratch.run("init").ok().says(&format!("Set `release.tags` to {pattern}, after the tags that exist"));
        assert_eq!(serde_json::from_str::<Value>(&scratch.read(CRITERIA)).unwrap()["release"]["tags"], pattern);
        scratch.advance();
        scratch.run("check").ok().says(", since ").lacks("first release");
    }
}

#[test]
fn a_first_release_names_the_tags_that_the_pattern_misses() {
    let scratch = with_tags("8.2.0 8.2.1 build-7").adopt(&basic_criteria());
    scratch.run("check").ok().says("misses tags that look like versions: 8.2.1, 8.2.0.");
    scratch.run("tag v9.0").ok();
    scratch.run("verify --all").ok().says("Not audited: 8.2.1, 8.2.0.");
    Scratch::adopted().run("check").ok().lacks("misses tags");
}

#[test]
fn an_approved_pattern_holds_for_that_very_release() {
    let scratch = with_tags("8.2.1").adopt(&basic_criteria());
    scratch.run("check").ok();
    scratch.set("release.tags", json!("[0-9]*"));
    scratch.advance();
    scratch.run("check").exits(3);
    scratch.run("tag 8.3.0").refuses("name-mismatch");
    scratch.sign("approve", "qa").ok().says("did not measure the changes since 8.2.1");
    scratch.run("check").ok().says("since 8.2.1");
    scratch.run("tag 8.3.0").ok();
    scratch.advance();
    scratch.run("check").ok().says("since 8.3.0");
    scratch.run("tag 8.4.0").ok();
    scratch.run("verify --all").ok().says("2 releases verified");
}

/// A guarded server and a guarded clone, with the release v1.4.0.
fn guarded(criteria: &Value) -> Scratch {
    let scratch = Scratch::repository().adopt(criteria);
    scratch.release("v1.4.0");
    let server = scratch.server();
    scratch.publish();
    server.run("hooks install --server").ok();
    scratch.run("hooks install").ok();
    scratch
}

/// Points the tag at a commit. The hook on `git tag`, the one on `git push` and the server must agree.
#[track_caller]
fn assert_move(scratch: &Scratch, tag: &str, to: &str, refusal: Option<&str>) {
    let old = scratch.try_git(&format!("rev-parse --verify refs/tags/{tag}"));
    let expect = |output: Output| {
        drop(match refusal {
            Some(code) => output.refuses(code),
            None => output.ok(),
        })
    };
    expect(scratch.try_git(&format!("tag --force {tag} {to}")));
    scratch.git(&format!("-c core.hooksPath=/dev/null tag --force {tag} {to}"));
    expect(scratch.try_git(&format!("push --dry-run --force origin {tag}")));
    expect(scratch.try_git(&format!("push --no-verify --force origin {tag}")));
    if refusal.is_some() {
        let undo = if old.code == 0 { format!("--force {tag} {}", old.stdout) } else { format!("--delete {tag}") };
        scratch.git(&format!("-c core.hooksPath=/dev/null tag {undo}"));
    }
}

fn with_no_go(criteria: &Value) -> Scratch {
    let scratch = guarded(criteria);
    scratch.advance();
    scratch.tests("!a");
    scratch.run("check").exits(1);
    scratch.publish();
    scratch
}

#[test]
fn only_the_usual_pre_releases_are_exempt() {
    let scratch = with_no_go(&basic_criteria());
    for tag in ["v1.5.0-hotfix", "v1.5.0-1", "v1.5.0-jre"] {
        assert_move(&scratch, tag, "HEAD", Some("no-go"));
    }
    for tag in ["v1.5.0a1", "v1.5.0b2", "v1.5.0.M1", "v1.5.0-rc.1"] {
        assert_move(&scratch, tag, "HEAD", None);
    }
    scratch.run("verify --all").ok();
}

#[test]
fn the_anchor_may_state_its_own_pre_releases() {
    let mut criteria = basic_criteria();
    criteria["release"] = json!({ "preReleases": ["qa"] });
    let scratch = with_no_go(&criteria);
    assert_move(&scratch, "v1.5.0-qa1", "HEAD", None);
    assert_move(&scratch, "v1.5.0-rc1", "HEAD", Some("no-go"));
    scratch.set("release.preReleases", json!(["hotfix"]));
    scratch.advance();
    scratch.run("check").exits(3).says("`release.preReleases`");
    scratch.publish();
    assert_move(&scratch, "v1.5.0-hotfix", "HEAD", Some("lacks-approval"));
}

fn release(scratch: &Scratch, tag: &str) {
    scratch.advance();
    scratch.release(tag);
    scratch.publish();
}

#[test]
fn a_floating_tag_moves_between_longer_releases() {
    let scratch = guarded(&basic_criteria());
    assert_move(&scratch, "v1", "v1.4.0", None);
    assert_move(&scratch, "v1.4", "v1.4.0", None);
    let other = scratch.fresh_clone("other");
    release(&scratch, "v1.40.0");
    assert_move(&scratch, "v1.4", "v1.40.0", Some("floats-over-nothing"));
    assert_move(&scratch, "v1", "v1.40.0", None);
    other.run("sync").ok().lacks("another commit");

    scratch.advance();
    scratch.run("check").ok().says("since v1.40.0");
    scratch.publish();
    assert_move(&scratch, "v1", "HEAD", Some("floats-over-nothing"));
    assert_move(&scratch, "v1.40", "HEAD", Some("floats-over-nothing"));
    scratch.run("verify --all").ok().says("2 releases verified");
    scratch.run("verify v1").ok().says("VERIFIED: v1.40.0");
}

#[test]
fn a_floating_tag_may_leave_a_withdrawn_release_and_not_return() {
    let scratch = guarded(&basic_criteria());
    release(&scratch, "v1.5.0");
    assert_move(&scratch, "v1", "v1.5.0", None);
    scratch.sign("withdraw v1.5.0", "qa").ok();
    scratch.run("sync").ok();
    assert_move(&scratch, "v1", "v1.4.0", None);
    assert_move(&scratch, "v1", "v1.5.0", Some("withdrawn"));
}

#[test]
fn a_real_release_never_floats() {
    let scratch = guarded(&basic_criteria());
    release(&scratch, "v1.5");
    scratch.run("tag v1.5.0").ok();
    release(&scratch, "v1.5.1");
    assert_move(&scratch, "v1.5", "v1.5.1", Some("tag-moved"));
    scratch.advance();
    scratch.run("check").ok();
    scratch.git("tag v1.6");
    release(&scratch, "v1.6.1");
    assert_move(&scratch, "v1.6", "v1.6.1", Some("tag-moved"));
    scratch.run("verify --all").ok().says("6 releases verified");
}
