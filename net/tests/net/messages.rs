//! Messages and demos: their limits, and what damage does to them.

use proptest::collection::vec;
use proptest::prelude::*;
use q3_abi::{EntityNum, EntityState, PlayerState, UserCommand};
use q3_net::demo::{self, Record, Records};
use q3_net::limits::{MAX_DOWNLOAD_BLOCK, MAX_SENT_MESSAGE, MAX_STRING};
use q3_net::{
    BitReader, BitWriter, ClientHeader, ClientItem, ClientReader, ClientVoip, ClientWriter,
    CommandKey, DeltaArena, Download, Error, GamestateHeader, History, Result, ServerItem,
    ServerReader, ServerVoip, ServerWriter, Snapshot, SnapshotHeader, Voice, VoipFlags,
};

/// A client that remembers only whether its download has started.
struct Forgetful {
    downloading: bool,
}

impl History for Forgetful {
    fn snapshot(&self, _: u8) -> Option<&Snapshot> {
        None
    }

    fn baseline(&self, _: EntityNum) -> Option<&EntityState> {
        None
    }

    fn block_zero_is_first(&self) -> bool {
        !self.downloading
    }
}

fn server_message(fill: impl FnOnce(&mut ServerWriter)) -> Result<Vec<u8>> {
    let mut writer = ServerWriter::default();
    writer.begin(3);
    fill(&mut writer);
    writer.finish().map(<[u8]>::to_vec)
}

fn server_items(message: &[u8], downloading: bool) -> Result<Vec<ServerItem>> {
    let mut reader = ServerReader::new(message)?;
    std::iter::from_fn(|| reader.next_item(&Forgetful { downloading }).transpose()).collect()
}

fn entity(number: i32) -> EntityState {
    EntityState { number, model: 5, ..EntityState::default() }
}

fn voice() -> Voice {
    Voice { generation: 1, sequence: 2, frames: 3, data: vec![4; 30] }
}

fn full_server_message() -> Vec<u8> {
    let message = server_message(|writer| {
        writer.command(1, b"print hi");
        writer.gamestate(GamestateHeader::default(), [(0, "a"), (1, ""), (9, "b")], &[entity(7)]);
        let player = PlayerState { ammo: [-1; 16], ..PlayerState::default() };
        let mut list = writer.snapshot(&SnapshotHeader::default(), None, &player);
        list.difference(&[], &[entity(1), entity(1022)], |_| None);
        list.finish();
        writer.pad(2);
        writer.download_block(0, 3, b"abc");
        writer.voip(&ServerVoip { voice: voice(), ..ServerVoip::default() });
    });
    message.unwrap()
}

fn full_client_message() -> Vec<u8> {
    let mut writer = ClientWriter::default();
    writer.begin(ClientHeader { server_id: -1, acknowledged_message: 2, acknowledged_command: 3 });
    writer.command(4, b"say hi");
    writer.voip(&ClientVoip { recipients: 1 << 63, flags: VoipFlags::SPATIAL, voice: voice() });
    let command = UserCommand { server_time: 999, up: -128, ..UserCommand::default() };
    writer.moves(true, CommandKey::new(1, 2, b"cs"), &[command; 2]);
    writer.finish().unwrap().to_vec()
}

/// Reads a client message to its end, and returns the user commands.
fn client_moves(message: &[u8]) -> Result<Vec<UserCommand>> {
    for item in ClientReader::new(message)? {
        if let ClientItem::Moves(moves) = item? {
            let mut commands = q3_net::UserCommands::new();
            moves.decode(CommandKey::new(1, 2, b"cs"), &mut commands)?;
            return Ok(commands.to_vec());
        }
    }
    Ok(Vec::new())
}

#[test]
fn a_full_last_byte_is_followed_by_an_empty_one() {
    let mut writer = BitWriter::default();
    writer.u32(0);
    assert_eq!((writer.bit_len(), writer.finish()), (8, Ok(&[0xaa, 0][..])));
}

#[test]
fn overflow_is_an_error_and_the_writer_recovers() {
    let mut writer = BitWriter::default();
    writer.bytes(&vec![0; 4 * MAX_SENT_MESSAGE - 1]);
    assert_eq!(writer.finish().map(<[u8]>::len), Ok(MAX_SENT_MESSAGE));
    writer.u8(0);
    assert_eq!(writer.finish(), Err(Error::Overflow { bytes: MAX_SENT_MESSAGE + 1 }));
    writer.bytes(&[0xfe; 40_000]);
    assert!(writer.finish().is_err());
    writer.clear();
    assert_eq!(writer.finish(), Ok(&[0][..]));
}

#[test]
fn text_follows_ioquake3s_rules() {
    let mut writer = BitWriter::default();
    writer.text(b"5% \xe9\x7f\0unsent", 5);
    writer.bytes(b"%\x80\0toolong\0");
    let mut reader = BitReader::new(writer.finish().unwrap());
    assert_eq!(reader.bytes::<Vec<u8>>(6).unwrap(), b"5. .\x7f\0");
    assert_eq!(reader.text(2).unwrap(), "..");
    assert!(matches!(reader.text(6), Err(Error::TooLong { limit: 6, .. })));
}

#[test]
fn what_a_client_could_not_take_is_never_sent() {
    let error = |fill: &dyn Fn(&mut ServerWriter)| server_message(fill).unwrap_err().to_string();
    let header = GamestateHeader::default();
    let long = |length| "\x01".repeat(length);
    assert!(server_message(|w| w.command(1, long(MAX_STRING).as_bytes())).is_ok());
    assert!(error(&|w| w.command(1, long(MAX_STRING + 1).as_bytes())).contains("1023"));
    assert!(error(&|w| w.gamestate(header, [(0, long(8192))], [])).contains("8191"));
    assert!(error(&|w| w.gamestate(header, [(1024, "x")], [])).contains("index is 1024"));
    assert!(
        server_message(|w| w.gamestate(header, [(0, long(7999)), (1, long(7998))], [])).is_ok()
    );
    assert!(
        error(&|w| w.gamestate(header, [(0, long(7999)), (1, long(7999))], [])).contains("16000")
    );

    let mut arena = DeltaArena::default();
    let entry = arena.add(&EntityState::default(), &entity(1023));
    let (header, player) = (SnapshotHeader::default(), PlayerState::default());
    assert!(error(&|w| w.snapshot(&header, None, &player).splice(&arena, entry)).contains("1023"));
}

#[test]
fn only_the_true_block_zero_has_a_size() {
    for (block, file_size) in [(0, Some(99)), (65536, None)] {
        let message = server_message(|writer| writer.download_block(block, 99, b"abc")).unwrap();
        let expected = Download::Block { number: 0, file_size, data: b"abc".to_vec() };
        assert_eq!(server_items(&message, block > 0), Ok(vec![ServerItem::Download(expected)]));
    }
    let message = server_message(|writer| writer.download_error(b"no")).unwrap();
    let refusal = ServerItem::Download(Download::Refused("no".into()));
    assert_eq!(server_items(&message, false), Ok(vec![refusal]));
}

#[test]
fn the_largest_block_fits_whatever_it_holds() {
    for byte in 0..=255 {
        let data = [byte; MAX_DOWNLOAD_BLOCK];
        assert!(server_message(|writer| writer.download_block(0, i32::MAX as u32, &data)).is_ok());
    }
}

#[test]
fn a_delta_from_a_missing_snapshot_is_read_past() {
    let header = SnapshotHeader { delta_age: 2, ..SnapshotHeader::default() };
    let message = server_message(|writer| {
        writer.snapshot(&header, None, &PlayerState::default()).add(&entity(0), &entity(4));
        writer.command(1, b"after");
    });
    let items = server_items(&message.unwrap(), false).unwrap();
    assert!(matches!(&items[..], [ServerItem::UnusableSnapshot(_), ServerItem::Command(_)]));
}

#[test]
fn entities_out_of_order_are_an_error() {
    let message = server_message(|writer| {
        let mut list = writer.snapshot(&SnapshotHeader::default(), None, &PlayerState::default());
        [5, 4].into_iter().for_each(|number| list.add(&entity(0), &entity(number)));
    });
    assert_eq!(server_items(&message.unwrap(), false), Err(Error::EntityOrder(4)));
}

#[test]
fn a_client_cannot_send_speech_twice_or_move_too_fast() {
    let mut writer = ClientWriter::default();
    writer.begin(ClientHeader::default());
    (0..2).for_each(|_| writer.voip(&ClientVoip::default()));
    assert_eq!(client_moves(writer.finish().unwrap()), Err(Error::BadOperation(7)));
    assert_eq!(client_moves(&full_client_message()).unwrap()[1].up, -127);
}

#[test]
fn a_message_cut_anywhere_is_an_error() {
    let message = full_server_message();
    assert_eq!(server_items(&message, false).unwrap().len(), 5);
    for length in 0..message.len() - 1 {
        assert_eq!(server_items(&message[..length], false), Err(Error::Truncated));
    }
    // The operation that ends a client message is not read.
    let message = full_client_message();
    for length in 0..message.len() - 2 {
        assert_eq!(client_moves(&message[..length]), Err(Error::Truncated));
    }
}

#[test]
fn a_demo_cut_short_gives_its_whole_records_first() {
    let records = [Record { sequence: 7, message: b"abc" }, Record { sequence: 9, message: b"d" }];
    let mut file = Vec::new();
    records.iter().for_each(|record| record.write(&mut file));
    assert_eq!(file[..11], *b"\x07\0\0\0\x03\0\0\0abc");
    let cut: Vec<_> = Records::new(&file[..file.len() - 1]).collect();
    assert_eq!(cut, [Ok(records[0]), Err(Error::Truncated)]);
    file.extend(demo::END);
    assert!(Records::new(&file).eq(records.map(Ok)));
}

fn damaged(message: Vec<u8>) -> impl Strategy<Value = Vec<u8>> {
    vec((0..message.len(), any::<u8>()), 1..6).prop_map(move |edits| {
        let mut message = message.clone();
        edits.into_iter().for_each(|(index, byte)| message[index] = byte);
        message
    })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(5000))]

    #[test]
    fn damage_never_yields_more_than_the_limits(
        from_server in damaged(full_server_message()), from_client in damaged(full_client_message()),
    ) {
        for item in server_items(&from_server, false).unwrap_or_default() {
            if let ServerItem::Snapshot(snapshot) = item {
                prop_assert!(snapshot.entities.is_sorted_by(|a, b| a.number < b.number));
                prop_assert!(snapshot.entity(EntityNum::NONE).is_none());
            }
        }
        let moves = client_moves(&from_client).unwrap_or_default();
        prop_assert!(moves.len() <= 32 && moves.iter().all(|command| command.forward > -128));
    }
}
