//! Moves a ref without losing another writer's work, and clears the lock of a run that was killed.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::handle::Repo;
use super::id::Id;
use super::objects::writing;
use crate::digest::Digest;
use crate::error::{Error, Result};

/// How long to wait for a ref that something else has locked.
const PATIENCE: Duration = Duration::from_secs(6);
/// How long a lock that looks like ours is left alone, in case git took it in the same instant.
const GRACE: Duration = Duration::from_secs(2);
/// How soon after we write a claim the lock is taken.
const LOCK_DELAY: Duration = Duration::from_secs(1);

impl Repo {
    /// Moves a ref to what `next` makes of its tip. If the ref moves meanwhile, `next` runs again.
    pub fn update(&self, name: &str, mut next: impl FnMut(Option<Id>) -> Result<Option<Id>>) -> Result<()> {
        // Swapping alone loses updates while `git pack-refs` runs. The system frees this lock
        // when its holder dies.
        let turn = File::options().create(true).append(true).open(self.git.common_dir().join("release-gate.flock"));
        let turn = writing(turn)?;
        writing(turn.lock())?;
        let lock = self.git.common_dir().join(format!("{name}.lock"));
        let claim = MoveClaim(self.state_folder().join(format!("moving-{}", Digest::of(name).short())));
        claim.clear_lock_of_dead_run(&lock);
        let started = Instant::now();
        loop {
            self.refresh_refs()?;
            let tip = self.tip(name)?;
            let Some(target) = next(tip)?.filter(|&target| Some(target) != tip) else {
                return Ok(());
            };
            claim.write(target)?;
            let moved = self.swap(name, tip, target);
            claim.remove();
            match moved {
                Ok(()) => return Ok(()),
                Err(_) if started.elapsed() < PATIENCE => {
                    std::thread::sleep(Duration::from_millis(fastrand::u64(5..50)));
                }
                Err(_) if lock.exists() => return Err(locked(name, &lock)),
                Err(error) => return Err(error),
            }
        }
    }
}

fn locked(name: &str, lock: &Path) -> Error {
    Error::new(format!("another program has locked {name}"))
        .next(format!("Let it finish, and try again. If no git is running, delete {}.", lock.display()))
}

/// A file that says "we are moving this ref to this id". Only one of our runs writes at a time, so
/// a claim that is found lying there was left by a run that died.
struct MoveClaim(PathBuf);

impl MoveClaim {
    fn write(&self, target: Id) -> Result<()> {
        writing(self.0.parent().map_or(Ok(()), std::fs::create_dir_all))?;
        writing(std::fs::write(&self.0, target.to_string()))
    }

    fn remove(&self) {
        // A failure does no harm, because a claim that stays behind matches no later lock.
        std::fs::remove_file(&self.0).ok();
    }

    fn clear_lock_of_dead_run(&self, lock: &Path) {
        if self.explains(lock) {
            let age = modified(lock).and_then(|time| time.elapsed().ok());
            std::thread::sleep(GRACE.saturating_sub(age.unwrap_or_default()));
            if self.explains(lock) {
                // If the lock cannot be removed, moving the ref fails with an error that names it.
                std::fs::remove_file(lock).ok();
            }
        }
        self.remove();
    }

    /// Whether the lock was taken right after the claim, and holds no more than what was claimed.
    fn explains(&self, lock: &Path) -> bool {
        let (Ok(claimed), Ok(held)) = (std::fs::read(&self.0), std::fs::read(lock)) else { return false };
        let (Some(claimed_at), Some(locked_at)) = (modified(&self.0), modified(lock)) else { return false };
        let Ok(delay) = locked_at.duration_since(claimed_at) else { return false };
        match held.trim_ascii() {
            [] => !claimed.is_empty() && delay < LOCK_DELAY,
            target => target == claimed,
        }
    }
}

fn modified(path: &Path) -> Option<std::time::SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}
