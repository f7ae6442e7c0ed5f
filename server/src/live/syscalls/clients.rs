use q3_abi::syscalls::ClientCalls;
use q3_abi::{Buffer, ClientNum, GameError, MAX_CONFIGSTRINGS, Place, Result, UserCommand};
use q3_base::text::cut;
use q3_base::{BString, Info, info};

use crate::clients::Slots;
use crate::live::Live;
use crate::parts::Parts;

/// A slot's number from the game. The slot may be free.
pub(super) fn slot(slots: &Slots, client: i32) -> Result<ClientNum> {
    let count = slots.capacity();
    slots.number(client).ok_or_else(|| {
        GameError::new(format_args!("it named client {client}, but there are {count} slots"))
    })
}

fn configstring_index(index: i32) -> Result<usize> {
    let checked = usize::try_from(index).ok().filter(|&index| index < MAX_CONFIGSTRINGS);
    checked.ok_or_else(|| {
        GameError::new(format_args!(
            "it named configstring {index}, but there are {MAX_CONFIGSTRINGS}"
        ))
    })
}

impl ClientCalls for Live<'_> {
    fn kick_client(&mut self, client: i32, reason: BString) -> Result {
        self.parts
            .clients
            .slots
            .number(client)
            .map_or(Ok(()), |number| self.drop_client(number, &reason))
    }

    fn server_command(&mut self, client: i32, text: BString) -> Result {
        match self.parts.clients.slots.number(client) {
            None if client != -1 => Ok(()),
            to => self.send_command(to, &text),
        }
    }

    fn write_configstring(&mut self, index: i32, text: Option<BString>) -> Result {
        self.set_configstring(configstring_index(index)?, &text.unwrap_or_default())
    }

    fn read_configstring(&mut self, index: i32, out: Buffer<'_>) -> Result {
        out.set_text(self.level.configstrings.get(configstring_index(index)?));
        Ok(())
    }

    fn read_userinfo(&mut self, client: i32, out: Buffer<'_>) -> Result {
        let slots = &self.parts.clients.slots;
        out.set_text(slots.get(slot(slots, client)?).map_or(b"", |it| it.userinfo.as_bytes()));
        Ok(())
    }

    fn write_userinfo(&mut self, client: i32, text: Option<BString>) -> Result {
        let Parts { env, outputs, clients, .. } = &mut *self.parts;
        let userinfo = Info::parse(cut(&text.unwrap_or_default(), info::MAX_LEN));
        clients.set_userinfo(env, outputs, slot(&clients.slots, client)?, userinfo);
        Ok(())
    }

    fn user_command(&mut self, client: i32, out: Place<'_, UserCommand>) -> Result {
        let slots = &self.parts.clients.slots;
        out.set(slots.get(slot(slots, client)?).map(|client| client.input).unwrap_or_default());
        Ok(())
    }
}
