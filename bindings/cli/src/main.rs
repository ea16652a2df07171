use std::process::ExitCode;

fn main() -> ExitCode {
    mcpdual_cli::run(std::env::args_os()).into()
}
