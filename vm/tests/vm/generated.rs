//! The JIT against the interpreter on random programs, and both against random damage.

use std::time::Duration;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use q3_vm::Module;
use q3_vm::testing::{assemble, assert_engines_agree, generate, run};

use crate::ENGINES;

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a longer or another run.
fn seeded() -> ProptestConfig {
    let mut config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(0x51ab);
    }
    config.max_shrink_iters = 2000;
    config
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_engines_agree(entropy in vec(any::<u8>(), 0..3000), args: [i32; 2], small: [i8; 2]) {
        let program = assemble(&generate(&entropy));
        for args in [args, small.map(i32::from)] {
            if let Err(error) = assert_engines_agree(&program, &args).result {
                let message = error.to_string();
                prop_assert!(message.contains("divided by zero") || message.contains("null"), "{}", message);
            }
        }
    }

    #[test]
    fn a_damaged_program_is_refused_or_stays_in_its_sandbox(
        entropy in vec(any::<u8>(), 0..600),
        damage in vec(any::<(prop::sample::Index, u8)>(), 1..4),
    ) {
        let program = assemble(&generate(&entropy));
        let mut image = program.image.clone();
        let code_len = u32::from_le_bytes(image[12..16].try_into().unwrap()) as usize;
        for (at, byte) in damage {
            image[32 + at.index(code_len)] = if byte < 128 { byte % 60 } else { byte };
        }
        let loaded = ENGINES.map(|backend| Module::from_bytecode("x.qvm", &image, None, backend));
        prop_assert_eq!(loaded[0].is_ok(), loaded[1].is_ok());
        for module in loaded.iter().flatten() {
            module.set_time_limit(Duration::from_millis(10));
            if let Err(error) = run(module, &[3, 4]).result {
                prop_assert!(!error.stack().is_empty());
            }
        }
    }
}
