//! The top of the page: what was verified, what an auditor should look at, and how to repeat it.

use super::links;
use crate::actions::audit::{Audit, AuditOfAll, AuditState, Request};
use crate::release::Remark;
use crate::report::audit::{period_note, tally, ungated_in_words, withdrawal_line};
use crate::report::exceptions;
use crate::report::html::{badge, escape};
use crate::report::obstacles::wording;
use crate::report::page::Tone;
use crate::words::{first_of, list, moment, shell_word, short, some_of};

/// The top of the page, as HTML.
pub(super) fn render(all: &AuditOfAll, request: &Request) -> String {
    let (tone, tally) = if all.is_quiet() { (Tone::Good, "There was no release".into()) } else { tally(&all.audits) };
    let mut html = format!("<p class=\"tally\">{}</p>\n", badge(tone, &tally));
    html.extend(period_note(all.period).map(|note| format!("<p>{}</p>\n", escape(&note))));
    let made = format!("{}, by release-gate {}", moment(request.now), env!("CARGO_PKG_VERSION"));
    html += &format!("<dl><dt>Made</dt><dd>{made}</dd>");
    for root in &all.roots {
        html += &format!("<dt>Trust starts at</dt><dd><code>{root}</code></dd>");
    }
    html += "</dl>\n<h2>To look at</h2>\n";
    let lines = within_bounds(to_look_at(all));
    html += &match (lines.is_empty(), all.audits.iter().any(|audit| audit.state() == AuditState::Verified)) {
        (false, _) => format!("<ul class=\"attention\">\n{}</ul>\n", lines.concat()),
        (true, true) => {
            "<p>There was no exception and no change of terms. Nothing was withdrawn or left ungated, and trust is \
             unbroken.</p>\n"
                .into()
        }
        (true, false) if all.is_quiet() => "<p>Nothing.</p>\n".into(),
        (true, false) => "<p>No release is verified, so this page proves nothing.</p>\n".into(),
    };
    html + &how_to_repeat(all, request)
}

/// Keeps as many of the first items as there is room for, and says how many are left out.
fn within_bounds(mut lines: Vec<String>) -> Vec<String> {
    let mut bytes = 0;
    let fitting = lines.iter().take_while(|line| {
        bytes += line.len();
        bytes < super::BYTES_OF_TABLE
    });
    let kept = fitting.count();
    let left_out = lines.len() - kept;
    lines.truncate(kept);
    if left_out > 0 {
        lines.push(format!("<li>And {left_out} older ones; <code>verify --all</code> has all.</li>"));
    }
    lines
}

fn how_to_repeat(all: &AuditOfAll, request: &Request) -> String {
    let mut verify = "release-gate verify --all".to_owned();
    verify.extend(all.pins.iter().map(|pin| format!(" --trust {pin}")));
    verify.extend(request.project.iter().map(|project| format!(" --project {}", shell_word(project))));
    verify += &all.period.as_flags();
    format!(
        "<h2>To repeat this audit</h2>\n<p>This page is not signed. Ask the maintainers for the commit at which trust \
         starts, see that it is the one below, and run this in a clone:</p>\n\
         <pre><code>release-gate sync --fetch\n{}</code></pre>\n",
        escape(&verify)
    )
}

/// A list item for each thing that an auditor should look at. Breaks in trust come first, then releases, newest first.
fn to_look_at(all: &AuditOfAll) -> Vec<String> {
    let line = |audit, tone, what, why: &str| format!("<li>{}: {}</li>\n", lead(audit, tone, what), escape(why));
    let mut lines = Vec::new();
    for fresh in all.roots.iter().skip(1).rev() {
        let stands_on_it = |audit: &&Audit| {
            let mut remarks = audit.assessment.remarks.iter();
            remarks.any(|remark| matches!(remark, Remark::OnFreshRoot { root, .. } if root == fresh))
        };
        let why = format!("trust starts afresh at {}, and no signature leads there from before.", short(fresh));
        lines.push(match all.audits.iter().find(stands_on_it) {
            Some(first) => line(first, Tone::Bad, "Break in trust", &why),
            None => format!("<li>{}: {why}</li>\n", badge(Tone::Bad, "Break in trust")),
        });
    }
    for audit in super::newest_first(&all.audits) {
        let causes = || list(audit.assessment.obstacles.iter().map(|obstacle| wording(obstacle, None).cause)) + ".";
        lines.extend(match audit.state() {
            AuditState::NotVerified => Some(line(audit, Tone::Bad, "Not verified", &causes())),
            AuditState::Ungated => {
                let why = format!("it was tagged with no go: {}", ungated_in_words(audit));
                Some(line(audit, Tone::Caution, "Ungated", &why))
            }
            AuditState::Withdrawn => Some(line(
                audit,
                Tone::Caution,
                "Withdrawn",
                &list(audit.assessment.withdrawals().map(withdrawal_line)),
            )),
            AuditState::Verified | AuditState::BeforeAdoption => None,
        });
        lines.extend(exception_in_words(audit));
        if !audit.edits.is_empty() {
            lines.push(with_items(lead(audit, Tone::Caution, "Change of terms"), audit.edits.clone()));
        }
        if exceptions::kept_older_criteria(audit) {
            let why = "it is a patch of an older line, and kept that line's criteria. Today's are stricter.";
            lines.push(line(audit, Tone::Caution, "Older criteria", why));
        }
    }
    if !all.unclaimed_tags.is_empty() {
        let why = format!("{} look like versions, and no project claims them.", some_of(&all.unclaimed_tags));
        lines.push(format!("<li>{}: {}</li>\n", badge(Tone::Caution, "Not audited"), escape(&why)));
    }
    lines
}

fn lead(audit: &Audit, tone: Tone, what: &str) -> String {
    format!(r#"{} <a href="{}">{}</a>"#, badge(tone, what), links::to_release(&audit.name()), escape(&audit.name()))
}

fn with_items(lead: String, items: Vec<String>) -> String {
    let items = first_of(items.into_iter(), 20, "");
    format!(
        "<li>{lead}<ul>{}</ul></li>\n",
        items.iter().map(|item| format!("<li>{}</li>", escape(item))).collect::<String>()
    )
}

/// What was excused, who signed it, and why.
fn exception_in_words(audit: &Audit) -> Option<String> {
    let exception = exceptions::of(audit)?;
    let wrote = exception.sign_offs.iter().map(|each| format!("{} wrote: “{}”", each.names(), each.record.body.reason));
    let what = if exception.is_override { "Exception, overridden" } else { "Exception, approved" };
    Some(with_items(lead(audit, Tone::Caution, what), wrote.chain(exception.open).collect()))
}
