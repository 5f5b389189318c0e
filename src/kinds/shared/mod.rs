//! The vocabulary that every kind, and the engine, uses.

pub mod age;
pub mod baseline;
pub mod changes;
pub mod check;
pub mod claim;
pub mod declaration;
pub mod direction;
pub mod gate;
pub mod keys;
pub mod mistakes;
pub mod note;
pub mod private;
pub mod stored;
pub mod waiver;
