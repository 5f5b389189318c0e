//! Artifacts: files, folders, images, and builds that come after the tag.

use std::process::{Child, Stdio};

use serde_json::json;

use crate::deployments::environments::service;
use crate::support::fixtures::{published, synced_clone};
use crate::support::*;

fn image(registry: &str, content: &str) -> String {
    format!("{registry}/shop@sha256:{}", sha256(content))
}

#[test]
fn a_folder_stands_for_each_file_in_it() {
    let scratch = Scratch::adopted();
    scratch.sh("mkdir -p reports/dist/linux").ok();
    scratch.run("check --artifact reports/dist").exits(2).says("holds no file");
    scratch.sh("echo a > reports/dist/a.txt; echo b > reports/dist/linux/b").ok();
    scratch.run("check --artifact reports/dist").ok();
    scratch.run("tag v1").ok();
    assert_eq!(scratch.audit("v1")["artifacts"][1]["name"], "linux/b");
    scratch.run("verify --artifact reports/dist").ok();
    scratch.write("reports/dist/linux/c", "c");
    scratch.run("verify v1 --artifact reports/dist").refuses("unknown-artifact").says("linux/c");
}

#[test]
fn an_image_is_its_digest_in_any_registry() {
    let scratch = Scratch::adopted();
    for slip in ["example.com/shop:1.0", "example.com/shop@sha256:abc"] {
        scratch.run(&format!("check --artifact {slip}")).exits(2).says("NAME@sha256:HEX");
    }
    scratch.run(&format!("check --artifact {}", image("ci:hunter2@example.com", "a"))).ok();
    scratch.run("tag v1").ok();
    scratch.run(&format!("verify --artifact {}", image("example.org:5000", "a"))).ok();
    scratch.run(&format!("verify v1 --artifact {}", image("example.com", "b"))).refuses("unknown-artifact");
    let subject = &statement(&scratch.run("attest v1 --resource shop").ok().stdout)["subject"][1];
    assert_eq!(*subject, json!({ "name": "example.com/shop", "digest": { "sha256": sha256("a") } }));
}

#[test]
fn a_later_build_is_attached_from_a_clean_checkout_of_its_tag() {
    let scratch = service();
    scratch.write("reports/app", "built from v2");
    scratch.run("attach v1 --artifact reports/app").exits(1).says("another commit is checked out");
    std::thread::sleep(std::time::Duration::from_millis(2100));
    scratch.git("checkout v1");
    scratch.run("attach v1 --artifact reports/app").exits(1).says("built before this code");
    scratch.write("src/a.py", "edited");
    scratch.run("attach v1 --artifact reports/app").exits(1).says("src/a.py has uncommitted changes");
    scratch.git("checkout src/a.py");
    scratch.write("reports/app", "built from v1");
    scratch.deploy("v1 --to staging --artifact reports/app").refuses("unknown-artifact");
    scratch.run(&format!("attach v1 --artifact reports/app --key {}", scratch.key("qa"))).refuses("lacks-role");
    scratch.run("attach v1 --artifact reports/app").ok();
    scratch.run("attach v1 --artifact reports/app").ok().says("attached already");
    scratch.deploy("v2 --to staging --artifact reports/app").refuses("unknown-artifact");
    scratch.deploy("v1 --to staging --artifact reports/app").ok();
    let auditor = synced_clone(&scratch, "auditor");
    auditor.run("verify --artifact ../work/reports/app").ok().says("VERIFIED: v1").says("Built after the tag");
    auditor.run("deployed staging").ok().says(&sha256("built from v1"));
}

#[test]
fn a_later_build_takes_the_sign_offs_that_its_release_did() {
    for (tests, enough, too_little) in [("", "approve", None), ("a !b", "override", Some("approve"))] {
        let scratch = Scratch::adopted();
        scratch.tests(tests);
        scratch.run("check").fails();
        scratch.sign(enough, "qa").ok();
        scratch.run("tag v1").ok();
        let build = format!("v1 --artifact {}", image("example.com", "a"));
        scratch.run(&format!("attach {build}")).exits(3).says(&format!("release-gate {enough} v1"));
        too_little.map(|action| scratch.sign(&format!("{action} v1"), "qa").fails());
        scratch.run(&format!("verify {build}")).refuses("lacks-approval");
        scratch.run("verify v1").ok().says("does not count until");
        scratch.sign(&format!("{enough} v1"), "qa").ok().says(&sha256("a"));
        scratch.rotate("", "2");
        scratch.run(&format!("verify {build}")).ok();
    }
}

struct Registry(Child);

impl Drop for Registry {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
#[ignore = "needs crane"]
fn real_images_keep_their_digest_when_copied_and_have_another_for_each_platform() {
    let scratch = service();
    let host = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let mut serve = scratch.command("crane");
    let _registry =
        Registry(serve.args(["registry", "serve", "--address", &host]).stderr(Stdio::null()).spawn().unwrap());
    let script = format!(
        "for n in $(seq 100); do crane catalog {host} && break; sleep 0.1; done; tar -cf reports/layer.tar src
         for cpu in amd64 arm64; do
           crane append --oci-empty-base -f reports/layer.tar -t {host}/shop:$cpu
           crane mutate --set-platform linux/$cpu {host}/shop:$cpu
         done
         crane index append -m {host}/shop:amd64 -m {host}/shop:arm64 -t {host}/shop:2
         crane copy {host}/shop:2 {host}/mirror/shop:2"
    );
    scratch.sh(&script).ok();
    let digest = |words: &str| scratch.sh(&format!("crane digest --full-ref {host}/{words}")).ok().stdout;
    scratch.run(&format!("attach v2 --artifact {}", digest("shop:2"))).ok();
    let platform = scratch.deploy(&format!("v2 --to staging --artifact {}", digest("shop:2 --platform linux/arm64")));
    platform.refuses("unknown-artifact").says("one digest for its index").says(digest("shop:2").trim());
    scratch.deploy(&format!("v2 --to staging --artifact {}", digest("mirror/shop:2"))).ok();
}

#[test]
fn every_artifact_of_the_same_evidence_stays_bound() {
    let scratch = published();
    let other = synced_clone(&scratch, "other");
    other.tests("a b");
    for (job, name) in [(&scratch, "one"), (&scratch, "two"), (&other, "three")] {
        job.write(&format!("../{name}"), name);
        job.run(&format!("check --artifact ../{name}")).ok();
    }
    other.run("sync").ok();
    scratch.run("sync").ok();
    for name in ["one", "two", "three"] {
        scratch.run(&format!("verify --artifact ../{name}")).ok();
    }
    scratch.tests("a b c");
    scratch.run("check").ok();
    scratch.run("verify --artifact ../one").refuses("unknown-artifact");
}
