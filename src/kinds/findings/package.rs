//! The package that a finding is about, and whether a package URL means it.

use purl::GenericPurl;

use crate::words::fold;

/// A package URL, such as `pkg:npm/%40shop/cart@1.0?arch=x`.
pub type Purl = GenericPurl<String>;

/// The types of package whose names a project's own manifests declare, and the files in which they are found.
#[rustfmt::skip]
pub const LANGUAGES: [(&str, &[&str]); 8] = [
    ("npm", &["package.json", "package-lock.json", "yarn.lock", "pnpm-lock.yaml"]),
    ("pypi", &["requirements.txt", "poetry.lock", "uv.lock", "Pipfile.lock", "pyproject.toml", "/METADATA"]),
    ("cargo", &["Cargo.lock", "Cargo.toml"]),
    ("golang", &["go.mod", "go.sum"]),
    ("maven", &["pom.xml", ".jar", "gradle.lockfile"]),
    ("gem", &["Gemfile.lock", ".gemspec"]),
    ("composer", &["composer.lock"]),
    ("nuget", &["packages.lock.json", ".deps.json"]),
];

/// How one scanner names a package in its messages.
struct Wording {
    before_name: &'static str,
    after_name: &'static str,
    /// `None` if no version follows `after_name`.
    after_version: Option<&'static str>,
}

const WORDINGS: [Wording; 5] = [
    // Trivy.
    Wording { before_name: "Package: ", after_name: "\nInstalled Version: ", after_version: Some("\n") },
    // Grype, since 2023 and before.
    Wording { before_name: " package: ", after_name: ", version ", after_version: Some(" was found") },
    Wording { before_name: " reports ", after_name: " at version ", after_version: Some(" ") },
    // osv-scanner, which joins the name and the version with an `@`.
    Wording { before_name: "Package '", after_name: "' is vulnerable", after_version: None },
    // Snyk.
    Wording { before_name: "introduces a vulnerable ", after_name: " package", after_version: None },
];

/// A package as a scanner states it.
pub enum InstalledPackage {
    Url(Box<Purl>),
    /// Its type is known only if the file that it was found in tells.
    Named {
        name: String,
        version: Option<String>,
        package_type: Option<&'static str>,
    },
}

impl InstalledPackage {
    /// SARIF has no field for it, so each scanner has a fixed place in its message. Other words there,
    /// such as the version with the fix, say nothing.
    pub fn stated_in(message: &str, path: &str) -> Option<Self> {
        for Wording { before_name, after_name, after_version } in WORDINGS {
            let Some((_, from_name)) = message.split_once(before_name) else { continue };
            let Some((name, rest)) = from_name.split_once(after_name) else { continue };
            let (name, version) = match (after_version, name.rsplit_once('@')) {
                (Some(end), _) => (name, rest.split(end).next()),
                (None, Some((name, version))) if !name.is_empty() => (name, Some(version)),
                (None, _) => (name, None),
            };
            let language = LANGUAGES.iter().find(|(_, files)| files.iter().any(|file| path.ends_with(file)));
            let (name, version) = (fold(name), version.map(fold));
            return Some(Self::Named { name, version, package_type: language.map(|language| language.0) });
        }
        // Docker Scout, and others that write a package URL.
        let url = message.split_whitespace().find(|word| word.starts_with("pkg:"))?;
        url.parse().ok().map(|url| Self::Url(Box::new(url)))
    }

    /// The package's name, without its version.
    pub fn name(&self) -> String {
        match self {
            Self::Url(url) => full_name(url),
            Self::Named { name, .. } => name.clone(),
        }
    }

    /// Whether a statement on `url` is about it. One with no version is about every version.
    pub fn is_meant_by(&self, url: &Purl) -> bool {
        match self {
            Self::Url(own) => {
                let has_qualifiers =
                    url.qualifiers().iter().all(|(key, value)| own.qualifiers().get(key) == Some(value));
                url.package_type() == own.package_type()
                    && full_name(url) == full_name(own)
                    && url.version().is_none_or(|version| own.version() == Some(version))
                    && has_qualifiers
            }
            Self::Named { name, version, package_type } => {
                package_type.is_none_or(|own| own == url.package_type())
                    && is_called(url, name)
                    && (url.version().is_none() || version.as_ref().is_some_and(|version| has_version(url, version)))
            }
        }
    }
}

/// The package's name with its namespace. Spellings that its type counts as the same give the same text.
pub fn full_name(url: &Purl) -> String {
    let name = url.namespace().map_or(url.name().to_owned(), |namespace| format!("{namespace}/{}", url.name()));
    spelled(url.package_type(), &name)
}

/// A name as a manifest or a scanner writes it, in the spelling of `full_name`.
pub fn spelled(package_type: &str, name: &str) -> String {
    match package_type {
        "pypi" => fold(name).replace(['_', '.'], "-"),
        "maven" => fold(name).replace(':', "/"),
        _ => fold(name),
    }
}

fn is_called(url: &Purl, name: &str) -> bool {
    let name = spelled(url.package_type(), name);
    // A distribution's name is no part of its packages' names, and Grype leaves Maven's group out.
    let has_loose_namespace = !["npm", "golang", "composer"].contains(&url.package_type().as_str());
    name == full_name(url) || (has_loose_namespace && name == fold(url.name()))
}

/// A package URL keeps an epoch in a qualifier, and a scanner puts it before the version.
pub fn has_version(url: &Purl, version: &str) -> bool {
    let own = fold(url.version().unwrap_or_default());
    let own = url.qualifiers().get("epoch").map_or(own.clone(), |epoch| format!("{epoch}:{own}"));
    let plain = |version: &str| version.trim_start_matches("0:").trim_start_matches('v').to_owned();
    plain(&own) == plain(&fold(version))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_package_is_meant_by_its_type_whole_name_and_installed_version() {
        let trivy = "Package: libssl3\nInstalled Version: 1:3.0.1\nVulnerability CVE-1\nFixed Version: 1:3.0.2";
        let grype = "A high vulnerability in java-archive package: cart, version 1.0 was found at: /app.jar";
        let osv = |package: &str| format!("Package '{package}' is vulnerable to 'CVE-1'.");
        for (url, message, path, is_meant) in [
            ("pkg:pypi/jinja2@2.4.1", &*osv("Jinja2@2.4.1"), "requirements.txt", true),
            ("pkg:npm/jinja2@2.4.1", &osv("Jinja2@2.4.1"), "requirements.txt", false),
            ("pkg:pypi/a-b", &osv("A_b@2.4.1"), "", true),
            ("pkg:pypi/jinja2@2.4", &osv("jinja2@2.4.1"), "", false),
            ("pkg:pypi/jinja", &osv("jinja2@2.4.1"), "", false),
            ("pkg:rpm/redhat/libssl3@3.0.1?arch=amd64&epoch=1", trivy, "", true),
            ("pkg:rpm/redhat/libssl3@3.0.2?epoch=1", trivy, "", false),
            ("pkg:generic/vulnerability", trivy, "", false),
            ("pkg:maven/org.shop/cart@1.0", &osv("org.shop:cart@1.0"), "", true),
            ("pkg:maven/org.other/cart@1.0", &osv("org.shop:cart@1.0"), "", false),
            ("pkg:maven/org.shop/cart@1.0", grype, "app.jar", true),
            ("pkg:npm/%40shop/cart@1.0", &osv("@shop/cart@1.0"), "", true),
            ("pkg:npm/%40shop/cart@1.0", &osv("cart@1.0"), "", false),
            ("pkg:golang/golang.org/x/net@v0.1.0", &osv("golang.org/x/net@0.1.0"), "go.mod", true),
            ("pkg:deb/debian/zed?arch=arm64", "Package : pkg:deb/debian/zed@1?arch=arm64", "", true),
            ("pkg:deb/debian/zed?arch=arm64", "Package : pkg:deb/debian/zed@1?arch=amd64", "", false),
        ] {
            let installed = InstalledPackage::stated_in(message, path).unwrap();
            assert_eq!(installed.is_meant_by(&url.parse().unwrap()), is_meant, "{url} in {message}");
        }
    }
}
