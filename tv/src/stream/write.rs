//! Writing a frame. The parts come in the order in which `read` takes them.

use q3_abi::{ClientNum, EntityNum, EntityState, MAX_CONFIGSTRINGS, PlayerState};
use q3_base::{prefetch, set_bits};
use q3_server::{Configstrings, EntitySet, PlayerId, ServerCommand};

use super::wire::{Gaps, Put};
use super::{Level, Outlook, Seat, State, Turnover, blank, either, has, sight, words};

/// One frame of the match, about to be written.
pub struct Picture<'a, P, E> {
    /// The server id since the last restart. It may change only in a key frame.
    pub match_id: i32,
    /// The game's clock.
    pub time: i32,
    /// The configstrings, unless they are known to be as before.
    pub strings: Option<&'a Configstrings>,
    /// The players in the world, in rising order: each with its name unless that is as before.
    pub players: &'a [(PlayerId, Option<&'a [u8]>)],
    /// Gives a player's state.
    pub player: P,
    /// What each of them sees, and then what the camera does.
    pub sights: &'a [&'a Outlook],
    /// The entities in the world.
    pub present: EntitySet,
    /// Those of them that may differ from the frame before. Newcomers need not be among them.
    pub changed: EntitySet,
    /// Gives an entity's state.
    pub entity: E,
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
        picture: Picture<'_, impl Fn(ClientNum) -> PlayerState, impl Fn(EntityNum) -> EntityState>,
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
        self.write_players(&picture, out);
        let turnover = self.write_entities(&picture, out);
        let old =
            self.seats.iter_mut().flatten().take(picture.players.len()).map(|seat| &mut seat.sight);
        for (old, new) in old.chain([&mut self.overview]).zip(picture.sights) {
            turnover.write_sight(old, new, out);
        }
    }

    /// This very frame as a key frame without commands, for a reader that starts now.
    pub fn as_key_frame(&self) -> Vec<u8> {
        let seats = self.players();
        let players: Vec<_> = seats
            .map(|(slot, it)| (PlayerId { slot, serial: it.serial }, Some(&**it.name)))
            .collect();
        let sights = self.players().map(|(_, seat)| &seat.sight).chain([&self.overview]);
        let picture = Picture {
            match_id: self.match_id,
            time: self.time,
            strings: Some(&self.strings),
            players: &players,
            player: |slot| self.seat(slot).map(|seat| seat.player).unwrap_or_default(),
            sights: &sights.collect::<Vec<_>>(),
            present: self.present,
            changed: self.present,
            entity: |entity: EntityNum| self.entities[entity.index()],
            commands: &[],
            scores: Some(&self.scores),
        };
        let (mut frame, number) = (Vec::new(), self.number.map(|it| it.wrapping_sub(1)));
        Self { number, ..Self::default() }.write(Some(self.level.clone()), picture, &mut frame);
        frame
    }

    /// Starts to fetch the players and these entities, which a frame's other work has pushed out of
    /// the caches.
    pub fn prefetch(&self, entities: EntitySet) {
        set_bits(self.occupied).for_each(|slot| prefetch(&self.seats[slot]));
        entities.iter().for_each(|entity| prefetch(&self.entities[entity.index()]));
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
        picture: &Picture<'_, impl Fn(ClientNum) -> PlayerState, impl Sized>,
        out: &mut Vec<u8>,
    ) {
        let (mut occupied, mut introduced) = (0, 0);
        for &(PlayerId { slot, serial }, name) in picture.players {
            let is_same =
                |it: &Seat| it.serial == serial && name.is_none_or(|name| it.name == name);
            occupied |= 1 << slot.index();
            introduced |= u64::from(!self.seat(slot).is_some_and(is_same)) << slot.index();
        }
        let gone = std::mem::replace(&mut self.occupied, occupied) & !occupied;
        out.number(gone);
        out.number(introduced);
        set_bits(gone).for_each(|slot| self.seats[slot] = None);
        for &(PlayerId { slot, serial }, name) in picture.players {
            let seat = self.seats[slot.index()].get_or_insert_with(Seat::default);
            if introduced >> slot.index() & 1 == 1 {
                (seat.serial, seat.name) = (serial, name.unwrap_or_default().into());
                out.number(serial);
                out.text(&seat.name);
            }
            let player = (picture.player)(slot);
            words::follow(&mut self.entities[slot.index()], &seat.player, &player);
            words::write(out, &mut seat.player, &player);
        }
    }

    fn write_entities(
        &mut self,
        picture: &Picture<'_, impl Sized, impl Fn(EntityNum) -> EntityState>,
        out: &mut Vec<u8>,
    ) -> Turnover {
        let present = picture.present - EntitySet::from_iter([EntityNum::NONE]);
        let (newcomers, mut gaps) = (present - self.present, Gaps::default());
        // The players' entities have been moved along with their states, perhaps wrongly.
        let moved = picture.players.iter().filter_map(|(id, _)| EntityNum::new(id.slot.get()));
        for entity in ((picture.changed | newcomers | moved.collect()) & present).iter() {
            let (old, is_new) = (&mut self.entities[entity.index()], newcomers.contains(entity));
            let new = (picture.entity)(entity);
            if is_new {
                *old = blank(entity);
            }
            let delta = words::Delta::between(old, &new);
            if is_new || !delta.is_empty() {
                gaps.put(out, entity.index());
                delta.write(out, old, &new);
            }
        }
        out.push(0);
        out.set(std::mem::replace(&mut self.present, present) - present);
        Turnover { present, newcomers }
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
                words::write(out, &mut blank(entity), baseline);
            }
        }
        out.push(0);
    }
}

impl Turnover {
    fn write_sight(&self, old: &mut Outlook, new: &Outlook, out: &mut Vec<u8>) {
        let entities = new.entities & self.present;
        let votes = self.newcomers.iter().map(|it| if entities.contains(it) { 1 } else { -1 });
        let sees_newcomers = votes.sum::<i32>() > 0;
        let missed = either(self.guess(old, sees_newcomers), entities);
        let (has_entities, has_areas) =
            (missed != EntitySet::default(), old.hidden_areas != new.hidden_areas);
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
            old.hidden_areas = new.hidden_areas.clone();
        }
        old.entities = entities;
    }
}
