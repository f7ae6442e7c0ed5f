use q3_base::BString;

use crate::bot::{EntityUpdate, Status};
use crate::{Buffer, Pointer};

syscalls! {
    /// The bot library: set-up, settings, maps and frames.
    pub trait BotLibraryCalls {
        /// Reads the lists of items and weapons.
        200 BOTLIB_SETUP fn set_up() -> Status;
        /// Forgets the map, every bot and every variable.
        201 BOTLIB_SHUTDOWN fn shut_down() -> Status;
        /// Sets a library variable.
        202 BOTLIB_LIBVAR_SET fn set_variable(name: BString, value: BString);
        /// A library variable, or nothing if it is not set.
        203 BOTLIB_LIBVAR_GET fn variable(name: BString, out: Buffer<'_>);
        /// Begins a frame at a time in seconds. Entities must then be updated again.
        205 BOTLIB_START_FRAME fn start_frame(time: f32) -> Status;
        /// Loads a map's navigation file and finds its items.
        206 BOTLIB_LOAD_MAP fn load_map(name: Option<BString>) -> Status;
        /// Tells the library where an entity is; null says that it is gone.
        207 BOTLIB_UPDATENTITY fn update_entity(entity: i32, update: Option<EntityUpdate>) -> Status;
        /// Draws areas for a renderer in the same process, in debug builds of ioquake3 only.
        208 BOTLIB_TEST fn draw_areas(
            buttons: i32, unused: Pointer<'_>, origin: Pointer<'_>, angles: Pointer<'_>);
    }
}

impl super::Returned for Status {
    fn bits(self) -> i32 {
        self as i32
    }
}
