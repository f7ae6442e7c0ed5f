//! Finding a slot for a client that has passed the handshake.
//!
//! A handshake costs a stranger nothing, so on a full server a slot that is not being used goes to
//! whoever asks. Those who are playing are never moved, however many share one address.

use std::time::Duration;

use q3_abi::ClientNum;
use q3_net::connectionless::Reply;
use subtle::ConstantTimeEq;
use tracing::info;

use super::connect::Refusal;
use crate::address::subscriber;
use crate::clients::{Applicant, Client, Slots};
use crate::env::Env;
use crate::feature::{Features, Visitor};
use crate::outside::Outbox;
use crate::settings::{
    SV_MAXCLIENTS_PER_IP, SV_PRIVATE_CLIENTS, SV_PRIVATE_PASSWORD, SV_RECONNECTLIMIT,
};

/// How long a slot may be idle on a full server: if its holder has sent nothing since the
/// handshake, if its address has several slots, and otherwise.
const UNSPOKEN: Duration = Duration::from_secs(3);
const AMONG_SEVERAL: Duration = Duration::from_secs(5);
const ALONE: Duration = Duration::from_secs(45);

/// The slot that an applicant gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seat {
    /// Nobody has it.
    Free(ClientNum),
    /// An earlier connection of the same program has it.
    Own(ClientNum),
    /// Someone has it who is not using it, and must be dropped first.
    Idle(ClientNum),
}

impl Seat {
    /// Asks the features about an applicant, and finds it a slot. If it gets none, it has been
    /// given whatever answer is due.
    pub fn find(
        env: &mut Env,
        outbox: &mut Outbox,
        slots: &Slots,
        features: &mut Features,
        applicant: &Applicant,
    ) -> Option<Self> {
        let Applicant { address, channel, userinfo } = applicant;
        let own = slots.reconnecting(*address, channel.qport());
        let visitor =
            Visitor { address: *address, userinfo, is_connecting: true, has_slot: own.is_some() };
        if let Some(refusal) = features.veto_visitor(&visitor, env) {
            outbox.refuse(*address, refusal);
            return None;
        }
        Self::among(env, outbox, &[slots], applicant).map(|(_, seat)| seat)
    }

    /// The same without asking the features, for a port whose clients are too many for one group of
    /// slots. It also says which group the seat is in.
    pub fn among(
        env: &Env,
        outbox: &mut Outbox,
        groups: &[&Slots],
        applicant: &Applicant,
    ) -> Option<(usize, Self)> {
        let Applicant { address, channel, .. } = applicant;
        match first_in(groups, |slots| slots.reconnecting(*address, channel.qport())) {
            Some((group, own)) => {
                Some((group, Self::again(env, outbox, own, groups[group].get(own)?, applicant)?))
            }
            None => {
                let seat = Self::vacant(env, groups, applicant);
                seat.map_err(|refusal| outbox.refuse(*address, refusal)).ok()
            }
        }
    }

    /// The slot's number.
    pub fn number(self) -> ClientNum {
        let (Self::Free(number) | Self::Own(number) | Self::Idle(number)) = self;
        number
    }

    fn again(
        env: &Env,
        outbox: &mut Outbox,
        number: ClientNum,
        earlier: &Client,
        Applicant { address, channel, .. }: &Applicant,
    ) -> Option<Self> {
        let link = &earlier.as_human()?.link;
        let missed_answer = earlier.is_present()
            && link.channel.incoming_sequence() == 0
            && link.channel.challenge() == channel.challenge()
            && link.channel.qport() == channel.qport();
        if missed_answer {
            outbox.reply(*address, Reply::Connected { challenge: Some(channel.challenge()) });
            return None;
        }
        let wait = Duration::from_secs(env.cvars.get(SV_RECONNECTLIMIT) as u64);
        (env.now >= link.connected_at + wait).then(|| {
            info!("{}:reconnect", address.ip());
            Self::Own(number)
        })
    }

    fn vacant(
        env: &Env,
        groups: &[&Slots],
        applicant: &Applicant,
    ) -> Result<(usize, Self), Refusal> {
        let limit = env.cvars.get(SV_MAXCLIENTS_PER_IP) as usize;
        let is_neighbour = |client: &Client| {
            client.address().is_some_and(|address| address.ip() == applicant.address.ip())
        };
        let neighbours = groups.iter().map(|slots| slots.select(is_neighbour).len());
        if limit != 0 && neighbours.sum::<usize>() >= limit {
            return Err("Too many connections.".into());
        }
        let password = applicant.userinfo.get("password");
        let is_member =
            !password.is_empty() && bool::from(password.ct_eq(env.cvars.get(SV_PRIVATE_PASSWORD)));
        let first = if is_member { 0 } else { env.cvars.get(SV_PRIVATE_CLIENTS) as usize };
        let idle =
            || first_in(groups, |slots| idlest(env, slots, first, applicant).map(Self::Idle));
        let free = first_in(groups, |slots| slots.first_free(first).map(Self::Free));
        free.or_else(idle).ok_or_else(|| "Server is full".into())
    }
}

/// The first thing that `find` gives, and the group that it is in.
fn first_in<T>(groups: &[&Slots], find: impl Fn(&Slots) -> Option<T>) -> Option<(usize, T)> {
    groups.iter().enumerate().find_map(|(group, slots)| Some((group, find(slots)?)))
}

/// The slot from `first` on that has gone unused for longest, if any may be taken.
fn idlest(env: &Env, slots: &Slots, first: usize, applicant: &Applicant) -> Option<ClientNum> {
    let source = |client: &Client| client.address().map(|address| subscriber(address.ip()));
    let share_of = |own| slots.iter().filter(|(_, client)| source(client) == own).count();
    let applicants_share = share_of(Some(subscriber(applicant.address.ip())));
    let unused = slots.iter().skip_while(|(number, _)| number.index() < first).filter_map(
        |(number, client)| {
            let (link, idleness) = (&client.as_human()?.link, client.idleness(env.now)?);
            let has_spoken = link.channel.incoming_sequence() > 0;
            let has_more = share_of(source(client)) >= applicants_share + 2;
            let may_take = match (has_spoken && client.is_present(), has_more) {
                (false, true) => true,
                (false, false) => client.is_present() && idleness >= UNSPOKEN,
                (true, true) => idleness >= AMONG_SEVERAL,
                (true, false) => idleness >= ALONE,
            };
            may_take.then_some((idleness, number))
        },
    );
    unused.max().map(|(_, number)| number)
}
