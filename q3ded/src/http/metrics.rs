//! The metrics, in version 0.0.4 of Prometheus's text format.
//!
//! No label holds a player's text. Players are told apart by slot, so they cannot add series
//! without end.

use std::fmt::Display;
use std::sync::atomic::Ordering;

use q3_admin::text::decode;
use q3_server::{Histogram, Metrics, Part, PlayerReport, Report};

use super::Site;

/// The document at `/metrics`.
pub fn render(site: &Site) -> String {
    let (latest, mut out) = (site.latest(), Exposition::default());
    out.identity(&latest.report);
    out.gauge("uptime_seconds", "How long the process has run.", latest.uptime.as_secs());
    out.players(&latest.report);
    out.links(&latest.report);
    out.counter("matches", "Matches that have begun.", latest.tally.matches);
    out.counter("joins", "People who have joined.", latest.tally.joins);
    out.counter("leaves", "People who have left.", latest.tally.leaves);
    out.frames(&latest.metrics);
    out.traffic(&latest.metrics);
    let [bytes, refused] =
        [&site.downloaded_bytes, &site.refused_connections].map(|it| it.load(Ordering::Relaxed));
    out.counter("http_download_bytes", "Bytes of pk3s and level shots sent over HTTP.", bytes);
    out.counter("http_refused_connections", "HTTP connections over a limit.", refused);
    out.0
}

#[derive(Default)]
struct Exposition(String);

impl Exposition {
    fn identity(&mut self, report: &Report) {
        self.describe("build_info", "gauge", "The program's version.");
        self.sample(concat!("build_info{version=\"", env!("CARGO_PKG_VERSION"), "\"}"), 1);
        self.describe("map_info", "gauge", "The running map and mod.");
        if let Some(map) = &report.map {
            let [map, game] =
                [map, &report.game].map(|it| decode(it).replace('\\', r"\\").replace('"', r#"\""#));
            self.sample(format_args!("map_info{{map=\"{map}\",game=\"{game}\"}}"), 1);
        }
        self.gauge(
            "draining",
            "Whether the server will quit when the match ends.",
            u8::from(report.is_draining),
        );
    }

    fn links(&mut self, report: &Report) {
        let mut thousandths = |name, help, value: fn(&PlayerReport) -> Option<f64>| {
            self.describe(name, "gauge", help);
            for (slot, value) in
                report.players.iter().filter_map(|it| Some((it.id.slot, value(it)?)))
            {
                self.sample(format_args!("{name}{{slot=\"{slot}\"}}"), value / 1000.0);
            }
        };
        thousandths("player_ping_seconds", "A person's round trip.", |it| it.ping.map(f64::from));
        thousandths(
            "player_loss_ratio",
            "The share of a person's recent packets that were lost.",
            |it| it.loss.map(f64::from),
        );
    }

    fn players(&mut self, report: &Report) {
        let bots = report.players.iter().filter(|player| player.is_bot).count();
        self.gauge("players", "People who are connected.", report.players.len() - bots);
        self.gauge("bots", "Bots in the game.", bots);
        self.gauge("slots", "Room for people and bots.", report.slots);
    }

    fn frames(&mut self, Metrics { frames, late_frames, game_errors, timing, .. }: &Metrics) {
        self.counter("frames", "Frames that have run.", frames);
        self.counter("late_frames", "Frames that began over half a frame late.", late_frames);
        self.histogram("frame_duration_seconds", "How long frames took.", &timing.duration);
        self.histogram("frame_delay_seconds", "How late frames began.", &timing.delay);
        let parts = Part::ALL.map(|(part, name)| (name, timing.spent_on(part).as_secs_f64()));
        self.counters("frame_part_seconds", "Time in each part of a frame.", "part", parts);
        self.counter("game_errors", "Failures of the game module.", game_errors);
    }

    fn traffic(&mut self, Metrics { received, sent, drops, withheld_players, .. }: &Metrics) {
        let packets = [("received", received.packets), ("sent", sent.packets)];
        self.counters("packets", "UDP datagrams.", "direction", packets);
        let bytes = [("received", received.bytes), ("sent", sent.bytes)];
        self.counters("packet_bytes", "Payload of UDP datagrams.", "direction", bytes);
        let drops =
            [("query", drops.queries), ("handshake", drops.handshakes), ("rcon", drops.rcon)];
        self.counters("limiter_drops", "Packets that a rate limit ignored.", "limiter", drops);
        let help = "Enemies that sv_antiWallhack left out of snapshots.";
        self.counter("withheld_players", help, withheld_players);
    }

    fn gauge(&mut self, name: &str, help: &str, value: impl Display) {
        self.describe(name, "gauge", help);
        self.sample(name, value);
    }

    fn counter(&mut self, name: &str, help: &str, value: impl Display) {
        let name = format!("{name}_total");
        self.describe(&name, "counter", help);
        self.sample(name, value);
    }

    fn counters<T: Display, const N: usize>(
        &mut self,
        name: &str,
        help: &str,
        label: &str,
        values: [(&str, T); N],
    ) {
        self.describe(&format!("{name}_total"), "counter", help);
        for (case, value) in values {
            self.sample(format_args!("{name}_total{{{label}=\"{case}\"}}"), value);
        }
    }

    fn histogram(&mut self, name: &str, help: &str, histogram: &Histogram) {
        self.describe(name, "histogram", help);
        for (bound, count) in histogram.buckets() {
            self.sample(format_args!("{name}_bucket{{le=\"{}\"}}", bound.as_secs_f64()), count);
        }
        self.sample(format_args!("{name}_bucket{{le=\"+Inf\"}}"), histogram.count);
        self.sample(format_args!("{name}_sum"), histogram.sum.as_secs_f64());
        self.sample(format_args!("{name}_count"), histogram.count);
    }

    fn describe(&mut self, name: &str, kind: &str, help: &str) {
        self.0 += &format!("# HELP q3ded_{name} {help}\n# TYPE q3ded_{name} {kind}\n");
    }

    fn sample(&mut self, series: impl Display, value: impl Display) {
        self.0 += &format!("q3ded_{series} {value}\n");
    }
}
