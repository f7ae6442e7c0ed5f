//! Each target, briefly: its seeds, and seeded mutations of them. `Q3_FUZZ_SCALE` runs more.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

fn mutate(input: &mut Vec<u8>, random: &mut SmallRng) {
    let at = random.random_range(..input.len());
    let end = input.len().min(at + random.random_range(1..9));
    match random.random_range(0..8) {
        0 => drop(input.drain(at + 1..end)),
        1 => *input = [&input[..end], &input[at..]].concat(),
        2..5 => input[at] = random.random(),
        _ => {
            let word = *[0, 1, -1, i32::MAX, i32::MIN, random.random()].choose(random).unwrap();
            input[at & !3..].iter_mut().zip(word.to_le_bytes()).for_each(|(old, new)| *old = new);
        }
    }
}

fn fuzz(name: &str, rounds: u64) {
    let target = q3_fuzz::target(name).unwrap();
    let seeds = (target.seeds)();
    let accepted = seeds.iter().filter(|seed| (target.run)(seed)).count();
    assert!(accepted * 5 > seeds.len(), "only {accepted} of {} seeds get anywhere", seeds.len());

    let rounds = rounds * std::env::var("Q3_FUZZ_SCALE").map_or(1, |scale| scale.parse().unwrap());
    let run = |&round: &u64| {
        let random = &mut SmallRng::seed_from_u64(round);
        let mut input = seeds.choose(random).unwrap().clone();
        (0..random.random_range(1..4)).for_each(|_| mutate(&mut input, random));
        std::panic::catch_unwind(|| (target.run)(&input))
            .unwrap_or_else(|_| panic!("round {round} failed on b\"{}\"", input.escape_ascii()))
    };
    let accepted = (0..rounds).filter(run).count() as u64;
    assert!(accepted * 10 > rounds, "only {accepted} of {rounds} mutations get anywhere");
}

/// Each file in `found` once made the target that its name begins with fail.
#[test]
fn earlier_findings_stay_fixed() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/found")).unwrap();
    for file in files.map(Result::unwrap) {
        let name = file.file_name().into_string().unwrap();
        let target = q3_fuzz::target(name.split('-').next().unwrap()).unwrap();
        (target.run)(&std::fs::read(file.path()).unwrap());
    }
}

macro_rules! targets {
    ($($name:ident $rounds:literal),*) => {
        mod mutations {$(
            #[test]
            fn $name() {
                super::fuzz(stringify!($name), $rounds);
            }
        )*}
    };
}

targets!(
    connectionless 100, messages 100, pk3 300, bsp 300, sight 100, aas 60, scripts 60, config 100,
    qvm 100, syscalls 60, q3m 300, feed 100
);
