//! What the bot library asks of the server.
