//! What `sv_antiWallhack` costs.

use std::time::{Duration, Instant};

use crate::Result;
use crate::loads::{Figures, Measure, start_match, without_problems};
use crate::server::Program;

/// A match of 32 players without it, and then another with it. Each ends in a change of map.
pub fn cost(program: &Program, measure: Measure, map: &str) -> Result<Figures> {
    let play = |setting: u8| -> Result<[f64; 3]> {
        let program = program.with(&format!("+set sv_antiWallhack {setting}"));
        let (server, mut players) = start_match(&program, measure, map, 32)?;
        let (cpu, report) = server.cpu_during(|| players.run(measure.time))?;
        let report = without_problems(report?)?;
        let start = Instant::now();
        server.type_line("map oa_shouse")?;
        server.await_map("oa_shouse", Duration::from_millis(1))?;
        let entities = report.entities_received as f64 / report.snapshots_received as f64;
        Ok([cpu, entities, start.elapsed().as_secs_f64() * 1000.0])
    };
    let (without, with) = (play(0)?, play(1)?);
    Ok(vec![
        ("% of a core without".into(), without[0]),
        ("% more CPU with".into(), 100.0 * (with[0] / without[0] - 1.0)),
        ("entities fewer in a snapshot".into(), without[1] - with[1]),
        ("ms added to a map change".into(), with[2] - without[2]),
    ])
}
