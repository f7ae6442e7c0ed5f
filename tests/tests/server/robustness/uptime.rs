//! Two months of uptime, beyond what 32 bits of milliseconds can count.
//!
//! Each day has a few seconds of real play. The rest is skipped in frames of 1,000 seconds, with
//! the clock moved on to match, so that the process and the level both reach their true age.

use std::time::Duration;

use q3_client::{Client, Config, Phase};
use q3_server::settings::{SV_FPS, TIMESCALE};
use q3_tests::{Arena, PlayerId, Puppet, Setup, millis, seconds};

use super::rotating;

const DAY: Duration = Duration::from_hours(24);
const RESIDENT: PlayerId = PlayerId(0);
/// In these days the rotation stands still, for longer than a level's clock can count.
const ONE_LEVEL: std::ops::Range<u64> = 13..44;

fn config(arena: &Arena, seed: u64) -> Config {
    let config = arena.config(&format!("player{seed}"));
    let (timeout, packet_interval, resend_interval) = (DAY, millis(33), millis(300));
    Config { seed, pure: None, scripted: true, timeout, packet_interval, resend_interval, ..config }
}

fn skip_until(arena: &mut Arena, end: Duration) {
    let set_pace = |arena: &mut Arena, frames: i32, scale: f32| {
        arena.server.cvars_mut().set(SV_FPS, frames);
        arena.server.cvars_mut().set(TIMESCALE, scale);
    };
    set_pace(arena, 1, 1000.0);
    while arena.now() < end {
        // After a stall the server runs six frames of a second at once.
        arena.jump(seconds(6000));
        arena.run_for(millis(50));
    }
    set_pace(arena, 20, 1.0);
}

fn play(arena: &mut Arena) {
    arena.run_for(seconds(2));
    arena.run_until("all are playing", |arena| {
        arena.players.iter().all(|it| matches!(it.client.phase(), Phase::Active | Phase::Ended))
    });
    let before = arena[RESIDENT].stats().snapshots;
    arena.run_for(seconds(2));
    assert!(arena[RESIDENT].stats().snapshots > before + 20);
    arena.assert_all_playing();
}

/// One of two visitors leaves, and another takes its place.
fn change_visitor(arena: &mut Arena, day: u64) {
    let visitor = PlayerId(1 + day as usize % 2);
    arena[visitor].disconnect();
    arena.run_for(millis(300));
    arena[visitor] = Client::new(config(arena, 100 + day));
}

#[test]
fn sixty_days_pass_with_flat_memory_and_no_unasked_drop() {
    let rotation = "set d1 \"map oa_dm1; set nextmap vstr d2\"
        set d2 \"map oa_dm4; set nextmap vstr d1\"; vstr d1; addbot Sarge 3; addbot Grunt 3";
    let setup = Setup::qvm().set("sv_pure", 0).set("fraglimit", 0).set("sv_reconnectlimit", 0);
    let mut arena = setup.file("rotation.cfg", rotation).command("exec rotation").start();
    arena.network.loss = 0.1;
    for seed in 1..=3 {
        arena.add(config(&arena, seed));
    }

    let (mut held, mut loads, mut latest_time) = (vec![0], Vec::new(), 0);
    for day in 0..=60 {
        let memory = allocation_counter::measure(|| {
            play(&mut arena);
            latest_time = latest_time.max(arena[RESIDENT].snapshot().unwrap().header.server_time);
            skip_until(&mut arena, DAY * (day as u32 + 1));
            change_visitor(&mut arena, day);
            if day % 4 == 0 && !ONE_LEVEL.contains(&day) {
                arena.type_line("vstr nextmap");
            }
            assert_eq!(arena.log.problems(), [""; 0], "day {day}");
            assert_eq!(arena.log.count("timed out") + arena.log.count("overflow"), 0);
            let log = arena.log.take();
            loads.extend(
                log.lines().filter_map(|it| Some(it.strip_prefix("Server: oa_dm")? == "1")),
            );
            arena.players.iter_mut().for_each(|player| drop(player.client.take_commands()));
        });
        held.push(held[day as usize] + memory.bytes_current);
    }

    // The sixth load is the clock's reset, on the same map. After it the rotation goes on.
    let maps: String = loads.iter().map(|&is_first| if is_first { '1' } else { '4' }).collect();
    assert_eq!(maps, "14141141414");
    assert!(latest_time > 0x6800_0000 && arena.now().as_millis() > u32::MAX.into());
    assert_eq!(arena.console("status").matches("bot ").count(), 2);
    let peak = |days: &[i64]| *days.iter().max().unwrap();
    assert!(peak(&held[44..]) < peak(&held[..14]) + (256 << 10), "{held:?}");
}

#[test]
fn a_stall_of_the_server_is_not_the_clients_silence() {
    let (mut arena, player) = rotating(Puppet::default().setup().set("sv_timeout", 5));
    for line in ["", "vstr nextmap"] {
        arena.jump(seconds(30));
        arena.type_line(line);
        arena.run_for(seconds(1));
        arena.assert_all_playing();
    }
    arena[player].controls().silent = true;
    arena.run_for(seconds(6));
    assert_eq!(arena.server.human_count(), 0);
}
