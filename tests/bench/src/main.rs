//! Runs q3ded and other servers in turn on the same loads, and prints medians and ratios.
//!
//! It needs Linux. `scripts/bench` builds it and gives it a network namespace of its own.

mod crowds;
mod game_code;
mod loads;
mod queries;
mod server;
mod sight;
mod table;
mod tv;
mod web;

use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use q3_client::load::{Arrival, Formats};

use crate::loads::{LOADS, Measure};
use crate::server::Program;
use crate::table::Table;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Measures q3ded beside other Quake III servers.
#[derive(Parser)]
struct Options {
    /// The server that the others are compared with, in the form of a peer [default: q3ded].
    #[arg(long)]
    own: Option<String>,
    /// A server to compare with: its path, then any qmm=PROXY, native game (.so) and + commands.
    #[arg(long = "peer", default_value = q3_testkit::IOQ3DED)]
    peers: Vec<String>,
    /// How often each server runs each load.
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    rounds: u8,
    /// The seconds for which each load is measured.
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..=600))]
    seconds: u16,
    /// Runs only the loads whose names hold one of these texts.
    #[arg(long)]
    only: Vec<String>,
    /// Counts only the time in the game's own code, which compares the JITs. It needs perf.
    #[arg(long)]
    game_code: bool,
    /// The patterns in which the players' packets arrive. Each is measured in turn.
    #[arg(long, value_enum, value_delimiter = ',', default_value = "even,bunched")]
    arrival: Vec<Arrival>,
    /// The wire format that the players speak.
    #[arg(long, value_enum, default_value_t = Formats::Ioq3)]
    format: Formats,
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(table) => {
            print!("{table}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("q3bench: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Result<Table> {
    let path = std::env::current_exe()?.with_file_name("q3ded");
    let own = options.own.as_deref().map_or(Program { path, ..Program::default() }, Program::parse);
    let measure = Measure {
        time: Duration::from_secs(options.seconds.into()),
        game_code_only: options.game_code,
        arrivals: &options.arrival,
        format: options.format,
    };
    let programs: Vec<_> =
        std::iter::once(own).chain(options.peers.iter().map(|peer| Program::parse(peer))).collect();
    let mut table = Table::new(programs.iter().map(Program::to_string).collect());
    let is_chosen =
        |name: &str| options.only.is_empty() || options.only.iter().any(|text| name.contains(text));

    if let Some(text) =
        options.only.iter().find(|it| !LOADS.iter().any(|load| load.name.contains(*it)))
    {
        let names = LOADS.map(|load| load.name).join("; ");
        return Err(format!("no load has {text:?} in its name. They are: {names}").into());
    }

    for round in 1..=options.rounds {
        for load in LOADS.iter().filter(|load| is_chosen(load.name)) {
            for (column, program) in programs.iter().enumerate().filter(|(_, it)| load.suits(it)) {
                let figures = (load.run)(program, measure)
                    .map_err(|error| format!("{program}, {}: {error}", load.name))?;
                eprintln!("round {round}, {}, {program}: {figures:.2?}", load.name);
                for (figure, value) in figures {
                    table.add(format!("{}: {figure}", load.name), column, value);
                }
            }
        }
    }
    Ok(table)
}
