//! How a use case ends when it does not succeed. `report/` finds the words for a refusal.

use crate::error::{Error, ErrorKind};
use crate::record::entry::Event;
use crate::record::signers::Role;
use crate::release::{Obstacle, Target};

/// The result of a use case. It has nothing to do with a decision's outcome.
pub type ActionResult<T> = Result<T, Failure>;

/// An error, which has its words already, or a refusal, which has only its obstacle.
pub enum Failure {
    Error(Error),
    Refused(Box<Refusal>),
}

/// Something that was asked for, and the obstacle to it.
pub struct Refusal {
    pub attempt: Attempt,
    pub target: Option<Target>,
    pub obstacle: Obstacle,
}

/// What was asked for.
#[derive(Clone)]
pub enum Attempt {
    /// Nothing but an answer was asked for, so the refusal names only the obstacle.
    Ask,
    Record,
    Tag(String),
    SignOff(Role),
    Withdraw(String),
    Attest,
    Attach(String),
    Deploy {
        name: String,
        environment: String,
    },
    Verify(String),
    /// To publish a pending entry, as part of another command.
    Publish(Box<Event>),
    /// To move this ref in a clone, or to push it from one.
    LocalUpdate(String),
    /// To move this ref on a server.
    ServerUpdate(String),
}

impl Attempt {
    /// The failure of this attempt. `target` is `None` if the obstacle is about no one commit.
    pub fn refused(&self, target: Option<&Target>, obstacle: Obstacle) -> Failure {
        Failure::Refused(Box::new(Refusal { attempt: self.clone(), target: target.cloned(), obstacle }))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

/// Runs `work` again after an error that may not last. For one, gix can miss an object while `git gc` moves it
/// between packs.
pub(super) fn retrying<T>(mut work: impl FnMut() -> ActionResult<T>) -> ActionResult<T> {
    const RETRIES: usize = 2;
    for _ in 0..RETRIES {
        match work() {
            Err(Failure::Error(error)) if error.kind == ErrorKind::Transient => {}
            outcome => return outcome,
        }
    }
    work()
}
