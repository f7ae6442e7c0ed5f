//! All the viewers of a station. The server's links come in groups of 64, so there are several.

use std::net::SocketAddr;
use std::time::Duration;

use q3_abi::{ClientNum, MAX_CLIENTS};
use q3_base::text::Escaped;
use q3_server::{Applicant, Clients, Env, FrameNum, Outputs, Player, Seat, ServerCommand, Slots};
use tracing::info;

use super::viewer::Viewer;
use crate::settings::SV_TV_MAX_VIEWERS;
use crate::{ViewerId, ViewerRow};

/// Where a viewer is among the groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub group: usize,
    pub slot: ClientNum,
}

/// Up to 64 viewers and their links.
pub struct Group {
    pub clients: Clients,
    pub viewers: Vec<Viewer>,
}

#[derive(Default)]
pub struct Audience {
    pub groups: Vec<Group>,
    /// Those who have stopped taking commands, and must be dropped.
    pub overflowed: Vec<Place>,
    /// The group that is first to be sent blocks of downloads next time.
    download_turn: usize,
}

impl Place {
    pub fn id(self, player: &Player<'_>) -> ViewerId {
        ViewerId { number: self.group * MAX_CLIENTS + self.slot.index(), serial: player.id.serial }
    }
}

impl Audience {
    /// Everyone who has not been dropped.
    pub fn players(&self) -> impl Iterator<Item = (Place, Player<'_>)> {
        self.groups.iter().enumerate().flat_map(|(group, it)| {
            it.clients
                .slots
                .players()
                .map(move |player| (Place { group, slot: player.id.slot }, player))
        })
    }

    pub fn player(&self, place: Place) -> Option<Player<'_>> {
        self.groups[place.group].clients.slots.player(place.slot)
    }

    pub fn viewer(&mut self, place: Place) -> &mut Viewer {
        &mut self.groups[place.group].viewers[place.slot.index()]
    }

    pub fn clients(&mut self, place: Place) -> &mut Clients {
        &mut self.groups[place.group].clients
    }

    pub fn rows(&self) -> Vec<ViewerRow> {
        let row = |(place, player): (Place, Player<'_>)| {
            Some(ViewerRow {
                id: place.id(&player),
                name: player.name.into(),
                address: player.address?,
            })
        };
        self.players().filter_map(row).collect()
    }

    /// The viewer that a datagram claims to be from.
    pub fn sender_of(&self, from: SocketAddr, datagram: &[u8]) -> Option<Place> {
        let mut groups = self.groups.iter().enumerate();
        groups.find_map(|(group, it)| {
            Some(Place { group, slot: it.clients.sender_of(from, datagram)? })
        })
    }

    /// Gives an applicant a slot, or tells it why not.
    pub fn seat(&mut self, env: &Env, outputs: &mut Outputs, applicant: Applicant) {
        let (most, count) = (env.cvars.get(SV_TV_MAX_VIEWERS) as usize, self.players().count());
        self.resize(most);
        let groups: Vec<&Slots> = self.groups.iter().map(|group| &group.clients.slots).collect();
        let Some((group, seat)) = Seat::among(env, &mut outputs.outbox, &groups, &applicant) else {
            return;
        };
        if matches!(seat, Seat::Free(_)) && count >= most {
            return outputs.outbox.refuse(applicant.address, "Server is full");
        }
        let place = Place { group, slot: seat.number() };
        self.clients(place).seat(env, outputs, place.slot, applicant);
        self.clients(place).welcome(env, outputs, place.slot);
        *self.viewer(place) = Viewer::default();
        if let Some(player @ Player { address: Some(address), .. }) = self.player(place) {
            let (number, name) = (place.id(&player).number, Escaped(player.name));
            info!("TV: viewer {number}, {name}^7, has come from {address}");
        }
    }

    /// Makes `most` slots, and keeps any beyond those that are in use.
    fn resize(&mut self, most: usize) {
        let new =
            || Group { clients: Clients::default(), viewers: vec![Viewer::default(); MAX_CLIENTS] };
        self.groups.resize_with(self.groups.len().max(most.div_ceil(MAX_CLIENTS)), new);
        for (index, group) in self.groups.iter_mut().enumerate() {
            group.clients.slots.resize(most.saturating_sub(index * MAX_CLIENTS));
        }
    }

    /// Sends a viewer away, and tells it why.
    pub fn dismiss(&mut self, env: &Env, outputs: &mut Outputs, place: Place, reason: &[u8]) {
        let Some(player) = self.player(place) else { return };
        let (number, name) = (place.id(&player).number, Escaped(player.name));
        info!("TV: viewer {number}, {name}^7, has gone: {}", Escaped(reason));
        self.clients(place).close(env, outputs, place.slot, reason);
    }

    /// Queues a command for one viewer.
    pub fn tell(&mut self, place: Place, command: &ServerCommand) {
        if self.clients(place).queue(place.slot, command).is_err() {
            self.overflowed.push(place);
        }
    }

    /// Those who have loaded the level.
    pub fn watching(&self) -> Vec<Place> {
        self.players().filter(|(_, player)| player.is_playing).map(|(place, _)| place).collect()
    }

    /// Queues commands for all of those.
    pub fn tell_all(&mut self, commands: &[ServerCommand]) {
        if !commands.is_empty() {
            for place in self.watching() {
                commands.iter().for_each(|command| self.tell(place, command));
            }
        }
    }

    pub fn oldest_frame_needed(&self) -> FrameNum {
        let oldest = self.groups.iter().filter_map(|group| group.clients.oldest_frame_needed());
        oldest.min().unwrap_or(FrameNum::MAX)
    }

    /// Sends what has waited for a viewer's rate or for `sv_dlRate`, and says when more will be due.
    pub fn send_due(&mut self, env: &Env, outputs: &mut Outputs) -> Option<Duration> {
        let count = self.groups.len();
        if self.next_due().is_some_and(|due| due <= env.now()) {
            // The groups share one rate, so each takes over what the one before has used of it.
            for turn in self.download_turn..=self.download_turn + count {
                let (group, before) = (turn % count, (turn + count - 1) % count);
                if let Ok([own, other]) = self.groups.get_disjoint_mut([group, before]) {
                    own.clients.share_download_rate(&other.clients);
                }
                self.groups[group].clients.send_due_fragments(env, &mut outputs.outbox);
                let sent = outputs.outbox.iter().len();
                while let Err(slot) =
                    self.groups[group].clients.send_due_blocks(env, &mut outputs.outbox)
                {
                    self.dismiss(
                        env,
                        outputs,
                        Place { group, slot },
                        b"The server could not read the file.",
                    );
                }
                if outputs.outbox.iter().len() > sent {
                    self.download_turn = group + 1;
                }
            }
        }
        self.next_due()
    }

    fn next_due(&self) -> Option<Duration> {
        self.groups.iter().filter_map(|group| group.clients.next_due()).min()
    }
}
