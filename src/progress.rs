//! How far the current long job has come, for whoever wants to draw it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static DONE: AtomicU64 = AtomicU64::new(0);
static TOTAL: AtomicU64 = AtomicU64::new(0);

/// Begins a job of `total` units, such as bytes or notes, in place of the one before.
pub fn start(total: u64) {
    DONE.store(0, Relaxed);
    TOTAL.store(total, Relaxed);
}

/// Counts units as done. Any thread may call it.
pub fn advance(amount: u64) {
    DONE.fetch_add(amount, Relaxed);
}

/// The units that are done, and then the units of the whole job.
pub fn position() -> (u64, u64) {
    (DONE.load(Relaxed), TOTAL.load(Relaxed))
}

/// A reader that advances the job by the bytes that are read through it.
pub struct CountingReader<R>(pub R);

impl<R: std::io::Read> std::io::Read for CountingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.read(buffer).inspect(|&count| advance(count as u64))
    }
}
