//! Runs the target that `Q3_FUZZ` names. If `Q3_FUZZ_CORPUS` names a folder, its seeds go there first.

#![no_main]

use std::sync::LazyLock;
use std::{env, fs, path::Path};

use q3_fuzz::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let target = q3_fuzz::target(&env::var("Q3_FUZZ").unwrap_or_default());
    target.unwrap_or_else(|| panic!("set Q3_FUZZ to one of {:?}", TARGETS.map(|it| it.name)))
});

fn write_seeds(corpus: &Path) {
    fs::create_dir_all(corpus).expect("a writable folder");
    for (index, seed) in (TARGET.seeds)().iter().enumerate() {
        fs::write(corpus.join(format!("seed-{index}")), seed).expect("room on the disk");
    }
}

libfuzzer_sys::fuzz_target!(
    init: {
        if let Some(corpus) = env::var_os("Q3_FUZZ_CORPUS") {
            write_seeds(corpus.as_ref());
        }
    },
    |input: &[u8]| {
        (TARGET.run)(input);
    }
);
