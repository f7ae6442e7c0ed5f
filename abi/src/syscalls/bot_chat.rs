use q3_base::BString;

use crate::bot::{CHAT_MESSAGE_SIZE, ChatMatch, ChatVariables, ConsoleMessage, Status};
use crate::{Buffer, Extent, Place, Pointer};

syscalls! {
    /// The bot library: chat.
    pub trait BotChatCalls {
        /// Gives the handle of a new chat state, or 0.
        507 BOTLIB_AI_ALLOC_CHAT_STATE fn new_speaker() -> i32;
        /// Frees a chat state.
        508 BOTLIB_AI_FREE_CHAT_STATE fn free_speaker(speaker: i32);
        /// Adds to what a bot has heard.
        509 BOTLIB_AI_QUEUE_CONSOLE_MESSAGE fn hear(speaker: i32, kind: i32, text: BString);
        /// Removes a message that a bot has heard.
        510 BOTLIB_AI_REMOVE_CONSOLE_MESSAGE fn forget_message(speaker: i32, id: i32);
        /// Copies the oldest message that a bot has heard, and gives its id or 0.
        511 BOTLIB_AI_NEXT_CONSOLE_MESSAGE fn oldest_message(
            speaker: i32, out: Place<'_, ConsoleMessage>) -> i32;
        /// How many messages a bot has waiting.
        512 BOTLIB_AI_NUM_CONSOLE_MESSAGE fn message_count(speaker: i32) -> i32;
        /// Drafts a remark for an occasion, varied by the synonyms of `style`.
        513 BOTLIB_AI_INITIAL_CHAT fn draft_remark(
            speaker: i32, occasion: BString, style: i32, variables: ChatVariables);
        /// Drafts an answer, if a rule has one. The synonyms of `mirroring` apply to its variables.
        514 BOTLIB_AI_REPLY_CHAT fn draft_reply(
            speaker: i32, message: BString, style: i32, mirroring: i32,
            variables: ChatVariables) -> bool;
        /// The length of the draft.
        515 BOTLIB_AI_CHAT_LENGTH fn draft_length(speaker: i32) -> i32;
        /// Sends the draft to all (0), to the team (1) or to `listener` (2).
        516 BOTLIB_AI_ENTER_CHAT fn send_draft(speaker: i32, listener: i32, audience: i32);
        /// Where `needle` first occurs in `text`, or -1.
        517 BOTLIB_AI_STRING_CONTAINS fn find_text(
            text: Option<BString>, needle: Option<BString>, match_case: bool) -> i32;
        /// Takes a message apart by the first template that it fits.
        518 BOTLIB_AI_FIND_MATCH fn recognise(
            message: BString, out: Place<'_, ChatMatch>, context: i32) -> bool;
        /// One variable of a message that was taken apart.
        519 BOTLIB_AI_MATCH_VARIABLE fn match_variable(found: ChatMatch, index: i32, out: Buffer<'_>);
        /// Turns each run of blanks into one space, in place.
        520 BOTLIB_AI_UNIFY_WHITE_SPACES fn unify_blanks(text: Pointer<'_> = Extent::EditedText(0));
        /// Puts every word into its standard form, in place.
        521 BOTLIB_AI_REPLACE_SYNONYMS fn standardise(
            text: Pointer<'_> = Extent::EditedText(CHAT_MESSAGE_SIZE as u16), context: i32);
        /// Loads a bot's own lines.
        522 BOTLIB_AI_LOAD_CHAT_FILE fn load_repertoire(
            speaker: i32, file: BString, name: BString) -> Status;
        /// Makes a bot female (1), male (2) or neither.
        523 BOTLIB_AI_SET_CHAT_GENDER fn set_gender(speaker: i32, gender: i32);
        /// Sets the name that a bot answers to, and the client that types its messages.
        524 BOTLIB_AI_SET_CHAT_NAME fn set_identity(speaker: i32, name: BString, client: i32);
        /// How many lines a bot has for an occasion.
        569 BOTLIB_AI_NUM_INITIAL_CHATS fn remark_count(speaker: i32, occasion: BString) -> i32;
        /// Takes the draft without sending it.
        570 BOTLIB_AI_GET_CHAT_MESSAGE fn take_draft(speaker: i32, out: Buffer<'_>);
    }
}
