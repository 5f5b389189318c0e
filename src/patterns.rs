//! Patterns for paths, and for the names of tests.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

/// Path patterns. `*` stays within a folder and `**` crosses folders.
pub struct PathPatterns<'a> {
    patterns: &'a [String],
    set: GlobSet,
}

/// A pattern as people type it, with `/` throughout and no `./` or final `/`.
pub fn tidy(pattern: &str) -> String {
    pattern.replace('\\', "/").trim_start_matches("./").trim_end_matches('/').to_owned()
}

/// Compiles one pattern, in which `*` does not cross a `/`.
pub fn glob(pattern: &str) -> Result<globset::Glob, globset::Error> {
    GlobBuilder::new(pattern).literal_separator(true).build()
}

impl<'a> PathPatterns<'a> {
    /// As in `.gitignore`, a folder stands for all that it holds, and a pattern with no `/`
    /// matches at any depth.
    pub fn new(patterns: &'a [String]) -> Self {
        let mut builder = GlobSetBuilder::new();
        for pattern in patterns {
            let anywhere = if pattern.trim_end_matches('/').contains(['/', '\\']) { "" } else { "**/" };
            let tidied = tidy(pattern);
            // Loading the criteria refuses any pattern that does not parse.
            if let Ok(glob) = glob(&format!("{anywhere}{}", tidied.trim_start_matches('/'))) {
                builder.add(glob);
            }
        }
        Self { patterns, set: builder.build().unwrap_or_default() }
    }

    /// The first pattern that matches the path or a folder on the way to it.
    pub fn find(&self, path: &str) -> Option<&'a str> {
        if self.patterns.is_empty() {
            return None;
        }
        let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        let index = folders.chain([path]).flat_map(|part| self.set.matches(part)).min()?;
        self.patterns.get(index).map(String::as_str)
    }

    /// Whether any pattern matches the path or a folder on the way to it.
    pub fn matches(&self, path: &str) -> bool {
        self.find(path).is_some()
    }
}

/// Matches a test's name. Only `*` is special, because names are full of brackets.
pub fn name_matches(pattern: &str, name: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(mut rest) = name.strip_prefix(parts.next().unwrap_or_default()) else {
        return false;
    };
    let Some(last) = parts.next_back() else {
        return rest.is_empty();
    };
    for part in parts {
        match rest.split_once(part) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    rest.ends_with(last)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn path_patterns_follow_gitignore_habits() {
        let matches = |pattern: &str, path| PathPatterns::new(&[pattern.to_owned()]).matches(path);
        assert!(matches("*.md", "a/b/c.md"));
        assert!(matches("docs/", "docs/a/b.txt"));
        assert!(matches("./src\\**", "src/a/b.rs"));
        assert!(matches("/src", "src/a.rs"));
        assert!(!matches("/src", "lib/src/a.rs"));
        assert!(!matches("src/*.rs", "src/a/b.rs"));
    }

    #[test]
    fn only_a_star_is_special_in_names() {
        assert!(name_matches("a.B > t[1]", "a.B > t[1]"));
        assert!(name_matches("a.* > *x", "a.B > tx"));
        assert!(!name_matches("a.B", "a.Bc"));
        assert!(!name_matches("ab*ba", "aba"));
    }
}
