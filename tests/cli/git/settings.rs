//! Git as people configure it, and as it is left after a crash or a move.

use serde_json::json;

use crate::support::fixtures::synced_clone;
use crate::support::*;

#[test]
fn safecrlf_does_not_fail_a_tree_that_git_calls_clean() {
    let scratch = Scratch::released();
    scratch.write(".gitattributes", "*.txt text\n");
    scratch.write("notes.txt", "one\r\ntwo\r\n");
    scratch.commit();
    scratch.git("config core.safecrlf true");
    scratch.set_age("notes.txt", 1);
    scratch.tests("a b");
    scratch.run("check").ok().says("Recorded");
    scratch.write("notes.txt", "one\r\nthree\r\n");
    scratch.run("check").says("tracked files are modified: notes.txt");
}

#[test]
fn sync_pushes_to_a_mirror_and_to_each_push_address() {
    let scratch = Scratch::released();
    let server = scratch.server();
    scratch.git("config remote.origin.mirror true");
    scratch.run("sync").ok().says("Pushed records");
    scratch.git("config --unset remote.origin.mirror");

    // What is fetched now lags behind what is pushed to.
    scratch.git("clone --mirror ../server.git ../lagging.git");
    scratch.git("clone --bare ../server.git ../second.git");
    scratch.git("remote set-url origin ../lagging.git");
    for address in ["../server.git", "../second.git"] {
        scratch.git(&format!("config --add remote.origin.pushurl {address}"));
    }
    for tag in ["v2", "v3"] {
        scratch.advance();
        scratch.run("check").ok();
        scratch.run(&format!("tag {tag} --push")).ok();
    }
    for remote in [server, scratch.beside("second.git")] {
        remote.run("verify v3").ok();
    }
}

#[test]
fn a_server_with_a_colon_in_its_path_takes_records_and_refuses_an_ungated_tag() {
    let scratch = Scratch::released();
    let server = scratch.beside("team:shop.git");
    server.git(&format!("init --bare --object-format={}", scratch.git("rev-parse --show-object-format")));
    scratch.git(&format!("remote add origin {}", server.dir.display()));
    scratch.git("push origin main");
    server.run("hooks install --server").ok();
    scratch.publish();
    scratch.git("tag v2");
    scratch.try_git("push origin v2").refuses("no-decision");
}

#[test]
fn no_option_of_git_hides_a_tag_from_the_local_hook() {
    let scratch = Scratch::released();
    scratch.run("hooks install").ok();
    for options in ["", "--attr-source HEAD", "-c fetch.prune=true -C ."] {
        scratch.try_git(&format!("{options} tag v2")).refuses("no-decision");
    }
    scratch.git("--attr-source HEAD tag nightly");
}

#[test]
fn a_move_that_left_the_records_behind_is_noticed_and_mended() {
    // A ledger on its branch moves along, and the notes still do not.
    for last_sync in ["sync", "sync --protect"] {
        let scratch = Scratch::released();
        scratch.server();
        scratch.publish();
        scratch.run(last_sync).ok();
        scratch.sh("cd .. && mv server.git old.git && git clone --bare old.git server.git").ok();
        let clone = scratch.fresh_clone("mover");
        clone.run("sync").exits(1).says("The tag v1 names records").says("sync --fetch OLD-ADDRESS");
        clone.run("sync --fetch ../old.git").ok();
        clone.run("sync").ok().says("Pushed records");
        synced_clone(&scratch, "auditor").run("verify --all").ok();
    }
}

#[test]
fn an_emptied_ref_file_names_the_way_to_its_backup() {
    let scratch = Scratch::released();
    scratch.run("check").ok();
    scratch.write(&format!(".git/{NOTES}"), "");
    scratch.run("status").exits(2).says(&format!(".git/{NOTES} empty or damaged, delete that file"));
    scratch.remove(&format!(".git/{NOTES}"));
    scratch.run("status").ok();
}

#[test]
fn a_pack_that_was_cut_short_is_replaced_and_another_s_file_is_not() {
    let scratch = Scratch::released();
    scratch.tests(&many(200));
    scratch.sh("ulimit -f 1; release-gate pack ../pack").fails();
    assert!(scratch.home.join("pack/reports/junit.xml").exists());
    scratch.run("pack ../pack").ok();
    scratch.write("../other/reports/junit.xml", "mine");
    for _ in 0..2 {
        scratch.run("pack ../other").exits(2).says("nothing else is overwritten");
    }
}

#[test]
fn replace_refs_change_nothing() {
    let scratch = Scratch::released();
    scratch.set("tests.minPassRate", json!(0));
    scratch.commit();
    scratch.tests("!a");
    scratch.sh("git replace v1^{commit} $(git commit-tree -m fake HEAD^{tree})").ok();
    scratch.run("check").exits(3).says("criteria-unchanged").says("Changed  1 file");
    scratch.run("verify v1").ok();
}

#[test]
fn no_user_name() {
    let scratch = Scratch::released();
    scratch.remove("../.gitconfig");
    scratch.release("v2");
    scratch.git("fsck --strict");
}

#[test]
fn check_and_verify_need_no_git_program_and_run_from_anywhere() {
    let scratch = Scratch::released();
    Output::of(scratch.gate("check").env("PATH", "").current_dir(scratch.dir.join("src"))).ok().says("Recorded");
    Output::of(scratch.gate("-C work/src verify").env("PATH", "").current_dir(&scratch.home)).ok();
}
