fn main() -> std::process::ExitCode {
    release_gate::cli::main()
}
