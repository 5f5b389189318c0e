//! Real hooks, called by real git.

use crate::support::fixtures::{guarded, synced_clone};
use crate::support::*;

const BEHIND_THE_HOOK: &str = "-c core.hooksPath=/dev/null";

#[test]
#[cfg(target_os = "linux")]
fn a_plain_tag_is_stopped_until_there_is_a_go() {
    let scratch = Scratch::released();
    scratch.run("hooks install").ok();
    scratch.git("config alias.t tag");
    for command in ["tag v2", "tag -a -m m v2", "t v2", "-C . -c a.b=c tag v2", "update-ref refs/tags/v2 HEAD"] {
        scratch.try_git(command).fails().says("release-gate refuses v2: no decision");
    }
    scratch.run("check").ok();
    scratch.try_git("tag --force v1").fails().says("never moved");
    scratch.git("tag v2");
}

#[test]
fn everything_else_is_left_alone() {
    let scratch = Scratch::released();
    scratch.server();
    let clone = scratch.fresh_clone("clone");
    clone.run("hooks install").ok();
    scratch.advance();
    scratch.git("tag v2");
    scratch.git("push origin main --tags");
    for command in [
        "pull",
        "fetch --tags",
        "tag nightly",
        "tag v3.0-rc1",
        "pack-refs --all",
        "gc",
        "tag --delete v2",
        "push origin nightly v3.0-rc1",
        "clone . ../again",
    ] {
        clone.git(command);
    }
    let other = scratch.beside("other");
    other.sh("git init; git config core.hooksPath ../clone/.git/hooks; git commit --allow-empty -m m; git tag v1").ok();
}

#[test]
fn an_ordinary_commit_never_starts_the_program() {
    let scratch = Scratch::released();
    scratch.run("hooks install").ok();
    scratch.write("../spy", "#!/bin/sh\ntouch ../started\n");
    scratch.sh("chmod +x ../spy").ok();
    scratch.write(
        ".git/hooks/reference-transaction",
        scratch.read(".git/hooks/reference-transaction").replace(PROGRAM, "../spy"),
    );
    scratch.advance();
    assert!(!scratch.home.join("started").exists());
    scratch.git("tag nightly");
    assert!(scratch.home.join("started").exists());
}

#[test]
fn existing_hooks_keep_working_and_are_restored() {
    let scratch = Scratch::released();
    scratch.server();
    let earlier = "#!/usr/bin/env bash\n{ basename \"$0\"; echo \"$1\"; cat; } > ../seen\ntest ! -e ../veto\n";
    scratch.write("../my hooks/pre-push", earlier);
    scratch.sh("chmod +x '../my hooks/pre-push'; git config core.hooksPath '../my hooks'").ok();
    scratch.run("hooks install").ok().says("runs after it");
    scratch.run("hooks install").ok();
    scratch.advance();
    scratch.git("push origin main");
    assert!(scratch.read("../seen").starts_with("pre-push\norigin\nrefs/heads/main "));
    scratch.write("../veto", "");
    scratch.try_git("push origin main:other").fails();
    scratch.run("hooks uninstall").ok().says("Restored");
    assert_eq!(scratch.sh("ls '../my hooks'").stdout, "pre-push\n");
    assert_eq!(scratch.read("../my hooks/pre-push"), earlier);
}

#[test]
fn pre_push_stops_a_tag_that_got_past() {
    let scratch = Scratch::repository();
    scratch.commit();
    scratch.git("tag v0.1");
    let scratch = scratch.adopt(&basic_criteria());
    scratch.release("v1");
    scratch.server();
    scratch.run("hooks install").ok();
    scratch.advance();
    scratch.git(&format!("{BEHIND_THE_HOOK} tag v2"));
    scratch.try_git("push origin v2").fails().says("refuses v2");
    scratch.try_git("push origin HEAD:refs/tags/v3").fails().says("refuses v3");
    scratch.run("check").ok();
    scratch.run("sync").ok();
    scratch.git("push origin --tags");
}

#[test]
fn pre_push_refuses_a_tag_whose_records_the_remote_lacks() {
    let scratch = Scratch::released();
    scratch.server();
    scratch.publish();
    scratch.run("hooks install").ok();
    scratch.run("check").ok();
    scratch.run("tag v2").ok();
    scratch.try_git("push origin v2").refuses("records-not-sent").says("release-gate sync");
    scratch.run("sync").ok();
    scratch.git("push origin v2");
}

#[test]
fn the_server_takes_a_tag_only_with_its_records() {
    let (scratch, server) = guarded();
    scratch.git("tag v2");
    scratch.try_git("push origin v2").fails().says("refuses v2").says("release-gate sync");
    scratch.git("tag --delete v2");
    scratch.release("v2");
    scratch.try_git("push origin v2").fails();
    scratch.try_git(&format!("push --atomic origin v2 {NOTES}")).fails().says("the facts");
    scratch.git(&format!("push --atomic origin v2 {NOTES} {FACTS}"));
    server.run("verify --all").ok().says("2 releases verified");
    scratch.advance();
    scratch.tests("!a");
    scratch.run("check").exits(1);
    scratch.run("sync").ok();
    scratch.try_git("push origin HEAD:refs/tags/v3").fails().says("no-go");
    scratch
        .try_git(&format!("push origin {}:refs/tags/v3", scratch.git("rev-parse HEAD:CHANGES")))
        .fails()
        .says("name of a release");
    scratch.git("push origin main HEAD:refs/tags/nightly HEAD:refs/tags/v3.0-rc1");
    scratch.git("push origin :refs/tags/nightly");
}

#[test]
fn the_server_keeps_release_tags_and_records() {
    let (scratch, _) = guarded();
    scratch.run("check").ok();
    scratch.run("sync").ok();
    for push in ["+HEAD:refs/tags/v1", ":refs/tags/v1"] {
        scratch.try_git(&format!("push origin {push}")).fails().says("never moved or deleted");
    }
    scratch.git(&format!("notes --ref {NOTES} remove HEAD"));
    for push in [NOTES.to_owned(), format!(":{NOTES}"), format!("+{FACTS}~1:{FACTS}"), format!(":{FACTS}")] {
        scratch.try_git(&format!("push origin {push}")).fails().says("would drop");
    }
    scratch.run("sync").ok();
    scratch.run("status").ok();
}

#[test]
fn the_server_refuses_another_root_and_a_removed_key() {
    let (scratch, _) = guarded();
    let laptop = synced_clone(&scratch, "laptop");
    laptop.advance();
    laptop.release("v2");
    scratch.rotate("", "2");
    scratch.publish();
    laptop.try_git(&format!("push origin v2 {NOTES} {FACTS}")).fails();
    laptop.run("sync").exits(1).refuses("not-admitted");
    laptop.try_git("push origin v2").refuses("key-removed");

    scratch.add_signer("eve", "decide");
    let root = scratch.advance();
    scratch.git("push origin main");
    scratch.run(&format!("check --trust {root} --key {}", scratch.key("eve"))).ok().says("Trust starts afresh");
    scratch.run("sync").exits(2).says("[second-root]");
}

#[test]
fn an_empty_server_pins_its_first_release() {
    let (scratch, server) = (Scratch::released(), "../server.git");
    scratch.git(&format!("init --bare {server}"));
    scratch.run(&format!("-C {server} hooks install --server")).ok().says("Nothing is recorded here yet");
    scratch.git(&format!("remote add origin {server}"));
    scratch.publish();
    assert_eq!(
        scratch.git(&format!("--git-dir {server} config releaseGate.trust")),
        scratch.git("rev-parse v1^{commit}")
    );
}

#[test]
fn a_server_with_a_checkout_is_guarded_too() {
    let (scratch, server) = (Scratch::released(), "../deployed");
    scratch.git(&format!("init --initial-branch=idle {server}"));
    scratch.run(&format!("-C {server} hooks install --server")).ok();
    scratch.git(&format!("remote add origin {server}"));
    scratch.publish();
    scratch.advance();
    scratch.git("tag v2");
    scratch.try_git("push origin v2").fails().says("refuses v2");
}
