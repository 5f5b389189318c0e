//! The only user of gix, and of the git program.

mod ancestry;
mod authors;
mod change;
mod diff;
mod handle;
mod id;
mod locks;
mod objects;
mod partial;
mod past;
mod program;
mod record_remote;
mod refs;
mod reftable;
mod renames;
mod walk;
mod worktree;

pub use ancestry::{Ancestry, CommitSet};
pub use authors::{Author, Authorship, CommitLine, Mailmap};
pub use change::{Change, LineRange};
pub use diff::parse_changed_list;
pub use handle::Repo;
pub use id::{Id, hex_id, hex_ids, parse_id};
pub use objects::{CommitParts, ObjectKind, TreeFile};
pub use past::{HeadMove, MoveKind, TreeDifference};
pub use program::GitProgram;
pub use record_remote::RecordRemote;
pub use refs::GitTag;
pub use worktree::{Checkout, FileTime};
