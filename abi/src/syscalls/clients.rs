use q3_base::BString;

use crate::{Buffer, Place, UserCommand};

syscalls! {
    /// Clients, and the configstrings that they are sent.
    pub trait ClientCalls {
        /// Disconnects a client.
        16 G_DROP_CLIENT fn kick_client(client: i32, reason: BString);
        /// Sends a reliable command to one client, or to all with -1.
        17 G_SEND_SERVER_COMMAND fn server_command(client: i32, text: BString);
        /// Sets a configstring; null empties it.
        18 G_SET_CONFIGSTRING fn write_configstring(index: i32, text: Option<BString>);
        /// Reads a configstring.
        19 G_GET_CONFIGSTRING fn read_configstring(index: i32, out: Buffer<'_>);
        /// Reads a client's userinfo.
        20 G_GET_USERINFO fn read_userinfo(client: i32, out: Buffer<'_>);
        /// Replaces a client's userinfo.
        21 G_SET_USERINFO fn write_userinfo(client: i32, text: Option<BString>);
        /// A client's latest input.
        36 G_GET_USERCMD fn user_command(client: i32, out: Place<'_, UserCommand>);
    }
}
