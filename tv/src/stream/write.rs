//! Writing a frame. The parts come in the order in which `read` takes them.

use q3_abi::{ClientNum, EntityNum, EntityState, MAX_CONFIGSTRINGS, PlayerState};
use q3_server::{Configstrings, EntitySet, ServerCommand};

use super::wire::{Gaps, Put, bits};
use super::{Level, Seat, Sight, State, Turnover, blank, either, has, sight, words};

/// One frame of the match, about to be written.
pub struct Picture<'a, E> {
    /// The server id since the last restart. It may change only in a key frame.
    pub match_id: i32,
    /// The game's clock.
    pub time: i32,
    /// The configstrings, unless they are known to be as before.
    pub strings: Option<&'a Configstrings>,
    /// The players in the world, in rising order: each one's serial number, name and state.
    pub players: &'a [(ClientNum, u64, &'a [u8], PlayerState)],
    /// What each of them sees, and then what the camera does.
    pub sights: &'a [Sight],
    /// The entities in the world, in rising order.
    pub entities: E,
    /// The commands that everyone may see.
    pub commands: &'a [ServerCommand],
    /// The game's answer to `score`, unless it is as before.
    pub scores: Option<&'a [ServerCommand]>,
}

impl State {
    /// Moves on to `picture`, and writes what a reader needs to do the same. With a `level` that is
    /// a key frame, and the picture must leave nothing out.
    pub fn write(
        &mut self,
        level: Option<Level>,
        picture: Picture<'_, impl Iterator<Item = (EntityNum, EntityState)>>,
        out: &mut Vec<u8>,
    ) {
        let number = self.number.map_or(0, |number| number.wrapping_add(1));
        let flag = |is_set: bool, bit: u8| if is_set { bit } else { 0 };
        out.push(flag(level.is_some(), has::KEY) | flag(picture.scores.is_some(), has::SCORES));
        out.number(number.into());
        if let Some(level) = level {
            out.signed(picture.match_id);
            level.write(out);
            *self = Self { level, match_id: picture.match_id, ..Self::default() };
        }
        out.signed(picture.time.wrapping_sub(self.time));
        (self.number, self.time) = (Some(number), picture.time);

        self.write_strings(picture.strings, out);
        write_commands(picture.commands, out);
        if let Some(scores) = picture.scores {
            write_commands(scores, out);
            self.scores = scores.into();
        }
        self.write_players(picture.players, out);
        let turnover = self.write_entities(picture.entities, out);
        let old = self.seats.iter_mut().flatten().map(|seat| &mut seat.sight);
        for (old, new) in old.chain([&mut self.overview]).zip(picture.sights) {
            old.write(new, &turnover, out);
        }
    }

    /// This very frame as a key frame without commands, for a reader that starts now.
    pub fn as_key_frame(&self) -> Vec<u8> {
        let seats = self.players();
        let players: Vec<_> = seats.map(|(n, it)| (n, it.serial, &**it.name, it.player)).collect();
        let sights = self.players().map(|(_, seat)| &seat.sight).chain([&self.overview]);
        let picture = Picture {
            match_id: self.match_id,
            time: self.time,
            strings: Some(&self.strings),
            players: &players,
            sights: &sights.cloned().collect::<Vec<_>>(),
            entities: self.entities(),
            commands: &[],
            scores: Some(&self.scores),
        };
        let (mut frame, number) = (Vec::new(), self.number.map(|it| it.wrapping_sub(1)));
        Self { number, ..Self::default() }.write(Some(self.level.clone()), picture, &mut frame);
        frame
    }

    fn write_strings(&mut self, strings: Option<&Configstrings>, out: &mut Vec<u8>) {
        if let Some(strings) = strings {
            let mut gaps = Gaps::default();
            for index in 0..MAX_CONFIGSTRINGS {
                if self.strings.set(index, strings.get(index)) {
                    gaps.put(out, index);
                    out.text(strings.get(index));
                }
            }
        }
        out.push(0);
    }

    fn write_players(
        &mut self,
        players: &[(ClientNum, u64, &[u8], PlayerState)],
        out: &mut Vec<u8>,
    ) {
        let (mut occupied, mut introduced) = (0, 0);
        for &(slot, serial, name, _) in players {
            let is_known = self.seat(slot).is_some_and(|it| it.serial == serial && it.name == name);
            occupied |= 1 << slot.index();
            introduced |= u64::from(!is_known) << slot.index();
        }
        let gone = self.occupied() & !occupied;
        out.number(gone);
        out.number(introduced);
        bits(gone).for_each(|slot| self.seats[slot] = None);
        for (slot, serial, name, player) in players {
            let seat = self.seats[slot.index()].get_or_insert_with(Seat::default);
            if introduced >> slot.index() & 1 == 1 {
                out.number(*serial);
                out.text(name);
                (seat.serial, seat.name) = (*serial, (*name).into());
            }
            words::write(out, &seat.player, player);
            words::follow(&mut self.entities[slot.index()], &seat.player, player);
            seat.player = *player;
        }
    }

    fn write_entities(
        &mut self,
        entities: impl Iterator<Item = (EntityNum, EntityState)>,
        out: &mut Vec<u8>,
    ) -> Turnover {
        let (mut present, mut gaps) = (EntitySet::default(), Gaps::default());
        for (entity, mut new) in entities.filter(|(entity, _)| *entity != EntityNum::NONE) {
            let (old, is_new) =
                (&mut self.entities[entity.index()], !self.present.contains(entity));
            present.insert(entity);
            new.number = entity.get();
            if is_new {
                *old = blank(entity);
            }
            if is_new || !words::is_same(old, &new) {
                gaps.put(out, entity.index());
                words::write(out, old, &new);
                *old = new;
            }
        }
        out.push(0);
        out.set(self.present - present);
        Turnover { present, newcomers: present - std::mem::replace(&mut self.present, present) }
    }
}

fn write_commands(commands: &[ServerCommand], out: &mut Vec<u8>) {
    out.number(commands.len() as u64);
    commands.iter().for_each(|command| out.text(command));
}

impl Level {
    fn write(&self, out: &mut Vec<u8>) {
        out.signed(self.id);
        out.text(&self.map);
        out.signed(self.checksum_feed);
        out.text(self.settings.as_bytes());
        for part in self.camera.iter().flat_map(|vector| vector.to_array()) {
            out.signed(part as i32);
        }
        let mut gaps = Gaps::default();
        for baseline in &self.baselines {
            if let Some(entity) =
                EntityNum::new(baseline.number).filter(|it| *it != EntityNum::NONE)
            {
                gaps.put(out, entity.index());
                words::write(out, &blank(entity), baseline);
            }
        }
        out.push(0);
    }
}

impl Sight {
    fn write(&mut self, new: &Self, turnover: &Turnover, out: &mut Vec<u8>) {
        let entities = new.entities & turnover.present;
        let votes = turnover.newcomers.iter().map(|it| if entities.contains(it) { 1 } else { -1 });
        let sees_newcomers = votes.sum::<i32>() > 0;
        let missed = either(turnover.guess(self, sees_newcomers), entities);
        let (has_entities, has_areas) =
            (missed != EntitySet::default(), self.hidden_areas != new.hidden_areas);
        out.push(
            (u8::from(sees_newcomers) * sight::SEES_NEWCOMERS)
                | (u8::from(has_entities) * sight::ENTITIES)
                | (u8::from(has_areas) * sight::AREAS),
        );
        if has_entities {
            out.set(missed);
        }
        if has_areas {
            out.text(new.hidden_areas.as_bytes());
            self.hidden_areas = new.hidden_areas.clone();
        }
        self.entities = entities;
    }
}
