//! Our encoder against ioq3ded's, on the messages of a real match.

use std::collections::HashMap;

use q3_abi::{EntityNum, EntityState};
use q3_client::{Config, Playback, View, WireFormat};
use q3_net::demo::Records;
use q3_net::{DeltaArena, EntityWriter, ServerItem, ServerReader, ServerWriter, Snapshot};

use super::server::{Game, Server};

/// Writes a list of entities as the server does, from deltas that were encoded apart.
fn splice(list: &mut EntityWriter<'_>, old: &[EntityState], new: &[EntityState], view: &View) {
    let mut arena = DeltaArena::default();
    for entity in EntityNum::first(q3_abi::MAX_ENTITIES) {
        let [from, to] = [old, new].map(|list| list.iter().find(|s| s.number == entity.get()));
        let entry = match (from, to) {
            (Some(from), Some(to)) => arena.update(from, to),
            (None, Some(to)) => arena.add(&view.baseline(entity).copied().unwrap_or_default(), to),
            (Some(_), None) => {
                list.remove(entity);
                continue;
            }
            (None, None) => continue,
        };
        list.splice(&arena, entry);
    }
}

/// How many of a demo's snapshots our encoder gives the same bytes for, and how many there are.
fn reencode(demo: &[u8]) -> (usize, usize) {
    let mut playback = Playback::new(demo);
    let mut snapshots: HashMap<u32, Box<Snapshot>> = HashMap::new();
    let mut identical = 0;
    for record in Records::new(demo).map(Result::unwrap) {
        let items = playback.step().unwrap().unwrap();
        let [mut direct, mut spliced] = [(); 2].map(|()| ServerWriter::default());
        for (writer, use_arena) in [(&mut direct, false), (&mut spliced, true)] {
            writer.begin(ServerReader::new(record.message).unwrap().acknowledged_command());
            for item in &items {
                match item {
                    ServerItem::Command(command) => writer.command(command.sequence, &command.text),
                    ServerItem::Gamestate(state) => {
                        writer.gamestate(
                            state.header,
                            state.configstrings.clone(),
                            &state.baselines,
                        );
                    }
                    ServerItem::Snapshot(new) => {
                        let age = u32::from(new.header.delta_age);
                        let base = (age > 0).then(|| &snapshots[&(record.sequence - age)]);
                        let old = base.map_or(&[][..], |base| &base.entities);
                        let mut list =
                            writer.snapshot(&new.header, base.map(|b| &b.player), &new.player);
                        match use_arena {
                            true => splice(&mut list, old, &new.entities, playback.view()),
                            false => {
                                list.difference(old, &new.entities, |n| playback.view().baseline(n))
                            }
                        }
                    }
                    other => panic!("{other:?}"),
                }
            }
        }
        let ours = direct.finish().unwrap();
        assert_eq!(ours, spliced.finish().unwrap());
        // When the bits end on a byte boundary, ioq3ded's last byte is whatever its stack held.
        let used = ours.len() - usize::from(ours.last() == Some(&0));
        let same = ours.len() == record.message.len() && ours[..used] == record.message[..used];
        for item in items {
            match item {
                ServerItem::Snapshot(snapshot) => {
                    identical += usize::from(same);
                    snapshots.insert(record.sequence, snapshot);
                }
                ServerItem::Gamestate(_) => assert!(same, "the gamestate differs"),
                _ => {}
            }
        }
    }
    (identical, snapshots.len())
}

#[test]
fn real_snapshots_encode_to_the_same_bits() {
    for game in [Game::Bytecode, Game::Native] {
        let mut server = Server::start(game, &[("sv_fps", "60")]);
        let players = [WireFormat::Ioq3, WireFormat::Legacy].repeat(3).into_iter().zip(0..);
        for (format, seed) in players {
            let config =
                Config { format, scripted: true, record: true, ..Config::new("Runner", seed) };
            server.connect(config.with("snaps", 60));
        }
        server.until_client(5, "it has played a while", |client| client.stats().snapshots > 200);
        for index in 0..6 {
            let (identical, all) = reencode(&server.client(index).demo());
            // Decoding loses a change that the wire cannot show, such as 0.0 to -0.0. ioq3ded marks
            // that field as changed and we cannot, in about one snapshot of a thousand.
            assert!(identical * 100 >= all * 98, "{identical} of {all}");
        }
    }
}
