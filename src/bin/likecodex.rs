fn main() -> std::process::ExitCode {
    ctxbelt_core::cli::run(ctxbelt_likecodex::cli::run)
}
