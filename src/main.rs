//! The `release-gate` program: it chooses the allocator, and leaves the rest to the library.

#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    release_gate::cli::main()
}
