//! The `folkmoot` command.

mod allocator;
mod cli;

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

fn main() -> std::process::ExitCode {
    // OxiDD's idle worker would otherwise reserve a stack of 1 GiB.
    // SAFETY: no other thread has started yet.
    unsafe { std::env::set_var("OXIDD_STACK_SIZE", "262144") };
    cli::main()
}
