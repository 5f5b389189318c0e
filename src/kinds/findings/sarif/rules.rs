//! Finds a result's rule, and so its level.

use foldhash::HashMap;

use super::level::level_for;
use super::shape::{Component, Descriptor, Invocation, Reference, ResultKey, Tool};
use crate::kinds::findings::facts::{Band, Level, ShortHash};
use crate::kinds::findings::report::Rule;

/// Words in the names of the tools whose every result is a leaked secret.
const SECRET_SCANNERS: [&str; 8] =
    ["leaks", "trufflehog", "secret", "ggshield", "gitguardian", "kingfisher", "parker", "talisman"];

/// How the ids in the databases of vulnerabilities start.
const ADVISORIES: [&str; 8] = ["CVE-", "GHSA-", "PYSEC-", "RUSTSEC-", "GO-", "OSV-", "MAL-", "SNYK-"];
const MOST_ALIASES: usize = 100;

/// What a rule says of its results. Where several rules may be meant, the worst of what they say.
#[derive(Clone, Copy, Default)]
struct RuleDefaults {
    level: Option<Level>,
    band: Band,
    is_about_secrets: bool,
}

impl RuleDefaults {
    fn of(rule: &Descriptor) -> Self {
        let configured = rule.default_configuration.as_ref().and_then(|configuration| configuration.level);
        let Some(properties) = &rule.properties else { return Self { level: configured, ..Self::default() } };
        let mut tags = properties.tags.as_array().into_iter().flatten().filter_map(|tag| tag.as_str());
        Self {
            level: configured.or(properties.severity),
            band: properties.band,
            is_about_secrets: tags.any(|tag| ["secret", "secrets"].contains(&tag.to_ascii_lowercase().as_str())),
        }
    }

    fn worse(self, other: Self) -> Self {
        let level = match (self.level, other.level) {
            (Some(level), None) | (None, Some(level)) if level < Level::Warning => None,
            (own, theirs) => own.max(theirs),
        };
        let is_about_secrets = self.is_about_secrets || other.is_about_secrets;
        Self { level, band: self.band.max(other.band), is_about_secrets }
    }
}

/// The rules of one run. Components are numbered from the driver, which is 0.
pub struct Rules<'a> {
    components: Vec<&'a Component>,
    /// Each component's number, by its guid and by its name.
    component_named: HashMap<&'a str, usize>,
    /// Each rule's id and defaults, by its component and its guid or id. The component `None` stands for any.
    rule_named: HashMap<(Option<usize>, &'a str), (&'a str, RuleDefaults)>,
    /// The levels that the invocations gave to rules, by id.
    overrides: HashMap<&'a str, Level>,
    is_secret_scanner: bool,
    /// Each rule's other names, by its id.
    aliases: HashMap<&'a str, Vec<&'a str>>,
    scanner: String,
}

impl<'a> Rules<'a> {
    /// Indexes the rules of the driver and its extensions, and the levels that the invocations override.
    pub fn of(tool: &'a Tool, invocations: &'a [Invocation]) -> Self {
        let scanner = tool.driver.name.as_deref().unwrap_or_default().to_ascii_lowercase();
        let mut rules = Self {
            components: [&tool.driver].into_iter().chain(&tool.extensions.0).collect(),
            component_named: HashMap::default(),
            rule_named: HashMap::default(),
            overrides: HashMap::default(),
            is_secret_scanner: SECRET_SCANNERS.iter().any(|word| scanner.contains(word)),
            aliases: HashMap::default(),
            scanner,
        };
        for (number, component) in rules.components.iter().enumerate() {
            let names = component.guid.iter().chain(&component.name);
            rules.component_named.extend(names.map(|name| (name.as_str(), number)));
            for rule in &component.rules.0 {
                let defaults = RuleDefaults::of(rule);
                rules.aliases.entry(&rule.id).or_default().extend(aliases_of(rule));
                let names = rule.guid.iter().chain([&rule.id]);
                for key in names.flat_map(|name| [(Some(number), name.as_str()), (None, name.as_str())]) {
                    let (_, known) = rules.rule_named.entry(key).or_insert((&rule.id, defaults));
                    *known = known.worse(defaults);
                }
            }
        }
        for entry in invocations.iter().flat_map(|invocation| &invocation.rule_configuration_overrides.0) {
            let id = rules.find(&entry.descriptor).map(|(id, _)| id).or(entry.descriptor.id.as_deref());
            if let (Some(id), Some(level)) = (id, entry.configuration.level) {
                let known = rules.overrides.entry(id).or_insert(level);
                *known = level.max(*known);
            }
        }
        rules
    }

    /// The level is the worse of the result's own, and the one that its score calls for.
    pub fn grade(&self, result: &ResultKey) -> (Level, Band) {
        let (id, defaults) = self.rule_of(result);
        let is_secret = self.is_secret_scanner || defaults.is_about_secrets;
        let stated = result.level.or(self.overrides.get(id).copied()).or(defaults.level);
        let level = stated.unwrap_or(if is_secret { Level::Error } else { Level::Warning });
        if result.is_pass {
            return (level, Band::NotSecurity);
        }
        let scored = result.band.max(defaults.band);
        let is_security = is_secret || is_advisory(id);
        let least_band = if is_security { Band::Unscored } else { Band::NotSecurity };
        let band = match (scored.max(least_band), result.severity) {
            (_, Some(Band::Unscored)) => Band::Unscored,
            (band, Some(own)) => band.max(own),
            // The scanner itself calls it minor.
            (Band::Unscored, None) if level <= Level::Note => Band::Low,
            (band, None) => band,
        };
        (level.max(level_for(scored)), band)
    }

    /// The names of the result's rule, and of its scanner.
    pub fn describe(&self, result: &ResultKey) -> Rule {
        let (found, _) = self.rule_of(result);
        let id = result.rule.id.as_deref().unwrap_or(found);
        let listed = self.aliases.get(found).into_iter().flatten().take(MOST_ALIASES).copied();
        let aliases = listed.chain([found]).chain(advisory_in(id)).map(str::to_owned).collect();
        let versions = self.components.iter().flat_map(|each| [&each.version, &each.semantic_version]);
        let scanner_version = ShortHash::of(&versions.filter_map(|version| version.as_str()).collect::<Vec<_>>());
        Rule {
            id: id.to_owned(),
            aliases,
            is_advisory: is_advisory(id),
            scanner: self.scanner.clone(),
            scanner_version,
        }
    }

    fn rule_of<'s>(&'s self, result: &'s ResultKey) -> (&'s str, RuleDefaults) {
        self.find(&result.rule).unwrap_or((result.rule.id.as_deref().unwrap_or(""), RuleDefaults::default()))
    }

    fn component(&self, reference: &Reference) -> Option<usize> {
        let indexed = reference.index.and_then(|index| usize::try_from(index).ok()).map(|index| index + 1);
        let mut names = reference.guid.iter().chain(&reference.name);
        indexed.or_else(|| names.find_map(|name| self.component_named.get(name.as_str()).copied()))
    }

    /// Looks a rule up by index, then by guid, then by id. The id `a/b` may mean the rule `a`.
    fn find(&self, reference: &Reference) -> Option<(&'a str, RuleDefaults)> {
        let component = reference.tool_component.as_ref().and_then(|named| self.component(named)).unwrap_or(0);
        let id = reference.id.as_deref();
        let index = reference.index.and_then(|index| usize::try_from(index).ok());
        let indexed = index.and_then(|index| self.components.get(component)?.rules.0.get(index));
        let indexed = indexed.map(|rule| (rule.id.as_str(), RuleDefaults::of(rule)));
        if indexed.is_some_and(|(found, _)| id.is_none_or(|id| id == found)) {
            return indexed;
        }
        let parent = id.and_then(|id| id.rsplit_once('/')).map(|(parent, _)| parent);
        let names = [reference.guid.as_deref(), id, parent].into_iter().flatten();
        let mut keys = names.flat_map(|name| [(Some(component), name), (None, name)]);
        let named: &HashMap<(Option<usize>, &str), (&'a str, RuleDefaults)> = &self.rule_named;
        keys.find_map(|key| named.get(&key).copied()).or(indexed)
    }
}

fn aliases_of(rule: &Descriptor) -> impl Iterator<Item = &str> {
    let lists = [&rule.deprecated_ids].into_iter().chain(rule.properties.as_ref().map(|each| &each.aliases));
    let aliases = lists.filter_map(|list| list.as_array()).flatten().filter_map(|alias| alias.as_str());
    // govulncheck lists them among its tags.
    let tags = rule.properties.iter().filter_map(|each| each.tags.as_array()).flatten();
    let tags = tags.filter_map(|tag| tag.as_str()).filter(|tag| is_advisory(tag) && is_advisory(&rule.id));
    aliases.chain(tags).take(MOST_ALIASES)
}

fn is_advisory(id: &str) -> bool {
    ADVISORIES.iter().any(|start| id.starts_with(start))
}

/// Grype puts the package after the vulnerability, as in `CVE-2030-1234-openssl`.
fn advisory_in(id: &str) -> Option<&str> {
    let dashes = if id.starts_with("CVE-") { 2 } else { id.starts_with("GHSA-").then_some(3)? };
    id.match_indices('-').nth(dashes).map(|(end, _)| &id[..end])
}
