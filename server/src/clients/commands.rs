//! Reliable commands from a client: the few that the engine handles, and the rest for the game.

use q3_abi::ClientNum;
use q3_base::Words;
use q3_base::text::Escaped;
use q3_fs::Purity;
use q3_net::ReliableCommand;
use tracing::{debug, info};

use super::{Clients, Phase, Step};
use crate::env::Env;
use crate::level::Terms;
use crate::settings::{SV_FLOOD_PROTECT, SV_PURE};

/// Old mods copy an argument into a cvar's 256 bytes without checking.
const MAX_ARGUMENT_LEN: usize = 255;
/// What would end a console command or a log line that a mod has pasted a client's word into.
const SEPARATORS: &[u8] = b";\r\n";

const UNPURE: &str = "Unpure Client. You may need to enable in-game downloads to connect to this \
    server (set cl_allowDownload 1)";

impl Clients {
    /// Runs a command if it is the next one from this client.
    pub(super) fn take_command(
        &mut self,
        env: &Env,
        terms: &Terms,
        number: ClientNum,
        command: ReliableCommand,
    ) -> Option<Step> {
        let human = self.slots.human_mut(number)?;
        // A client repeats all that is unacknowledged. So a gap within its window only means that
        // the throttle below put a command off.
        match command.sequence.saturating_sub(human.last_command.sequence) as usize {
            1 => {}
            0 | 2..=q3_net::limits::COMMAND_WINDOW => return None,
            _ => return Some(Step::Drop("Lost reliable commands")),
        }
        let words = Words::parse(&command.text);
        let is_exempt = matches!(&**words.get(0), b"nextdl" | b"disconnect");
        if !is_exempt && !human.throttle.admits_command(env.now) {
            return None;
        }
        debug!("clientCommand: {number} : {} : {}", command.sequence, Escaped(words.get(0)));
        human.last_command = command;

        match &**words.get(0) {
            b"userinfo" => {
                human.throttle.waiting_userinfo = Some(words.get(1).into());
                return self.due_userinfo(env, number);
            }
            b"disconnect" => return Some(Step::Drop("disconnected")),
            b"cp" => return self.verify_paks(env, terms, number, &words),
            b"vdr" => human.is_pure = false,
            b"download" => self.begin_download(env, terms, number, words.get(1)),
            b"nextdl" => return self.acknowledge_block(env, number, words.int(1)),
            b"stopdl" => human.download = None,
            b"donedl" => {
                let is_playing = self.slots.get(number)?.phase == Phase::Playing;
                return (!is_playing).then_some(Step::NeedsGamestate);
            }
            b"voip" => human.voice.adjust(&words),
            _ => return self.screen_command(env, number, words).map(Step::Command),
        }
        None
    }

    /// A human's or a bot's command, made safe for the game. `None` if the game must not get it.
    pub(crate) fn screen_command(
        &mut self,
        env: &Env,
        number: ClientNum,
        mut words: Words,
    ) -> Option<Words> {
        let client = self.slots.get_mut(number)?;
        let is_guarded = match client.phase {
            Phase::Playing => env.cvars.get(SV_FLOOD_PROTECT),
            Phase::Loading => false,
            _ => return None,
        };
        if is_guarded
            && client.as_human_mut().is_some_and(|human| human.throttle.is_flooding(env.now))
        {
            debug!("client text ignored for {}: {}", Escaped(client.name()), Escaped(words.get(0)));
            return None;
        }
        // Drop a command whose name holds a separator: many games echo an unknown name into a
        // command of their own.
        if words.get(0).iter().any(|byte| SEPARATORS.contains(byte)) {
            return None;
        }
        // Old mods paste a vote's arguments into a console command.
        for argument in words.arguments_mut() {
            argument.truncate(MAX_ARGUMENT_LEN);
            for byte in argument.iter_mut().filter(|byte| SEPARATORS.contains(byte)) {
                *byte = b' ';
            }
        }
        Some(words)
    }

    fn verify_paks(
        &mut self,
        env: &Env,
        terms: &Terms,
        number: ClientNum,
        words: &Words,
    ) -> Option<Step> {
        match pure_rules(env, terms)?.verify(words.arguments(), terms.first_id) {
            Ok(Purity::Outdated) => {}
            Ok(Purity::Pure) => self.slots.human_mut(number)?.is_pure = true,
            Err(cause) => {
                info!("Client {number} is not pure: {cause}");
                return Some(Step::Drop(UNPURE));
            }
        }
        None
    }
}

/// What clients must prove about their pk3s, if anything. Turning `sv_pure` off counts at once.
pub fn pure_rules<'a>(env: &Env, terms: &'a Terms) -> Option<&'a q3_fs::PureRules> {
    terms.pure_rules.as_ref().filter(|_| env.cvars.get(SV_PURE))
}
