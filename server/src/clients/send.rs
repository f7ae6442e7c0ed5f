//! Messages to a connected client: its gamestate, and something for each frame.

use std::time::Duration;

use q3_abi::ClientNum;
use q3_net::{GamestateHeader, ServerWriter, SnapshotFlags};
use tracing::{debug, warn};

use super::{Client, Clients, Human, Phase, Reliable};
use crate::env::Env;
use crate::level::{Configstrings, Level, SERVERINFO, info};
use crate::outputs::Outputs;
use crate::outside::Outbox;
use crate::settings::SV_PAD_PACKETS;
use crate::snapshot::{self, Delivery, FrameNum, History, View};

/// How often a client outside the world gets an empty message. Its acknowledgement of one is how
/// the server learns that a gamestate or a download block before it was lost.
const KEEPALIVE: Duration = Duration::from_millis(100);

/// What a client needs before it can be sent snapshots.
#[derive(Clone, Copy)]
pub struct Gamestate<'a> {
    /// The level's checksum feed.
    pub checksum_feed: i32,
    /// The strings that the client keeps a copy of.
    pub configstrings: &'a Configstrings,
    /// The entities' history, which has their baselines.
    pub history: &'a History,
    /// The number that the client is to take for its own, if that is not its slot's.
    pub client: Option<ClientNum>,
}

impl<'a> Gamestate<'a> {
    pub(crate) fn of(level: &'a Level) -> Self {
        let (configstrings, history) = (&level.configstrings, &level.snapshots.history);
        Self { checksum_feed: level.terms.checksum_feed, configstrings, history, client: None }
    }
}

/// The gamestate does not fit in a message, so the client must be dropped.
#[derive(Debug, PartialEq, Eq)]
pub struct TooLarge;

/// One frame of a match, ready to be sent.
pub struct Moment<'a> {
    /// When the frame was due, by the server's clock.
    pub due_at: Duration,
    /// The game's clock.
    pub time: i32,
    /// The flags that every snapshot carries.
    pub flags: SnapshotFlags,
    /// The entities' states, of which this frame's are the latest.
    pub history: &'a mut History,
    /// What each client sees.
    pub view_of: &'a mut dyn FnMut(ClientNum) -> View,
}

impl Human {
    /// Starts a message with the acknowledgement and the commands that every message carries.
    fn begin(&self, reliable: &Reliable, writer: &mut ServerWriter) {
        writer.begin(self.last_command.sequence);
        reliable.unacknowledged().for_each(|(number, text)| writer.command(number, text));
    }

    /// Ends a message and queues it on the connection.
    pub(super) fn queue(
        &mut self,
        writer: &mut ServerWriter,
        view: Option<View>,
        now: Duration,
    ) -> q3_net::Result<u32> {
        self.link.queue(writer.finish()?, &self.last_command.text, view, now)
    }
}

impl Clients {
    /// Sends a client all that it needs to load the level.
    pub fn send_gamestate(
        &mut self,
        env: &Env,
        outbox: &mut Outbox,
        number: ClientNum,
        gamestate: Gamestate<'_>,
    ) -> Result<(), TooLarge> {
        let client = self.slots.get_mut(number).filter(|client| client.is_present());
        let Some(client) = client else { return Ok(()) };
        let Some((human, reliable)) = client.split() else { return Ok(()) };
        // Do not queue a second gamestate behind one that is still being sent.
        let channel = &human.link.channel;
        if channel.has_pending() && channel.outgoing_sequence() == human.gamestate_message + 1 {
            return Ok(());
        }
        debug!("sending the gamestate to client {number}");
        reliable.forget_level();
        human.link.forget_views();
        let header = GamestateHeader {
            command_sequence: reliable.last_number(),
            client: gamestate.client.unwrap_or(number),
            checksum_feed: gamestate.checksum_feed,
        };
        let own_serverinfo = info::serverinfo_for(env, human.link.address.ip());
        // Baselines only save bandwidth, so they are the first thing to go.
        let sent = [true, false].into_iter().find_map(|with_baselines| {
            human.begin(reliable, &mut self.writer);
            let baselines = gamestate.history.baselines().filter(|_| with_baselines);
            let strings = gamestate.configstrings.iter().map(|(index, text)| {
                (index, own_serverinfo.as_ref().filter(|_| index == SERVERINFO).unwrap_or(text))
            });
            self.writer.gamestate(header, strings, baselines);
            Some((human.queue(&mut self.writer, None, env.now).ok()?, with_baselines))
        });
        (human.gamestate_message, human.has_baselines) = sent.ok_or(TooLarge)?;
        (human.is_pure, human.download) = (false, None);
        client.stale_configstrings.clear();
        client.is_between_levels = false;
        client.phase = Phase::Loading;
        self.flush_link(env, outbox, number);
        Ok(())
    }

    /// The earliest frame that a snapshot may yet be a delta from: [`FrameNum::MAX`] if there is
    /// none, and `None` if no person is in the world.
    pub fn oldest_frame_needed(&self) -> Option<FrameNum> {
        let playing = self.slots.iter().filter(|(_, client)| client.phase == Phase::Playing);
        let humans = playing.filter_map(|(_, client)| client.as_human());
        humans.map(|human| human.link.oldest_frame_needed().unwrap_or(FrameNum::MAX)).min()
    }

    /// Whether anyone has yet to enter the world. Gamestates and downloads do not wait for a frame.
    pub fn has_newcomers(&self) -> bool {
        self.slots
            .iter()
            .any(|(_, it)| matches!(it.phase, Phase::Connected | Phase::Loading) && !it.is_bot())
    }

    /// Sends each client what is due in a frame.
    pub fn send_frame(&mut self, env: &Env, outbox: &mut Outbox, mut moment: Moment<'_>) {
        for number in self.slots.numbers() {
            let client = self.slots.get_mut(number);
            if client.is_some_and(|client| client.takes_message(moment.due_at, env.now)) {
                self.send_message(env, number, moment.flags, Some(&mut moment));
                self.flush_link(env, outbox, number);
            }
        }
    }

    /// Tells everyone that the server is going away, and empties every slot. It is said twice, as
    /// nobody will repeat it.
    pub fn send_away(
        &mut self,
        env: &Env,
        outputs: &mut Outputs,
        flags: SnapshotFlags,
        reason: &[u8],
    ) {
        for number in self.slots.select(|_| true) {
            self.close(env, outputs, number, reason);
            self.send_message(env, number, flags, None);
            self.send_message(env, number, flags, None);
            if let Some(human) = self.slots.get_mut(number).and_then(Client::as_human_mut) {
                human.link.flush_all(&mut outputs.outbox);
            }
        }
        for number in self.slots.numbers() {
            self.free(env, outputs, number, reason);
        }
        self.slots.resize(0);
    }

    /// Sends the fragments that were waiting for their clients' rates.
    pub fn send_due_fragments(&mut self, env: &Env, outbox: &mut Outbox) {
        if self.next_fragment.take_if(|due| *due <= env.now).is_some() {
            for number in self.slots.numbers() {
                self.flush_link(env, outbox, number);
            }
        }
    }

    /// Queues the message that suits a client's phase.
    fn send_message(
        &mut self,
        env: &Env,
        number: ClientNum,
        mut flags: SnapshotFlags,
        moment: Option<&mut Moment<'_>>,
    ) {
        let Some(client) = self.slots.get_mut(number) else { return };
        let (phase, writer) = (client.phase, &mut self.writer);
        let Some((human, reliable)) = client.split() else { return };
        reliable.release();
        human.begin(reliable, writer);
        flags.set(SnapshotFlags::RATE_DELAYED, std::mem::take(&mut human.link.was_delayed));

        let view = match (phase, moment) {
            (Phase::Playing, Some(moment)) => {
                let (view, base) = ((moment.view_of)(number), human.link.delta_base());
                let delivery =
                    Delivery { time: moment.time, flags, base, has_baselines: human.has_baselines };
                moment.history.write_view(writer, &view, delivery);
                human.link.snapshot_time = moment.time;
                writer.pad(env.cvars.get(SV_PAD_PACKETS) as usize);
                human.voice.write(writer);
                Some(view)
            }
            // A client runs commands only as it reaches a snapshot, so the farewell needs one.
            (Phase::Gone { .. }, _) => {
                human.link.snapshot_time = human.link.snapshot_time.saturating_add(1);
                snapshot::write_empty(writer, number, human.link.snapshot_time, flags);
                None
            }
            _ => {
                if let Some(reason) = human.download_refusal() {
                    writer.download_error(reason.as_bytes());
                }
                None
            }
        };
        if let Err(error) = human.queue(writer, view, env.now) {
            // The commands alone always fit, and acknowledging them makes room.
            warn!("no snapshot for client {number}: {error}");
            human.begin(reliable, writer);
            let _ = human.queue(writer, None, env.now);
        }
    }

    fn flush_link(&mut self, env: &Env, outbox: &mut Outbox, number: ClientNum) {
        let human = self.slots.get_mut(number).and_then(Client::as_human_mut);
        let due = human.and_then(|human| human.link.flush(env.now, outbox));
        self.next_fragment = self.next_fragment.into_iter().chain(due).min();
    }
}

impl Client {
    /// Whether a message is due and the rate allows it. If so, the next one is scheduled.
    fn takes_message(&mut self, frame_at: Duration, now: Duration) -> bool {
        let is_waiting = matches!(self.phase, Phase::Connected | Phase::Loading);
        let Some(link) = self.as_human_mut().map(|human| &mut human.link) else { return false };
        // Send nothing until the client has spoken: it may not have had the answer to its `connect`.
        if frame_at < link.next_message || link.channel.incoming_sequence() == 0 {
            return false;
        }
        if !link.is_clear(now) {
            link.was_delayed = true;
            return false;
        }
        link.next_message = frame_at + if is_waiting { KEEPALIVE } else { link.snapshot_interval };
        true
    }
}
