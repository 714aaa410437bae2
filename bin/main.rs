//! The `quasirand` program.

mod check;
mod count;
mod devices;
mod dtype;
mod files;
mod generate;
mod plot;
mod sequence;
mod sink;
mod system;

use std::{
    error::Error,
    fmt::Display,
    io::{self, Write},
    process::ExitCode,
};

use clap::{CommandFactory, Parser, Subcommand};

use system::Blocking;

type Result<T = ()> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// Sobol quasi-random numbers, with the same bits on every CPU and GPU.
#[derive(Parser)]
#[command(
    version,
    after_help = "Examples:
  quasirand generate -d 3 -n 8
  quasirand generate -d 64 -n 2^20 --dist normal --scramble owen --seed 1 -o normals.npy
  quasirand plot -n 1024 --compare -o points.png
  quasirand check --device gpu"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write points as CSV, a NumPy file or bare binary
    Generate(generate::Options),
    /// Draw pairs of dimensions as a PNG or SVG picture
    Plot(plot::Options),
    /// Test a device against known answers and the portable CPU code
    Check(check::Options),
    /// List each back end, or why it is unavailable
    Devices,
    /// Print a completion script
    #[command(after_help = "Example:\n  quasirand completions bash > quasirand.bash")]
    Completions {
        /// The shell that will read it
        shell: clap_complete::Shell,
    },
}

/// Writes a line on standard error. Unlike `eprintln`, it survives a closed one.
fn note(line: impl Display) {
    let _ = writeln!(Blocking(io::stderr()), "{line}");
}

fn run(command: Command) -> Result {
    match command {
        Command::Generate(options) => generate::run(&options),
        Command::Plot(options) => plot::run(&options),
        Command::Check(options) => check::run(&options),
        Command::Devices => devices::list(&mut Blocking(system::standard_output()?)),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "quasirand", &mut script);
            Ok(Blocking(system::standard_output()?).write_all(&script)?)
        }
    }
}

fn main() -> ExitCode {
    system::survive_file_size_limit();
    match run(Cli::parse().command) {
        Ok(()) => ExitCode::SUCCESS,
        // Only an inherited descriptor's errors arrive bare. Its reader has all that it wants.
        Err(error)
            if error
                .downcast_ref()
                .is_some_and(|e: &io::Error| e.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            note(format_args!("error: {error}"));
            ExitCode::FAILURE
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clap_accepts_the_definitions() {
        Cli::command().debug_assert();
    }
}
