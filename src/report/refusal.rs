//! Words a refusal as an error.

use super::obstacles::wording;
use crate::actions::failure::{Attempt, Failure, Refusal};
use crate::error::{Error, ErrorKind};
use crate::release::Obstacle;
use crate::words::short;

/// On a server, records are missing because they were not pushed.
const SEND_FIRST: &str =
    "Send the records first with `release-gate sync`. If there are none, run `release-gate check`.";

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::from(&failure)
    }
}

impl From<&Failure> for Error {
    fn from(failure: &Failure) -> Self {
        match failure {
            Failure::Error(error) => error.clone(),
            Failure::Refused(refusal) => to_error(refusal),
        }
    }
}

/// Whether the obstacle keeps the question from being answered, so that it is not a "no".
fn leaves_question_open(obstacle: &Obstacle) -> bool {
    match obstacle {
        Obstacle::EarlierRecordsMissing { .. }
        | Obstacle::SeveralProjects(_)
        | Obstacle::NoKey { .. }
        | Obstacle::NoEnvironment { .. }
        | Obstacle::LedgerMissing
        | Obstacle::LedgerHasMerge(_)
        | Obstacle::LedgerSplit { .. } => true,
        _ => obstacle.needs_upgrade(),
    }
}

fn to_error(Refusal { attempt, target, obstacle }: &Refusal) -> Error {
    let words = wording(obstacle, target.as_ref());
    let commit = target.as_ref().map(|target| short(target.commit)).unwrap_or_default();
    let opening = match attempt {
        Attempt::Ask => String::new(),
        Attempt::Record => "cannot record: ".into(),
        Attempt::Tag(name) => format!("cannot tag {commit} as {name}: "),
        Attempt::SignOff(role) => format!("cannot {role} {commit}: "),
        Attempt::Verify(name) => format!("cannot answer for {name}: "),
        Attempt::Publish(event) => format!("stopped, because the pending entry \"{event}\" was dropped: "),
        Attempt::Attest => format!("cannot attest {commit}: "),
        Attempt::Attach(name) => format!("cannot attach to {name}: "),
        Attempt::Deploy { name, environment } => format!("cannot deploy {name} to {environment}: "),
        Attempt::Withdraw(name) => format!("cannot withdraw {name}: "),
        Attempt::LocalUpdate(name) | Attempt::ServerUpdate(name) => format!("release-gate refuses {name}: "),
    };
    let next_step = match attempt {
        Attempt::ServerUpdate(_) if obstacle.is_for_want_of_records() => SEND_FIRST.into(),
        _ => words.next_step,
    };
    let has_no_answer = matches!(attempt, Attempt::Record) || leaves_question_open(obstacle);
    let kind = match attempt {
        _ if has_no_answer => ErrorKind::CouldNotTell,
        Attempt::Deploy { .. } if obstacle.awaits_approval() => ErrorKind::NeedsPerson,
        _ => ErrorKind::Refusal,
    };
    Error { code: Some(obstacle.code()), ..Error::new(opening + &words.cause).next(next_step).of_kind(kind) }
}
