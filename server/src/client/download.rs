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

use q3_abi::{ClientNum, Result};
use q3_base::text::Escaped;
use q3_fs::DownloadRefusal;
use q3_net::limits::MAX_DOWNLOAD_BLOCK;
use tracing::{info, warn};

use super::{Human, Phase};
use crate::Server;
use crate::settings::{SV_ALLOW_DOWNLOAD, SV_DL_RATE, SV_PURE};

const BLOCK_LEN: u64 = 1024;
/// id's client reads a block's number as a signed 16-bit one. The empty last block counts too.
const MAX_BLOCKS: u64 = i16::MAX as u64;
/// Each block in flight may take one of the client's 64 reliable commands.
const WINDOW: usize = 48;
/// With no `sv_dlRate`, the pace that still leaves the players nearly all of the server's time.
const FULL_SPEED_KIB: i32 = 8 * 1024;
/// How far sending may fall behind its pace and then catch up.
const MAX_BURST: Duration = Duration::from_millis(10);
/// The bits of `sv_allowDownload`.
const ENABLED: i32 = 1;
const NO_UDP: i32 = 4;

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
pub struct DownloadPacing {
    next_block_at: Duration,
    /// Whether some client may be ready for a block.
    is_wanted: bool,
    /// The slot after the one that was served last.
    turn: usize,
}

impl DownloadPacing {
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

impl Server {
    pub(super) fn begin_download(&mut self, number: ClientNum, name: &[u8]) {
        let name = q3_base::text::cut(name, 255);
        let download = self.open_download(name).map_or_else(Download::Refused, Download::Sending);
        let Some(client) =
            self.clients.get_mut(number).filter(|client| client.phase != Phase::Playing)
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

    /// A request is only ever looked up among the level's pk3s. It never becomes a path.
    fn open_download(&self, name: &[u8]) -> std::result::Result<Transfer, String> {
        let shown = Escaped(name);
        let level = self.level.get().map_err(|error| error.to_string())?;
        let pak = level.downloads.find(name).map_err(|refusal| match refusal {
            DownloadRefusal::NotReferenced => {
                format!("File \"{shown}\" is not referenced and cannot be downloaded.")
            }
            DownloadRefusal::IdPak => format!("Cannot autodownload id pk3 file \"{shown}\""),
            DownloadRefusal::TeamArenaPak => {
                format!("Cannot autodownload Team Arena file \"{shown}\"")
            }
        })?;
        if self.cvars.get(SV_ALLOW_DOWNLOAD) & (ENABLED | NO_UDP) != ENABLED {
            let advice = if self.cvars.get(SV_PURE) {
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

    pub(super) fn acknowledge_block(&mut self, number: ClientNum, block: i32) -> Result {
        let Some(human) = self.clients.human_mut(number) else { return Ok(()) };
        let Some(transfer) = human.transfer() else { return Ok(()) };
        if u32::try_from(block) != Ok(transfer.acknowledged) {
            return self.drop_client(number, b"broken download");
        }
        transfer.in_flight.pop_front();
        transfer.acknowledged += 1;
        if transfer.acknowledged > transfer.last_block() {
            info!("clientDownload: {number} : file \"{}\" completed", transfer.name);
            human.download = None;
        }
        Ok(())
    }

    /// Goes back to the first missing block, if the client has had a message sent after it.
    pub(super) fn notice_lost_blocks(&mut self, number: ClientNum) {
        let Some(human) = self.clients.human_mut(number) else { return };
        let received = human.link.acknowledged();
        let Some(transfer) = human.transfer() else { return };
        if transfer.in_flight.front().is_some_and(|&message| message < received) {
            transfer.in_flight.clear();
        }
        self.downloads.is_wanted = true;
    }

    pub(super) fn finish_downloads(&mut self, number: ClientNum) -> Result {
        match self.clients.get(number).map(|client| client.phase) {
            Some(Phase::Connected | Phase::Loading) => self.send_gamestate(number),
            _ => Ok(()),
        }
    }

    /// Sends the blocks that the rate allows, to each downloading client in turn.
    pub(crate) fn send_due_blocks(&mut self) {
        while self.downloads.due().is_some_and(|due| due <= self.now) {
            let turn = self.downloads.turn;
            let mut in_turn =
                self.clients.numbers().skip(turn).chain(self.clients.numbers().take(turn));
            let Some((number, length)) =
                in_turn.find_map(|number| Some((number, self.send_block(number)?)))
            else {
                self.downloads.is_wanted = false;
                return;
            };
            let rate = Some(self.cvars.get(SV_DL_RATE))
                .filter(|&rate| rate != 0)
                .unwrap_or(FULL_SPEED_KIB);
            let cost = Duration::from_secs_f64(
                length as f64 / 1024.0 / f64::from(rate.min(FULL_SPEED_KIB)),
            );
            self.downloads.next_block_at =
                self.downloads.next_block_at.max(self.now.saturating_sub(MAX_BURST)) + cost;
            self.downloads.turn = number.index() + 1;
        }
    }

    /// Sends a client its next block, if it is ready for one, and gives the length.
    fn send_block(&mut self, number: ClientNum) -> Option<usize> {
        let human = self.clients.human_mut(number)?;
        self.writer.begin(human.last_command.sequence);
        let transfer = human.transfer()?;
        let block = transfer.next_block()?;
        let data = match transfer.read(block) {
            Ok(data) => data,
            Err(error) => {
                warn!("cannot read {}: {error}", transfer.name);
                let outcome = self.drop_client(number, b"The server could not read the file.");
                self.recover_from(outcome);
                return None;
            }
        };
        self.writer.download_block(block, transfer.size, &data);
        let message = human.queue(&mut self.writer, None, self.now).ok();
        human.link.flush_all(&mut self.outbox);
        human.transfer()?.in_flight.push_back(message?);
        Some(data.len())
    }
}
