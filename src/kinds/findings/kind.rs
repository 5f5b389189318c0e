//! Findings, as a kind of evidence: SARIF, K11's reports, and VEX.

use std::cell::OnceCell;

use encoding_rs::UTF_8;

use super::facts::Facts;
use super::report::FindingsReport;
use super::view::{SARIF, View};
use super::{gates, join, keys, sarif, summary, vex};
use crate::evidence::facts::{EvidenceFile, Files};
use crate::evidence::report::{Content, Report};
use crate::evidence::stream::Stream;
use crate::evidence::xml::Element;
use crate::evidence::{EvidenceRole, Tree};
use crate::kinds::k11;
use crate::kinds::kind::{Joining, Kind, KindFacts, KindKeys, ViewContext};
use crate::kinds::shared::baseline::InBaseline;
use crate::kinds::shared::check::Check;
use crate::kinds::shared::claim::{Claim, Input, Strength, UnclaimedFile};
use crate::kinds::shared::declaration::Declaration;
use crate::kinds::shared::direction::Direction;
use crate::kinds::shared::mistakes::Mistakes;
use crate::kinds::shared::note::AuditNote;
use crate::kinds::shared::stored::ReadReport;

/// The type that stands for this kind in `kinds/list.rs`.
pub struct Findings;

impl Kind for Findings {
    const ROLES: &[EvidenceRole] = &[EvidenceRole::FINDINGS, EvidenceRole::VEX];
    const TITLE: &str = "Findings";
    const ASKS_IN_DOUBT: bool = false;

    type Keys = keys::Findings;
    type Content = ScanOrVex;
    type Facts = Facts;
    type View<'a> = View<'a>;
    type Summary = Option<summary::Findings>;

    fn gates() -> Vec<&'static Declaration> {
        gates::DECLARATIONS.iter().copied().chain(k11::rules::DECLARATIONS).collect()
    }

    fn validate(keys: &Self::Keys, found: &mut Mistakes) {
        for (index, accepted) in keys.accepted.iter().enumerate() {
            let key = format!("findings.accepted.{index}");
            found.add_if(accepted.rule.trim().is_empty(), format!("{key}.rule"), "is empty");
            accepted.path.iter().for_each(|path| found.check_pattern(&format!("{key}.path"), path));
            found.check_waiver(&key, accepted.waiver());
        }
    }

    fn undo_tightenings(keys: &mut Self::Keys, before: KindKeys<Self::Keys>) {
        keys.undo_tightenings(before.own);
    }

    fn more_patterns(_: KindKeys<Self::Keys>, role: EvidenceRole) -> Direction {
        if role == EvidenceRole::VEX { Direction::Looser } else { Direction::Stricter }
    }

    fn own_patterns(_: &Self::Keys) -> Vec<String> {
        Vec::new()
    }

    fn needs_baseline(keys: KindKeys<Self::Keys>) -> bool {
        keys.own.compares_with_baseline() || has_vex(&keys)
    }

    fn claims(_: KindKeys<Self::Keys>, file: &UnclaimedFile, _: Option<&Element>) -> Option<Claim> {
        // With sorted keys, a long document's mark may come last.
        let is_vex =
            vex::FORMAT.takes_text(file.start) || (file.is(EvidenceRole::VEX) && file.start.contains("\"statements\""));
        if is_vex {
            return Some(Claim { strength: Strength::Likely, role: EvidenceRole::VEX });
        }
        file.start.starts_with('{').then_some(Claim { strength: Strength::AnyJson, role: EvidenceRole::FINDINGS })
    }

    fn read(keys: KindKeys<Self::Keys>, _: &UnclaimedFile, role: EvidenceRole, input: Input) -> Report<Self::Content> {
        if role == EvidenceRole::VEX {
            let report = input.read_bytes(|source, report| vex::read(Stream::decoding(source, UTF_8), report));
            return report.map(|statements| ScanOrVex { statements, ..ScanOrVex::default() });
        }
        let needs_each_result = has_vex(&keys) || keys.own.needs_each_result();
        let read_json = if needs_each_result { sarif::read_json::<true> } else { sarif::read_json::<false> };
        let report =
            input.read_bytes(|source, report| read_json(Stream::decoding(source, UTF_8), report, k11::reader::read));
        report.map(|found| ScanOrVex { found, ..ScanOrVex::default() })
    }

    fn explains_failure(keys: &Self::Keys, file: &EvidenceFile, content: &Self::Content) -> Option<bool> {
        let is_judged = keys.has_limits() || file.kind != SARIF.name();
        let has_finding = content.found.counts.iter().any(|finding| finding.count > 0);
        (file.read_as == Some(EvidenceRole::FINDINGS)).then_some(is_judged && has_finding)
    }

    fn join(keys: KindKeys<Self::Keys>, reports: Vec<ReadReport<Self::Content>>, joining: &mut Joining) -> Facts {
        k11::rules::name_formats(joining.absent);
        let (mut counts, mut results, mut statements) = (Vec::new(), Vec::new(), Vec::new());
        for ReadReport { file, content, .. } in reports {
            counts.extend(content.found.counts.into_iter().map(|finding| finding.in_file(file)));
            results.extend((joining.files[file].kind == SARIF.name()).then_some((file, content.found.results)));
            statements.extend(content.statements);
        }
        Facts { counts, scanned: join::join(results, &statements, joining.tree, keys.own, keys.shared.name) }
    }

    /// Of a result, only hashes are stored.
    fn conceal(_: KindKeys<Self::Keys>, _: &mut Facts, _: &Tree) {}

    fn view<'a>(
        keys: &'a Self::Keys,
        now: KindFacts<'a, Facts>,
        baseline: InBaseline<'a, KindFacts<'a, Facts>>,
        context: ViewContext<'a>,
    ) -> View<'a> {
        View {
            keys,
            files: now.files,
            findings: &now.own.counts,
            scanned: &now.own.scanned,
            baseline: baseline.map(|then| &then.own.scanned),
            changes: context.changes.files(),
            ignored_statements: context.ignored_statements,
            now: context.now,
            comparison: OnceCell::new(),
            live_selectors: OnceCell::new(),
        }
    }

    fn checks<'k, 'v>(keys: KindKeys<'k, Self::Keys>, files: &Files) -> Vec<Check<'k, Self::View<'v>>> {
        gates::checks(keys.own).into_iter().chain(k11::rules::checks(files)).collect()
    }

    fn notes(view: &Self::View<'_>) -> Vec<AuditNote> {
        view.notes()
    }

    fn summary(view: &Self::View<'_>) -> Self::Summary {
        summary::of(view)
    }
}

/// What is taken from a scan, or from a VEX document.
#[derive(Default)]
pub struct ScanOrVex {
    found: FindingsReport,
    statements: Vec<vex::OpenVexStatement>,
}

impl Content for ScanOrVex {
    fn distrust(&mut self, is_too_large: bool) {
        self.found.distrust(is_too_large);
        self.statements.distrust(is_too_large);
    }
}

fn has_vex(keys: &KindKeys<keys::Findings>) -> bool {
    keys.shared.inputs.contains_key(EvidenceRole::VEX.name)
}

/// Whether it is SARIF with a result of level error that is not suppressed.
pub fn scan_has_errors(source: &mut dyn std::io::Read) -> bool {
    let read = |report: &mut _| sarif::read_json::<false>(Stream::decoding(source, UTF_8), report, |_, _| Ok(()));
    Report::fill(read).content.counts.iter().any(|finding| finding.rule == "error" && finding.count > 0)
}
