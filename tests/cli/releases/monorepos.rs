//! Workspaces whose packages are released one by one.

use serde_json::{Value, json};

use crate::support::*;

fn project(scratch: &Scratch, name: &str) -> Value {
    serde_json::from_str(&scratch.read(&format!(".release-gate/projects/{name}.json"))).unwrap()
}

fn initialised(files: &[(&str, &str)], tag: &str) -> Scratch {
    let scratch = Scratch::repository();
    files.iter().for_each(|(path, text)| scratch.write(path, text));
    scratch.commit();
    scratch.git(&format!("tag {tag}"));
    scratch.run("init").ok().says("check --all-projects");
    scratch
}

#[test]
fn init_finds_the_packages_of_each_kind_of_workspace() {
    let pom = |name: &str, needs: &str| {
        format!(
            "<project><parent><groupId>shop</groupId><version>1.0.0</version></parent><artifactId>{name}</artifactId>{needs}</project>"
        )
    };
    let needs_cart =
        "<dependencies><dependency><groupId>shop</groupId><artifactId>cart</artifactId></dependency></dependencies>";
    let npm = [r#"{"name": "@shop/cart"}"#, r#"{"name": "@shop/web", "dependencies": {"@shop/cart": "workspace:*"}}"#];
    let cargo = ["[package]\nname = 'cart'", "[package]\nname = 'web'\n[dependencies]\ncart.path = '../cart'"];
    for (file, [cart, web], tag, pattern, paths) in [
        ("package.json", npm, "@shop/cart@1.0.0", "@shop/web@[0-9]*", 2),
        ("Cargo.toml", cargo, "cart-v1.0.0", "web-v[0-9]*", 2),
        ("pom.xml", [&pom("cart", ""), &pom("web", needs_cart)], "cart-1.0.0", "web-[0-9]*", 2),
        ("go.mod", ["module a", "module b"], "parts/cart/v1.0.0", "parts/web/v[0-9]*", 1),
    ] {
        let scratch = initialised(&[(&format!("parts/cart/{file}"), cart), (&format!("parts/web/{file}"), web)], tag);
        assert_eq!(project(&scratch, "web")["release"]["tags"], pattern);
        assert_eq!(project(&scratch, "web")["paths"], json!(["parts/web/**", "parts/cart/**"][..paths]));
        scratch.commit();
        scratch.run("check --project cart --fail-on never").ok().says(&format!("since {tag}"));
    }
}

#[test]
fn a_workspace_with_one_line_of_tags_gets_no_projects() {
    let scratch = Scratch::repository();
    scratch.write("parts/cart/package.json", r#"{"name": "cart", "version": "1.0.0"}"#);
    scratch.write("tests/fixtures/a/package.json", r#"{"name": "a", "version": "1.0.0"}"#);
    scratch.write("package.json", "{}");
    ["package-lock.json", "CHANGELOG.md", "README.md"].iter().for_each(|path| scratch.write(path, ""));
    scratch.commit();
    scratch.git("tag v1.0.0");
    scratch.run("init").ok().lacks("projects/");
    let release = &serde_json::from_str::<Value>(&scratch.read(CRITERIA)).unwrap()["release"];
    assert_eq!(release["bump"], json!(["CHANGELOG.md", "package-lock.json", "package.json", "parts/*/package.json"]));
}

/// `api` and `web`, each with reports of its own, and no release.
fn two_projects() -> Scratch {
    let scratch = Scratch::repository();
    for name in ["api", "web"] {
        scratch.write(&format!("{name}/package.json"), json!({ "name": name, "version": "1.0.0" }).to_string());
    }
    scratch.commit();
    scratch.git("tag api@1.0.0");
    run_tests(&scratch, "a", "b");
    scratch.run("init").ok();
    scratch.commit();
    scratch
}

fn run_tests(scratch: &Scratch, api: &str, web: &str) {
    scratch.write("api/reports/junit.xml", junit(api));
    scratch.write("web/reports/junit.xml", junit(web));
}

fn set_version(scratch: &Scratch, name: &str, version: &str) {
    scratch.write(&format!("{name}/package.json"), json!({ "name": name, "version": version }).to_string());
}

#[test]
fn every_project_with_something_to_release_is_decided() {
    let scratch = two_projects();
    assert_eq!(project(&scratch, "web")["inputs"]["junit"], json!(["web/reports/*.xml"]));
    scratch.run("check --all-projects").ok().says("GO: 2 of 2 projects decided");
    scratch.run("status").exits(2).refuses("several-projects").says("api, web");
    set_version(&scratch, "api", "1.1.0");
    set_version(&scratch, "web", "2.0.0");
    scratch.commit();
    scratch.run("tag api@2.0.0").refuses("version-differs").says("api/package.json");
    scratch.sh("release-gate tag api@1.1.0; release-gate tag web@2.0.0").ok();
    scratch.run("verify --all").ok().says("2 releases verified");

    scratch.commit();
    scratch.run("check --all-projects").ok().says("No project has changed.");
    scratch.write("web/a.js", "code");
    scratch.commit();
    run_tests(&scratch, "a", "!b");
    let all = scratch.run("check --all-projects --format json").exits(1).json();
    assert_eq!(all["projects"][0]["unchangedSince"], "api@1.1.0");
    assert_eq!(all["projects"][1]["decision"]["verdict"], "no-go");
    scratch.run("status").refuses("no-go").says("web");
    scratch.sh("release-gate override --reason 'Reviewed with the team.'").ok();
    scratch.run("status").ok();
}

#[test]
fn one_broken_project_leaves_no_verdict_and_the_rest_decided() {
    let scratch = two_projects();
    scratch.write(".release-gate/projects/api.json", "{");
    scratch.commit();
    scratch.run("check --all-projects --fail-on never").exits(2).says("NO VERDICT: 1 of 2").says("api.json:1");
}

#[test]
fn a_new_project_is_reported_as_that() {
    let scratch = Scratch::released();
    let own =
        json!({ "name": "Web", "paths": ["web"], "release": { "tags": "web-v*" }, "tests": { "minPassRate": 50 } });
    scratch.write(".release-gate/projects/web.json", own.to_string());
    scratch.advance();
    scratch.run("check --project web").exits(3).says("web.json: this is a new project").lacks("difference");
    scratch.sign("approve", "qa").ok();
    scratch.run("tag web-v1.0").ok();
    scratch.advance();
    scratch.run("check --all-projects").ok().says("(main)").says("1 of 2 projects decided");
}

#[test]
fn a_project_s_defects_are_chosen_by_a_column() {
    let mut criteria = basic_criteria();
    criteria["inputs"]["defects"] = json!(["reports/bugs.csv"]);
    criteria["defects"] = json!({ "only": { "component": ["Web"] }, "maxOpenTotal": 0 });
    let scratch = Scratch::repository().adopt(&criteria);
    let export =
        |rows: &str| scratch.write("reports/bugs.csv", format!("Key,Priority,Status,Component,Component\n{rows}"));
    for (cells, code) in [("api,", 0), ("webhooks,", 0), (" WEB ,", 1), ("api,web", 1), ("\"api; web\",", 1), (",", 1)]
    {
        export(&format!("S-1,Low,Open,{cells}\n"));
        scratch.run("check --dry-run").exits(code);
    }
    export("S-1,Low,Open,api,\n");
    scratch.run("check").ok().says("no row has a value that `defects.only` names");
    scratch.set("defects.only", json!({ "component": ["other"] }));
    scratch.advance();
    scratch.run("check").exits(3).says("`defects.only.component`");
    scratch.write("reports/bugs.csv", "Key,Priority,Status\n");
    scratch.run("check").exits(3).says("bugs.csv:1: the header has no column `component`");
}

#[test]
fn one_pack_serves_every_project_and_a_tag_s_name_chooses_among_them() {
    let scratch = Scratch::repository();
    for name in ["cart", "web"] {
        let inputs = json!({ "junit": ["reports/shared.xml", format!("reports/{name}.xml")] });
        let own = json!({ "release": { "tags": format!("{name}-v*") }, "inputs": inputs });
        scratch.write(&format!(".release-gate/projects/{name}.json"), own.to_string());
    }
    let mut criteria = basic_criteria();
    criteria["inputs"]["junit"] = json!(["reports/shared.xml"]);
    let scratch = scratch.adopt(&criteria);
    scratch.sh("rm -f reports/*").ok();
    for (name, tests) in [("shared", "a"), ("cart", "!b"), ("web", "c")] {
        scratch.write(&format!("reports/{name}.xml"), junit(tests));
    }
    scratch.run("pack ../root-only").ok().says("Packed 1 file");
    scratch.run("pack ../pack --all-projects").ok().says("Packed 3 files");
    scratch.sh("rm -r reports").ok();
    scratch.run("check --pack ../pack --as cart-v1").exits(1).says("1 failed");
    scratch.run("check --pack ../pack --as web-v1").ok().says("2 passed");
    scratch.run("tag web-v1").ok();
    scratch.run("check --pack ../pack --as other-v2 --project cart").exits(2).says("does not match cart-v*");
}
