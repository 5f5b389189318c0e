//! The exit codes.

use crate::actions::audit::Answer;

/// Scripts rely on these numbers. Bad usage exits with 2 as well.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Exit {
    Yes = 0,
    No = 1,
    CouldNotTell = 2,
    NeedsPerson = 3,
}

impl Exit {
    pub(super) fn yes_if(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

impl From<Answer> for Exit {
    fn from(answer: Answer) -> Self {
        match answer {
            Answer::Yes => Self::Yes,
            Answer::Unknown => Self::CouldNotTell,
            Answer::No => Self::No,
        }
    }
}
