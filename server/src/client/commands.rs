//! Reliable commands from a client: the few that the engine handles, and the rest for the game.

use std::rc::Rc;
use std::time::Duration;

use q3_abi::{ClientNum, GameCall, Result};
use q3_base::text::Escaped;
use q3_base::{BString, Words};
use q3_fs::Purity;
use q3_net::ReliableCommand;
use tracing::{debug, info};

use super::Phase;
use crate::Server;
use crate::rate::{Allowance, Rate};
use crate::settings::{SV_FLOOD_PROTECT, SV_PURE};

/// Old mods copy an argument into a cvar's 256 bytes without checking.
const MAX_ARGUMENT_LEN: usize = 255;
/// What would end a console command or a log line that a mod has pasted a client's word into.
const SEPARATORS: &[u8] = b";\r\n";
/// With `sv_floodProtect`, the game hears from a player this often.
const FLOOD_INTERVAL: Duration = Duration::from_secs(1);

const UNPURE: &str = "Unpure Client. You may need to enable in-game downloads to connect to this \
    server (set cl_allowDownload 1)";

/// Keeps one client from taking the time that the others need. No honest client comes near these.
#[derive(Default)]
pub struct Throttle {
    messages: Allowance,
    input: Allowance,
    commands: Allowance,
    userinfo: Allowance,
    ports: Allowance,
    /// The newest userinfo that came too soon after the others.
    waiting_userinfo: Option<BString>,
    game_command_at: Option<Duration>,
}

impl Throttle {
    /// A client sends at most one message and one sample of input for each frame that it draws.
    const FRAMES: Rate = Rate::per_second(2000, 2000);
    /// A script can send a whole window at once. The excess waits in the client, and is not lost.
    const COMMANDS: Rate = Rate::per_second(30, 128);
    /// Each change is relayed to every player.
    const USERINFO: Rate = Rate::per_second(1, 5);
    /// A router changes the port once in a long while. Each change is logged.
    const PORTS: Rate = Rate::per_second(1, 5);

    pub fn admits_new_port(&mut self, now: Duration) -> bool {
        self.ports.take(Self::PORTS, now)
    }

    pub fn admits_message(&mut self, now: Duration) -> bool {
        self.messages.take(Self::FRAMES, now)
    }

    pub fn admits_input(&mut self, now: Duration) -> bool {
        self.input.take(Self::FRAMES, now)
    }

    /// Trying again too soon starts the wait afresh, so a flood gets nothing through.
    fn is_flooding(&mut self, now: Duration) -> bool {
        self.game_command_at.replace(now).is_some_and(|last| now < last + FLOOD_INTERVAL)
    }
}

impl Server {
    /// Runs a command if it is the next one from this client.
    pub(super) fn take_command(&mut self, number: ClientNum, command: ReliableCommand) -> Result {
        let Some(human) = self.clients.human_mut(number) else { return Ok(()) };
        if command.sequence <= human.last_command.sequence {
            return Ok(());
        }
        // A client repeats all that is unacknowledged, so a gap within its window is of our making.
        match (command.sequence - human.last_command.sequence) as usize {
            1 => {}
            2..=q3_net::limits::COMMAND_WINDOW => return Ok(()),
            _ => return self.drop_client(number, b"Lost reliable commands"),
        }
        let words = Words::parse(&command.text);
        let is_exempt = matches!(&**words.get(0), b"nextdl" | b"disconnect");
        if !is_exempt && !human.throttle.commands.take(Throttle::COMMANDS, self.now) {
            return Ok(());
        }
        debug!("clientCommand: {number} : {} : {}", command.sequence, Escaped(words.get(0)));
        human.last_command = command;
        self.run_client_command(number, words)
    }

    /// Runs a command of a human's or a bot's.
    pub(crate) fn run_client_command(&mut self, number: ClientNum, words: Words) -> Result {
        let Some(human) = self.clients.human_mut(number) else {
            return self.pass_to_game(number, words);
        };
        match &**words.get(0) {
            b"userinfo" => {
                human.throttle.waiting_userinfo = Some(words.get(1).into());
                return self.apply_waiting_userinfo(number);
            }
            b"disconnect" => return self.drop_client(number, b"disconnected"),
            b"cp" => return self.verify_paks(number, &words),
            b"vdr" => human.is_pure = false,
            b"download" => self.begin_download(number, words.get(1)),
            b"nextdl" => return self.acknowledge_block(number, words.int(1)),
            b"stopdl" => human.download = None,
            b"donedl" => return self.finish_downloads(number),
            b"voip" => human.voice.adjust(&words),
            _ => return self.pass_to_game(number, words),
        }
        Ok(())
    }

    /// Applies a client's newest userinfo, as soon as its rate of changes allows.
    pub(crate) fn apply_waiting_userinfo(&mut self, number: ClientNum) -> Result {
        let Some(throttle) = self.clients.human_mut(number).map(|human| &mut human.throttle) else {
            return Ok(());
        };
        match throttle
            .waiting_userinfo
            .take_if(|_| throttle.userinfo.take(Throttle::USERINFO, self.now))
        {
            Some(userinfo) => self.change_userinfo(number, &userinfo),
            None => Ok(()),
        }
    }

    fn pass_to_game(&mut self, number: ClientNum, mut words: Words) -> Result {
        let Some(client) = self.clients.get_mut(number) else { return Ok(()) };
        let is_guarded = match client.phase {
            Phase::Playing => self.cvars.get(SV_FLOOD_PROTECT),
            Phase::Loading => false,
            _ => return Ok(()),
        };
        if is_guarded
            && client.as_human_mut().is_some_and(|human| human.throttle.is_flooding(self.now))
        {
            debug!("client text ignored for {}: {}", Escaped(client.name()), Escaped(words.get(0)));
            return Ok(());
        }
        // No game has such a command, but many quote the name of one that they do not know.
        if words.get(0).iter().any(|byte| SEPARATORS.contains(byte)) {
            return Ok(());
        }
        // Old mods paste a vote's arguments into a console command.
        for argument in words.arguments_mut() {
            argument.truncate(MAX_ARGUMENT_LEN);
            argument
                .iter_mut()
                .filter(|byte| SEPARATORS.contains(byte))
                .for_each(|byte| *byte = b' ');
        }
        self.call_game_with(Rc::new(words), GameCall::ClientCommand(number)).map(drop)
    }

    /// Whether clients must prove that they use only the server's pk3s.
    pub(super) fn needs_purity(&self) -> bool {
        self.cvars.get(SV_PURE) && self.level.get().is_ok_and(|level| level.pure_rules.is_some())
    }

    fn verify_paks(&mut self, number: ClientNum, words: &Words) -> Result {
        let level = self.level.get()?;
        let Some(rules) = level.pure_rules.as_ref().filter(|_| self.needs_purity()) else {
            return Ok(());
        };
        match rules.verify(words.arguments(), level.first_id) {
            Ok(Purity::Outdated) => {}
            Ok(Purity::Pure) => {
                self.clients.human_mut(number).into_iter().for_each(|human| human.is_pure = true)
            }
            Err(cause) => {
                info!("Client {number} is not pure: {cause}");
                return self.drop_client(number, UNPURE.as_bytes());
            }
        }
        Ok(())
    }
}
