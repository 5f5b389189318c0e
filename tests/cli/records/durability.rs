//! Records survive killed runs, stale locks, full disks, `git gc` and broken pushes.

use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Instant;

use serde_json::json;

use crate::support::fixtures::records;
use crate::support::*;

#[test]
#[cfg(unix)]
#[ignore = "slow"]
fn two_hundred_runs_killed_at_random_points() {
    use rustix::process::{Pid, Signal, kill_process_group};
    let mut criteria = basic_criteria();
    criteria["effects"] = json!({ "pass-rate": "needs-person" });
    let scratch = Scratch::released_under(&criteria);
    let server = scratch.server();
    // The server is another machine, which our death does not kill.
    scratch.write("../receive", "#!/bin/bash\nset -m\ngit receive-pack \"$@\" <&0 &\nwait $!\n");
    scratch.sh("chmod +x ../receive; git config remote.origin.receivepack ../receive").ok();
    let mut random = fastrand::Rng::with_seed(2);
    let (mut spans, mut killed) = ([std::time::Duration::ZERO; 4], 0);
    for round in 0..50 {
        scratch.advance();
        scratch.tests("!a");
        let approve = format!("approve --key {} --reason=All\u{a0}agreed.", scratch.key("qa"));
        for (step, (arguments, code)) in
            [("check", 3), (&*approve, 0), (&format!("tag v2.{round}"), 0), ("sync", 0)].into_iter().enumerate()
        {
            let command = || {
                let mut command = scratch.command(PROGRAM);
                command.args(arguments.split(' '));
                command
            };
            let mut doomed = command();
            let mut child = std::os::unix::process::CommandExt::process_group(
                doomed.stdout(Stdio::null()).stderr(Stdio::null()),
                0,
            )
            .spawn()
            .unwrap();
            std::thread::sleep(spans[step].mul_f64(random.f64()));
            kill_process_group(Pid::from_child(&child), Signal::KILL).ok();
            killed += usize::from(child.wait().unwrap().code().is_none());
            let is_tagged = step == 2 && !scratch.git("tag --points-at HEAD").is_empty();
            let started = Instant::now();
            Output::of(&mut command()).exits(if is_tagged { 1 } else { code });
            // Waiting out a dead process's lock says nothing of how long the work takes.
            spans[step] = started.elapsed().min(spans[step] * 2 + std::time::Duration::from_millis(20));
        }
    }
    assert!(killed >= 4, "only {killed} runs were cut short");
    scratch.publish();
    for repository in [&scratch, &server] {
        repository.git("fsck --strict --no-dangling");
        repository.run("verify --all").ok().says("51 releases verified");
    }
}

#[test]
fn a_lock_is_cleared_only_if_it_is_ours_and_dead() {
    let scratch = Scratch::released();
    let (lock, held) = (format!(".git/{NOTES}.lock"), scratch.git("rev-parse HEAD"));
    scratch.write(&lock, &held);
    scratch.set_age(&lock, 1);
    scratch.run("check").exits(2).says("another program has locked").says(&lock);
    assert_eq!(scratch.read(&lock), held);

    // What a run leaves behind when it is killed while it moves the ref.
    let claim = format!(".git/release-gate/moving-{}", &sha256(NOTES)[..12]);
    scratch.write(&claim, &held);
    scratch.set_age(&claim, 2);
    scratch.release("v2");
}

#[test]
fn writes_that_fail_harm_nothing() {
    let scratch = Scratch::released();
    scratch.tests(&many(5000));
    // To a program, a limit on the size of files looks like a disk that fills up part-way.
    for blocks in [0, 1, 4] {
        scratch
            .sh(&format!("trap '' XFSZ; ulimit -f {blocks}; release-gate check"))
            .exits(2)
            .says("cannot write to the repository")
            .says("free space");
    }
    scratch.git("fsck --strict");
    scratch.run("verify v1").ok();
    scratch.release("v2");
}

#[test]
#[ignore = "needs unshare"]
fn a_disk_that_fills_up_at_any_step_harms_nothing() {
    let scratch = Scratch::released();
    scratch.server();
    scratch.publish();
    scratch.advance();
    let script = r#"
        mount -t tmpfs -o size=4m none ../small
        for pages in $(seq 0 2 44); do
            rm -rf ../small/work; cp -a . ../small/work; rm -rf ../own.git; cp -a ../server.git ../own.git
            (
                server=$PWD/../own.git; cd ../small/work; git remote set-url origin "$server"; touch reports/*
                cat /dev/zero > ../filler 2>/dev/null || truncate -s -$((pages * 4096)) ../filler
                code=0; { release-gate check && release-gate tag v2 && release-gate sync; } > /dev/null || code=$?
                echo "with $pages pages free: exit $code"
                rm ../filler
                git rev-parse --quiet --verify v2 || { release-gate check; release-gate tag v2; }
                release-gate sync; git push --quiet origin main v2; git fsck --no-dangling
                release-gate -C "$server" verify --all | grep '2 releases verified'
            ) | grep 'pages free\|releases verified'
        done"#;
    scratch.beside("small");
    let in_namespace = ["--map-root-user", "--mount", "bash", "-eo", "pipefail", "-c", script];
    let output = Output::of(scratch.command("unshare").args(in_namespace)).ok();
    let output = output.says("with 0 pages free: exit 2").says("free space").says("with 44 pages free: exit 0");
    output.lacks("exit 1").lacks("panicked");
}

#[test]
fn gc_and_pack_refs_alongside_lose_no_record() {
    let scratch = Scratch::released();
    let is_done = AtomicBool::new(false);
    let (outputs, tagged) = std::thread::scope(|scope| {
        for command in ["pack-refs --all", "gc --quiet"] {
            scope.spawn(|| {
                while !is_done.load(SeqCst) {
                    scratch.try_git(command);
                }
            });
        }
        let record = |writer: usize| {
            let scratch = &scratch;
            let record_one = move |round| {
                scratch.write(&format!("../build-{writer}"), format!("{writer} {round}"));
                scratch.run(&format!("check --artifact ../build-{writer}"))
            };
            scope.spawn(move || (0..10).map(record_one).collect::<Vec<_>>())
        };
        let outputs = [0, 1, 2].map(record).map(|writer| writer.join());
        let tagged = scratch.run("tag v2");
        is_done.store(true, SeqCst);
        (outputs, tagged)
    });
    tagged.ok();
    outputs.into_iter().flat_map(Result::unwrap).for_each(|output| drop(output.ok().says("Recorded as")));
    assert_eq!(records(&scratch).len(), 1 + 30);
    scratch.run("verify").ok();
}

#[test]
fn a_remote_that_hangs_up_in_mid_push() {
    let scratch = Scratch::released();
    let server = scratch.server();
    scratch.publish();
    scratch.release("v2");
    server.write("hooks/pre-receive", "#!/bin/sh\nkill -9 $PPID\n");
    server.sh("chmod +x hooks/pre-receive").ok();
    scratch.run("sync").exits(2).says("safe in this clone");
    server.run("verify --all").ok();
    server.remove("hooks/pre-receive");
    scratch.publish();
    server.run("verify v2").ok();
}
