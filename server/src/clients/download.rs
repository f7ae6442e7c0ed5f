//! Sending a pk3 over UDP.
//!
//! The file goes in numbered blocks, one to a message. The client takes only the block that it
//! expects next, and acknowledges each with a reliable command. It also acknowledges every message,
//! so a block whose message has been overtaken is known to be lost at once, and sending goes back to
//! it without waiting for a timer.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::time::Duration;

use q3_abi::ClientNum;
use q3_base::text::Escaped;
use q3_fs::DownloadRefusal;
use q3_net::limits::MAX_DOWNLOAD_BLOCK;
use tracing::{info, warn};

use super::lifecycle::LOADING_TIME;
use super::{Clients, Human, Phase, Step};
use crate::env::{Env, Transport};
use crate::level::Terms;
use crate::outside::Outbox;
use crate::settings::{SV_DL_RATE, SV_PURE};

const BLOCK_LEN: u64 = 1024;
/// id's client reads a block's number as a signed 16-bit one. The empty last block counts too.
const MAX_BLOCKS: u64 = i16::MAX as u64;
/// Each block in flight may take one of the client's 64 reliable commands.
const WINDOW: usize = 48;
/// With no `sv_dlRate`, the pace that still leaves the players nearly all of the server's time.
const FULL_SPEED_KIB: i32 = 8 * 1024;
/// How far sending may fall behind its pace and then catch up.
const MAX_BURST: Duration = Duration::from_millis(10);

/// What a client that asked for a file is being sent.
pub enum Download {
    /// The file.
    Sending(Transfer),
    /// Why not. It is repeated until the client leaves or asks for something else.
    Refused(String),
}

pub struct Transfer {
    name: String,
    file: File,
    size: u32,
    block_len: u64,
    /// How many blocks the client has.
    acknowledged: u32,
    /// The messages that carry the blocks after those.
    in_flight: VecDeque<u32>,
}

impl Transfer {
    fn open(pak: &q3_fs::Download) -> io::Result<Self> {
        let file = File::open(&pak.path)?;
        let size = i32::try_from(file.metadata()?.len())
            .map_err(|_| io::Error::other("it is over 2 GiB"))? as u32;
        let needed = u64::from(size).div_ceil(MAX_BLOCKS).max(BLOCK_LEN);
        if needed > MAX_DOWNLOAD_BLOCK as u64 {
            warn!(
                "{} is too large for id's client to download by UDP; offer it through sv_dlURL",
                Escaped(&pak.name)
            );
        }
        let block_len = needed.min(MAX_DOWNLOAD_BLOCK as u64);
        Ok(Self {
            name: Escaped(&pak.name).to_string(),
            file,
            size,
            block_len,
            acknowledged: 0,
            in_flight: VecDeque::new(),
        })
    }

    /// The number of the empty block that ends the file.
    fn last_block(&self) -> u32 {
        u64::from(self.size).div_ceil(self.block_len) as u32
    }

    fn next_block(&self) -> Option<u32> {
        let next = self.acknowledged + self.in_flight.len() as u32;
        (self.in_flight.len() < WINDOW && next <= self.last_block()).then_some(next)
    }

    fn read(&mut self, block: u32) -> io::Result<Vec<u8>> {
        let start = (u64::from(block) * self.block_len).min(self.size.into());
        let mut data = vec![0; self.block_len.min(u64::from(self.size) - start) as usize];
        self.file.seek(SeekFrom::Start(start))?;
        self.file.read_exact(&mut data)?;
        Ok(data)
    }
}

/// Shares `sv_dlRate` among the clients that are downloading.
#[derive(Default)]
pub struct Pacing {
    next_block_at: Duration,
    /// Whether some client may be ready for a block.
    is_wanted: bool,
    /// The slot after the one that was served last.
    turn: usize,
}

impl Pacing {
    /// When the next block can go.
    pub fn due(&self) -> Option<Duration> {
        self.is_wanted.then_some(self.next_block_at)
    }
}

impl Human {
    /// Whether a file is on its way to it.
    pub fn is_downloading(&self) -> bool {
        matches!(self.download, Some(Download::Sending(_)))
    }

    /// Why it is not getting the file that it asked for.
    pub(super) fn download_refusal(&self) -> Option<&str> {
        match &self.download {
            Some(Download::Refused(reason)) => Some(reason),
            _ => None,
        }
    }

    fn transfer(&mut self) -> Option<&mut Transfer> {
        match &mut self.download {
            Some(Download::Sending(transfer)) => Some(transfer),
            _ => None,
        }
    }
}

impl Clients {
    pub(super) fn begin_download(
        &mut self,
        env: &Env,
        terms: &Terms,
        number: ClientNum,
        name: &[u8],
    ) {
        let name = q3_base::text::cut(name, 255);
        let download =
            open_download(env, terms, name).map_or_else(Download::Refused, Download::Sending);
        let Some(client) =
            self.slots.get_mut(number).filter(|client| client.phase != Phase::Playing)
        else {
            return;
        };
        match &download {
            Download::Sending(transfer) => {
                info!("clientDownload: {number} : beginning \"{}\"", transfer.name)
            }
            Download::Refused(reason) => {
                info!("clientDownload: {number} : {}", reason.lines().next().unwrap_or_default())
            }
        }
        // It stays out of the world, and is sent no commands, until it asks for a new gamestate.
        client.phase = Phase::Connected;
        if let Some(human) = client.as_human_mut() {
            human.download = Some(download);
        }
    }

    pub(super) fn acknowledge_block(
        &mut self,
        env: &Env,
        number: ClientNum,
        block: i32,
    ) -> Option<Step> {
        let human = self.slots.human_mut(number)?;
        let transfer = human.transfer()?;
        if u32::try_from(block) != Ok(transfer.acknowledged) {
            return Some(Step::Drop("broken download"));
        }
        transfer.in_flight.pop_front();
        transfer.acknowledged += 1;
        if transfer.acknowledged > transfer.last_block() {
            info!("clientDownload: {number} : file \"{}\" completed", transfer.name);
            human.expected_from = env.now + LOADING_TIME;
            human.download = None;
        }
        None
    }

    /// Goes back to the first missing block, if the client has had a message sent after it.
    pub(super) fn notice_lost_blocks(&mut self, number: ClientNum) {
        let Some(human) = self.slots.human_mut(number) else { return };
        let received = human.link.acknowledged();
        let Some(transfer) = human.transfer() else { return };
        if transfer.in_flight.front().is_some_and(|&message| message < received) {
            transfer.in_flight.clear();
        }
        self.downloads.is_wanted = true;
    }

    /// Counts what `others` have sent against this group's `sv_dlRate` too.
    pub fn share_download_rate(&mut self, others: &Self) {
        let next = &mut self.downloads.next_block_at;
        *next = others.downloads.next_block_at.max(*next);
    }

    /// Sends the blocks that the rate allows, to each downloading client in turn. It stops at a
    /// client whose file cannot be read, which must be dropped.
    pub fn send_due_blocks(&mut self, env: &Env, outbox: &mut Outbox) -> Result<(), ClientNum> {
        while self.downloads.due().is_some_and(|due| due <= env.now) {
            let (turn, numbers) = (self.downloads.turn, self.slots.numbers());
            let mut in_turn = numbers.skip(turn).chain(self.slots.numbers().take(turn));
            let Some((number, sent)) =
                in_turn.find_map(|number| Some((number, self.send_block(env, outbox, number)?)))
            else {
                self.downloads.is_wanted = false;
                break;
            };
            let length = sent.map_err(|_| number)?;
            let rate = Some(env.cvars.get(SV_DL_RATE)).filter(|&rate| rate != 0);
            let rate = rate.map_or(FULL_SPEED_KIB, |rate| rate.min(FULL_SPEED_KIB));
            let cost = Duration::from_secs_f64(length as f64 / 1024.0 / f64::from(rate));
            self.downloads.next_block_at =
                self.downloads.next_block_at.max(env.now.saturating_sub(MAX_BURST)) + cost;
            self.downloads.turn = number.index() + 1;
        }
        Ok(())
    }

    /// Sends a client its next block, if it is ready for one, and gives the length.
    fn send_block(
        &mut self,
        env: &Env,
        outbox: &mut Outbox,
        number: ClientNum,
    ) -> Option<io::Result<usize>> {
        let human = self.slots.human_mut(number)?;
        self.writer.begin(human.last_command.sequence);
        let transfer = human.transfer()?;
        let block = transfer.next_block()?;
        let data = match transfer.read(block) {
            Ok(data) => data,
            Err(error) => {
                warn!("cannot read {}: {error}", transfer.name);
                human.download = None;
                return Some(Err(error));
            }
        };
        self.writer.download_block(block, transfer.size, &data);
        let message = human.queue(&mut self.writer, None, env.now).ok();
        human.link.flush_all(outbox);
        human.transfer()?.in_flight.push_back(message?);
        Some(Ok(data.len()))
    }
}

/// A request is only ever looked up among the level's pk3s. It never becomes a path.
fn open_download(env: &Env, terms: &Terms, name: &[u8]) -> Result<Transfer, String> {
    let shown = Escaped(name);
    let pak = terms.downloads.find(name).map_err(|refusal| match refusal {
        DownloadRefusal::NotReferenced => {
            format!("File \"{shown}\" is not referenced and cannot be downloaded.")
        }
        DownloadRefusal::IdPak => format!("Cannot autodownload id pk3 file \"{shown}\""),
        DownloadRefusal::TeamArenaPak => {
            format!("Cannot autodownload Team Arena file \"{shown}\"")
        }
    })?;
    if !env.allows_downloads(Transport::Udp) {
        let advice = if env.cvars.get(SV_PURE) {
            "This server is pure, so get the file elsewhere and come back."
        } else {
            "This server is not pure, so you may be able to join with downloads turned off."
        };
        return Err(format!(
            "Could not download \"{shown}\" because autodownloading is disabled on the server.\n\n{advice}\n"
        ));
    }
    Transfer::open(pak).map_err(|error| format!("File \"{shown}\" cannot be sent: {error}"))
}
