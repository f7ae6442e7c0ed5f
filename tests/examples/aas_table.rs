//! Compiles navigation for every OpenArena map, or the maps named, and prints how it compares with
//! the files that they ship.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use clap::Parser;
use q3_abi::bot::TravelFlags;
use q3_testkit::OpenArena;
use q3_tests::{Routes, Score, Yardstick, seconds};

/// `bspc` never ends on some maps, so it is stopped when it has taken this many times as long as ours.
const PATIENCE: u32 = 10;

#[derive(Parser)]
struct Options {
    maps: Vec<String>,
    /// How many matches of ten minutes are played on each map with each file.
    #[arg(long, default_value_t = 3)]
    matches: u8,
    /// id's compiler, to time beside ours.
    #[arg(long)]
    bspc: Option<PathBuf>,
}

fn main() {
    let (Options { mut maps, matches, bspc }, mut files) = (Options::parse(), OpenArena::open());
    if maps.is_empty() {
        maps = files.maps_with("bsp");
    }
    let compile = |name: &String| {
        Yardstick::compile(&mut files, name).inspect_err(|error| println!("{name}: {error}")).ok()
    };
    let compiled: Vec<Yardstick> = maps.iter().filter_map(compile).collect();
    let mut rows = vec![("Maps that compile", format!("{} of {}", compiled.len(), maps.len()))];
    let shipped: Vec<&Yardstick> = compiled.iter().filter(|it| it.shipped.is_some()).collect();
    for (title, extra) in [
        ("Routes that the shipped file has, and ours too", TravelFlags::empty()),
        ("The same with rocket jumps", TravelFlags::ROCKET_JUMP),
    ] {
        let all = shipped.iter().fold(Routes::default(), |all, map| all + map.routes(extra));
        let [both, ours] = [all.both, all.ours].map(|count| 100.0 * ratio(count, all.shipped));
        rows.push((title, format!("{both:.2}% of {}; ours has {ours:.1}% as many", all.shipped)));
    }
    if matches > 0 {
        rows.extend(play(&shipped, matches));
    }
    let times = Ranking::of(compiled.iter().map(|it| (it.time.as_secs_f64(), &it.name[..])));
    rows.push(("Time for the median map", format!("{:.2} s", times.median())));
    rows.push(("Time for the slowest map", times.show(times.0.len() - 1, " s")));
    if let Some(bspc) = bspc {
        let gains = compiled.iter().filter_map(|map| Some((gain_over(&bspc, map)?, &map.name[..])));
        let gains = Ranking::of(gains);
        let (median, count) = (gains.median(), gains.0.len());
        rows.push((
            "Beside `bspc`: median map",
            format!("{median:.1}x, on the {count} that it compiles"),
        ));
        rows.push(("The same on the worst map", gains.show(0, "x")));
    }
    println!("\n| Over {} maps | Result |\n|---|---|", maps.len());
    rows.iter().for_each(|(title, result)| println!("| {title} | {result} |"));
}

/// Plays on every core, with the same seeds for both files.
fn play(maps: &[&Yardstick], matches: u8) -> [(&'static str, String); 3] {
    let (queue, scores) = (Mutex::new(maps.iter()), Mutex::new(Vec::new()));
    let work = || {
        while let Some(map) = queue.lock().map(|mut it| it.next()).expect("no panic") {
            let [ours, shipped] = [Some(&map.ours), map.shipped.as_ref()].map(|file| {
                let played = file
                    .into_iter()
                    .flat_map(|file| (1..=matches).map(|seed| map.play(file, seed, seconds(600))));
                played.fold(Score::default(), |all, score| all + score)
            });
            println!("{}: ours {ours:?}, shipped {shipped:?}", map.name);
            scores.lock().expect("no panic").push((&map.name[..], ours, shipped));
        }
    };
    thread::scope(|scope| (0..cores()).for_each(|_| drop(scope.spawn(work))));
    let scores = scores.into_inner().expect("no panic");
    let [items, frags] = [|it: &Score| it.pickups, |it: &Score| it.frags].map(|count| {
        Ranking::of(
            scores.iter().map(|(name, ours, shipped)| (ratio(count(ours), count(shipped)), *name)),
        )
    });
    let (ours, shipped) =
        scores.iter().fold((0, 0), |all, it| (all.0 + it.1.accidents, all.1 + it.2.accidents));
    [
        (
            "Items taken and frags, ours against the shipped file: median map",
            format!("{:.2} and {:.2}", items.median(), frags.median()),
        ),
        ("The same on the worst map", format!("{} and {}", items.show(0, ""), frags.show(0, ""))),
        (
            "Deaths by falling, lava and slime",
            format!("{:.2}x: {ours} against {shipped}", ratio(ours, shipped)),
        ),
    ]
}

/// How many times longer `bspc` takes, unless it fails.
fn gain_over(bspc: &Path, map: &Yardstick) -> Option<f64> {
    let folder = tempfile::tempdir().expect("a temporary folder");
    std::fs::write(folder.path().join("map.bsp"), &map.bsp).expect("room for a map");
    let mut command = Command::new(bspc.canonicalize().expect("the path of bspc"));
    command.args(["-threads", &cores().to_string()]);
    command.args(["-forcesidesvisible", "-optimize", "-bsp2aas", "map.bsp"]);
    let start = Instant::now();
    let mut child =
        command.current_dir(&folder).stdout(Stdio::null()).spawn().expect("a bspc that runs");
    let is_running = |child: &mut Child| child.try_wait().expect("a child").is_none();
    while is_running(&mut child) && start.elapsed() < PATIENCE * map.time {
        thread::sleep(Duration::from_millis(2));
    }
    let is_stopped = is_running(&mut child) && child.kill().and_then(|()| child.wait()).is_ok();
    let (theirs, ours) = (start.elapsed().as_secs_f64(), map.time.as_secs_f64());
    let is_done = is_stopped || folder.path().join("map.aas").exists();
    println!(
        "{}: ours {ours:.2} s, bspc {theirs:.2} s{}",
        map.name,
        if is_done { "" } else { ", and it failed" }
    );
    is_done.then_some(theirs / ours)
}

fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

fn ratio(ours: usize, shipped: usize) -> f64 {
    ours as f64 / shipped as f64
}

/// A figure for each map, the lowest first.
struct Ranking<'a>(Vec<(f64, &'a str)>);

impl<'a> Ranking<'a> {
    fn of(figures: impl Iterator<Item = (f64, &'a str)>) -> Self {
        let mut figures: Vec<_> = figures.collect();
        figures.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self(figures)
    }

    fn median(&self) -> f64 {
        self.0.get(self.0.len() / 2).map_or(f64::NAN, |it| it.0)
    }

    fn show(&self, place: usize, unit: &str) -> String {
        self.0
            .get(place)
            .map_or_else(String::new, |(figure, map)| format!("{figure:.2}{unit} ({map})"))
    }
}
