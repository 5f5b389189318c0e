//! "May this be released?" A `History` goes in, and an `Assessment` comes out.
//!
//! Nothing here reads git or a clock, or words a message. Each group of files uses only those above it.

// What is known.
mod pins;
mod rerun;
mod settings;
mod snapshot;
mod source;

// Authority: whose keys and which criteria govern a commit.
mod authority;
mod authors;
mod bar;
mod decision;
mod entry;
mod history;
mod link;
mod order;
mod quorum;
mod root;
mod settle;
mod sign_offs;
mod tag_class;
mod terms;

// Fitness: whether a commit may ship.
mod adoption;
mod assess;
mod assessment;
mod basis;
mod breaking;
mod case;
mod flaws;
mod floating;
mod inheritance;
mod keys;
mod last_release;
mod load;
mod measured;
mod moving;
mod obstacle;
mod passing;
mod replay;
mod rules;
mod withdrawal;

// What a new record builds on, and what it says.
mod draft;
mod draft_sign_off;
mod earlier;
mod position;
mod ungated;

pub use assess::{as_it_stands, assess, misdated, status};
pub use assessment::{Answer, Assessment, Occasion, Proof, Remark, Target};
pub use authority::{Place, Terms};
pub use authors::commits_of_release;
pub use bar::Bar;
pub use decision::{Decision, KeyTrust, Lack, Outcome};
pub use draft::{Findings, draft_release};
pub use draft_sign_off::{Signable, Signing, draft_lift, draft_sign_off, draft_withdrawal, signable};
pub use earlier::{Part, run_of};
pub use entry::{Entry, Release};
pub use flaws::missing_records;
pub use floating::{Floating, judge_floating};
pub use history::History;
pub use inheritance::Inherited;
pub use last_release::last_on_line;
pub use load::load;
pub use obstacle::{Approvers, Difference, Loss, NamedBy, Obstacle, ReplayedFrom, Topic, Withdrawn};
pub use pins::Pins;
pub use position::{Position, Recheck};
pub use replay::{Comparison, compare, has_older_readers};
pub use rerun::{Rerun, Results};
pub use rules::Rule;
pub use settings::{ProjectName, Settings, is_setting};
pub use settle::settle;
pub use sign_offs::SignedOff;
pub use snapshot::{Snapshot, Tag, Viewpoint, version};
pub use source::Source;
pub use tag_class::{TaggedProject, release_of};
pub use ungated::{TAG_MISSING, acknowledged};
pub use withdrawal::{Withdrawals, own_withdrawals};
