//! In each text, `«old|new»` is a part that the change edits.

use super::*;

fn side(text: &str, index: usize) -> Vec<u8> {
    let pick = |(position, part): (usize, &str)| match position % 2 {
        0 => part.to_owned(),
        _ => part.split('|').nth(index).unwrap().to_owned(),
    };
    text.split(['«', '»']).enumerate().map(pick).collect::<String>().into()
}

/// The refusal in words, or nothing for a bump.
fn judge(files: &[(&str, &str)]) -> String {
    let (edited, unchanged): (Vec<_>, Vec<_>) = files.iter().partition(|(_, text)| text.contains('«'));
    let edit = |&(path, text): &(&str, &str)| {
        let FileKind::Manifest(format) = kind_of(path) else { panic!("{path} is no manifest") };
        ManifestEdit { path: path.to_owned(), format, old: side(text, 0), new: side(text, 1) }
    };
    let unchanged =
        || Ok(unchanged.iter().map(|&(path, text): &(&str, &str)| (path.to_owned(), text.into())).collect());
    let judged = compare_manifests(&edited.iter().map(edit).collect::<Vec<_>>(), unchanged).unwrap();
    judged.err().map(|fault| fault.to_string()).unwrap_or_default()
}

#[track_caller]
fn assert_each(beside: &[(&str, &str)], path: &str, cases: &[(&str, &str)]) {
    for &(text, expected) in cases {
        let found = judge(&[beside, &[(path, text)]].concat());
        assert!(found.contains(expected) && found.is_empty() == expected.is_empty(), "{text}\ngave {found:?}");
    }
}

const CART: (&str, &str) = ("cart/package.json", r#"{"name": "cart", "version": "«1.0.5|1.1.0»"}"#);

#[test]
fn package_json() {
    assert_each(
        &[],
        "package.json",
        &[
            (
                r#"{"version": "«1.0.0|1.1.0-rc.1»", "files": [«"a"|
            "a"
         »]}"#,
                "",
            ),
            (r#"{"name": "a"«|, "version": "1.0.0"»}"#, ""),
            (
                "{\"version\": \"«1.0.0|1.1.0»\",\n\"dependencies\": {\"pad\": \"«1.0.0|1.1.0»\"}}",
                "package.json:2 changes the dependency pad",
            ),
            ("{\"scripts\": {\"a\": \"b\"«|,\n\n\"install\": \"x\"»}}", "package.json:3 adds `install`"),
            (r#"{"scripts": {«"test": "x", |»"a": "b"}}"#, "removes `test`"),
            (r#"{"scripts": {"version": "«1.0.0|1.1.0»"}}"#, "changes `version`"),
            (r#"{"version": "«1.0.0|1.1.0 && x»"}"#, "more than a plain version"),
            (r#"{"version": «"1.0.0"|{"a": 1}»}"#, "more than a plain version"),
            (r#"{"exports": {«"a": "x", "b": "y"|"b": "y", "a": "x"»}}"#, "adds `b`"),
            (r#"{"private": «true|"true"»}"#, "changes `private`"),
            (r#"{"version": "1.0.0"«}|»"#, "cannot be read"),
            (r#"{"name": "a", "version": "«1.0.0|1.1.0»", "devDependencies": {"a": "«1.0.0|1.1.0»"}}"#, "dependency a"),
        ],
    );
}

#[test]
fn a_reference_follows_only_the_package_that_it_led_to() {
    let needing = |range: &str| format!(r#"{{"dependencies": {{"cart": "{range}"}}}}"#);
    for (range, expected) in [
        ("«1.0.5|1.1.0»", ""),
        ("^«1.0.0|1.1.0»", ""),
        ("workspace:~«1.0.0|1.1.0»", ""),
        ("«1.0.0|1.1.0»", "dependency cart"),
        ("^«0.9.0|1.1.0»", "dependency cart"),
        ("^«1.0.0|1.2.0»", "dependency cart"),
        ("«^1.0.0|>=1.1.0»", "dependency cart"),
        ("npm:other@«1.0.5|1.1.0»", "dependency cart"),
    ] {
        assert_each(&[CART], "web/package.json", &[(&needing(range), expected)]);
    }
    let unmoved = ("cart/package.json", r#"{"name": "cart", "version": "1.1.0"}"#);
    let crate_of_that_name = ("cart/Cargo.toml", "[package]\nname = 'cart'\nversion = '«1.0.5|1.1.0»'");
    for beside in [unmoved, crate_of_that_name] {
        assert_each(&[beside], "web/package.json", &[(&needing("^«1.0.0|1.1.0»"), "dependency cart")]);
    }
}

#[test]
fn the_locks_of_javascript() {
    assert_each(
        &[CART],
        "package-lock.json",
        &[
            (
                r#"{"version": "«1|2»", "packages": {"": {"version": "«1|2»"}, "web": {"dependencies": {"cart": "^«1.0.0|1.1.0»"}}}}"#,
                "",
            ),
            (r#"{"dependencies": {"web": {"version": "file:web", "requires": {"cart": "^«1.0.0|1.1.0»"}}}}"#, ""),
            (r#"{"packages": {"node_modules/pad": {"version": "«1.0.5|1.1.0»"}}}"#, "changes `version`"),
            (r#"{"packages": {"web/node_modules/cart": {"version": "«1.0.5|1.1.0»"}}}"#, "changes `version`"),
            (r#"{"dependencies": {"pad": {"version": "«1.0.5|1.1.0»"}}}"#, "changes `version`"),
        ],
    );
    let importer =
        "importers:\n\n  web:\n    dependencies:\n      cart:\n        specifier: ^«1.0.0|1.1.0»\n        version: ";
    assert_each(
        &[CART],
        "pnpm-lock.yaml",
        &[
            (&format!("{importer}link:../cart\n"), ""),
            (&format!("{importer}1.0.5\n"), "pnpm-lock.yaml:6 changes `specifier`"),
        ],
    );
    assert_each(
        &[CART],
        "yarn.lock",
        &[
            (
                "\"cart@npm:^«1.0.0|1.1.0», cart@workspace:cart\":\n  resolution: \"cart@workspace:cart\"\n\n\"web@workspace:web\":\n  \
          resolution: \"web@workspace:web\"\n  dependencies:\n    cart: \"npm:^«1.0.0|1.1.0»\"\n",
                "",
            ),
            (
                "\"pad@npm:^1.0.0\":\n  version: «1.0.5|1.1.0»\n  resolution: \"pad@npm:1.0.5\"\n",
                "yarn.lock:2 changes `version`",
            ),
        ],
    );
}

#[test]
fn cargo() {
    let member = ("cart/Cargo.toml", "[package]\nname = 'cart'\nversion.workspace = true");
    let top = ("Cargo.toml", "[workspace.package]\nversion = '«0.3.1|0.4.0»'");
    assert_each(
        &[top, member],
        "web/Cargo.toml",
        &[
            ("[dependencies]\ncart = { path = '../cart', version = '«0.3|0.4»' }", ""),
            ("[target.unix.dev-dependencies.c]\npackage = 'cart'\npath = '../cart'\nversion = '=«0.3.1|0.4.0»'", ""),
            ("[dependencies]\ncart = '«0.3.1|0.4.0»'", "web/Cargo.toml:2 changes `cart`"),
            ("[dependencies.serde]\nversion = '«0.3.1|0.4.0»'", "web/Cargo.toml:2 changes `version`"),
            ("[dependencies]\ncart = { path = '«../cart|../evil»' }", "changes `path`"),
            ("[package]\nrust-version = '«1.80|1.90»'", "changes `rust-version`"),
            ("[profile.release]\ndebug-assertions = «true|false»", "changes `debug-assertions`"),
        ],
    );
    assert_each(
        &[top, member],
        "Cargo.lock",
        &[
            (
                "[[package]]\nname = 'cart'\nversion = '«0.3.1|0.4.0»'\n[[package]]\ndependencies = ['cart «0.3.1|0.4.0»']",
                "",
            ),
            (
                "[[package]]\nname = 'cart'\nversion = '«0.3.1|0.4.0»'\nsource = 'registry'",
                "Cargo.lock:3 changes `version`",
            ),
            ("[[package]]\nname = 'other'\nversion = '«0.3.1|0.4.0»'", "dependency other"),
        ],
    );
}

#[test]
fn python() {
    let cart = ("cart/pyproject.toml", "[project]\nname = 'Shop_Cart'\nversion = '«1.0|1.1rc1»'");
    assert_each(
        &[cart],
        "pyproject.toml",
        &[
            ("[tool.poetry]\nversion = '«1.0|1.1»'", ""),
            ("[project]\ndependencies = ['shop-cart[db] ==«1.0|1.1rc1»']", ""),
            ("[project]\ndependencies = ['requests==«1.0|1.1rc1»']", "dependency requests"),
            ("[tool.poetry.dependencies.x]\nversion = '«1.0|1.1»'", "changes `version`"),
        ],
    );
    let locked = "[[package]]\nname = 'shop-cart'\nversion = '«1.0|1.1rc1»'\nsource = ";
    assert_each(
        &[cart],
        "uv.lock",
        &[
            (&format!("{locked}{{ editable = 'cart' }}"), ""),
            (&format!("{locked}{{ registry = 'x' }}"), "changes `version`"),
        ],
    );
}

#[test]
fn maven() {
    let version = "<version>«1.0-SNAPSHOT|1.0»</version>";
    let named =
        |group: &str, artifact: &str| format!("<groupId>{group}</groupId><artifactId>{artifact}</artifactId>{version}");
    let top = format!("<project>{}</project>", named("shop", "top"));
    let child = |rest: &str| format!("<project><parent>{}</parent>\n{rest}</project>", named("shop", "top"));
    let needing = |group, artifact| {
        child(&format!("<dependencies><dependency>{}</dependency></dependencies>", named(group, artifact)))
    };
    let cart = child("<artifactId>cart</artifactId>");
    assert_each(
        &[("pom.xml", &top), ("cart/pom.xml", &cart)],
        "web/pom.xml",
        &[
            (&needing("${project.groupId}", "cart"), ""),
            ("<project><properties><revision>«1.0|1.1»</revision></properties></project>", ""),
            (&needing("org.other", "cart"), "web/pom.xml:2 changes the dependency org.other:cart"),
            (
                &format!("<project><parent>{}</parent></project>", named("org.boot", "parent")),
                "dependency org.boot:parent",
            ),
            (
                "<project><properties><log.version>«1.0|1.1»</log.version></properties></project>",
                "changes `log.version`",
            ),
            ("<!DOCTYPE project [<!ENTITY a '«1|2»'>]><project>&a;</project>", "changes"),
        ],
    );
}

#[test]
fn dotnet_gradle_and_a_plain_file() {
    assert_each(
        &[],
        "Shop.csproj",
        &[
            ("<Project><PropertyGroup><Version>«1.0|1.1»</Version></PropertyGroup></Project>", ""),
            (
                "<Project><ItemGroup>\n<PackageReference Version='«1.0|1.1»'/></ItemGroup></Project>",
                "Shop.csproj:2 changes `@Version`",
            ),
            (
                "<Project><ItemGroup><PackageReference><Version>«1.0|1.1»</Version></PackageReference></ItemGroup></Project>",
                "changes",
            ),
            (
                "<Project><PropertyGroup><Version>«1.0|$(Other)»</Version></PropertyGroup></Project>",
                "more than a plain",
            ),
        ],
    );
    assert_each(
        &[],
        "gradle.properties",
        &[
            ("# Ours\r\nversion = «1.0|1.1»\r\n", ""),
            ("version=«1.0|1.1»\nkotlin.version=«1.0|1.1»", "gradle.properties:2 changes `kotlin.version`"),
            ("flags=-Da \\\n  version=«1.0|1.1»", "gradle.properties:2 changes"),
        ],
    );
    assert_each(&[], "VERSION", &[("«1.0|v1.1\n»", ""), ("«1.0|1.1\nrm x»", "more than a plain version")]);
}

#[test]
fn only_prose_is_a_changelog() {
    let is_changelog = |path| matches!(kind_of(path), FileKind::Changelog);
    assert!(
        ["CHANGELOG.md", "docs/releases/1.2.rst", ".changeset/a.md", "NEWS", "CHANGES.txt"]
            .into_iter()
            .all(is_changelog)
    );
    assert!(
        !["requirements.txt", "changes.py", "Makefile", "change-owner", "newsletter.md", "README.md", "src/**"]
            .into_iter()
            .any(is_changelog)
    );
}

#[test]
fn deep_nesting_is_refused_without_a_crash() {
    for (path, opener) in [("package.json", "["), ("Cargo.toml", "a = ["), ("Cargo.toml", "a."), ("pom.xml", "<a>")] {
        assert_each(&[], path, &[(&format!("«|{}a = 1»", opener.repeat(100_000)), "cannot be read")]);
    }
}
