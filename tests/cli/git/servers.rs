//! Servers other than plain git, and what a checkout in CI does to a clone.

use crate::support::*;

/// A clone with a tag that has no go, and its server, moved to `path`.
fn ungated_tag_and_server(path: &str) -> (Scratch, Scratch) {
    let scratch = Scratch::released();
    scratch.server();
    scratch.publish();
    scratch
        .sh(&format!("mkdir -p $(dirname ../{path}); mv ../server.git ../{path}; git remote set-url origin ../{path}"))
        .ok();
    scratch.git("tag v2");
    let server = scratch.beside(path);
    (scratch, server)
}

#[test]
fn the_hook_goes_into_the_folder_that_the_host_s_own_hook_runs() {
    const HOST_S: &str =
        "#!/bin/sh\ninput=$(cat)\nfor hook in \"$0\".d/*; do echo \"$input\" | \"$hook\" || exit; done\n";
    let (scratch, server) = ungated_tag_and_server("forge.git");
    let regenerate = || {
        server.write("hooks/pre-receive", HOST_S);
        server.sh("chmod +x hooks/pre-receive").ok();
    };
    regenerate();
    server.run("hooks install --server").ok().says("pre-receive. The hook that was there");
    server.sh("mkdir hooks/pre-receive.d").ok();
    server.run("hooks install --server").ok().says("Restored").says("pre-receive.d/release-gate");
    assert_eq!(server.read("hooks/pre-receive"), HOST_S);
    regenerate();
    scratch.try_git("push origin v2").refuses("no-decision");
    server.run("hooks uninstall").ok().says("pre-receive.d/release-gate");
    server.remove("hooks/pre-receive");

    // Nothing runs that folder now.
    server.run("hooks install --server").ok().lacks("pre-receive.d");
    scratch.try_git("push origin v2").refuses("no-decision");
}

#[test]
fn in_gitlab_s_storage_the_hook_goes_into_custom_hooks() {
    let (scratch, server) = ungated_tag_and_server("repositories/@hashed/ab/cd/abcd.git");
    server.run("hooks install --server").ok().says("custom_hooks/pre-receive");
    assert!(!server.dir.join("hooks/pre-receive").exists());
    server.git("config core.hooksPath custom_hooks");
    scratch.try_git("push origin v2").refuses("no-decision");
}

#[test]
fn where_no_hook_would_run_none_is_installed() {
    let (scratch, server) = ungated_tag_and_server("gerrit.git");
    scratch.run("hooks install --server").exits(2).says("this is a clone").lacks("Installed");
    server.git("update-ref refs/meta/config main");
    server.run("hooks install --server").exits(2).says("Gerrit runs no git hook").says("release-gate verify");
    assert!(!server.dir.join("hooks/pre-receive").exists());
}

#[test]
fn without_atomic_pushes_the_facts_go_first_and_a_second_sync_finishes() {
    let (scratch, server) = ungated_tag_and_server("azure.git");
    server.git("config receive.advertiseAtomic false");
    scratch.git("tag --delete v2");
    scratch.run("check").ok();
    let tips = || [FACTS, NOTES].map(|name| server.git(&format!("rev-parse {name}")));
    let [facts, notes] = tips();
    let sync_while_refusing = |name: &str| {
        server.write("hooks/update", format!("#!/bin/sh\ntest \"$1\" != {name}\n"));
        server.sh("chmod +x hooks/update").ok();
        scratch.run("sync")
    };
    sync_while_refusing(FACTS).exits(2).says("did not take the records");
    assert_eq!(tips(), [facts.clone(), notes.clone()]);
    sync_while_refusing(NOTES).exits(2);
    assert!(tips()[0] != facts && tips()[1] == notes);
    sync_while_refusing("nothing").ok().says("Pushed records");
    scratch.run("sync").ok().says("has every record");
    server.run("status main").ok();
}

#[test]
fn sync_restores_a_tag_that_a_checkout_flattened_and_moves_no_other() {
    let (scratch, _) = ungated_tag_and_server("forge.git");
    let annotated = scratch.git("rev-parse v1");
    scratch.git("tag --force v1 v1^{commit}");
    scratch.run("sync --fetch").ok().says("Fetched tags: v1");
    assert_eq!(scratch.git("rev-parse v1"), annotated);
    scratch.git("tag --force v1 HEAD");
    scratch.run("sync --fetch").says("were left alone: v1");
}

#[test]
fn it_is_a_git_command_too() {
    let scratch = Scratch::released();
    scratch.try_git("release-gate verify v1").ok().says("VERIFIED");
    scratch.try_git("-C src release-gate status").exits(1).says("[no-decision]");
}
