//! Random histories through the real program, held to the promises of `docs/threat-model.md`.
//!
//! A team releases from two clones. A thief with one key does what he likes to the tags, the notes and
//! the end of the ledger. In the end the team removes him and releases again. Set
//! `MODEL_SEEDS=FROM..TO` to try other histories than the usual ones.

mod environments;
mod invariants;
mod team;
mod thief;
mod world;

use std::collections::BTreeSet;
use std::ops::Range;

use rayon::prelude::*;

use self::world::{Loot, World};

fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(stated) = std::env::var("MODEL_SEEDS") else { return usual };
    let (from, to) = stated.split_once("..").unwrap();
    from.parse().unwrap()..to.parse().unwrap()
}

/// What happened in it.
fn play(seed: u64, rounds: usize) -> BTreeSet<&'static str> {
    let mut world = World::new(seed);
    for _ in 0..rounds {
        world.team_step();
        world.deploy_step();
        if world.loot != Loot::Nothing {
            world.thief_step();
            world.thief_step();
        }
        world.audit();
    }
    world.remove_thief_and_release();
    if world.loot != Loot::Nothing {
        (0..3).for_each(|_| world.thief_step());
    }
    world.audit();
    world.assert_deploy_job_agrees();
    std::mem::take(&mut world.tally)
}

#[test]
fn two_short_histories() {
    (1..3).into_par_iter().for_each(|seed| assert!(play(seed, 2).contains("published")));
}

#[test]
#[ignore = "slow"]
fn longer_histories() {
    let tallies: Vec<_> = seeds(0..12).into_par_iter().map(|seed| play(seed, 7)).collect();
    // A model that never gets this far would prove nothing.
    for event in [
        "published",
        "hotfix",
        "withdrawn",
        "terms changed",
        "forged entry",
        "entry skipped",
        "thief's tag fails",
        "in production",
        "frozen out",
        "forged deployment",
    ] {
        assert!(tallies.iter().any(|tally| tally.contains(event)), "{event} never happened");
    }
}
