//! Reads a large file on a thread of its own, so that hashing it does not hold its parser up.

use std::io::{self, Cursor, Read};
use std::sync::mpsc::{Receiver, sync_channel};

const BLOCK_BYTES: u64 = 128 << 10;
const BLOCKS_AHEAD: usize = 8;

/// Gives `parse` the bytes of `source`. The source may be read a little further than `parse` reads.
///
/// It fails if the source does, even where `parse` stopped before that place.
pub(super) fn read_ahead<T>(source: &mut (impl Read + Send), parse: impl FnOnce(&mut dyn Read) -> T) -> io::Result<T> {
    std::thread::scope(|scope| {
        let (sender, receiver) = sync_channel(BLOCKS_AHEAD);
        let send_blocks = move || -> io::Result<()> {
            loop {
                let mut block = Vec::with_capacity(BLOCK_BYTES as usize);
                source.take(BLOCK_BYTES).read_to_end(&mut block)?;
                if block.is_empty() || sender.send(block).is_err() {
                    return Ok(());
                }
            }
        };
        let reading = std::thread::Builder::new().spawn_scoped(scope, send_blocks)?;
        let mut blocks = Blocks { receiver, current: Cursor::default() };
        let parsed = parse(&mut blocks);
        // This ends the other thread, if it is waiting to send.
        drop(blocks);
        reading.join().unwrap_or_else(|_| Err(io::ErrorKind::Other.into()))?;
        Ok(parsed)
    })
}

struct Blocks {
    receiver: Receiver<Vec<u8>>,
    current: Cursor<Vec<u8>>,
}

impl Read for Blocks {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        let is_used_up = self.current.position() == self.current.get_ref().len() as u64;
        if is_used_up && let Ok(block) = self.receiver.recv() {
            self.current = Cursor::new(block);
        }
        self.current.read(target)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Broken;

    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::PermissionDenied.into())
        }
    }

    fn all_of(reader: &mut dyn Read) -> Vec<u8> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).unwrap();
        bytes
    }

    #[test]
    fn the_parser_gets_every_byte_or_may_stop_early() {
        let bytes: Vec<_> = (0..3_000_000u32).map(|number| (number % 251) as u8).collect();
        assert_eq!(read_ahead(&mut bytes.as_slice(), all_of).unwrap(), bytes);
        assert_eq!(read_ahead(&mut bytes.as_slice(), |reader| all_of(&mut reader.take(3))).unwrap(), [0, 1, 2]);
    }

    #[test]
    fn a_fault_of_the_disk_is_not_taken_for_the_end() {
        let failed = read_ahead(&mut [1u8, 2].as_slice().chain(Broken), all_of);
        assert_eq!(failed.unwrap_err().kind(), io::ErrorKind::PermissionDenied);
    }
}
