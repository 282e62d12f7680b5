fn main() -> std::process::ExitCode {
    ctxbelt_core::cli::run(ctxbelt_micro::cli::run)
}
