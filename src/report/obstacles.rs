//! The cause of each obstacle in words, and the next step.

use std::fmt::{self, Display};

use super::{deployments, faults};
use crate::bump::StatedVersion;
use crate::digest::Digest;
use crate::ledger::{Fault, Withdrawn};
use crate::record::chain::{BRANCH, LEDGER};
use crate::record::envelope::Rejection;
use crate::record::facts::FactsFault;
use crate::record::key::{KEY_CONFIG, KEY_VARIABLE};
use crate::record::signers::{self, Role};
use crate::record::statement::Subject;
use crate::release::{Approvers, BarReason, Difference, Doubt, Obstacle, ReplayedFrom, StartFault, Target, Topic};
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

pub(super) fn said(cause: impl Into<String>, next_step: impl Into<String>) -> Wording {
    Wording { cause: cause.into(), next_step: next_step.into() }
}

/// Puts an obstacle into words. `target` is what it is about, if it is about a commit.
pub(super) fn wording(obstacle: &Obstacle, target: Option<&Target>) -> Wording {
    let ask = |approvers| ask(approvers, target);
    let this = target.map_or("HEAD".into(), name_of);
    match obstacle {
        Obstacle::LedgerMissing => said(
            "records here show that this repository has a ledger, and this clone has none",
            "Fetch it with `release-gate sync --fetch`. If the remote has lost it, run `release-gate sync` in a clone \
             that has it.",
        ),
        Obstacle::LedgerHasMerge(merge) => said(
            format!("the ledger has a merge, {}, so its entries have no order", short(merge)),
            format!(
                "An administrator mends it by setting the remote's ledger to {}^, its last commit before the merge. \
                     Then run `release-gate sync` in each clone that has written entries.",
                short(merge)
            ),
        ),
        Obstacle::LedgerSplit { ours, theirs } => said(
            format!(
                "two copies of the ledger differ: one goes on with {}, and the other with {}",
                short(ours),
                short(theirs)
            ),
            format!(
                "Someone has rewritten one of them; compare them with `git log`. If this clone's is right, an \
                     administrator sets the remote's ledger to {}^, and `release-gate sync` here puts the rest back. \
                     If the remote's is, run `git update-ref -d {LEDGER}`, then `release-gate sync --fetch`.",
                short(theirs)
            ),
        ),
        Obstacle::LedgerIsOnBranch => {
            said(format!("the ledger of this repository is {BRANCH}"), "Send entries with `release-gate sync`.")
        }
        Obstacle::FalseStart(fault) => said(
            format!("the ledger's start cannot be believed: {}", start_fault(fault)),
            format!(
                "Rely on nothing here, and tell the maintainers. An administrator deletes {LEDGER} and {BRANCH} on \
                     the remote, and a clone that has every release then starts it again."
            ),
        ),
        Obstacle::StaleStart(fault) => said(
            format!("this clone started a ledger before it had all the records: {}", start_fault(fault)),
            "Run `release-gate sync --key FILE` with a signer's key, which starts it again.",
        ),
        Obstacle::PinDoesNotHold { pinned, root, start } => said(
            format!(
                "the trusted commit {} is not where this ledger's trust starts, which is {}",
                short(pinned),
                short(root)
            ),
            match start {
                Some(start) => pin_second_start(start),
                None => {
                    "Ask the maintainers which is right. If every key was lost and trust is to start afresh there, \
                         run `release-gate check` on it with a new key."
                        .into()
                }
            },
        ),
        Obstacle::SecondStart(start) => {
            said("trust was started afresh, as a second root that is not pinned here", pin_second_start(start))
        }
        Obstacle::NotAdmitted(fault) => faults::wording(fault),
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
        Obstacle::NeedsUpgrade(record) => said(
            format!("a trusted key signed the record {}, and this version cannot understand it", record.short()),
            UPGRADE,
        ),
        Obstacle::Withdrawn { withdrawn: Withdrawn { id, body, .. }, lacking } => said(
            format!(
                "it was withdrawn by {} on {}: {}",
                body.signer,
                moment(body.time),
                body.reason.trim_end_matches('.')
            ),
            format!(
                "Release a later commit, with other code. If the withdrawal was a mistake, {} with the role `override` \
                 can run `release-gate override {} --decision {} --reason \"...\"`.",
                if *lacking > 1 { format!("{lacking} signers") } else { "a signer".into() },
                commit_arguments(target),
                id.short()
            ),
        ),
        Obstacle::RecordMissing { is_fresh_clone: true, .. } => said("this clone has not fetched the records", FETCH),
        Obstacle::EarlierRecordsMissing { tag, is_fresh_clone: true } => {
            said(format!("the tag {tag} names records that this clone lacks"), FETCH)
        }
        Obstacle::RecordMissing { record, .. } => said(
            format!("the record {} that the tag names is missing or was changed", record.short()),
            fetch_or_withdraw(&this),
        ),
        Obstacle::Unproved => {
            said("the decision that the ledger names is not one that this commit may rest on", DISTRUST)
        }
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
        Obstacle::VersionNotBelow { later } => said(
            format!("its version is above that of {later}, which was released from a later commit"),
            format!("Choose a lower one, or release a commit that has {later} among its ancestors."),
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
        Obstacle::UntrustedDecision { ignored } => said(
            format!(
                "no trusted decision is recorded on it: {}",
                list(ignored.iter().map(|&(why, lines)| ignored_lines(why, lines)))
            ),
            "`release-gate signers list` shows the keys that count. Have one with the role `decide` run \
             `release-gate check` on it.",
        ),
        Obstacle::ForeignCriteria => {
            said("its decision was made under criteria other than the commit's own", CHECK_AGAIN)
        }
        Obstacle::InvalidSigners => {
            said(format!("it has no valid {}", signers::PATH), "Restore that file, and check the new commit.")
        }
        Obstacle::Inconsistent => said("the verdict of its decision does not follow from its own gates", DISTRUST),
        Obstacle::NoGo { open, lacking, ask: who } => said(
            format!("its decision is a no-go ({}), and lacks {}", some_of(open), count(lacking, "override")),
            ask(who),
        ),
        Obstacle::LacksApproval { open, lacking, ask: who } => said(
            format!("its decision needs a person ({}), and lacks {}", some_of(open), count(lacking, "approval")),
            ask(who),
        ),
        Obstacle::SignersNotApproved { signer, ask: who } => {
            said(format!("its decision is signed by {signer}, whose key is proposed and not yet approved"), ask(who))
        }
        Obstacle::KeyRemoved { signer } => said(
            format!("its decision is signed by {signer}, whose key was removed"),
            "Run `release-gate check` on it again, with a current key.",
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
        Obstacle::InDoubt { doubt, ask: who } => {
            said(doubt_in_words(doubt), format!("{CHECK_AGAIN} Or else: {}", ask(who)))
        }
        Obstacle::EarlierRecordsMissing { tag, .. } => {
            said(format!("the tag {tag} names records that this clone lacks"), fetch_or_withdraw(tag))
        }
        Obstacle::Unmeasured { predecessor, name } => said(
            match predecessor {
                Some(last) => format!("its decision did not measure the changes since {last}, the release below it"),
                None => "its decision was measured from a release that is not below it".into(),
            },
            match name {
                Some(name) => format!("Check it out, and run `release-gate check --as {name}`."),
                None => CHECK_AGAIN.into(),
            },
        ),
        Obstacle::LaterNoGo { record, on, open } => said(
            format!(
                "another check of the same files, {} on {}, is a no-go ({})",
                record.short(),
                short(on),
                some_of(open)
            ),
            format!("Fix it and check again, or have it overridden with `release-gate override {}`.", short(on)),
        ),
        Obstacle::NameMismatch { patterns } => said(
            format!("the name does not match {}, the agreed `release.tags`", patterns.join(" or ")),
            "Choose a name that does. If you have edited a pattern or added a project, have that approved first.",
        ),
        Obstacle::OtherProject { stated } => {
            said(format!("that tag is no release of the project {stated}"), "Leave out --project.")
        }
        Obstacle::NotARelease => said(
            "it has the name of a release, but points at no commit that the criteria give that name to",
            "Point it at such a commit, or choose another name.",
        ),
        Obstacle::TagMoved { entered: Some(commit) } => said(
            format!("the ledger gives that name to another commit, {}", short(commit)),
            format!("A name is one commit for good. Choose another name, or put the tag back on {}.", short(commit)),
        ),
        Obstacle::TagMoved { entered: None } => said(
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
        Obstacle::UnknownArtifact { given, is_image, bound } => unknown_artifact(given, *is_image, bound),
        Obstacle::BuildNotSignedOff { name, ask: who } => said(
            format!("{name} was attached later, and lacks the sign-offs that its release took"),
            ask_to_sign(who, &this),
        ),
        Obstacle::Frozen(freeze) => faults::wording(&Fault::Frozen(freeze.clone())),
        Obstacle::NoEnvironment { typed, known } => said(
            format!(
                "the terms have no environment {typed}{}",
                if known.is_empty() { String::new() } else { format!(", only {}", list(known)) }
            ),
            "Correct the name. A new one goes under `environments` in the criteria, and counts once that is approved.",
        ),
        Obstacle::Undeployable { environment, lacks, ask: who } => {
            deployments::refusal(&(this + &project_flag(target)), environment, lacks, who)
        }
        Obstacle::NotOnDefaultBranch => {
            said("it is not on the remote's default branch", "Merge and push it first, or release it with a tag.")
        }
        Obstacle::NotPublished => said(
            "it rests on entries that the remote does not have yet",
            "Push the branch and the tag, run `release-gate sync`, and deploy again.",
        ),
        Obstacle::NoKey { approvers } => said("there is no key to sign with", get_a_key(approvers)),
        Obstacle::LacksRole { key, roles, names, approvers } => {
            let roles: Vec<_> = roles.iter().map(|role| format!("`{role}`")).collect();
            let others = match names.as_slice() {
                [] => "Nobody has it.".to_owned(),
                names => format!("Ask {} to run this command.", names.join(" or ")),
            };
            let next_step = format!("{others} To get the role, {}", send_key_to(approvers));
            said(format!("the key {key} does not have the role {}", roles.join(" or ")), next_step)
        }
        Obstacle::NotADelegate { key } => said(
            format!("the key {key} does not have the role `delegate`, so it can sign for nobody else"),
            "Leave out --for, or use a delegate's key.",
        ),
        Obstacle::NameLacksRole { name, ask: who } => {
            said(format!("no signer called {name} has the role `{}`", who.role), ask(who))
        }
        Obstacle::Barred { signer, bar, ask: who } => said(barred(signer, bar), ask(who)),
        Obstacle::SigningKeyRemoved { key, by } => said(
            format!("the key {key} was removed{}", by.map(|by| format!(" in {}", short(by))).unwrap_or_default()),
            "Use a current key. `release-gate signers list` shows them.",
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

fn unknown_artifact(given: &Subject, is_image: bool, bound: &[Subject]) -> Wording {
    const PLATFORMS: &str = " An image for several platforms has one digest for its index, and another for each platform. \
        `crane digest NAME:TAG` gives the index's, and `crane digest --platform linux/amd64 NAME:TAG` a platform's. \
        Give the one that was bound, and copy images in a way that keeps it, such as `crane copy`.";
    let names: Vec<_> = bound.iter().map(deployments::artifact_name).collect();
    let own = if names.is_empty() { String::new() } else { format!("; the release has {}", some_of(&names)) };
    let hint = if is_image { PLATFORMS } else { "" };
    said(
        format!("no decision that counts names {} (SHA-256 {}){own}", given.name, given.digest.sha256),
        format!(
            "Do not deploy it. {FETCH} A build is bound with `check --artifact`, or after the tag with `attach`.{hint}"
        ),
    )
}

fn project_flag(target: Option<&Target>) -> String {
    target.and_then(|target| target.project.as_ref()).map(|name| format!(" --project {name}")).unwrap_or_default()
}

fn pin_second_start(start: &Digest) -> String {
    format!(
        "Only if the maintainers confirm the id {start}, give it to --trust, or run \
         `git config --add releaseGate.trust ID`."
    )
}

fn start_fault(fault: &StartFault) -> String {
    match fault {
        StartFault::OtherTerms => {
            "its signers or criteria are not those that its root and the older releases lead to".into()
        }
        StartFault::Unproved { release } => {
            format!("it lists the older release {release}, which its records do not prove")
        }
        StartFault::LeavesOutRelease { release } => format!("it leaves out the older release {release}"),
        StartFault::LeavesOutWithdrawal { commit } => format!("it leaves out the withdrawal of {}", short(commit)),
    }
}

fn doubt_in_words(doubt: &Doubt) -> String {
    match doubt {
        Doubt::OlderRules(gates) => {
            format!("it was decided under older rules, and today's are stricter on {}", some_of(gates))
        }
        Doubt::AcceptanceExpired => "its decision needed an acceptance that has run out since".into(),
        Doubt::DatedBefore { predecessor } => {
            format!("its decision is dated before that of {predecessor}, the release below it")
        }
    }
}

/// The next step for someone who gave no key, whether or not they have one.
pub(super) fn get_a_key(approvers: &[String]) -> String {
    format!(
        "Pass --key, or set {KEY_VARIABLE} or git config {KEY_CONFIG}. If you have none, make one with \
         `ssh-keygen -t ed25519 -f ~/.ssh/release-gate`, and {}",
        send_key_to(approvers)
    )
}

fn send_key_to(approvers: &[String]) -> String {
    let whom = if approvers.is_empty() { "a maintainer".into() } else { approvers.join(" or ") };
    format!("send the .pub file to {whom}, who can add it with `release-gate signers add`.")
}

pub(super) fn name_of(target: &Target) -> String {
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
pub fn ask(who: &Approvers, target: Option<&Target>) -> String {
    let opening = if who.role == Role::Override { "Fix it and check again, or ask" } else { "Ask" };
    request_to_sign(opening, who, &commit_arguments(target))
}

/// The target as a command takes it. Its tag may not have been made yet.
fn commit_arguments(target: Option<&Target>) -> String {
    target.map_or("HEAD".into(), |target| short(target.commit)) + &project_flag(target)
}

/// Says whom to ask, and which command they must run. `what` are that command's arguments.
pub(super) fn ask_to_sign(who: &Approvers, what: &str) -> String {
    request_to_sign("Ask", who, what)
}

fn request_to_sign(opening: &str, Approvers { role, names, by_delegate, authors }: &Approvers, what: &str) -> String {
    let mut ways = Vec::new();
    if !names.is_empty() {
        ways.push(format!("{} to run `release-gate {role} {what} --reason \"...\"`", names.join(" or ")));
    }
    if !by_delegate.is_empty() {
        let command = format!("`release-gate {role} {what} --for NAME --reason \"...\"`");
        ways.push(format!("{} to have a delegate run {command}", by_delegate.join(" or ")));
    }
    match ways.join(", or ") {
        ways if ways.is_empty() && !authors.is_empty() => format!(
            "`approvals.notAuthors` rules out {}, and no further signer has the role `{role}`. Fix what is open and \
             check again. Or add a signer with `release-gate signers add`, in a commit that its approvers did not write.",
            list(authors)
        ),
        ways if ways.is_empty() => format!(
            "No further signer has the role `{role}` and a key. Fix what is open and check again. Or add one with \
             `release-gate signers add`, commit that, and have it approved."
        ),
        ways => format!("{opening} {ways}."),
    }
}

/// Says who could sign a preview off once it is recorded. Until then, nobody can.
pub(super) fn who_could_sign(Approvers { role, names, by_delegate, .. }: &Approvers) -> String {
    match [&names[..], by_delegate].concat().join(" or ") {
        nobody if nobody.is_empty() => format!("No signer could {role} a release of it."),
        names => format!("Once it is recorded, {names} can {role} it."),
    }
}

/// Why this signer's sign-off does not count, as a clause.
pub fn barred(signer: &str, bar: &BarReason) -> String {
    let why = match bar {
        BarReason::IsAuthor { email } => format!("wrote or committed a change since the last release, as {email}"),
        BarReason::NoAddress => "has no address among the signers".into(),
    };
    format!("{signer} {why}, and `approvals.notAuthors` is set")
}

fn topic_name(topic: Topic) -> &'static str {
    match topic {
        Topic::Criteria => "criteria",
        Topic::EarlierRelease => "previous release",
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
