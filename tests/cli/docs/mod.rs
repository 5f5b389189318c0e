//! The docs say what the program does.

mod manual;
mod tutorial;
