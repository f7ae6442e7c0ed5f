//! The calls for chat.

use std::ops::Range;

use q3_abi::bot::{ChatMatch, ChatVariables, ConsoleMessage, MatchVariable, Status};
use q3_abi::syscalls::BotChatCalls;
use q3_abi::{Buffer, ClientNum, Place, Pointer, Result};
use q3_base::text::{Escaped, cut, to_c_array, until_nul};
use q3_base::{BString, ByteSlice};
use q3_botlib::chat::{self, Composer, Gender, MAX_MESSAGE_LENGTH, Speaker, words};
use q3_botlib::script::Loader;

use crate::mind::refuse;
use crate::{Context, Engine, write_text};

impl<E: Engine> Context<'_, E> {
    /// Runs `action` on a speaker. A bad handle gives the default answer.
    fn with_speaker<T: Default>(
        &mut self,
        handle: i32,
        action: impl FnOnce(&mut Speaker) -> T,
    ) -> Result<T> {
        Ok(self.bots.mind.speakers.get_mut(handle).map(action).unwrap_or_default())
    }

    /// Makes what `write` comes up with the speaker's draft, and says whether there was anything.
    fn draft(
        &mut self,
        speaker: i32,
        style: i32,
        write: impl FnOnce(&mut Composer<'_>, &Speaker) -> Option<BString>,
    ) -> bool {
        let now = self.bots.navigation.time();
        let mind = &mut self.bots.mind;
        let Some(speaker) = mind.speakers.get_mut(speaker) else { return false };
        let mut composer = Composer {
            chat: &mind.chat,
            loader: Loader::new(self.engine, &mind.defines),
            random: &mut self.bots.random,
            now,
            style: chat::Context(style),
        };
        write(&mut composer, speaker).map(|message| speaker.draft = message).is_some()
    }

    /// Whether a variable says that the game is trying out chat files, and wants to see the lines.
    fn is_testing(&self, variable: &str) -> bool {
        self.bots.variables.value(variable, 0.0) != 0.0
    }
}

impl<E: Engine> BotChatCalls for Context<'_, E> {
    fn new_speaker(&mut self) -> Result<i32> {
        Ok(self.bots.mind.speakers.insert(Speaker::default()))
    }

    fn free_speaker(&mut self, speaker: i32) -> Result {
        self.bots.mind.speakers.remove(speaker);
        Ok(())
    }

    fn hear(&mut self, speaker: i32, kind: i32, text: BString) -> Result {
        let now = self.bots.navigation.time();
        self.with_speaker(speaker, |speaker| speaker.inbox.push(kind, &text, now))
    }

    fn forget_message(&mut self, speaker: i32, id: i32) -> Result {
        self.with_speaker(speaker, |speaker| speaker.inbox.remove(id))
    }

    fn oldest_message(&mut self, speaker: i32, out: Place<'_, ConsoleMessage>) -> Result<i32> {
        self.with_speaker(speaker, |speaker| {
            let Some(&message) = speaker.inbox.oldest() else { return 0 };
            out.set(message);
            message.id
        })
    }

    fn message_count(&mut self, speaker: i32) -> Result<i32> {
        self.with_speaker(speaker, |speaker| speaker.inbox.count() as i32)
    }

    fn draft_remark(
        &mut self,
        speaker: i32,
        occasion: BString,
        style: i32,
        variables: ChatVariables,
    ) -> Result {
        self.draft(speaker, style, |composer, speaker| {
            composer.remark(speaker, &occasion, &variables)
        });
        Ok(())
    }

    fn draft_reply(
        &mut self,
        speaker: i32,
        message: BString,
        style: i32,
        mirroring: i32,
        variables: ChatVariables,
    ) -> Result<bool> {
        let (message, show) = (cut(&message, MAX_MESSAGE_LENGTH), self.is_testing("bot_testrchat"));
        Ok(self.draft(speaker, style, |composer, speaker| {
            let reply = composer.reply(speaker, message, chat::Context(mirroring), variables)?;
            if show {
                tracing::info!("{}", Escaped(&reply));
            }
            Some(reply)
        }))
    }

    fn draft_length(&mut self, speaker: i32) -> Result<i32> {
        self.with_speaker(speaker, |speaker| speaker.draft.len() as i32)
    }

    fn send_draft(&mut self, speaker: i32, listener: i32, audience: i32) -> Result {
        let take = |speaker: &mut Speaker| (speaker.client, std::mem::take(&mut speaker.draft));
        let (client, message) = self.with_speaker(speaker, take)?;
        let mut command: BString = match audience {
            _ if message.is_empty() => return Ok(()),
            1 => "say_team ".into(),
            2 => format!("tell {listener} ").into(),
            _ => "say ".into(),
        };
        if self.is_testing("bot_testichat") {
            tracing::info!("{}", Escaped(&message));
        } else if let Some(client) = client {
            command.extend_from_slice(&message);
            self.bots.actions.command(client, command);
        }
        Ok(())
    }

    fn find_text(
        &mut self,
        text: Option<BString>,
        needle: Option<BString>,
        match_case: bool,
    ) -> Result<i32> {
        let found = text.zip(needle).and_then(|(text, needle)| {
            if match_case { text.find(needle) } else { words::find(&text, &needle) }
        });
        Ok(found.map_or(-1, |at| at as i32))
    }

    fn recognise(
        &mut self,
        message: BString,
        out: Place<'_, ChatMatch>,
        context: i32,
    ) -> Result<bool> {
        let message = cut(&message, MAX_MESSAGE_LENGTH).trim_end_with(|letter| letter == '\n');
        let templates = self.bots.mind.chat.templates(self.loader());
        let text = to_c_array(message);
        let Some(found) = templates.recognise(message, chat::Context(context)) else {
            out.field(|out| &out.text).set(text);
            return Ok(false);
        };
        let stretch = |range: Range<usize>| MatchVariable {
            offset: range.start as u8,
            length: range.len() as i32,
            ..MatchVariable::UNSET
        };
        let variables = found.captures.map(|capture| capture.map_or(MatchVariable::UNSET, stretch));
        out.set(ChatMatch { text, kind: found.kind, subtype: found.subtype, variables });
        Ok(true)
    }

    fn match_variable(&mut self, found: ChatMatch, index: i32, out: Buffer<'_>) -> Result {
        // An unset variable has the offset of the text's closing NUL, so it reads as empty.
        let variable = found.variables.get(index as usize).unwrap_or(&MatchVariable::UNSET);
        let text = until_nul(&found.text[variable.offset.into()..]);
        out.set_text(cut(text, variable.length.max(0) as usize));
        Ok(())
    }

    fn unify_blanks(&mut self, place: Pointer<'_>) -> Result {
        let mut text = place.text()?;
        words::unify_blanks(&mut text);
        write_text(place, &text)
    }

    fn standardise(&mut self, place: Pointer<'_>, context: i32) -> Result {
        let mut text = place.text()?;
        // Longer text is left alone. It is no chat message, and the time taken would grow with the
        // square of its length.
        if text.len() <= MAX_MESSAGE_LENGTH {
            self.bots
                .mind
                .chat
                .synonyms(self.loader())
                .standardise(&mut text, chat::Context(context));
        }
        write_text(place, &text)
    }

    fn load_repertoire(&mut self, speaker: i32, file: BString, name: BString) -> Result<Status> {
        if self.reloads_files() {
            self.bots.mind.chat.forget_repertoires();
        }
        let mind = &mut self.bots.mind;
        let Some(speaker) = mind.speakers.get_mut(speaker) else { return Ok(Status::BadChat) };
        match mind.chat.repertoire(Loader::new(self.engine, &mind.defines), &file, &name) {
            Ok(repertoire) => speaker.repertoire = Some(repertoire),
            Err(error) => return refuse(&error, Status::BadChat),
        }
        Ok(Status::Done)
    }

    fn set_gender(&mut self, speaker: i32, gender: i32) -> Result {
        let gender = match gender {
            1 => Gender::Female,
            2 => Gender::Male,
            _ => Gender::Neuter,
        };
        self.with_speaker(speaker, |speaker| speaker.gender = gender)
    }

    fn set_identity(&mut self, speaker: i32, name: BString, client: i32) -> Result {
        self.with_speaker(speaker, |speaker| {
            speaker.name = cut(&name, MAX_MESSAGE_LENGTH).into();
            speaker.client = ClientNum::new(client);
        })
    }

    fn remark_count(&mut self, speaker: i32, occasion: BString) -> Result<i32> {
        self.with_speaker(speaker, |speaker| {
            speaker.repertoire.as_ref().map_or(0, |repertoire| repertoire.count(&occasion) as i32)
        })
    }

    fn take_draft(&mut self, speaker: i32, out: Buffer<'_>) -> Result {
        self.with_speaker(speaker, |speaker| out.set_text(&std::mem::take(&mut speaker.draft)))
    }
}
