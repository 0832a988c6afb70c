//! The `inlab` command.

/// Compiling allocates a great many small things, which this does faster than the systems' own allocators.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    inlab_cli::main(std::env::args_os())
}
