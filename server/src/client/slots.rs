//! The client slots, and which connection is in which.

use std::net::{IpAddr, SocketAddr};

use q3_abi::{ClientNum, MAX_CLIENTS};
use q3_base::prefetch;
use rustc_hash::FxHashMap;

use super::{Client, Human};

/// The clients, by number.
#[derive(Default)]
pub struct Slots {
    capacity: usize,
    /// It ends at the last one in use, so that a frame does not look through the rest.
    slots: Vec<Option<Client>>,
    /// By address and qport: the port is left out, because routers change it.
    by_connection: FxHashMap<(IpAddr, u16), ClientNum>,
}

impl Slots {
    /// How many slots there are.
    pub fn capacity(&self) -> usize {
        self.capacity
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
    pub fn number(&self, number: i32) -> Option<ClientNum> {
        ClientNum::new(number).filter(|number| number.index() < self.capacity())
    }

    /// Starts to fetch what a message from this client will need.
    #[inline]
    pub fn prefetch(&self, number: ClientNum) {
        self.slots.get(number.index()).into_iter().for_each(prefetch);
        if let Some(human) = self.get(number).and_then(Client::as_human) {
            human.link.prefetch();
        }
    }

    /// Whoever is in a slot.
    pub fn get(&self, number: ClientNum) -> Option<&Client> {
        self.slots.get(number.index())?.as_ref()
    }

    /// Whoever is in a slot.
    pub fn get_mut(&mut self, number: ClientNum) -> Option<&mut Client> {
        self.slots.get_mut(number.index())?.as_mut()
    }

    /// The network state of a human who has not been dropped.
    pub fn human_mut(&mut self, number: ClientNum) -> Option<&mut Human> {
        self.get_mut(number).filter(|client| client.is_present())?.as_human_mut()
    }

    /// The slots that are not free.
    pub fn iter(&self) -> impl Iterator<Item = (ClientNum, &Client)> {
        self.numbers().zip(&self.slots).filter_map(|(number, slot)| Some((number, slot.as_ref()?)))
    }

    /// The slots that are not free.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (ClientNum, &mut Client)> {
        self.numbers()
            .zip(&mut self.slots)
            .filter_map(|(number, slot)| Some((number, slot.as_mut()?)))
    }

    /// The clients that have not been dropped.
    pub fn present(&self) -> impl Iterator<Item = (ClientNum, &Client)> {
        self.iter().filter(|(_, client)| client.is_present())
    }

    /// The numbers of the clients that `select` picks, for a loop that calls the game.
    pub fn select(&self, select: impl Fn(&Client) -> bool) -> Vec<ClientNum> {
        self.present().filter(|(_, client)| select(client)).map(|(number, _)| number).collect()
    }

    /// The lowest free slot from `first` on.
    pub fn first_free(&self, first: usize) -> Option<ClientNum> {
        self.numbers().skip(first).find(|&number| self.get(number).is_none())
    }

    /// The client that a datagram belongs to.
    pub fn by_connection(&self, address: IpAddr, qport: u16) -> Option<ClientNum> {
        self.by_connection.get(&(address, qport)).copied()
    }

    /// The slot of an earlier connection from the same program.
    pub fn reconnecting(&self, address: SocketAddr, qport: u16) -> Option<ClientNum> {
        let same_port = || {
            self.iter()
                .find(|(_, client)| client.address() == Some(address))
                .map(|(number, _)| number)
        };
        self.by_connection(address.ip(), qport).or_else(same_port)
    }

    /// Puts a client into a slot that exists, in place of any other.
    pub fn occupy(&mut self, number: ClientNum, client: Client) {
        self.free(number);
        self.by_connection.extend(connection(&client).map(|key| (key, number)));
        self.slots.resize_with(self.slots.len().max(number.index() + 1), || None);
        self.slots[number.index()] = Some(client);
    }

    /// Empties a slot.
    pub fn free(&mut self, number: ClientNum) {
        let client = self.slots.get_mut(number.index()).and_then(Option::take);
        if let Some(key) = client.as_ref().and_then(connection) {
            self.by_connection.remove(&key);
        }
        while self.slots.pop_if(|slot| slot.is_none()).is_some() {}
    }
}

fn connection(client: &Client) -> Option<(IpAddr, u16)> {
    client.as_human().map(|human| (human.link.address.ip(), human.link.channel.qport()))
}
