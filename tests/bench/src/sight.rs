//! What `sv_antiWallhack` costs.

use std::time::{Duration, Instant};

use crate::Result;
use crate::crowds::{PLAYERS, cost_of};
use crate::loads::{Figures, Measure, start_match};
use crate::server::Program;

/// Its CPU with 32 players, and what it adds to their next change of map.
pub fn cost(program: &Program, measure: Measure, map: &str) -> Result<Figures> {
    let change = |setting: u8| -> Result<f64> {
        let program = program.with(&format!("+set sv_antiWallhack {setting}"));
        let (server, _players) = start_match(&program, measure, map, PLAYERS)?;
        let start = Instant::now();
        server.type_line("map oa_shouse")?;
        server.await_map("oa_shouse", Duration::from_millis(1))?;
        Ok(start.elapsed().as_secs_f64() * 1000.0)
    };
    Ok(vec![
        cost_of("sv_antiWallhack", program, measure, map)?,
        ("ms added to a map change".into(), change(1)? - change(0)?),
    ])
}
