//! Who and what is believed: ways round the gate, each beside the honest thing that looks like it.

mod adoption;
mod criteria_edits;
mod forged_records;
mod hand_made_tags;
mod key_rotation;
mod late_checks;
mod later_tags;
mod lost_records;
mod narrowed_checks;
mod roots;
mod signer_edits;
