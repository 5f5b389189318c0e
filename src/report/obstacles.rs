//! The cause of each obstacle in words, and the next step.

use std::fmt::{self, Display};

use crate::bump::StatedVersion;
use crate::record::envelope::Rejection;
use crate::record::facts::FactsFault;
use crate::record::signers::{self, Role};
use crate::trust::{Approvers, Bar, Difference, Loss, NamedBy, Obstacle, Place, ReplayedFrom, Target, Topic};
use crate::words::{count, list, moment, short, some_of};

const FETCH: &str = "Fetch the records with `release-gate sync --fetch`.";
const CHECK_AGAIN: &str = "Run `release-gate check` on it again.";
const DISTRUST: &str = "Do not rely on this record; ask the holder of its key how it was made.";
const UPGRADE: &str = "Upgrade release-gate.";

/// An obstacle in words. The cause is a clause with no full stop, and the next step is whole sentences.
pub struct Wording {
    pub cause: String,
    pub next_step: String,
}

impl Display for Wording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}. {}", self.cause, self.next_step)
    }
}

fn said(cause: impl Into<String>, next_step: impl Into<String>) -> Wording {
    Wording { cause: cause.into(), next_step: next_step.into() }
}

/// `target` is what the obstacle is about, if it is about a commit.
pub(super) fn wording(obstacle: &Obstacle, target: Option<&Target>) -> Wording {
    let ask = |approvers| ask(approvers, target);
    let this = target.map_or("HEAD".into(), name_of);
    match obstacle {
        Obstacle::NoSigners => said(
            format!("it has no {}, so nothing is recorded for it", signers::PATH),
            "Run `release-gate init`, commit, then check. On an old branch, commit today's .release-gate folder. \
             If it is a stray tag that cannot be deleted, take it back with `release-gate withdraw`.",
        ),
        Obstacle::BeforeAdoption => {
            said("it is older than the project's signers, so nothing is proved about it", "Ask about a later release.")
        }
        Obstacle::RivalRoots(roots) => said(
            format!(
                "trust starts in more than one place, with different signers or criteria: {}",
                list(roots.iter().map(short))
            ),
            "Ask the maintainers which is theirs, and name it with --trust or git config releaseGate.trust.",
        ),
        Obstacle::NeedsUpgrade { record, on } => said(
            format!(
                "a trusted key signed the record {} on {on}, and this version cannot understand it",
                record.short()
            ),
            UPGRADE,
        ),
        Obstacle::Withdrawn(withdrawn) => said(
            format!(
                "it was withdrawn by {} on {}: {}",
                withdrawn.signer,
                moment(withdrawn.time),
                withdrawn.reason.trim_end_matches('.')
            ),
            format!(
                "Release a later commit. If the withdrawal was a mistake, a signer with the role `override` can run \
                 `release-gate override {this} --decision {} --reason \"...\"`.",
                withdrawn.record.short()
            ),
        ),
        Obstacle::RecordMissing { record, named_by: NamedBy::Tag } => said(
            format!("the record {} that the tag names is missing or was changed", record.short()),
            fetch_or_withdraw(&this),
        ),
        Obstacle::RecordMissing { record, named_by: NamedBy::Record } => said(
            format!("the earlier decision {} on it is missing or was changed", record.short()),
            fetch_or_withdraw(&this),
        ),
        Obstacle::UntrustedPin(record) => said(
            format!("the tag names the record {}, which no trusted key signed for it", record.short()),
            "Delete the tag, and make it with `release-gate tag`.",
        ),
        Obstacle::NoDecision => said("no decision is recorded on it", no_decision(target)),
        Obstacle::NotABump { parent, fault } => said(
            format!("it has no decision, and is no version bump of {}: {fault}", short(parent)),
            "Run the tests, then `release-gate check` on it. Or leave that change out of the bump.",
        ),
        Obstacle::ParentReleased { tag } => said(
            format!("it only bumps the version of {tag}, and a decision is good for one release"),
            "Run the tests, then `release-gate check` on it.",
        ),
        Obstacle::SeveralProjects(names) => said(
            format!("this commit has decisions for several projects: {}", list(names)),
            "Choose one with --project.",
        ),
        Obstacle::VersionNotAbove { last } => said(
            format!("its version is not above that of {last}, the last release before this commit"),
            format!(
                "Choose a higher one. If {last} was a slip, withdraw it first. A floating tag is made with `git tag`."
            ),
        ),
        Obstacle::VersionDiffers(StatedVersion { path, line, version }) => said(
            format!("{path}:{line} gives the version {version}"),
            "Name the tag after that, or commit the new version first. If that file does not hold the release's version, take it out of `release.bump`.",
        ),
        Obstacle::FloatsOverNothing { name } => said(
            format!(
                "{name} is read as a floating tag for the releases {name}.x, and this commit has no such release that verifies"
            ),
            "Make that release first, or point the tag at one.",
        ),
        Obstacle::UntrustedDecision { ignored, keys_of } => said(
            format!(
                "no trusted decision is recorded on it: {}",
                list(ignored.iter().map(|&(why, lines)| ignored_lines(why, lines)))
            ),
            format!(
                "The keys that count are those of {keys_of}. Have one with the role `decide` run `release-gate check` on it."
            ),
        ),
        Obstacle::ForeignCriteria => {
            said("its decision was made under criteria other than the commit's own", CHECK_AGAIN)
        }
        Obstacle::InvalidSigners => {
            said(format!("it has no valid {}", signers::PATH), "Restore that file, and check the new commit.")
        }
        Obstacle::BrokenLink { named, expected } => said(
            format!(
                "its decision takes its signers and criteria from {}, which was never signed off; they should come \
                 from {expected}",
                short(named)
            ),
            format!("{FETCH} If that does not help, check it again."),
        ),
        Obstacle::SecondRoot { named, root } => said(
            format!(
                "its decision starts trust afresh at {}, as a second root, while here it starts at {}",
                short(named),
                short(root)
            ),
            "If the maintainers started trust afresh there, name that commit with --trust. Otherwise fetch the tags \
             and records, and check again.",
        ),
        Obstacle::Inconsistent => said("the verdict of its decision does not follow from its own gates", DISTRUST),
        Obstacle::NoGo { open, lacking, ask: who } => said(
            format!("its decision is a no-go ({}), and lacks {}", some_of(open), count(lacking, "override")),
            ask(who),
        ),
        Obstacle::LacksApproval { open, lacking, ask: who } => said(
            format!("its decision needs a person ({}), and lacks {}", some_of(open), count(lacking, "approval")),
            ask(who),
        ),
        Obstacle::SignersNotApproved { lacking, ask: who } => said(
            format!("it changes the signers, which no override covers, and lacks {}", count(lacking, "approval")),
            ask(who),
        ),
        Obstacle::PassedOver { tag, loss, ask: who, .. } => said(
            format!("its decision passed over the earlier release {tag}, and so {}", missed(*loss, tag)),
            format!("Fetch the tags with `release-gate sync --fetch`, and check it again. Failing that: {}", ask(who)),
        ),
        Obstacle::KeyRemoved { signer, by, copy_signers_of } => said(
            format!("its decision is signed by {signer}, whose key {by} removed"),
            with_current_key(copy_signers_of.as_ref(), target, "Check it again with a current key."),
        ),
        Obstacle::StaleSigners { copied, newest } => said(
            format!("it copies the signers of {copied}, but {newest} has changed them or their quorum since"),
            format!("{} Then check the new commit.", copy_signers(newest)),
        ),
        Obstacle::Facts { digest, fault } => {
            let next_step = if *fault == FactsFault::NotUnderstood { UPGRADE.into() } else { fetch_or_withdraw(&this) };
            said(fault.to_error(*digest).causes.join("; "), next_step)
        }
        Obstacle::ForeignFacts(topic) => {
            said(format!("its stored facts are not about its own {}", topic_name(*topic)), DISTRUST)
        }
        Obstacle::ReplayDiffers { from, verdict, differences } => {
            let source = if *from == ReplayedFrom::Facts { "facts" } else { "evidence files" };
            let differences: Vec<_> = differences.iter().map(difference_name).collect();
            let cause = format!(
                "deciding again from its {source} gives {}, and differs in {}",
                verdict.name(),
                some_of(&differences)
            );
            said(cause, DISTRUST)
        }
        Obstacle::OlderRules { gates } => said(
            format!("it was decided under older rules, and today's are stricter on {}", some_of(gates)),
            "Run `release-gate check` on it again, with this version.",
        ),
        Obstacle::EarlierRecordsMissing { tag } => {
            said(format!("the tag {tag} names records that this clone lacks"), fetch_or_withdraw(tag))
        }
        Obstacle::AnchorNotTagged { anchor } => said(
            format!("its decision takes signers or criteria from {}, which is no release here", short(anchor)),
            "Push or restore the tag of that release first. If there is none, check it again.",
        ),
        Obstacle::Unmeasured { tag } => said(
            format!("its decision did not measure the changes since {tag}"),
            "Run `release-gate check` on it again, in a clone that has the tags.",
        ),
        Obstacle::RetiredRoot { root } => said(
            format!(
                "its signers go back to the commit {}, and trust has since started afresh at a later one",
                short(root)
            ),
            "Release from a commit after the newest one that --trust or git config releaseGate.trust names.",
        ),
        Obstacle::LaterNoGo { record, open, ask: who } => {
            said(format!("another check of it, {}, is a no-go ({})", record.short(), some_of(open)), ask(who))
        }
        Obstacle::BreaksLaterRelease { tag } => said(
            format!("{tag} was released from a later commit without this release, and would stop verifying"),
            format!(
                "{} Make it with `release-gate tag --key FILE`, which signs that it came later.",
                delete_tag(target)
            )
            .trim(),
        ),
        Obstacle::MovesRoot { root } => said(
            format!("trust starts at {}, and this tag would move that, so that releases stop verifying", short(root)),
            format!("Commit the {} of {} on top of this commit, and release that.", signers::PATH, short(root)),
        ),
        Obstacle::NameMismatch { pattern, of } => said(
            format!("the name does not match {pattern}, the `release.tags` of {of}"),
            "Choose a name that does. If you have edited that pattern, check this commit and have it approved first.",
        ),
        Obstacle::NotARelease => said(
            "it has the name of a release, but points at no commit that the criteria give that name to",
            "Point it at such a commit, or choose another name.",
        ),
        Obstacle::TagMoved => said(
            "a release tag is never moved or deleted",
            "Make a new release instead. `release-gate withdraw` takes one back.",
        ),
        Obstacle::RecordsNotSent => {
            said("the remote lacks its records", "Send them with `release-gate sync`, then push again.")
        }
        Obstacle::DropsRecords(lost) => said(
            format!("this push would drop {}", count(lost, "record")),
            "Push records with `release-gate sync`, which keeps them all.",
        ),
        Obstacle::EvidenceNotKept => said(
            "its evidence files are not kept in this clone",
            "Fetch them with `release-gate sync --fetch --raw`. Only `check --keep-evidence` keeps them.",
        ),
        Obstacle::EvidenceMissing { path, sha256 } => {
            said(format!("the evidence file {path} is missing"), format!("Find the file whose SHA-256 is {sha256}."))
        }
        Obstacle::EvidenceChanged { path, sha256 } => {
            said(format!("the evidence file {path} was changed"), format!("Find the file whose SHA-256 is {sha256}."))
        }
        Obstacle::UnknownArtifact { path, sha256 } => said(
            format!("no decision that counts names {path} (SHA-256 {sha256})"),
            format!("Do not deploy it. {FETCH} A build is bound with `check --artifact`."),
        ),
        Obstacle::LacksRole { key, ask: who } => {
            said(format!("the key {key} does not have the role `{}` in {}", who.role, who.of), ask(who))
        }
        Obstacle::NotADelegate { key, of } => said(
            format!("the key {key} does not have the role `delegate` in {of}, so it can sign for nobody else"),
            "Leave out --for, or use a delegate's key.",
        ),
        Obstacle::NameLacksRole { name, ask: who } => {
            said(format!("no signer called {name} has the role `{}` in {}", who.role, who.of), ask(who))
        }
        Obstacle::Barred { signer, bar, ask: who } => said(barred(signer, bar), ask(who)),
        Obstacle::CannotDecide { key, copy_signers_of } => said(
            format!("the key {key} does not have the role `decide`"),
            with_current_key(
                copy_signers_of.as_ref(),
                None,
                "Use a key that has it, or add this one with `release-gate signers add`.",
            ),
        ),
        Obstacle::CannotWithdraw { key, roles, names, of } => {
            let roles: Vec<_> = roles.iter().map(|role| format!("`{role}`")).collect();
            let next_step = match names.as_slice() {
                [] => "Nobody has it. Add such a key, and release that change.".into(),
                names => format!("Ask {} to run this command.", names.join(" or ")),
            };
            said(format!("the key {key} does not have the role {} in {of}", roles.join(" or ")), next_step)
        }
        Obstacle::SigningKeyRemoved { key, by, copy_signers_of } => said(
            format!("the key {key} was removed in {by}"),
            with_current_key(copy_signers_of.as_ref(), None, "Use a current key."),
        ),
        Obstacle::DecisionChanged(id) => said(
            format!("its decision is now {}", id.short()),
            "Read that one with `release-gate status`, and give at least 8 characters of its id.",
        ),
        Obstacle::NothingToSign => {
            said("its decision is a go, so there is nothing to override", "Tag it with `release-gate tag NAME`.")
        }
        Obstacle::NotApprovable { ask: who } => said("its decision is a no-go, which no approval changes", ask(who)),
    }
}

fn name_of(target: &Target) -> String {
    target.tag.as_ref().map_or_else(|| short(target.commit), |tag| tag.name.clone())
}

fn no_decision(target: Option<&Target>) -> String {
    let mut step = "Check it out, run the tests, and run `release-gate check`. If that was done in another clone, run \
                    `release-gate sync --fetch`."
        .to_owned();
    if let Some(tag) = target.and_then(|target| target.tag.as_ref()).filter(|tag| !tag.is_arriving) {
        step +=
            &format!(" A tag that exists and is not to count is taken back with `release-gate withdraw {}`.", tag.name);
    }
    step
}

fn fetch_or_withdraw(name: &str) -> String {
    format!("{FETCH} If they are lost for good, an approver can run `release-gate withdraw {name} --reason \"...\"`.")
}

/// Names those who have the role and have not yet signed.
pub fn ask(Approvers { role, names, by_delegate, authors, of }: &Approvers, target: Option<&Target>) -> String {
    let commit = target.map_or("HEAD".into(), |target| short(target.commit));
    let project = target.and_then(|target| target.project.as_ref()).map(|name| format!(" --project {name}"));
    let project = project.unwrap_or_default();
    let mut ways = Vec::new();
    if !names.is_empty() {
        ways.push(format!("{} to run `release-gate {role} {commit}{project} --reason \"...\"`", names.join(" or ")));
    }
    if !by_delegate.is_empty() {
        let command = format!("`release-gate {role} {commit}{project} --for NAME --reason \"...\"`");
        ways.push(format!("{} to have a delegate run {command}", by_delegate.join(" or ")));
    }
    match (role, ways.join(", or ")) {
        (_, ways) if ways.is_empty() && !authors.is_empty() => format!(
            "`approvals.notAuthors` rules out {}, and no further signer of {of} has the role `{role}`. Fix what is open \
             and check again. Or add a signer in a release of its own, on a branch from the last release.",
            list(authors)
        ),
        (_, ways) if ways.is_empty() => format!(
            "No further signer of {of} has the role `{role}` and a current key. Fix what is open and check again. \
             If a later release replaced the keys, commit its {} here, or merge it.",
            signers::PATH
        ),
        (Role::Override, ways) => format!("Fix it and check again, or ask {ways}."),
        (_, ways) => format!("Ask {ways}."),
    }
}

/// For a preview, which nobody can sign.
pub(super) fn who_could_sign(Approvers { role, names, by_delegate, of, .. }: &Approvers) -> String {
    match [&names[..], by_delegate].concat().join(" or ") {
        nobody if nobody.is_empty() => format!("No signer of {of} could {role} a release of it."),
        names => format!("Once it is recorded, {names} can {role} it."),
    }
}

/// Why this signer's sign-off does not count, as a clause.
pub fn barred(signer: &str, bar: &Bar) -> String {
    let why = match bar {
        Bar::IsAuthor { email } => format!("wrote or committed a change since the last release, as {email}"),
        Bar::NoAddress => "has no address among the signers".into(),
    };
    format!("{signer} {why}, and `approvals.notAuthors` is set")
}

fn copy_signers(of: impl Display) -> String {
    format!("Take today's signers with `git checkout {of} -- {}`, and commit them.", signers::PATH)
}

fn delete_tag(target: Option<&Target>) -> String {
    let tag = target.and_then(|target| target.tag.as_ref()).filter(|tag| tag.is_arriving);
    tag.map(|tag| format!("Delete the unpushed tag with `git tag -d {}`.", tag.name)).unwrap_or_default()
}

/// Where no key of the commit's own line is left, today's signers must be brought to it.
fn with_current_key(copy_signers_of: Option<&Place>, target: Option<&Target>, otherwise: &str) -> String {
    let step = match copy_signers_of {
        Some(newest) => format!("{} Check that commit with a current key, and have it approved.", copy_signers(newest)),
        None => otherwise.to_owned(),
    };
    format!("{} {step}", delete_tag(target)).trim().to_owned()
}

fn missed(loss: Loss, tag: &str) -> String {
    match loss {
        Loss::Signers => format!("was not judged by the signers of {tag}"),
        Loss::Criteria => format!("was not compared with the criteria of {tag}"),
        Loss::Changes => format!("did not measure the changes since {tag}"),
        Loss::Baseline => format!("was not held to the baseline of {tag}, which it does not meet"),
    }
}

fn topic_name(topic: Topic) -> &'static str {
    match topic {
        Topic::Criteria => "criteria",
        Topic::Anchor => "previous release",
        Topic::Evidence => "evidence",
    }
}

fn difference_name(difference: &Difference) -> &str {
    match difference {
        Difference::Gate(id) => id.as_str(),
        Difference::Figures => "the figures",
        Difference::Verdict => "the verdict",
    }
}

pub(super) fn ignored_lines(why: Rejection, lines: u64) -> String {
    let why = match why {
        Rejection::NotARecord => "not a record",
        Rejection::UnknownKey => "not signed by a trusted key",
        Rejection::BadSignature => "changed after it was signed",
        Rejection::OtherCommit => "about another commit",
        Rejection::LacksRole => "signed by a key that lacks the role",
        Rejection::RemovedKey => "signed by a key that was removed",
    };
    format!("{} {why}", count(lines, "line"))
}
