//! What a reader fills in from one file.

use jiff::Timestamp;

use super::facts::Problem;
use super::limits;

/// What was read from one file. `T` is the part that belongs to one kind of evidence.
#[derive(Default)]
pub struct Report<T> {
    /// The name of its format, once that is recognised.
    pub format: Option<&'static str>,
    pub written: Option<Timestamp>,
    /// The first sign of a broken run. The figures still stand.
    pub problem: Option<Problem>,
    pub notes: Vec<String>,
    pub content: T,
    kept_bytes: usize,
}

/// What one kind of evidence takes from a file.
pub trait Content: Default {
    /// After a fault, drops whatever could make a release look better than it is.
    fn distrust(&mut self, is_too_large: bool);
}

impl<T: Content> Report<T> {
    /// Records the fault at which reading stopped, and drops what can no longer be trusted.
    pub(super) fn abandon(&mut self, problem: Problem) {
        self.content.distrust(self.kept_bytes > limits::KEPT_BYTES);
        self.problem = Some(problem);
    }
}

impl<T> Report<T> {
    /// Changes the content, and keeps all else.
    pub fn map<U>(self, wrap: impl FnOnce(T) -> U) -> Report<U> {
        let Self { format, written, problem, notes, content, kept_bytes } = self;
        Report { format, written, problem, notes, content: wrap(content), kept_bytes }
    }

    /// An estimate of the memory that its content takes.
    pub fn kept_bytes(&self) -> usize {
        self.kept_bytes
    }

    /// Notes a sign of a broken run, unless one was noted before. Reading goes on.
    pub fn broken(&mut self, line: u64, text: impl Into<String>) {
        self.problem.get_or_insert_with(|| Problem::at(line, text));
    }

    /// Counts memory against the limit before it is taken.
    #[inline(always)]
    pub fn keep(&mut self, bytes: usize, line: u64) -> Result<(), Problem> {
        self.kept_bytes += bytes;
        if self.kept_bytes <= limits::KEPT_BYTES { Ok(()) } else { Err(too_much(line)) }
    }

    /// As `keep`, for JSON that is about to be parsed whole, which takes far more room than its text.
    pub fn keep_json(&mut self, bytes: &[u8]) -> Result<(), Problem> {
        let containers = memchr::memchr2_iter(b'{', b'[', bytes).count();
        self.keep(containers * 600 + memchr::memchr_iter(b',', bytes).count() * 200, 1)
    }

    /// As `keep`, for one name, which is refused if it is overlong.
    pub fn keep_name(&mut self, name: &str, line: u64) -> Result<(), Problem> {
        if name.len() > limits::NAME_BYTES {
            return Err(Problem::at(
                line,
                format!("a name is longer than the limit of {} KiB; give it a shorter one", limits::NAME_BYTES >> 10),
            ));
        }
        self.keep(name.len() + 96, line)
    }

    /// Notes a time that carries its zone; the oldest stands.
    pub fn saw_time(&mut self, text: &str) {
        self.saw(text.trim().parse().ok());
    }

    /// As `saw_time`, for seconds or milliseconds since 1970.
    pub fn saw_epoch(&mut self, text: &str) {
        let number = text.trim().parse::<i64>().unwrap_or(0);
        let is_in_seconds = number < 100_000_000_000;
        let time = if is_in_seconds { Timestamp::from_second(number) } else { Timestamp::from_millisecond(number) };
        self.saw(time.ok());
    }

    fn saw(&mut self, time: Option<Timestamp>) {
        // Tools that have no time write 0 or the year 1.
        const YEAR_2000: i64 = 946_684_800;
        let time = time.filter(|time| time.as_second() > YEAR_2000);
        self.written = self.written.into_iter().chain(time).min();
    }
}

#[cold]
fn too_much(line: u64) -> Problem {
    let limit = limits::KEPT_BYTES >> 20;
    Problem::at(
        line,
        format!("holds more than the limit of {limit} MiB of names and figures; split the project, or the run"),
    )
}
