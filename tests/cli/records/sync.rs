//! How `sync` carries records between clones.

use fastrand::Rng;

use crate::support::fixtures::{published, records, synced_clone};
use crate::support::*;

#[test]
fn a_fresh_clone_is_told_to_fetch_and_gets_the_tags_too() {
    let scratch = published();
    let clone = scratch.fresh_clone("clone");
    clone.run("verify --all").exits(1).says("release-gate sync --fetch");
    clone.git("tag --delete v1");
    clone.run("sync --fetch").ok().says("Fetched tags: v1");
    clone.run("verify --all").ok();
    clone.git("tag --force v1 HEAD");
    clone.run("sync").ok().says("on another commit at origin");
    assert_eq!(clone.git("rev-parse v1"), clone.git("rev-parse HEAD"));
}

#[test]
fn of_two_decisions_made_apart_the_worse_rules() {
    let scratch = published();
    let clone = synced_clone(&scratch, "clone");
    clone.tests("!a b");
    clone.run("check").exits(1);
    scratch.run("check").ok();
    scratch.run("sync --fetch").ok();
    clone.run("sync").ok();
    clone.run("status").exits(1);
    assert_eq!(clone.note("HEAD").len(), 1);
    scratch.run("sync").ok();
    scratch.cannot_release("v2", "no-go");
    scratch.release("v2");
}

#[test]
fn a_late_twin_does_not_undo_an_approved_release() {
    let scratch = published();
    let clone = synced_clone(&scratch, "clone");
    for each in [&scratch, &clone] {
        each.write("reports/junit.xml", "");
        each.run("check").exits(3);
    }
    scratch.release_approved("v2");
    clone.run("sync").ok();
    scratch.run("sync").ok();
    scratch.run("verify v2").ok();
}

#[test]
fn a_removed_record_comes_back() {
    let scratch = published();
    let vandal = synced_clone(&scratch, "vandal");
    vandal.git(&format!("notes --ref {NOTES} remove v1^{{commit}}"));
    vandal.git(&format!("push origin {NOTES}"));
    synced_clone(&scratch, "from-history").run("verify v1").ok();
    vandal.git(&format!("push origin :{NOTES} :{FACTS}"));
    let empty_handed = scratch.fresh_clone("nothing");
    empty_handed.run("sync --fetch").exits(1).says("The tag v1 names records");
    empty_handed.run("verify v1").exits(1);
    scratch.run("sync").ok();
    synced_clone(&scratch, "from-a-clone").run("verify v1").ok();
}

#[test]
fn a_server_that_refuses_the_refs_is_named() {
    let scratch = Scratch::released();
    let server = scratch.server();
    server.git("config receive.hideRefs refs/release-gate");
    scratch.run("sync").exits(2).says("origin did not take the records").says("refs/release-gate/*");
    server.try_git(&format!("rev-parse --verify {NOTES}")).fails();
    scratch.run("sync nowhere").exits(2).says("Check the remote's name");
    scratch.run("verify v1").ok();
}

#[test]
fn twenty_processes_that_record_at_once_lose_nothing() {
    let scratch = Scratch::released();
    let before = records(&scratch).len();
    std::thread::scope(|scope| {
        for index in 0..20 {
            let scratch = &scratch;
            scratch.write(&format!("../build-{index}"), index.to_string());
            scope.spawn(move || scratch.run(&format!("check --artifact ../build-{index}")).ok().says("Recorded as"));
        }
    });
    assert_eq!(records(&scratch).len(), before + 20);
    scratch.run("verify").ok();
}

#[test]
fn eight_clones_that_sync_at_once_lose_nothing() {
    let scratch = published();
    let clones: Vec<_> = (0..8).map(|index| synced_clone(&scratch, &format!("clone-{index}"))).collect();
    for (index, clone) in clones.iter().enumerate() {
        clone.tests(&many(index + 1));
        clone.run("check").ok();
    }
    std::thread::scope(|scope| clones.iter().for_each(|clone| drop(scope.spawn(|| clone.run("sync").ok()))));
    let auditor = synced_clone(&scratch, "auditor");
    assert_eq!(records(&auditor).len(), 1 + 8);
    auditor.run("verify").ok();
}

#[test]
fn a_forced_fetch_of_the_notes_loses_nothing() {
    let scratch = published();
    scratch.run("check").ok();
    scratch.git("fetch origin +refs/notes/*:refs/notes/*");
    scratch.try_git(&format!("notes --ref {NOTES} show HEAD")).fails();
    scratch.run("status").ok();
    scratch.run("sync").ok().says("Pushed");
    synced_clone(&scratch, "clone").run("status").ok();
}

#[test]
fn sync_in_any_order_gives_the_same_records() {
    let mut random = Rng::with_seed(4);
    for _ in 0..3 {
        let scratch = Scratch::released();
        scratch.server();
        scratch.publish();
        let mut clones: Vec<_> = ["a", "b", "c"].map(|name| synced_clone(&scratch, name)).into();
        let mut expected = records(&scratch);
        for step in 1..10 {
            let clone = random.choice(&clones).unwrap();
            clone.tests(&many(step));
            expected.push(clone.decision("")["record"].to_string());
            random.choice(&clones).unwrap().run(random.choice(["sync", "sync --fetch"]).unwrap()).ok();
        }
        for _ in 0..2 {
            random.shuffle(&mut clones);
            clones.iter().for_each(|clone| drop(clone.run("sync").ok()));
        }
        expected.sort();
        clones.iter().for_each(|clone| assert_eq!(records(clone), expected));
    }
}
