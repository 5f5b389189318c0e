//! The lines in `docs/release-tools.md`, with the real tools and a guarded local remote. Nothing is published.

use serde_json::{Value, json};

use crate::support::*;

/// The first block of this language under a heading of the manual.
fn documented(heading: &str, language: &str) -> String {
    let manual = std::fs::read_to_string(project_file("docs/release-tools.md")).unwrap();
    let section = manual.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    section.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0.to_owned()
}

const RUNNER: &str = "mkdir -p reports; test -e broken && result='<failure/>'\n\
                      echo \"<testsuite><testcase name='a'>$result</testcase></testsuite>\" > reports/junit.xml\n";

/// Its test command exits 0 whatever happens, so that only the gate can stop a release.
fn package(mut manifest: Value) -> Scratch {
    let scratch = Scratch::repository();
    manifest["name"] = "shop".into();
    manifest["version"] = "1.0.0".into();
    manifest["private"] = true.into();
    manifest["scripts"]["test"] = "sh test.sh".into();
    scratch.write("package.json", format!("{manifest:#}\n"));
    scratch.write("test.sh", RUNNER);
    scratch.write(".gitignore", "reports/\nnode_modules\n");
    scratch.write("../.npmrc", "offline=true\nupdate-notifier=false\naudit=false\nfund=false\n");
    scratch
}

/// Releases 1.0.0 as the team did before, then follows the README.
fn adopt(scratch: &Scratch, tags: &[&str]) -> Scratch {
    let tools = std::env::var("RELEASE_TOOLS").expect("RELEASE_TOOLS names a node_modules folder with the tools");
    scratch.sh(&format!("npm install --package-lock-only; ln -s '{tools}' ../node_modules; npm test")).ok();
    scratch.commit();
    tags.iter().for_each(|tag| drop(scratch.git(&format!("tag {tag}"))));
    let server = scratch.server();
    scratch.git(&format!("remote set-url origin file://{}", server.dir.display()));
    scratch.git("push --set-upstream --tags origin main");
    scratch.sh("release-gate init; release-gate hooks install").ok();
    scratch.commit();
    scratch.git("push");
    server.run("hooks install --server").ok();
    server
}

/// Releases twice, with a broken commit between, which must get no tag anywhere.
fn assert_releases(scratch: &Scratch, server: &Scratch, lines: &str, tags: [&str; 2], prepare: impl Fn()) {
    let attempt = |change: &str| {
        prepare();
        scratch.sh(&format!("{change}; git add --all; git commit -m 'feat: more'; git push")).ok();
        scratch.sh(lines)
    };
    attempt("touch one").ok();
    server.run(&format!("verify {}", tags[0])).ok().says("Version bump").says("package.json: 1.0.0 to 1.1.0");
    attempt("touch broken").fails();
    assert_eq!(scratch.git(&format!("tag --list {}", tags[1])), "");
    attempt("rm broken").ok();
    server.run("verify --all --explain").ok().says(&format!("VERIFIED: {}", tags[1])).lacks("has no entry");
}

#[test]
#[ignore = "needs the tools that .ci/run installs"]
fn npm_version() {
    let scratch = package(serde_json::from_str(&documented("npm version", "json")).unwrap());
    let server = adopt(&scratch, &["v1.0.0"]);
    assert_releases(&scratch, &server, &documented("npm version", "sh"), ["v1.1.0", "v1.2.0"], || ());
}

#[test]
#[ignore = "needs the tools that .ci/run installs"]
fn release_it() {
    let scratch = package(json!({}));
    scratch.write(".release-it.json", documented("release-it", "json"));
    let server = adopt(&scratch, &["1.0.0"]);
    assert_releases(&scratch, &server, &documented("release-it", "sh"), ["1.1.0", "1.2.0"], || ());
}

#[test]
#[ignore = "needs the tools that .ci/run installs"]
fn semantic_release() {
    let scratch = package(json!({}));
    scratch.write(".releaserc.json", documented("semantic-release", "json"));
    scratch.write("CHANGELOG.md", "");
    let server = adopt(&scratch, &["v1.0.0"]);
    let lines = format!("export CI=true\n{}", documented("semantic-release", "sh"));
    assert_releases(&scratch, &server, &lines, ["v1.1.0", "v1.2.0"], || ());
}

#[test]
#[ignore = "needs the tools that .ci/run installs"]
fn changesets() {
    let scratch = package(json!({ "workspaces": ["packages/*"] }));
    for (name, needs) in [("cart", json!({})), ("web", json!({ "@shop/cart": "1.0.0" }))] {
        let manifest = json!({ "name": format!("@shop/{name}"), "version": "1.0.0", "dependencies": needs });
        scratch.write(&format!("packages/{name}/package.json"), format!("{manifest:#}\n"));
    }
    scratch.write(".changeset/config.json", json!({ "baseBranch": "main" }).to_string());
    let server = adopt(&scratch, &["@shop/cart@1.0.0", "@shop/web@1.0.0"]);
    let lines = documented("changesets", "sh").replace("changeset publish", "changeset git-tag");
    let prepare = || {
        scratch.write("packages/cart/index.js", fastrand::u64(..).to_string());
        scratch.write(".changeset/more.md", "---\n\"@shop/cart\": minor\n---\n\nMore.\n");
    };
    assert_releases(&scratch, &server, &lines, ["@shop/cart@1.1.0", "@shop/cart@1.2.0"], prepare);
    server.run("verify @shop/web@1.0.2").ok();
}

#[test]
#[ignore = "needs the tools that .ci/run installs"]
fn bump_my_version() {
    let scratch = package(json!({}));
    scratch.write("shop/about.py", "RELEASE = \"1.0.0\"\n");
    let files =
        ["shop/about.py", "package.json"].map(|path| format!("[[tool.bumpversion.files]]\nfilename = '{path}'\n"));
    let settings = "[tool.bumpversion]\ncurrent_version = '1.0.0'\ncommit = true\ntag = true\n";
    scratch.write(".bumpversion.toml", settings.to_owned() + &files.concat());
    let server = adopt(&scratch, &["v1.0.0"]);
    let lines = documented("bump-my-version", "sh").replace("release-gate run", "npm test");
    assert_releases(&scratch, &server, &lines, ["v1.1.0", "v1.2.0"], || ());
}
