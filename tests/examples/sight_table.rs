//! Plays matches with `sv_antiWallhack 1` on every OpenArena map, or the maps named, and prints what
//! the clients missed and what was withheld from them.

use std::sync::Mutex;
use std::thread;

use clap::Parser;
use q3_sight::Margins;
use q3_testkit::OpenArena;
use q3_tests::{Setup, Testimony, Witness, millis, seconds};

/// The margins and the ping of each column.
const COLUMNS: [(Margins, u64); 4] =
    [(Margins::Full, 0), (Margins::Full, 50), (Margins::Full, 150), (Margins::Zero, 50)];

#[derive(Parser)]
struct Options {
    maps: Vec<String>,
    /// How long each match lasts.
    #[arg(long, default_value_t = 30)]
    seconds: u64,
    /// How many bots play beside the four players.
    #[arg(long, default_value_t = 4)]
    bots: usize,
    /// Chooses another run of chance.
    #[arg(long, default_value_t = 1)]
    seed: u8,
}

fn main() {
    let Options { mut maps, seconds: length, bots, seed } = Options::parse();
    if maps.is_empty() {
        maps = OpenArena::open().maps_with("bsp");
    }
    let (queue, results) = (Mutex::new(maps.iter()), Mutex::new(Vec::new()));
    let work = || {
        while let Some(map) = queue.lock().map(|mut it| it.next()).expect("no panic") {
            let mut witness = Witness::on(map);
            witness.bots = bots;
            let row = COLUMNS.map(|(margins, ping)| {
                witness.watch(Setup::qvm().seed(seed), margins, millis(ping), seconds(length))
            });
            println!(
                "{map}: withheld {:.0?}% of {} hidden",
                row.each_ref().map(share),
                row[1].hidden
            );
            for (testimony, (_, ping)) in
                row.iter().zip(COLUMNS).filter(|(_, it)| it.0 == Margins::Full)
            {
                testimony
                    .missing
                    .iter()
                    .chain(&testimony.lost)
                    .take(3)
                    .for_each(|it| println!("  ping {ping}, {it}"));
            }
            results.lock().expect("no panic").push(row);
        }
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| (0..cores).for_each(|_| _ = scope.spawn(work)));
    let results = results.into_inner().expect("no panic");

    println!(
        "\n| Over {} maps | 0 ms | 50 ms | 150 ms | 50 ms, no margins |\n|---|---|---|---|---|",
        maps.len()
    );
    let columns = [0, 1, 2, 3]
        .map(|column| results.iter().map(|row| row[column].clone()).collect::<Vec<_>>());
    let print = |title: &str, cell: &dyn Fn(&[Testimony], Testimony) -> String| {
        let cells = columns.each_ref().map(|maps| cell(maps, maps.iter().cloned().sum()));
        println!("| {title} | {} |", cells.join(" | "));
    };
    print("Client frames in which a visible enemy is missing", &|_, all| {
        format!("{} of {}", all.missing.len(), all.frames)
    });
    print("Audible events lost", &|_, all| format!("{} of {}", all.lost.len(), all.sounds));
    print("Hidden, silent enemies withheld, median map", &|maps, _| {
        format!("{:.0}%", median(maps.iter().map(share)))
    });
    print("The same, if a weapon's hum counts as silence", &|maps, _| {
        format!(
            "{:.0}%",
            median(maps.iter().map(|it| 100.0 * it.withheld as f32 / it.hidden as f32))
        )
    });
    print("The oracle's median error in predicting a player", &|_, all| {
        format!("{:.2} units", median(all.errors))
    });
}

/// The percentage withheld of the enemies that could be neither seen nor heard.
fn share(testimony: &Testimony) -> f32 {
    100.0 * testimony.withheld as f32 / (testimony.hidden - testimony.humming) as f32
}

/// A map on which nobody was ever hidden has no figure.
fn median(figures: impl IntoIterator<Item = f32>) -> f32 {
    let mut figures: Vec<f32> = figures.into_iter().filter(|it| it.is_finite()).collect();
    figures.sort_by(f32::total_cmp);
    figures.get(figures.len() / 2).copied().unwrap_or(f32::NAN)
}
