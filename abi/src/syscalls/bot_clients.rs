use crate::{Buffer, Pointer, UserCommand};

syscalls! {
    /// The server's side of a bot: its slot, and what a network client would send and receive.
    pub trait BotClientCalls {
        /// Takes a free slot for a bot, or gives -1.
        34 G_BOT_ALLOCATE_CLIENT fn allocate_bot() -> i32;
        /// Frees a bot's slot.
        35 G_BOT_FREE_CLIENT fn free_bot(client: i32);
        /// Asks a renderer in the same process to draw a polygon, and gives its id or 0.
        39 G_DEBUG_POLYGON_CREATE fn create_debug_polygon(colour: i32, count: i32, points: Pointer<'_>) -> i32;
        /// Removes such a polygon.
        40 G_DEBUG_POLYGON_DELETE fn delete_debug_polygon(id: i32);
        /// The entity at `index` in the bot's snapshot, or -1 past the end.
        209 BOTLIB_GET_SNAPSHOT_ENTITY fn bot_snapshot_entity(client: i32, index: i32) -> i32;
        /// Takes the bot's next reliable command.
        210 BOTLIB_GET_CONSOLE_MESSAGE fn bot_server_command(client: i32, out: Buffer<'_>) -> bool;
        /// Runs the bot's input.
        211 BOTLIB_USER_COMMAND fn bot_user_command(client: i32, command: UserCommand);
    }
}
