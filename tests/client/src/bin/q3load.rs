//! The load generator's command line.

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Parser, value_parser};
use q3_client::load::{Load, MAX_DURATION, Options, Report};

/// Plays on a Quake III server on this machine with many clients, and prints a report as JSON.
///
/// The exit status is 1 if a player was dropped or saw an error, and 2 if there was no run.
#[derive(Parser)]
#[command(name = "q3load", version)]
struct Arguments {
    #[command(flatten)]
    options: Options,
    /// Seconds to measure.
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u64).range(1..=MAX_DURATION.as_secs()))]
    seconds: u64,
    /// Seconds to play before measuring.
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u64).range(..=MAX_DURATION.as_secs()))]
    warmup: u64,
}

fn run(arguments: &Arguments) -> Result<Report, Box<dyn std::error::Error>> {
    let mut load = Load::join(&arguments.options)?;
    load.run(Duration::from_secs(arguments.warmup))?;
    let report = load.run(Duration::from_secs(arguments.seconds))?;
    writeln!(std::io::stdout(), "{}", serde_json::to_string_pretty(&report)?)?;
    Ok(report)
}

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(report) => u8::from(!report.problems.is_empty()).into(),
        Err(error) => {
            eprintln!("q3load: {error}");
            ExitCode::from(2)
        }
    }
}
