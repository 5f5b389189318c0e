//! Random histories, held to the five invariants of `docs/architecture.md`.
//!
//! Set `MODEL_SEEDS=FROM..TO` to try other histories than the usual ones.

mod commands;
mod in_git;
mod in_memory;
mod invariants;
mod memory;
mod stories;
mod team;
mod world;

use std::ops::Range;

use rayon::prelude::*;

use self::in_git::InGit;
use self::in_memory::InMemory;
use self::team::{Tally, Team};
use self::world::World;

fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(stated) = std::env::var("MODEL_SEEDS") else { return usual };
    let (from, to) = stated.split_once("..").unwrap();
    from.parse().unwrap()..to.parse().unwrap()
}

fn honest_history<W: World>(world: W, seed: u64, steps: Range<usize>) -> Team<W> {
    let mut team = Team::new(world, seed);
    for _ in 0..team.random.usize(steps) {
        team.step();
        team.assert_releases_stay_true();
    }
    team.sync_every_clone();
    team.assert_releases_stay_true();
    team
}

fn play(world: impl World, seed: u64) -> Tally {
    let mut team = honest_history(world, seed, 10..40);
    let mut tally = team.tally.clone();
    team.assert_no_dead_end();
    team.assert_no_laundering();
    team.assert_unknown_is_not_yes();
    tally.extend(team.tally.get("attack"));
    tally
}

#[test]
fn some_histories_in_memory() {
    let tallies: Vec<_> = (0..12).into_par_iter().map(|seed| play(InMemory::default(), seed)).collect();
    assert!(tallies.iter().any(|tally| tally.contains("attack")));
}

#[test]
#[ignore = "slow"]
fn thousands_of_short_histories_in_memory() {
    let has_release = |&seed: &u64| honest_history(InMemory::default(), seed, 3..10).tally.contains("published");
    let seeds = seeds(1000..3000);
    assert!(seeds.clone().into_par_iter().filter(has_release).count() * 2 > seeds.count());
}

#[test]
#[ignore = "slow"]
fn long_histories_with_a_thief_in_memory() {
    let tallies: Vec<_> = seeds(0..150).into_par_iter().map(|seed| play(InMemory::default(), seed)).collect();
    // A model that never gets this far would prove nothing.
    for event in [
        "published",
        "hotfix published",
        "rotation published",
        "keyless published",
        "bump published",
        "withdrawn",
        "push refused",
        "attack",
    ] {
        let histories = tallies.iter().filter(|tally| tally.contains(event)).count();
        assert!(histories * 20 >= tallies.len(), "{event} happened in only {histories} histories");
    }
}

#[test]
#[ignore = "slow"]
fn a_few_histories_through_the_program() {
    for seed in seeds(0..2) {
        assert!(play(InGit::new(), seed).contains("published"));
    }
}
