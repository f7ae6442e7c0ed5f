//! Reading a frame. It may come from anywhere, so all that a client would choke on is refused.

use q3_abi::MAX_CONFIGSTRINGS;
use q3_base::{Info, Vec3, info, set_bits};
use q3_net::AreaMask;
use q3_net::limits::{MAX_AREA_BYTES, MAX_BIG_STRING, MAX_SERVER_COMMAND, MAX_SNAPSHOT_ENTITIES};
use q3_server::{EntitySet, ServerCommand};

use super::wire::{Damage, Gaps, Reader, Result};
use super::{
    Level, MAX_COMMANDS, MAX_NAME, News, Outlook, Seat, State, Turnover, blank, either, has, sight,
    words,
};

impl State {
    /// Moves on by one frame. After a failure only a key frame can follow.
    pub fn read(&mut self, frame: &[u8]) -> Result<News> {
        let input = &mut Reader(frame);
        let expected = self.number.take().map(|number| number.wrapping_add(1));
        let (contents, number) = (input.byte()?, input.number()? as u32);
        let news = if contents & has::KEY != 0 {
            let (match_id, level) = (input.signed()?, Level::read(input)?);
            let mut fresh = Self { match_id, level, ..Self::default() };
            let news = fresh.read_changes(contents, input)?;
            let differs = |&index: &usize| self.strings.get(index) != fresh.strings.get(index);
            let strings = (0..MAX_CONFIGSTRINGS).filter(differs).collect();
            let has_scores = self.scores != fresh.scores;
            *self = fresh;
            News { strings, has_scores, ..news }
        } else if expected == Some(number) {
            self.read_changes(contents, input)?
        } else {
            return Err(Damage("a frame is missing"));
        };
        self.number = Some(number);
        Ok(news)
    }

    fn read_changes(&mut self, contents: u8, input: &mut Reader<'_>) -> Result<News> {
        self.time = self.time.wrapping_add(input.signed()?);
        let (mut strings, mut gaps) = (Vec::new(), Gaps::default());
        while let Some(index) = gaps.take(input, MAX_CONFIGSTRINGS)? {
            self.strings.set(index, input.text(MAX_BIG_STRING)?);
            strings.push(index);
        }
        let (commands, has_scores) = (read_commands(input)?, contents & has::SCORES != 0);
        if has_scores {
            self.scores = read_commands(input)?;
        }
        self.read_players(input)?;
        let turnover = self.read_entities(input)?;
        let sights = self.seats.iter_mut().flatten().map(|seat| &mut seat.sight);
        sights
            .chain([&mut self.overview])
            .try_for_each(|sight| turnover.read_sight(sight, input))?;
        if !input.0.is_empty() {
            return Err(Damage("a frame goes on after its end"));
        }
        Ok(News { strings, commands, has_scores })
    }

    fn read_players(&mut self, input: &mut Reader<'_>) -> Result {
        let (gone, introduced) = (input.number()?, input.number()?);
        set_bits(gone).for_each(|slot| self.seats[slot] = None);
        self.occupied = self.occupied & !gone | introduced;
        for slot in set_bits(self.occupied) {
            let seat = self.seats[slot].get_or_insert_with(Seat::default);
            if introduced >> slot & 1 == 1 {
                (seat.serial, seat.name) = (input.number()?, input.text(MAX_NAME)?.into());
            }
            let old = seat.player;
            words::read(input, &mut seat.player)?;
            words::follow(&mut self.entities[slot], &old, &seat.player);
        }
        Ok(())
    }

    fn read_entities(&mut self, input: &mut Reader<'_>) -> Result<Turnover> {
        let (mut newcomers, mut gaps) = (EntitySet::default(), Gaps::default());
        while let Some(entity) = gaps.take_entity(input)? {
            let state = &mut self.entities[entity.index()];
            if !self.present.contains(entity) {
                newcomers.insert(entity);
                *state = blank(entity);
            }
            words::read(input, state)?;
            state.number = entity.get();
        }
        self.present = (self.present - input.set()?) | newcomers;
        Ok(Turnover { present: self.present, newcomers })
    }
}

fn read_commands(input: &mut Reader<'_>) -> Result<Vec<ServerCommand>> {
    match input.number()? {
        count if count > MAX_COMMANDS as u64 => Err(Damage("a frame has too many commands")),
        count => (0..count).map(|_| input.text(MAX_SERVER_COMMAND).map(Into::into)).collect(),
    }
}

impl Level {
    fn read(input: &mut Reader<'_>) -> Result<Self> {
        let (id, map, checksum_feed) = (input.signed()?, input.text(MAX_NAME)?, input.signed()?);
        let settings = Info::parse(input.text(info::MAX_LEN)?);
        let mut part = || input.signed().map(|part| part as f32);
        let camera = [Vec3::new(part()?, part()?, part()?), Vec3::new(part()?, part()?, part()?)];
        let (mut baselines, mut gaps) = (Vec::new(), Gaps::default());
        while let Some(entity) = gaps.take_entity(input)? {
            let baseline = baselines.push_mut(blank(entity));
            words::read(input, baseline)?;
            baseline.number = entity.get();
        }
        Ok(Self { id, map: map.into(), checksum_feed, settings, camera, baselines })
    }
}

impl Turnover {
    fn read_sight(&self, old: &mut Outlook, input: &mut Reader<'_>) -> Result {
        let contents = input.byte()?;
        let mut entities = self.guess(old, contents & sight::SEES_NEWCOMERS != 0);
        if contents & sight::ENTITIES != 0 {
            entities = either(entities, input.set()?) & self.present;
        }
        if entities.count() > MAX_SNAPSHOT_ENTITIES {
            return Err(Damage("a player sees more entities than a client can take"));
        }
        if contents & sight::AREAS != 0 {
            old.hidden_areas = AreaMask::new(input.text(MAX_AREA_BYTES)?);
        }
        old.entities = entities;
        Ok(())
    }
}
