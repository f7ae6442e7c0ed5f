//! The client slots, and which connection is in which.

use std::net::{IpAddr, SocketAddr};

use q3_abi::{ClientNum, MAX_CLIENTS};
use q3_base::number::atoi;
use q3_base::text::plain;
use q3_base::{BStr, ByteSlice, Info, prefetch};
use rustc_hash::FxHashMap;

use super::{Client, Human, Phase};
use crate::env::Output;
use crate::match_event::PlayerId;

/// What features may know of a player.
#[derive(Clone, Copy, Debug)]
pub struct Player<'a> {
    /// Who it is.
    pub id: PlayerId,
    /// Its name, with colour codes.
    pub name: &'a BStr,
    /// Its settings.
    pub userinfo: &'a Info,
    /// Where it is, unless it is a bot.
    pub address: Option<SocketAddr>,
    /// Whether it is in the world.
    pub is_playing: bool,
}

impl Player<'_> {
    /// Whether the game drives it.
    pub fn is_bot(&self) -> bool {
        self.address.is_none()
    }
}

/// The clients, by number.
#[derive(Default)]
pub struct Slots {
    capacity: usize,
    /// It ends at the last one in use, so that a frame does not look through the rest.
    slots: Vec<Option<Client>>,
    /// By address and qport: the port is left out, because routers change it.
    by_connection: FxHashMap<(IpAddr, u16), ClientNum>,
    /// How many clients have been given a slot.
    seated: u64,
}

impl Slots {
    /// How many slots there are.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// The serial number that the next client will get.
    pub(crate) fn next_serial(&self) -> u64 {
        self.seated
    }

    /// Makes `wanted` slots, or more if a higher one is in use, and says how many that is.
    pub fn resize(&mut self, wanted: usize) -> usize {
        let in_use = self.present().last().map_or(0, |(number, _)| number.index() + 1);
        let capacity = wanted.clamp(in_use, MAX_CLIENTS);
        ClientNum::first(self.capacity()).skip(capacity).for_each(|number| self.free(number));
        self.capacity = capacity;
        capacity
    }

    /// Every slot's number. It borrows nothing, so the game may be called while it runs.
    pub fn numbers(&self) -> impl Iterator<Item = ClientNum> + use<> {
        ClientNum::first(self.capacity())
    }

    /// The number of a slot that exists.
    pub(crate) fn number(&self, number: i32) -> Option<ClientNum> {
        ClientNum::new(number).filter(|number| number.index() < self.capacity())
    }

    /// Starts to fetch what a message from this client will need.
    #[inline]
    pub(crate) fn prefetch(&self, number: ClientNum) {
        if let Some(slot) = self.slots.get(number.index()) {
            prefetch(slot);
        }
        if let Some(human) = self.get(number).and_then(Client::as_human) {
            human.link.prefetch();
        }
    }

    /// Whoever is in a slot.
    pub(crate) fn get(&self, number: ClientNum) -> Option<&Client> {
        self.slots.get(number.index())?.as_ref()
    }

    /// Whoever is in a slot.
    pub(crate) fn get_mut(&mut self, number: ClientNum) -> Option<&mut Client> {
        self.slots.get_mut(number.index())?.as_mut()
    }

    /// The network state of a human who has not been dropped.
    pub(crate) fn human_mut(&mut self, number: ClientNum) -> Option<&mut Human> {
        self.get_mut(number).filter(|client| client.is_present())?.as_human_mut()
    }

    /// The slots that are not free.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (ClientNum, &Client)> {
        self.numbers().zip(&self.slots).filter_map(|(number, slot)| Some((number, slot.as_ref()?)))
    }

    /// The slots that are not free.
    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = (ClientNum, &mut Client)> {
        self.numbers()
            .zip(&mut self.slots)
            .filter_map(|(number, slot)| Some((number, slot.as_mut()?)))
    }

    /// The clients that have not been dropped.
    pub(crate) fn present(&self) -> impl Iterator<Item = (ClientNum, &Client)> {
        self.iter().filter(|(_, client)| client.is_present())
    }

    /// Whoever is in a slot and has not been dropped.
    pub fn player(&self, number: ClientNum) -> Option<Player<'_>> {
        let client = self.get(number).filter(|client| client.is_present())?;
        Some(Player {
            id: client.id(number),
            name: client.name(),
            userinfo: &client.userinfo,
            address: client.address(),
            is_playing: client.phase == Phase::Playing,
        })
    }

    /// Everyone who has not been dropped.
    pub fn players(&self) -> impl Iterator<Item = Player<'_>> {
        self.iter().filter_map(|(number, _)| self.player(number))
    }

    /// The numbers of the clients that `select` picks, for a loop that calls the game.
    pub(crate) fn select(&self, select: impl Fn(&Client) -> bool) -> Vec<ClientNum> {
        self.present().filter(|(_, client)| select(client)).map(|(number, _)| number).collect()
    }

    /// The lowest free slot from `first` on.
    pub(crate) fn first_free(&self, first: usize) -> Option<ClientNum> {
        self.numbers().skip(first).find(|&number| self.get(number).is_none())
    }

    /// The client that a datagram belongs to.
    pub(crate) fn by_connection(&self, address: IpAddr, qport: u16) -> Option<ClientNum> {
        self.by_connection.get(&(address, qport)).copied()
    }

    /// The slot of an earlier connection from the same program.
    pub(crate) fn reconnecting(&self, address: SocketAddr, qport: u16) -> Option<ClientNum> {
        let same_port = || {
            self.iter()
                .find(|(_, client)| client.address() == Some(address))
                .map(|(number, _)| number)
        };
        self.by_connection(address.ip(), qport).or_else(same_port)
    }

    /// Puts a client into a slot that exists, in place of any other.
    pub(super) fn occupy(&mut self, number: ClientNum, client: Client) {
        self.free(number);
        let client = Client { serial: self.seated, ..client };
        self.seated += 1;
        self.by_connection.extend(connection(&client).map(|key| (key, number)));
        self.slots.resize_with(self.slots.len().max(number.index() + 1), || None);
        self.slots[number.index()] = Some(client);
    }

    /// Empties a slot.
    pub(super) fn free(&mut self, number: ClientNum) {
        let client = self.slots.get_mut(number.index()).and_then(Option::take);
        if let Some(key) = client.as_ref().and_then(connection) {
            self.by_connection.remove(&key);
        }
        while self.slots.pop_if(|slot| slot.is_none()).is_some() {}
    }
}

/// Finding the player that an operator means.
impl Slots {
    /// The player that a number or a name stands for. If there is none, the operator is told.
    pub(crate) fn find_player(&self, handle: &[u8], output: &mut Output) -> Option<ClientNum> {
        let by_number = slot_number(handle).and_then(|number| self.number(number));
        let found = by_number.filter(|&number| self.get(number).is_some());
        let found = found.or_else(|| self.called(handle).next());
        if found.is_none() {
            output.line_of(&[b"Player ", handle, b" is not on the server"]);
        }
        found
    }

    /// The player in a slot. If there is none, the operator is told.
    pub(crate) fn find_slot_holder(&self, text: &[u8], output: &mut Output) -> Option<ClientNum> {
        let problem = match slot_number(text).map(|number| (number, self.number(number))) {
            Some((_, Some(number))) if self.get(number).is_some() => return Some(number),
            Some((number, Some(_))) => format!("Client {number} is not active"),
            Some((number, None)) => format!("Bad client slot: {number}"),
            None => format!("Bad slot number: {}", text.as_bstr()),
        };
        output.line(problem);
        None
    }

    /// The players with this name, in any case and with or without its colours.
    pub(crate) fn called(&self, name: &[u8]) -> impl Iterator<Item = ClientNum> {
        let is_called = move |own: &BStr| {
            own.eq_ignore_ascii_case(name) || plain(own).eq_ignore_ascii_case(name)
        };
        self.present().filter(move |(_, client)| is_called(client.name())).map(|(number, _)| number)
    }
}

fn slot_number(text: &[u8]) -> Option<i32> {
    (!text.is_empty() && text.iter().all(u8::is_ascii_digit)).then(|| atoi(text))
}

fn connection(client: &Client) -> Option<(IpAddr, u16)> {
    client.as_human().map(|human| (human.link.address.ip(), human.link.channel.qport()))
}
