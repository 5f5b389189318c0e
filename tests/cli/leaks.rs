//! What `sync` keeps to itself.

use crate::support::*;
use crate::sync::{published, records, synced_clone};

/// Whether any object on the server, reachable or not, holds these words.
fn server_holds(scratch: &Scratch, words: &str) -> bool {
    scratch.sh("git -C ../server.git cat-file --batch-all-objects --batch").ok().stdout.contains(words)
}

fn with_embargoed_fix() -> Scratch {
    let scratch = published();
    scratch.git("checkout -b embargo");
    scratch.write("src/secret_hole.py", "fixed\n");
    scratch.commit();
    scratch.tests("a secret_test");
    scratch.run("check --keep-evidence").ok();
    scratch
}

#[test]
fn the_records_of_a_branch_that_was_never_pushed_stay_at_home() {
    let scratch = with_embargoed_fix();
    scratch.run("sync --raw").ok().says("Held back 1 record");
    scratch.git("checkout main");
    scratch.advance();
    scratch.run("check --keep-evidence").ok();
    scratch.run("sync --raw").ok().says("Pushed").says("Held back 1 record");
    assert!(!server_holds(&scratch, "secret_"));
    assert!(!server_holds(&scratch, &scratch.git("rev-parse embargo")[2..]));

    scratch.git("push origin embargo main");
    scratch.run("sync --raw").ok().says("Pushed").lacks("Held back");
    assert!(server_holds(&scratch, "secret_test"));
    assert_eq!(records(&synced_clone(&scratch, "clone")), records(&scratch));
}

#[test]
fn a_release_tag_or_a_detached_head_lets_them_go() {
    for command in ["release-gate tag v2", "git checkout --detach"] {
        let scratch = with_embargoed_fix();
        scratch.sh(command).ok();
        scratch.run("sync").ok().says("Pushed").lacks("Held back");
    }
}

#[test]
fn a_branch_on_one_remote_is_still_a_secret_to_another() {
    let scratch = with_embargoed_fix();
    scratch.sh("git init --bare ../private.git; git remote add private ../private.git; git push private embargo").ok();
    scratch.run("sync private").ok().lacks("Held back");
    scratch.run("sync").ok().says("Held back 1 record");
    assert!(!server_holds(&scratch, "secret_"));
}

#[test]
fn what_the_remote_has_is_kept_when_its_branch_is_gone() {
    let scratch = with_embargoed_fix();
    scratch.git("push origin embargo");
    scratch.run("sync").ok();
    let commit = scratch.git("rev-parse HEAD");
    scratch.sh("git checkout main; git push origin :embargo").ok();
    scratch.advance();
    scratch.run("check").ok();
    scratch.run("sync").ok().says("Pushed").lacks("Held back");
    assert_eq!(scratch.beside("server.git").note(&commit).len(), 1);
}

#[test]
fn a_refused_push_does_not_print_the_token() {
    let scratch = published();
    let address = "https://ci:s3cret@example.invalid/shop.git";
    // Git rewrites the address to the scratch server, so nothing leaves this machine.
    scratch.git(&format!("config url.{}.insteadOf {address}", scratch.home.join("server.git").display()));
    scratch.write("../server.git/hooks/pre-receive", format!("#!/bin/sh\necho no access to {address}\nexit 1\n"));
    scratch.sh("chmod +x ../server.git/hooks/pre-receive").ok();
    scratch.run("check").ok();
    scratch
        .run(&format!("sync {address}"))
        .exits(2)
        .says("https://example.invalid/shop.git did not take")
        .lacks("s3cret");
}
