//! The top of the page: what was verified, what an auditor should look at, and how to repeat it.

use super::links;
use crate::actions::audit::{All, Audit, Request, State};
use crate::record::signers::Role;
use crate::release::{Outcome, Remark};
use crate::report::audit::{period_note, tally, withdrawal_line};
use crate::report::gate::gate_name;
use crate::report::html::{badge, escape};
use crate::report::obstacles::wording;
use crate::report::page::Tone;
use crate::words::{list, moment, short, some_of};

/// As HTML.
pub(super) fn render(all: &All, request: &Request) -> String {
    let (tone, tally) = tally(&all.audits);
    let mut html = format!("<p class=\"tally\">{}</p>\n", badge(tone, &tally));
    html.extend(period_note(all.period).map(|note| format!("<p>{}</p>\n", escape(&note))));
    let made = format!("{}, by release-gate {}", moment(request.now), env!("CARGO_PKG_VERSION"));
    html += &format!("<dl><dt>Made</dt><dd>{made}</dd>");
    for root in &all.roots {
        html += &format!("<dt>Trust starts at</dt><dd><code>{root}</code></dd>");
    }
    html += "</dl>\n<h2>To look at</h2>\n";
    let lines = to_look_at(all);
    html += &match (lines.is_empty(), all.audits.iter().any(|audit| audit.state() == State::Verified)) {
        (false, _) => format!("<ul class=\"attention\">\n{}</ul>\n", lines.concat()),
        (true, true) => "<p>Nothing was overridden, withdrawn or left ungated, and trust is unbroken.</p>\n".into(),
        (true, false) => "<p>No release is verified, so this page proves nothing.</p>\n".into(),
    };
    html + &how_to_repeat(all, request)
}

fn how_to_repeat(all: &All, request: &Request) -> String {
    let mut verify = "release-gate verify --all".to_owned();
    verify.extend(all.pins.iter().map(|pin| format!(" --trust {pin}")));
    verify.extend(request.project.iter().map(|project| format!(" --project '{}'", project.replace('\'', r"'\''"))));
    verify += &all.period.as_flags();
    format!(
        "<h2>To repeat this audit</h2>\n<p>This page is not signed. Ask the maintainers for the commit at which trust \
         starts, see that it is the one below, and run this in a clone:</p>\n\
         <pre><code>release-gate sync --fetch\n{}</code></pre>\n",
        escape(&verify)
    )
}

/// Newest first.
fn to_look_at(all: &All) -> Vec<String> {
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
    for audit in all.audits.iter().rev() {
        let causes = || list(audit.assessment.obstacles.iter().map(|obstacle| wording(obstacle, None).cause)) + ".";
        lines.extend(match audit.state() {
            State::NotVerified => Some(line(audit, Tone::Bad, "Not verified", &causes())),
            State::Ungated => {
                let why = format!("{} The sign-off of {} named it.", causes(), list(&audit.acknowledged_by));
                Some(line(audit, Tone::Caution, "Ungated", &why))
            }
            State::Withdrawn => Some(line(
                audit,
                Tone::Caution,
                "Withdrawn",
                &list(audit.assessment.withdrawals().map(withdrawal_line)),
            )),
            State::Verified => override_in_words(audit),
            State::BeforeAdoption => None,
        });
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

/// What the override excused, who signed it, and why.
fn override_in_words(audit: &Audit) -> Option<String> {
    let decision = audit.assessment.decision.as_ref()?;
    let Outcome::Overridden(_) = decision.outcome() else { return None };
    let mut excused = Vec::new();
    for gate in audit.rerun.iter().flat_map(|rerun| &rerun.particulars.open_gates) {
        let items: Vec<_> = gate.items.iter().map(|item| &item.text).collect();
        let what = if items.is_empty() { gate.figures.found.clone() } else { some_of(&items) };
        excused.push(format!("{}: {what}", gate_name(&gate.figures.id)));
    }
    let overrides = decision.sign_offs.iter().filter(|sign_off| sign_off.role == Role::Override);
    excused.extend(overrides.map(|sign_off| format!("{} wrote: “{}”", sign_off.names(), sign_off.record.body.reason)));
    let items: String = excused.iter().map(|item| format!("<li>{}</li>", escape(item))).collect();
    Some(format!("<li>{}<ul>{items}</ul></li>\n", lead(audit, Tone::Caution, "Overridden")))
}
