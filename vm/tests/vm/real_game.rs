//! ioquake3's game, playing a match in a scripted world with a floor and nothing else.

use std::cell::Cell;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use q3_abi::syscalls::IntrinsicCalls;
use q3_abi::{ArgumentReader, Arguments, Buffer, ClientNum, CvarCopy, GameCall, GameError};
use q3_abi::{Place, Result, Trace, UserCommand};
use q3_base::number::{atof, atoi};
use q3_base::text::to_c_array;
use q3_base::{BString, ByteSlice, Vec3};
use q3_vm::limits::STACK_SIZE;
use q3_vm::{Backend, Call, Host, Intrinsics, Module, Returned};

use crate::ENGINES;

const PLAYERS: i32 = 4;
const ENTITIES: &str = "{ classname worldspawn } { classname info_player_deathmatch } \
    { classname weapon_rocketlauncher } { classname item_armor_body } { classname item_quad }";

#[derive(Default)]
struct World {
    cvars: HashMap<BString, BString>,
    tokens: Vec<&'static str>,
    words: Vec<&'static str>,
    time: i32,
    /// Every text that the game has printed or sent.
    said: Vec<BString>,
    /// Of each syscall's number, and of the points that it asks about.
    history: DefaultHasher,
    traces: usize,
}

impl World {
    fn register(&mut self, mut args: ArgumentReader<'_, Call<'_>>) -> Result {
        let copy: Option<Place<'_, CvarCopy>> = args.take()?;
        let value = self.cvars.entry(args.take()?).or_insert(args.take()?);
        let (float, int, text) = (atof(value) as f32, atoi(value), to_c_array(value));
        if let Some(copy) = copy {
            copy.set(CvarCopy { handle: 0, changes: 1, float, int, text });
        }
        Ok(())
    }

    fn trace(&mut self, mut args: ArgumentReader<'_, Call<'_>>) -> Result {
        let (out, start): (Place<'_, Trace>, Vec3) = (args.take()?, args.take()?);
        let (min, _max): (Option<Vec3>, Option<Vec3>) = (args.take()?, args.take()?);
        let end: Vec3 = args.take()?;
        [start, end].map(|point| point.to_array().map(f32::to_bits)).hash(&mut self.history);
        self.traces += 1;
        let floor = -24.0 - min.map_or(0.0, |min| min.z);
        let mut trace = Trace { fraction: 1.0, end, entity: 1023, ..bytemuck::Zeroable::zeroed() };
        if end.z < floor && end.z < start.z {
            trace.fraction = ((start.z - floor - 0.125) / (start.z - end.z)).max(0.0);
            trace.end = start + (end - start) * trace.fraction;
            (trace.plane.normal, trace.entity) = (Vec3::UP, 1022);
        }
        out.set(trace);
        Ok(())
    }

    fn input(&self, client: i32) -> UserCommand {
        let phase = self.time / 400 + client;
        UserCommand {
            server_time: self.time,
            angles: [phase % 5 * 2000, self.time * 9 + client * 9000, 0],
            buttons: phase % 2,
            weapon: 2 + (phase / 4 % 7) as u8,
            forward: 127,
            right: (phase % 3 * 100 - 100) as i8,
            up: if phase % 4 == 0 { 127 } else { 0 },
        }
    }

    fn call(&mut self, module: &Module, call: GameCall) -> Returned {
        let (number, args) = call.encode();
        module.call(self, number, &args).unwrap_or_else(|error| panic!("{call:?}: {error:?}"))
    }

    fn command(&mut self, module: &Module, client: ClientNum, line: &'static str) {
        self.words = line.split(' ').collect();
        self.call(module, GameCall::ClientCommand(client));
    }

    fn play(module: &Module, frames: i32) -> Self {
        let tokens = ENTITIES.split_whitespace().rev().collect();
        let mut world = Self { tokens, ..Self::default() };
        world.cvars.extend(["sv_cheats", "dedicated"].map(|name| (name.into(), "1".into())));
        world.call(module, GameCall::Init { time: 0, seed: 7, restart: false });
        let clients = || (0..PLAYERS).map(|number| ClientNum::new(number).unwrap());
        for client in clients() {
            let connect = GameCall::ClientConnect { client, first_time: true, is_bot: false };
            assert_eq!(world.call(module, connect).text(), None);
            world.call(module, GameCall::ClientBegin(client));
            world.command(module, client, "give all");
        }
        for frame in 1..=frames {
            world.time = 25 * frame;
            clients().for_each(|client| _ = world.call(module, GameCall::ClientThink(client)));
            world.call(module, GameCall::RunFrame { time: world.time });
        }
        for (client, line) in clients().zip(["say well played", "score", "kill", "where"]) {
            world.command(module, client, line);
        }
        world
    }
}

impl Host for World {
    fn syscall(&mut self, call: &Call<'_>) -> Result<i32> {
        if let Some(result) = Intrinsics.dispatch(call) {
            return result;
        }
        call.number().hash(&mut self.history);
        let mut args = ArgumentReader::new(call);
        let name = q3_abi::syscalls::describe(call.number()).unwrap().name;
        let reply = |index: usize, text: &[u8]| {
            Buffer::new(call.bytes(index, call.int(index + 1) as usize).unwrap()).set_text(text);
        };
        match name {
            "G_PRINT" => self.said.push(args.take()?),
            "G_ERROR" => return Err(GameError::new(args.take::<BString>()?)),
            "G_SEND_SERVER_COMMAND" | "G_SET_CONFIGSTRING" => {
                args.take::<i32>()?;
                self.said.push(args.take()?);
            }
            "G_CVAR_REGISTER" => self.register(args)?,
            "G_CVAR_VARIABLE_STRING_BUFFER" | "G_GET_CONFIGSTRING" => reply(1, b""),
            "G_GET_SERVERINFO" => reply(0, b"\\mapname\\floor"),
            "G_GET_USERINFO" => reply(1, b"\\name\\Player\\ip\\10.0.0.1\\model\\sarge"),
            "G_ARGC" => return Ok(self.words.len() as i32),
            "G_ARGV" => reply(1, self.words.get(call.int(0) as usize).unwrap_or(&"").as_bytes()),
            "G_GET_ENTITY_TOKEN" => {
                let token = self.tokens.pop();
                reply(0, token.unwrap_or("").as_bytes());
                return Ok(token.is_some().into());
            }
            "G_FS_FOPEN_FILE" => Place::at(call.bytes(1, 4).unwrap(), 0).unwrap().set(0),
            "G_TRACE" => self.trace(args)?,
            "G_GET_USERCMD" => {
                let input = self.input(args.take()?);
                args.take::<Place<'_, UserCommand>>()?.set(input);
            }
            _ => {}
        }
        Ok(0)
    }
}

fn load(backend: Backend) -> Module {
    let module = Module::from_bytecode("qagame.qvm", &q3_testkit::qagame_qvm(), None, backend);
    let module = module.unwrap();
    assert_eq!(module.backend(), backend);
    module
}

fn statics(module: &Module) -> Vec<u8> {
    module.data()[..module.data().len() - 2 * STACK_SIZE].iter().map(Cell::get).collect()
}

#[test]
fn a_match_plays_the_same_on_both_engines() {
    let modules = ENGINES.map(load);
    let [expected, found] = modules.each_ref().map(|module| World::play(module, 400));
    assert!(expected.traces > 5000, "{}", expected.traces);
    for text in ["gamename: baseq3", "well played", "scores 4", "MOD_SUICIDE"] {
        assert!(expected.said.iter().any(|said| said.contains_str(text)), "{text}");
    }
    assert_eq!(found.said, expected.said);
    assert_eq!(found.history.finish(), expected.history.finish());
    let [expected, found] = modules.each_ref().map(statics);
    assert_eq!((0..expected.len()).find(|&at| found[at] != expected[at]), None);
}

#[test]
fn a_match_leaves_the_same_memory_on_every_platform() {
    /// From the interpreter on x86-64 Linux. It changes with [`World`]'s script.
    const DIGEST: u64 = 1_476_637_563_369_408_367;
    let mix = |digest: u64, byte: u8| digest.wrapping_mul(16_777_619) ^ u64::from(byte);
    for module in ENGINES.map(load) {
        World::play(&module, 200);
        assert_eq!(statics(&module).into_iter().fold(0, mix), DIGEST, "{:?}", module.backend());
    }
}

#[test]
fn a_reset_game_starts_afresh_at_the_same_address() {
    let module = load(Backend::Jit);
    let (base, fresh) = (module.data_base(), statics(&module));
    let first = World::play(&module, 20);
    assert!(statics(&module) != fresh);
    module.reset();
    assert!(statics(&module) == fresh);
    assert_eq!(World::play(&module, 20).history.finish(), first.history.finish());
    assert_eq!(module.data_base(), base);
}

#[test]
fn a_refusal_comes_back_as_text() {
    for module in ENGINES.map(load) {
        let tokens = ENTITIES.split_whitespace().rev().collect();
        let mut world = World { tokens, ..World::default() };
        world.cvars.insert("g_password".into(), "secret".into());
        world.call(&module, GameCall::Init { time: 0, seed: 7, restart: false });
        let client = ClientNum::new(0).unwrap();
        let connect = GameCall::ClientConnect { client, first_time: true, is_bot: false };
        assert_eq!(world.call(&module, connect).text().unwrap(), "Invalid password");
    }
}
