//! Messages to a connected client: its gamestate, and something for each frame.

use std::time::Duration;

use q3_abi::{ClientNum, Result};
use q3_net::{GamestateHeader, ServerWriter, SnapshotFlags};
use tracing::{debug, warn};

use super::{Client, Driver, Human, Phase, Reliable, Sight};
use crate::Server;
use crate::level::SERVERINFO;
use crate::settings::SV_PAD_PACKETS;
use crate::snapshot::{Delivery, View, Viewer};

/// How often a client outside the world gets an empty message. Its acknowledgement of one is how
/// the server learns that a gamestate or a download block before it was lost.
const KEEPALIVE: Duration = Duration::from_millis(100);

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

impl Server {
    /// Sends a client all that it needs to load the level.
    pub(crate) fn send_gamestate(&mut self, number: ClientNum) -> Result {
        self.publish_info()?;
        let own_serverinfo = self.serverinfo_for(number);
        let level = self.level.get()?;
        let Some(client) = self.clients.get_mut(number).filter(|client| client.is_present()) else {
            return Ok(());
        };
        let Some((human, reliable)) = client.split() else { return Ok(()) };
        // One is still on its way. If that is out of date, the client's answer will show it.
        let channel = &human.link.channel;
        if channel.has_pending() && channel.outgoing_sequence() == human.gamestate_message + 1 {
            return Ok(());
        }
        debug!("sending the gamestate to client {number}");
        reliable.clear_backlog();
        human.link.forget_views();
        let header = GamestateHeader {
            command_sequence: reliable.last_number(),
            client: number,
            checksum_feed: level.checksum_feed,
        };
        // Baselines only save bandwidth, so they are the first thing to go.
        let sent = [true, false].into_iter().find_map(|with_baselines| {
            human.begin(reliable, &mut self.writer);
            let baselines = level.snapshots.history.baselines().filter(|_| with_baselines);
            let strings = level.configstrings.iter().map(|(index, text)| {
                (index, own_serverinfo.as_ref().filter(|_| index == SERVERINFO).unwrap_or(text))
            });
            self.writer.gamestate(header, strings, baselines);
            Some((human.queue(&mut self.writer, None, self.now).ok()?, with_baselines))
        });
        let Some(sent) = sent else {
            self.console.output.error(format_args!(
                "the gamestate is too large for clients; {}",
                level.configstrings.largest()
            ));
            return self
                .drop_client(number, b"The server's gamestate is too large. Tell its operator.");
        };
        (human.gamestate_message, human.has_baselines) = sent;
        (human.is_pure, human.download) = (false, None);
        client.stale_configstrings.clear();
        client.phase = Phase::Loading;
        self.flush_link(number);
        Ok(())
    }

    /// Sends each client what is due in the frame that was scheduled for `frame_at`.
    pub(crate) fn send_frame(&mut self, frame_at: Duration) -> Result {
        self.tend_recorders()?;
        let level = self.level.get_mut()?;
        let playing = || {
            self.clients
                .iter()
                .map(|(_, client)| client)
                .filter(|client| client.phase == Phase::Playing)
        };
        if playing().next().is_some() {
            let needs = playing()
                .filter_map(Client::as_human)
                .map(|human| human.link.oldest_frame_needed().unwrap_or(u64::MAX));
            let demos_need = playing().filter_map(|client| client.demo.oldest_frame_needed());
            level.snapshots.capture(&mut level.world, needs.chain(demos_need).min());
        }
        for (number, client) in self.clients.iter_mut() {
            if let Driver::Bot(sight) = &mut client.driver {
                *sight = Sight::From(Viewer::of(number, &level.world));
            }
        }
        for number in self.clients.numbers() {
            if self
                .clients
                .get_mut(number)
                .is_some_and(|client| client.takes_message(frame_at, self.now))
            {
                self.send_message(number);
                self.flush_link(number);
            }
        }
        self.record_frame()
    }

    /// Queues the message that suits a client's phase.
    fn send_message(&mut self, number: ClientNum) {
        let Some(client) = self.clients.get_mut(number) else { return };
        let phase = client.phase;
        let Some((human, reliable)) = client.split() else { return };
        reliable.release();
        human.begin(reliable, &mut self.writer);
        let mut flags = self.level.count_flag();
        flags.set(SnapshotFlags::RATE_DELAYED, std::mem::take(&mut human.link.was_delayed));

        let view = match (phase, self.level.get_mut()) {
            (Phase::Playing, Ok(level)) => {
                let view = level.snapshots.view(number, &level.world);
                let delivery = Delivery {
                    time: level.time,
                    flags,
                    base: human.link.delta_base(),
                    has_baselines: human.has_baselines,
                };
                level.snapshots.write(&mut self.writer, &view, delivery);
                human.link.snapshot_time = level.time;
                self.writer.pad(self.cvars.get(SV_PAD_PACKETS) as usize);
                human.voice.write(&mut self.writer);
                Some(view)
            }
            // A client runs commands only as it reaches a snapshot, so the farewell needs one.
            (Phase::Gone { .. }, _) => {
                human.link.snapshot_time = human.link.snapshot_time.saturating_add(1);
                crate::snapshot::write_empty(
                    &mut self.writer,
                    number,
                    human.link.snapshot_time,
                    flags,
                );
                None
            }
            _ => {
                human
                    .download_refusal()
                    .inspect(|reason| self.writer.download_error(reason.as_bytes()));
                None
            }
        };
        if let Err(error) = human.queue(&mut self.writer, view, self.now) {
            // The commands alone always fit, and acknowledging them makes room.
            warn!("no snapshot for client {number}: {error}");
            human.begin(reliable, &mut self.writer);
            let _ = human.queue(&mut self.writer, None, self.now);
        }
    }

    /// Tells everyone that the server is going away. It is said twice, as nobody will repeat it.
    pub(crate) fn send_farewells(&mut self, reason: &[u8]) {
        for number in self.clients.select(|client| !client.is_bot()) {
            self.close_slot(number, reason);
            self.send_message(number);
            self.send_message(number);
            if let Some(human) = self.clients.get_mut(number).and_then(Client::as_human_mut) {
                human.link.flush_all(&mut self.outbox);
            }
        }
    }

    /// Sends the fragments that were waiting for their clients' rates.
    pub(crate) fn send_due_fragments(&mut self) {
        if self.next_fragment.take_if(|due| *due <= self.now).is_some() {
            self.clients.numbers().for_each(|number| self.flush_link(number));
        }
    }

    fn flush_link(&mut self, number: ClientNum) {
        let human = self.clients.get_mut(number).and_then(Client::as_human_mut);
        let due = human.and_then(|human| human.link.flush(self.now, &mut self.outbox));
        self.next_fragment = self.next_fragment.into_iter().chain(due).min();
    }
}

impl Client {
    /// Whether a message is due and the rate allows it. If so, the next one is scheduled.
    fn takes_message(&mut self, frame_at: Duration, now: Duration) -> bool {
        let is_waiting = matches!(self.phase, Phase::Connected | Phase::Loading);
        let Some(link) = self.as_human_mut().map(|human| &mut human.link) else { return false };
        // Until it has spoken, it may not even have had the answer to its `connect`.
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
