//! The rules that a release must meet, in one list, with the occasions on which each applies.

use super::assessment::Occasion;

/// One thing that must hold. The manual's table is checked against this list.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Rule {
    NotWithdrawn,
    Understood,
    EarlierRecordsThere,
    PinsHold,
    Decided,
    ParentNotReleased,
    CurrentRoot,
    CurrentKeys,
    Measured,
    AnchorTagged,
    Replays,
    TodaysRules,
    NothingPassedOver,
    SignedOff,
    NoLaterNoGo,
    BreaksNothing,
    KeepsRoot,
}

impl Rule {
    /// What no signature can mend comes first.
    pub const ALL: [Self; 17] = [
        Self::NotWithdrawn,
        Self::Understood,
        Self::EarlierRecordsThere,
        Self::PinsHold,
        Self::Decided,
        Self::ParentNotReleased,
        Self::CurrentRoot,
        Self::CurrentKeys,
        Self::Measured,
        Self::AnchorTagged,
        Self::Replays,
        Self::TodaysRules,
        Self::NothingPassedOver,
        Self::SignedOff,
        Self::NoLaterNoGo,
        Self::BreaksNothing,
        Self::KeepsRoot,
    ];

    /// False if the rule is skipped on this occasion, as many are for a tag that exists.
    pub fn applies(self, occasion: Occasion) -> bool {
        match self {
            Self::NotWithdrawn
            | Self::Understood
            | Self::PinsHold
            | Self::Decided
            | Self::ParentNotReleased
            | Self::NothingPassedOver
            | Self::SignedOff => true,
            Self::Replays => occasion != Occasion::Check,
            Self::CurrentRoot | Self::CurrentKeys | Self::Measured | Self::AnchorTagged | Self::TodaysRules => {
                occasion.is_of_new_release()
            }
            Self::EarlierRecordsThere => occasion.is_before_tagging(),
            Self::NoLaterNoGo => occasion == Occasion::Push,
            Self::BreaksNothing => matches!(occasion, Occasion::Tag { is_signed: false } | Occasion::Push),
            Self::KeepsRoot => matches!(occasion, Occasion::Tag { .. }),
        }
    }
}
