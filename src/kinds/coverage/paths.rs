//! Maps the paths in a coverage report to files of the commit.
//!
//! A path alone often fits several files. But one report comes from one checkout, so every fit
//! votes for the change of prefix that it implies, and the votes decide.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::OnceLock;

use foldhash::HashMap;

use super::facts::Stray;
use super::report::{CoverageRecords, Module};
use crate::evidence::Tree;
use crate::kinds::shared::private::concealed;

/// With more namesakes than this, only a path that holds a file's whole path can be mapped.
const MAX_NAMESAKES: usize = 256;

/// What a path in a report turned out to name.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum MappedPath {
    /// A file of the commit, by its index in the tree.
    File(usize),
    /// The path, and two of the files that it fits.
    Ambiguous(String, [usize; 2]),
    /// A path that fits no file of the commit.
    Unknown(String),
}

/// One way in which a path in a report could name a file of the commit.
/// The report's path is `from` + `shared`, and the file's is `to` + `shared`.
#[derive(Clone, Copy)]
struct Fit<'a> {
    file: usize,
    from: &'a str,
    to: &'a str,
    shared: &'a str,
}

/// A path from a report, as it reads after any source root, rewrite or checkout folder is applied.
struct Spelling {
    path: String,
    /// The path is known to start at the top of the tree.
    is_exact: bool,
}

/// The commit's paths, indexed once for all the reports of a check.
pub struct Mapper<'a> {
    tree: &'a Tree<'a>,
    checkout: Option<String>,
    rewrites: Vec<(String, String)>,
    by_path: HashMap<&'a str, usize>,
    by_ending: OnceLock<HashMap<&'a str, Vec<usize>>>,
}

/// The path, and then what follows each `/`: `a/b/c`, `b/c`, `c`.
fn endings(path: &str) -> impl Iterator<Item = &str> {
    std::iter::once(path).chain(path.match_indices('/').map(|(at, _)| &path[at + 1..]))
}

fn is_dependency(path: &str) -> bool {
    ["node_modules/", "site-packages/", "/usr/include/", "/.cargo/", "/pkg/mod/"].iter().any(|mark| path.contains(mark))
}

/// Whether a normalised path is absolute on Unix or on Windows, whichever machine this is.
pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || path.get(1..3) == Some(":/")
}

/// Spells a path in one way: `/` throughout, a capital drive letter, and no `.` or `..` that can be resolved.
pub fn normalise(path: &str) -> String {
    let path = path.trim();
    let path = path.strip_prefix("file://").unwrap_or(path).replace('\\', "/");
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/').filter(|part| !["", "."].contains(part)) {
        let steps_out_of_folder = part == ".." && parts.last().is_some_and(|last| *last != "..");
        if steps_out_of_folder {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    let mut joined = parts.join("/");
    if joined.get(1..3) == Some(":/") {
        joined[..1].make_ascii_uppercase();
    } else if path.starts_with('/') {
        joined.insert(0, '/');
    }
    joined
}

/// The rest of the path, if it lies in the folder.
fn under<'p>(path: &'p str, folder: &str) -> Option<&'p str> {
    let rest = path.strip_prefix(folder)?;
    if folder.is_empty() || folder.ends_with('/') { Some(rest) } else { rest.strip_prefix('/') }
}

/// Whether a folder on the way to the path has the module's name.
fn is_in_module(path: &str, module: &str) -> bool {
    let folders = path.rsplit_once('/').map_or("", |(folders, _)| folders);
    let mut above_sources = folders.split('/').take_while(|folder| *folder != "src");
    !module.is_empty() && above_sources.any(|folder| folder.eq_ignore_ascii_case(module))
}

/// Kotlin's folders may leave out the root package: `com/shop/cart/A.kt` is `src/main/kotlin/cart/A.kt`.
fn lacks_root_package(fit: &Fit) -> bool {
    let is_source_root = ["/kotlin/", "/java/"].iter().any(|root| fit.to.ends_with(root)) || fit.to == "src/";
    fit.shared.ends_with(".kt") && !is_absolute(fit.from) && is_source_root
}

impl<'a> Mapper<'a> {
    /// `rewrites` is `coverage.paths`, of which the longest prefix that fits wins.
    pub fn new(tree: &'a Tree<'a>, rewrites: &BTreeMap<String, String>) -> Self {
        let mut rewrites: Vec<_> = rewrites.iter().map(|(from, to)| (normalise(from), to.clone())).collect();
        rewrites.sort_by_key(|(from, _)| std::cmp::Reverse(from.len()));
        Self {
            tree,
            checkout: tree.checkout.map(|path| normalise(&path.to_string_lossy())),
            rewrites,
            by_path: tree.paths.iter().copied().zip(0..).collect(),
            by_ending: OnceLock::new(),
        }
    }

    /// One target for each covered file of the report at `report_path`.
    pub fn map(&self, report_path: &str, format: &str, report: &CoverageRecords) -> Vec<MappedPath> {
        let roots: Vec<_> =
            report.source_roots.iter().map(|root| normalise(root)).filter(|root| !root.is_empty()).collect();
        let modules = report.by_module();
        let mut targets: Vec<_> =
            modules.iter().flat_map(|module| self.map_module(report_path, format, &roots, module)).collect();
        if format == "jacoco" {
            self.allow_one_claim(&modules, &mut targets);
        }
        targets
    }

    /// JaCoCo lists a file once. Of two records that fit one file, the other is a namesake's.
    fn allow_one_claim(&self, modules: &[Module], targets: &mut [MappedPath]) {
        let records = || modules.iter().flat_map(|module| module.files.iter().map(|file| (module.name, &file.path)));
        let mut claims = HashMap::<usize, Vec<_>>::default();
        for (index, ((module, path), target)) in records().zip(targets.iter()).enumerate() {
            if let MappedPath::File(file) = *target {
                let rank = (!is_in_module(self.tree.paths[file], module), path.len());
                claims.entry(file).or_default().push((rank, index, path));
            }
        }
        for mut rivals in claims.into_values().filter(|rivals| rivals.len() > 1) {
            rivals.sort();
            let has_winner = rivals[0].0 < rivals[1].0;
            for (_, index, path) in rivals.into_iter().skip(has_winner.into()) {
                targets[index] = MappedPath::Unknown(path.clone());
            }
        }
    }

    fn map_module(&self, report_path: &str, format: &str, roots: &[String], module: &Module) -> Vec<MappedPath> {
        let is_nested = self.is_nested_project(report_path, module);
        let may_be_exact = roots.is_empty() && self.rewrites.is_empty() && !is_nested;
        if may_be_exact && let Some(targets) = self.exact_targets(module) {
            return targets;
        }
        let spellings: Vec<_> = module.files.iter().map(|file| self.spellings(&file.path, roots)).collect();
        let fits: Vec<Vec<Fit>> = spellings
            .iter()
            .map(|spellings| spellings.iter().flat_map(|spelling| self.fits(spelling)).collect())
            .collect();
        let mut votes = HashMap::<(&str, &str), usize>::default();
        for fit in fits.iter().flatten() {
            *votes.entry((fit.from, fit.to)).or_default() += 1;
        }
        let is_go = format == "gocover";
        let ballot = Ballot {
            votes,
            voters: fits.iter().filter(|fits| !fits.is_empty()).count(),
            report_path,
            module: module.name,
            checkout_prefix: OnceCell::new(),
        };
        let choose = |(fits, spellings): (Vec<Fit>, &Vec<Spelling>)| {
            let path = || spellings[0].path.clone();
            let is_go_module = |fit: &Fit| is_go && self.by_path.contains_key(format!("{}go.mod", fit.to).as_str());
            let plausible: Vec<_> = fits
                .into_iter()
                .filter(|fit| is_go_module(fit) || lacks_root_package(fit) || ballot.is_plausible(fit))
                .collect();
            match ballot.winners(plausible, spellings.len() > 1)[..] {
                [] => MappedPath::Unknown(path()),
                [file] => MappedPath::File(file),
                [first, second, ..] => MappedPath::Ambiguous(path(), [first, second]),
            }
        };
        fits.into_iter().zip(&spellings).map(choose).collect()
    }

    /// The module's files, or `None` unless every path is spelled just as the commit spells it.
    fn exact_targets(&self, module: &Module) -> Option<Vec<MappedPath>> {
        let mut targets = Vec::with_capacity(module.files.len());
        for file in module.files {
            let index = self.by_path.get(file.path.as_str())?;
            targets.push(MappedPath::File(*index));
        }
        Some(targets)
    }

    /// Whether the report's paths also exist under a folder on the way to the report.
    fn is_nested_project(&self, report_path: &str, module: &Module) -> bool {
        let mut folders = report_path.match_indices('/').map(|(end, _)| &report_path[..=end]);
        module.files.first().is_some_and(|file| {
            folders.any(|folder| self.by_path.contains_key(format!("{folder}{}", file.path).as_str()))
        })
    }

    /// What the path may stand for: one spelling, or one under each of the report's source roots.
    fn spellings(&self, path: &str, roots: &[String]) -> Vec<Spelling> {
        let path = normalise(path);
        if roots.is_empty() || is_absolute(&path) || self.rewritten(&path).is_some() {
            return vec![self.spelling(path)];
        }
        let rooted: Vec<_> = roots.iter().map(|root| self.spelling(normalise(&format!("{root}/{path}")))).collect();
        // A root says nothing unless it leads to a file that has the whole path.
        let leads_somewhere = |spelling: &Spelling| {
            self.fits(spelling).iter().any(|fit| fit.shared.len() >= path.len() && fit.to.is_empty())
        };
        if rooted.iter().any(leads_somewhere) { rooted } else { vec![Spelling { path, is_exact: false }] }
    }

    /// Makes the path start at the top of the tree, if a rewrite or the checkout's place allows that.
    fn spelling(&self, path: String) -> Spelling {
        if let Some(from_top) = self.rewritten(&path) {
            return Spelling { path: from_top, is_exact: true };
        }
        if let Some(checkout) = &self.checkout
            && let Some(from_top) = under(&path, checkout)
        {
            return Spelling { path: from_top.to_owned(), is_exact: true };
        }
        Spelling { path, is_exact: false }
    }

    /// The path as `coverage.paths` rewrites it, or `None` if no prefix there fits.
    fn rewritten(&self, path: &str) -> Option<String> {
        for (from, to) in &self.rewrites {
            if let Some(rest) = under(path, from) {
                return Some(normalise(&format!("./{to}/{rest}")));
            }
        }
        None
    }

    /// The files that the spelling could name: those whose whole path ends it, and, unless it is exact, those that
    /// share the longest ending with it.
    fn fits<'p>(&'p self, spelling: &'p Spelling) -> Vec<Fit<'p>> {
        let (path, is_exact) = (spelling.path.as_str(), spelling.is_exact);
        let fit = |file: usize, shared: &'p str| {
            let target = self.tree.paths[file];
            Fit { file, from: &path[..path.len() - shared.len()], to: &target[..target.len() - shared.len()], shared }
        };
        let tried = endings(path).take(if is_exact { 1 } else { usize::MAX });
        let mut fits: Vec<_> = tried.filter_map(|shared| Some(fit(*self.by_path.get(shared)?, shared))).collect();
        if is_exact {
            return fits;
        }
        let by_ending = self.by_ending.get_or_init(|| {
            let mut index = HashMap::<_, Vec<_>>::default();
            for (file, path) in self.tree.paths.iter().enumerate() {
                endings(path).skip(1).for_each(|ending| index.entry(ending).or_default().push(file));
            }
            index
        });
        let longest = endings(path).find_map(|shared| Some((shared, by_ending.get(shared)?)));
        let Some((shared, files)) = longest else { return fits };
        let has_longer_fit = fits.iter().any(|whole| whole.shared.len() > shared.len());
        if files.len() <= MAX_NAMESAKES && !has_longer_fit {
            fits.extend(files.iter().map(|&file| fit(file, shared)));
        }
        fits
    }

    /// Describes a record whose path does not plainly name a file of the commit. A dependency's file outside the
    /// checkout is left out.
    pub fn stray(&self, report: usize, spelled: &str, target: &MappedPath) -> Option<Stray> {
        match target {
            MappedPath::File(file) => {
                let is_plain = spelled.ends_with(self.tree.paths[*file]);
                (!is_plain).then(|| Stray { report, path: normalise(spelled), is_from_top: true })
            }
            MappedPath::Ambiguous(path, _) | MappedPath::Unknown(path) => {
                let is_from_top = self.checkout.as_ref().is_some_and(|top| under(&normalise(spelled), top).is_some());
                (is_from_top || !is_dependency(path)).then(|| Stray { report, path: path.clone(), is_from_top })
            }
        }
    }

    pub(super) fn ambiguity(&self, target: &MappedPath) -> Option<String> {
        let MappedPath::Ambiguous(path, files) = target else { return None };
        Some(format!("{path} could be {}", files.map(|file| self.tree.paths[file]).join(" or ")))
    }

    pub(super) fn stored_path(&self, target: &MappedPath) -> String {
        match target {
            MappedPath::File(file) => self.tree.paths[*file].to_owned(),
            // The start of an absolute path may name a person or a machine.
            MappedPath::Ambiguous(path, _) | MappedPath::Unknown(path) if is_absolute(path) => {
                let parts: Vec<_> = path.split('/').collect();
                // At most the last five parts and none of the first three, but always the file's name.
                let first_kept = parts.len().saturating_sub(5).max(3);
                let file_name = parts.len() - 1;
                format!(".../{}", parts[first_kept.min(file_name)..].join("/"))
            }
            MappedPath::Ambiguous(path, _) | MappedPath::Unknown(path) => concealed(path.into()).into(),
        }
    }
}

/// The votes of one module's paths, which decide between the files that a path fits.
struct Ballot<'a> {
    /// How many fits imply each change of prefix, by its `from` and `to`.
    votes: HashMap<(&'a str, &'a str), usize>,
    /// How many of the report's paths fit anything.
    voters: usize,
    report_path: &'a str,
    module: &'a str,
    checkout_prefix: OnceCell<Option<(&'a str, usize)>>,
}

impl<'a> Ballot<'a> {
    fn votes(&self, fit: &Fit) -> usize {
        self.votes.get(&(fit.from, fit.to)).copied().unwrap_or(0)
    }

    /// The prefix that most often stands before a file's whole path, with its votes.
    fn checkout_prefix(&self) -> Option<(&'a str, usize)> {
        let whole = || self.votes.iter().filter(|((_, to), _)| to.is_empty()).map(|((from, _), &votes)| (*from, votes));
        *self
            .checkout_prefix
            .get_or_init(|| whole().max_by_key(|&(from, votes)| (votes, std::cmp::Reverse((from.len(), from)))))
    }

    /// Rules out a namesake of a file that the commit does not hold, such as a dependency's.
    fn is_plausible(&self, fit: &Fit) -> bool {
        let votes = self.votes(fit);
        let rival = self
            .checkout_prefix()
            .filter(|&(prefix, rival_votes)| (prefix, "") != (fit.from, fit.to) && rival_votes >= votes);
        let is_inside_checkout = rival.is_some_and(|(prefix, _)| !prefix.is_empty() && fit.from.starts_with(prefix));
        let is_supported = votes > 1 || fit.shared.contains('/');
        // The report's path is the file's whole path, or an ending of it.
        if fit.from.is_empty() {
            return true;
        }
        if is_inside_checkout || (is_dependency(fit.from) && rival.is_some()) {
            return false;
        }
        // A prefix with a dot in it may be `../`, or the name of a module, such as `x.com/shop/`.
        let has_dot = fit.from.contains('.');
        // The two paths share only an ending, and each has a start of its own.
        if !fit.to.is_empty() {
            return is_supported && (is_absolute(fit.from) || has_dot);
        }
        // The report's path is the file's whole path, after a prefix.
        let may_lead_to_checkout = is_absolute(fit.from) || has_dot;
        is_supported || (rival.is_none() && may_lead_to_checkout)
    }

    /// Narrows the fits down by one preference after another, and gives the files that remain possible.
    fn winners(&self, mut fits: Vec<Fit>, has_several_roots: bool) -> Vec<usize> {
        let mut keep_best = |score: &dyn Fn(&Fit) -> usize| {
            let best = fits.iter().map(score).max();
            fits.retain(|fit| Some(score(fit)) == best);
        };
        keep_best(&|fit| usize::from(is_in_module(fit.to, self.module)));
        // A report lies inside the project that it covers.
        keep_best(&|fit| if self.report_path.starts_with(fit.to) { fit.to.len() } else { 0 });
        keep_best(&|fit| usize::from(self.votes(fit) >= self.voters));
        keep_best(&|fit| usize::from(fit.to.is_empty()));
        keep_best(&|fit| if fit.to.is_empty() { self.votes(fit) } else { 0 });
        if !has_several_roots {
            keep_best(&|fit| fit.shared.len());
        }
        let mut files: Vec<_> = fits.iter().map(|fit| fit.file).collect();
        files.sort_unstable();
        files.dedup();
        files
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::report::Report;
    use crate::kinds::coverage::lines::LineData;

    fn mapped(files: &[&str], report_path: &str, roots: &[&str], paths: &[&str]) -> Vec<String> {
        let tree = Tree { paths: files.to_vec(), ..Default::default() };
        let mapper = Mapper::new(&tree, &BTreeMap::from([("/mnt/".into(), "b/".into())]));
        let mut report = Report::<CoverageRecords>::default();
        report.content.source_roots = roots.iter().map(|root| root.to_string()).collect();
        paths.iter().for_each(|path| report.add_covered(path, 1, LineData::default()).unwrap());
        let name = |target: &MappedPath| match target {
            MappedPath::File(file) => files[*file].to_owned(),
            MappedPath::Ambiguous(..) => "ambiguous".into(),
            MappedPath::Unknown(_) => "unknown".into(),
        };
        mapper.map(report_path, "lcov", &report.content).iter().map(name).collect()
    }

    #[test]
    fn other_checkouts_map() {
        let files = ["src/a.js", "src/größe.js"];
        assert_eq!(
            mapped(&files, "c", &[], &["/ci/x/src/a.js", "c:\\w\\src\\größe.js", "../src/./a.js"]),
            ["src/a.js", "src/größe.js", "src/a.js"]
        );
        assert_eq!(mapped(&["m/src/main/java/com/A.java"], "c", &[], &["com/A.java"]), ["m/src/main/java/com/A.java"]);
        assert_eq!(mapped(&["web/src/a.js"], "c", &[], &["/app/src/a.js"]), ["web/src/a.js"]);
        assert_eq!(
            mapped(&["cart/a.go", "main.go"], "c", &[], &["x.com/s/cart/a.go", "x.com/s/main.go"]),
            ["cart/a.go", "main.go"]
        );
    }

    #[test]
    fn namesakes_never_borrow() {
        let files = ["a/util.py", "b/util.py", "a/only.py"];
        assert_eq!(mapped(&files, "c", &[], &["util.py"]), ["ambiguous"]);
        assert_eq!(mapped(&files, "c", &["/ci/a", "/ci/b"], &["util.py", "only.py"]), ["ambiguous", "a/only.py"]);
        assert_eq!(mapped(&files, "c", &[], &["/ci/a/only.py", "/ci/gen/a/util.py"]), ["a/only.py", "unknown"]);
        assert_eq!(mapped(&["a/util.py"], "c", &[], &["b/util.py", "/ci/b/util.py"]), ["unknown", "unknown"]);
        assert_eq!(mapped(&["util.py"], "c", &[], &["b/util.py"]), ["unknown"]);
        assert_eq!(
            mapped(&["src/a.c", "time.h"], "c", &[], &["/ci/src/a.c", "/usr/include/time.h"]),
            ["src/a.c", "unknown"]
        );
    }

    #[test]
    fn roots_rewrites_siblings_and_the_report_s_place_decide() {
        let files = ["a/util.py", "b/util.py", "a/only.py", "util.py"];
        assert_eq!(mapped(&files, "c", &["/ci/b"], &["util.py"]), ["b/util.py"]);
        assert_eq!(mapped(&files, "c", &[], &["/mnt/util.py"]), ["b/util.py"]);
        assert_eq!(mapped(&files, "b/out/lcov.info", &[], &["util.py"]), ["b/util.py"]);
        assert_eq!(mapped(&files, "c", &[], &["util.py", "only.py"]), ["a/util.py", "a/only.py"]);
        assert_eq!(mapped(&files, "c", &[], &["util.py"]), ["util.py"]);
    }
}
