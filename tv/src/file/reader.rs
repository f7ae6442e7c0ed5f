//! Reading a match's file, from any time on.

use std::io::{self, Read, Seek, SeekFrom};
use std::time::Duration;

use flate2::bufread::DeflateDecoder;

use super::{
    BlockHeader, Error, HEADER_LEN, INDEX_MAGIC, MAGIC, MAX_BLOCK, MAX_MAIL, TRAILER_LEN, VERSION,
    kind, millis,
};
use crate::stream::wire::Reader;
use crate::stream::{Damage, MAX_FRAME, News, State, is_key};

/// How a file ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// With its index.
    Whole,
    /// Without: it is still being written, or the server was killed.
    CutShort,
    /// Without, and in bytes that are no block.
    Garbled,
}

/// One frame of a file. [`MatchFile::state`] has the match as of it.
pub struct Entry<'a> {
    /// Its time from the file's first frame.
    pub at: Duration,
    /// The frame as it is streamed, which has nothing private.
    pub frame: &'a [u8],
    /// What it has brought.
    pub news: News,
    /// Every player's commands, for [`read_mail`](super::read_mail).
    pub mail: &'a [u8],
}

/// A recorded match, open for reading.
pub struct MatchFile<R> {
    source: R,
    /// When the match began, in seconds since 1970.
    pub unix: i64,
    /// The time from its first frame to its last.
    pub duration: Duration,
    /// How the file ends.
    pub ending: Ending,
    /// The match as of the frame that was read last.
    pub state: State,
    /// The time and the place of each key frame, in rising order.
    keys: Vec<(u32, u64)>,
    /// Where the next block is, and where the frames end.
    next_block: u64,
    end: u64,
    block: Vec<u8>,
    /// How much of the block has been read, and the time of its last frame.
    cursor: usize,
    block_ends_at: u32,
    /// The time of the frame that was read last, and whether there was one since the last jump.
    at: u32,
    has_read: bool,
}

impl<R: Read + Seek> MatchFile<R> {
    /// Reads the header and the index. If there is no index, it is made from the blocks' headers.
    pub fn open(mut source: R) -> Result<Self, Error> {
        let mut header = Vec::new();
        source.by_ref().take(HEADER_LEN as u64).read_to_end(&mut header)?;
        let Ok(header) = <[u8; HEADER_LEN]>::try_from(&header[..]) else {
            let is_ours = header.iter().zip(MAGIC).all(|(byte, magic)| *byte == magic);
            return Err(if is_ours { Error::Empty } else { Error::NotAMatch });
        };
        let [magic, version, unix @ ..] = bytemuck::cast::<_, [[u8; 4]; 4]>(header);
        match u32::from_le_bytes(version) {
            version if magic != MAGIC || version == 0 => return Err(Error::NotAMatch),
            version if version > VERSION => return Err(Error::TooNew(version)),
            _ => {}
        }
        let mut file = Self {
            end: source.seek(SeekFrom::End(0))?,
            source,
            unix: i64::from_le_bytes(bytemuck::cast(unix)),
            duration: Duration::ZERO,
            ending: Ending::Whole,
            state: State::default(),
            keys: Vec::new(),
            next_block: 0,
            block: Vec::new(),
            cursor: 0,
            block_ends_at: 0,
            at: 0,
            has_read: false,
        };
        if file.read_index().is_none() {
            file.scan()?;
        }
        match (file.keys.first(), file.ending) {
            (None, Ending::Garbled) => {
                return Err(file.damaged(Damage("its first block is garbled")));
            }
            (None, _) => return Err(Error::Empty),
            (Some(&key), _) => file.jump(key),
        }
        Ok(file)
    }

    fn read_index(&mut self) -> Option<()> {
        let trailer: [u8; TRAILER_LEN] = self.bytes_at(self.end - TRAILER_LEN as u64).ok()?;
        let place = u64::from_le_bytes(trailer.strip_suffix(&INDEX_MAGIC)?.try_into().ok()?);
        let header = self.read_block(place).ok().filter(|it| it.kind == kind::INDEX)?;
        let (mut input, mut keys) = (Reader(&self.block), Vec::<(u32, u64)>::new());
        while !input.0.is_empty() {
            let key = (u32::try_from(input.number().ok()?).ok()?, input.number().ok()?);
            let is_in_order = keys.last().is_none_or(|last| last.0 < key.0 && last.1 < key.1);
            (is_in_order && key.0 <= header.last_at && key.1 < place).then(|| keys.push(key))?;
        }
        (self.keys, self.duration, self.end) = (keys, millis(header.last_at), place);
        Some(())
    }

    fn scan(&mut self) -> io::Result<()> {
        let mut place = HEADER_LEN as u64;
        self.ending = Ending::CutShort;
        while place + BlockHeader::LEN as u64 <= self.end {
            let header = BlockHeader::read(self.bytes_at(place)?).ok();
            let is_next =
                |it: &BlockHeader| self.keys.is_empty() || millis(it.first_at) > self.duration;
            let Some(header) = header.filter(|it| it.kind == kind::INDEX || is_next(it)) else {
                self.ending = Ending::Garbled;
                break;
            };
            let next = place + BlockHeader::LEN as u64 + u64::from(header.packed_len);
            if next > self.end || header.kind == kind::INDEX {
                break;
            }
            self.keys.extend((header.kind == kind::KEY).then_some((header.first_at, place)));
            (place, self.duration) = (next, millis(header.last_at));
        }
        self.end = place;
        Ok(())
    }

    fn bytes_at<const N: usize>(&mut self, place: u64) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.source.seek(SeekFrom::Start(place))?;
        self.source.read_exact(&mut bytes).map(|()| bytes)
    }

    fn damaged(&self, cause: Damage) -> Error {
        Error::Damaged { at: millis(self.at), cause }
    }

    /// Unpacks the block at `place`.
    fn read_block(&mut self, place: u64) -> Result<BlockHeader, Error> {
        let room = self.end.saturating_sub(place).checked_sub(BlockHeader::LEN as u64);
        let room = room.ok_or(self.damaged(Damage("a block is cut short")))?;
        let header = BlockHeader::read(self.bytes_at(place)?).map_err(|it| self.damaged(it))?;
        let mut packed = vec![0; room.min(header.packed_len.into()) as usize];
        self.source.read_exact(&mut packed)?;
        if packed.len() != header.packed_len as usize || crc32fast::hash(&packed) != header.checksum
        {
            return Err(self.damaged(Damage("a block has the wrong checksum")));
        }
        self.block.clear();
        let mut unpacker = DeflateDecoder::new(&packed[..]).take(MAX_BLOCK as u64 + 1);
        if !unpacker.read_to_end(&mut self.block).is_ok_and(|length| length <= MAX_BLOCK) {
            self.block.clear();
            return Err(self.damaged(Damage("a block cannot be unpacked within 26 MiB")));
        }
        self.next_block = place + (BlockHeader::LEN + packed.len()) as u64;
        Ok(header)
    }

    fn jump(&mut self, (at, place): (u32, u64)) {
        (self.at, self.next_block, self.has_read, self.cursor) = (at, place, false, 0);
        self.block.clear();
    }

    /// The time of the frame that was read last.
    pub fn position(&self) -> Duration {
        millis(self.at)
    }

    /// Reads up to the first frame at or after `time`, or the last that there is.
    pub fn seek(&mut self, time: Duration) -> Result<(), Error> {
        let later = self.keys.partition_point(|&(at, _)| millis(at) <= time);
        self.jump(self.keys[later.saturating_sub(1)]);
        while self.next_frame()?.is_some_and(|entry| entry.at < time) {}
        if self.has_read { Ok(()) } else { Err(Error::Empty) }
    }

    /// After damage, goes on at the next key frame. Says whether there is one.
    pub fn skip_damage(&mut self) -> bool {
        let next = self.keys.get(self.keys.partition_point(|&(at, _)| at <= self.at)).copied();
        self.jump(next.unwrap_or((self.at, self.end)));
        next.is_some()
    }

    /// The next frame, or nothing at the end.
    pub fn next_frame(&mut self) -> Result<Option<Entry<'_>>, Error> {
        let mut step = None;
        if self.cursor >= self.block.len() {
            if self.next_block >= self.end {
                return Ok(None);
            }
            let header = self.read_block(self.next_block)?;
            let first_step = header.first_at.checked_sub(self.at).ok_or(OUT_OF_ORDER);
            (self.cursor, self.block_ends_at, step) = (0, header.last_at, Some(first_step));
        }
        let before = millis(self.at);
        let damaged = |cause| Error::Damaged { at: before, cause };
        let input = &mut Reader(&self.block[self.cursor..]);
        let step =
            step.map_or_else(|| input.number(), |step| step.map(u64::from)).map_err(damaged)?;
        if step == 0 && self.has_read || step > u64::from(self.block_ends_at - self.at) {
            return Err(damaged(OUT_OF_ORDER));
        }
        let frame = input.text(MAX_FRAME).map_err(damaged)?;
        // A key frame costs far more to read than its few bytes suggest.
        if self.cursor != 0 && is_key(frame) {
            return Err(damaged(Damage("a key frame is in the middle of a block")));
        }
        let mail = input.text(MAX_MAIL).map_err(damaged)?;
        let news = self.state.read(frame).map_err(damaged)?;
        self.cursor = self.block.len() - input.0.len();
        (self.at, self.has_read) = (self.at + step as u32, true);
        Ok(Some(Entry { at: millis(self.at), frame, news, mail }))
    }
}

const OUT_OF_ORDER: Damage = Damage("its frames are out of order");
