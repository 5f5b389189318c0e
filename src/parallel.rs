//! Runs two pieces of work at once, where only one of them can leave this thread.

/// Runs `elsewhere` on another core while `here` runs on this thread, and gives both results.
pub fn beside<A: Send, B>(elsewhere: impl FnOnce() -> A + Send, here: impl FnOnce() -> B) -> (A, B) {
    let mut sent_back = None;
    let own = rayon::in_place_scope(|scope| {
        scope.spawn(|_| sent_back = Some(elsewhere()));
        here()
    });
    (sent_back.expect("a scope ends only after all that it has spawned"), own)
}
