//! Random histories, held to the five invariants of `docs/architecture.md`.
//!
//! Set `MODEL_SEEDS=FROM..TO` to try other histories than the usual ones.

mod in_git;
mod in_memory;
mod invariants;
mod team;
mod world;

use std::ops::Range;

use rayon::prelude::*;

use self::team::{Tally, Team};
use self::world::World;

fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(stated) = std::env::var("MODEL_SEEDS") else { return usual };
    let (from, to) = stated.split_once("..").unwrap();
    from.parse().unwrap()..to.parse().unwrap()
}

fn play(world: impl World, seed: u64) -> Tally {
    let mut team = Team::new(world, seed);
    for _ in 0..team.random.usize(8..30) {
        team.step();
        team.assert_releases_stay_true();
    }
    team.assert_no_dead_end();
    team.assert_no_laundering();
    team.assert_unknown_is_not_yes();
    std::mem::take(&mut team.tally)
}

#[test]
fn thousands_of_histories_in_memory() {
    let tallies: Vec<_> =
        seeds(0..2000).into_par_iter().map(|seed| play(in_memory::InMemory::default(), seed)).collect();
    // A model that never gets this far would prove nothing.
    for event in [
        "published",
        "hotfix published",
        "rotation published",
        "keyless published",
        "withdrawn",
        "push refused",
        "attack",
    ] {
        let histories = tallies.iter().filter(|tally| tally.contains(event)).count();
        assert!(histories * 20 >= tallies.len(), "{event} happened in only {histories} histories");
    }
}

#[test]
fn a_few_histories_through_the_program() {
    for seed in seeds(0..3) {
        assert!(play(in_git::InGit::new(), seed).contains("published"));
    }
}
