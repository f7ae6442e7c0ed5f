//! The game's arrays of entities and player states, which the engine reads and writes in place.

use std::cell::Cell;
use std::rc::Rc;

use bytemuck::Pod;
use q3_abi::{
    ClientNum, EntityNum, EntityState, GameError, MAX_CLIENTS, MAX_ENTITIES, Place, PlayerState,
    Pointer, SharedEntity, SharedMemory,
};
use q3_base::prefetch;

/// The most bytes of an entity or player to prefetch. Quake III's own structs fit. A mod's can be
/// far larger, but most of that is rarely read.
const MAX_PREFETCH: usize = 1024;

/// One of the game's arrays. Each element starts with a struct that the engine knows.
struct Array {
    memory: Rc<dyn SharedMemory>,
    stride: usize,
}

impl Array {
    fn locate<T>(start: Pointer<'_>, stride: i32, capacity: usize) -> q3_abi::Result<Self> {
        let stride = (usize::try_from(stride).ok().filter(|&stride| stride >= size_of::<T>()))
            .ok_or_else(|| {
                GameError::new(format_args!(
                    "the game gave {stride} as the size of an entity or player"
                ))
            })?;
        Ok(Self { memory: start.share(stride.saturating_mul(capacity))?, stride })
    }

    fn view(array: Option<&Self>) -> View<'_> {
        array.map_or(View { cells: &[], stride: 0 }, |array| View {
            cells: array.memory.cells(),
            stride: array.stride,
        })
    }
}

#[derive(Clone, Copy)]
struct View<'a> {
    cells: &'a [Cell<u8>],
    stride: usize,
}

impl<'a> View<'a> {
    #[inline]
    fn get<T: Pod>(self, index: usize) -> Option<Place<'a, T>> {
        Place::at(self.cells, index.saturating_mul(self.stride))
    }

    #[inline]
    fn prefetch(self, index: usize) {
        let element = self.cells.get(index.saturating_mul(self.stride)..).unwrap_or_default();
        if let Some(start) = element.get(..self.stride.min(MAX_PREFETCH)) {
            prefetch(start);
        }
    }
}

/// The game's entities, ready for repeated access.
#[derive(Clone, Copy)]
pub struct Entities<'a>(View<'a>);

impl<'a> Entities<'a> {
    /// An entity, unless it lies outside the memory that the game has shared.
    #[inline]
    pub fn get(self, number: EntityNum) -> Option<Place<'a, SharedEntity>> {
        self.0.get(number.index())
    }

    /// What clients are told about an entity.
    #[inline]
    pub fn state(self, number: EntityNum) -> Option<EntityState> {
        Some(self.get(number)?.field(|e| &e.state).get())
    }
}

/// Where the game keeps its state. It is empty until the game has said.
#[derive(Default)]
pub struct GameData {
    entities: Option<Array>,
    entity_count: usize,
    players: Option<Array>,
}

impl GameData {
    /// Checks and keeps what the game passed to `G_LOCATE_GAME_DATA`.
    ///
    /// A native game shares only the entities that it has counted, and as many players. A QVM's
    /// memory has a known end, so its slots beyond the count can be read as well.
    pub fn locate(
        entities: Pointer<'_>,
        entity_count: i32,
        entity_size: i32,
        players: Pointer<'_>,
        player_size: i32,
    ) -> q3_abi::Result<Self> {
        let entity_count =
            (usize::try_from(entity_count).ok().filter(|&count| count <= MAX_ENTITIES))
                .ok_or_else(|| {
                    GameError::new(format_args!(
                        "the game claims {entity_count} entities; the limit is {MAX_ENTITIES}"
                    ))
                })?;
        Ok(Self {
            entities: Some(Array::locate::<SharedEntity>(entities, entity_size, MAX_ENTITIES)?),
            entity_count,
            players: Some(Array::locate::<PlayerState>(players, player_size, MAX_CLIENTS)?),
        })
    }

    /// Every entity slot.
    #[inline]
    pub fn entities(&self) -> Entities<'_> {
        Entities(Array::view(self.entities.as_ref()))
    }

    /// The entities that the game has marked as being in the world.
    pub fn linked(&self) -> impl Iterator<Item = (EntityNum, Place<'_, SharedEntity>)> {
        let entities = self.entities();
        EntityNum::first(self.entity_count.min(EntityNum::NONE.index()))
            .filter_map(move |number| Some((number, entities.get(number)?)))
            .filter(|(_, entity)| entity.field(|e| &e.shared.linked).get() != 0)
    }

    /// A client's player state.
    pub fn player(&self, client: ClientNum) -> Option<Place<'_, PlayerState>> {
        Array::view(self.players.as_ref()).get(client.index())
    }

    /// Starts to fetch a client's entity and player, with the game's private fields.
    #[inline]
    pub fn prefetch(&self, client: ClientNum) {
        for array in [&self.players, &self.entities] {
            Array::view(array.as_ref()).prefetch(client.index());
        }
    }

    /// Prefetches the first private field of every entity. Each frame, the game reads those to find
    /// the entities in use, and would otherwise miss the cache on each one.
    pub fn prefetch_entities(&self) {
        let View { cells, stride } = Array::view(self.entities.as_ref());
        let private = cells.get(size_of::<SharedEntity>()..).unwrap_or_default();
        private.iter().step_by(stride.max(1)).for_each(prefetch);
    }

    /// A client's score.
    pub fn score(&self, client: ClientNum) -> i32 {
        self.player(client).map_or(0, |player| player.field(|p| &p.persistent[0]).get())
    }
}
