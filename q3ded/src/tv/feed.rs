//! Feeds over TCP: serving relays, and being one. These tasks run on the main thread.

use std::collections::HashMap;
use std::convert::Infallible;
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use q3_base::BString;
use q3_server::address::subscriber;
use q3_tv::feed::{self, ACCEPTED, Cipher, Cue, Handshake};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::sync::mpsc::{self, Sender};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tracing::{error, info, warn};

use crate::http::connections::{PAUSE_AFTER_FAILURE, accept, listen_on};

/// A source sends something twice a second, so an end that is silent for this long has gone.
const PATIENCE: Duration = Duration::from_secs(10);
/// The pause before a relay tries again, and before a wrong secret is answered.
const PAUSE: Duration = Duration::from_secs(1);
/// The relays that are fed at once. Chain them for more.
const MAX_RELAYS: usize = 64;
/// The connections that have yet to prove the secret: in all, and from one address.
const MAX_STRANGERS: usize = 128;
const MAX_STRANGERS_PER_SOURCE: usize = 8;
/// The cues that may wait for one relay: 25 seconds at 40 frames a second.
const BACKLOG: usize = 1024;
/// Anyone can fail the handshake, so that is logged only this often.
const COMPLAINT_INTERVAL: Duration = Duration::from_secs(60);

/// What the feeds bring to the station.
pub enum Arrival {
    /// From the station that this one relays.
    Cue(Cue),
    /// A relay that has proved the secret, and the way to it.
    Relay(Sender<Cue>),
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("{}", explain(.0))]
    Io(#[from] io::Error),
    #[error(transparent)]
    Feed(#[from] feed::Error),
    #[error("the other end has not answered for {PATIENCE:?}")]
    Silent(#[from] tokio::time::error::Elapsed),
    #[error("it has fallen too far behind")]
    Behind,
}

fn explain(cause: &io::Error) -> String {
    match cause.kind() {
        ErrorKind::ConnectionRefused => "nothing listens on that TCP port; give the source's \
            sv_tvPort, and set sv_tvSecret there"
            .into(),
        ErrorKind::UnexpectedEof => "the other end has closed the connection".into(),
        _ => cause.to_string(),
    }
}

async fn read<const N: usize>(stream: &mut (impl AsyncRead + Unpin)) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    stream.read_exact(&mut bytes).await.map(|_| bytes)
}

/// Feeds the relays that connect to these addresses, until it is dropped.
pub async fn serve(addresses: &[SocketAddr], secret: BString, station: Sender<Arrival>) {
    let listeners = match listen_on(addresses) {
        Ok(listeners) => listeners,
        Err(problem) => return error!("TV feeds no relays: {problem}"),
    };
    addresses.iter().for_each(|address| info!("TV: relays can connect to TCP {address}"));
    let (mut strangers, mut relays) = (JoinSet::new(), JoinSet::new());
    let (mut pending, mut complained_at) = (HashMap::new(), None::<Instant>);
    loop {
        tokio::select! {
            biased;
            Some(_) = relays.join_next() => {}
            Some(Ok((task, outcome))) = strangers.join_next_with_id() => {
                let Some(from) = pending.remove(&task) else { continue };
                let refusal = match outcome {
                    Ok(link) if relays.len() < MAX_RELAYS => {
                        relays.spawn(feed_relay(link, from, station.clone()));
                        continue;
                    }
                    Ok(_) => format!("{MAX_RELAYS} relays are fed already"),
                    Err(Error::Feed(cause)) => cause.to_string(),
                    Err(_) => continue,
                };
                if complained_at.is_none_or(|at| at.elapsed() >= COMPLAINT_INTERVAL) {
                    complained_at = Some(Instant::now());
                    warn!("TV has refused a relay at {from}: {refusal}");
                }
            }
            accepted = accept(&listeners) => {
                let Ok((stream, from)) = accepted else {
                    sleep(PAUSE_AFTER_FAILURE).await;
                    continue;
                };
                let source = subscriber(from.ip());
                let is_neighbour = |other: &&SocketAddr| subscriber(other.ip()) == source;
                let neighbours = pending.values().filter(is_neighbour).count();
                if pending.len() < MAX_STRANGERS && neighbours < MAX_STRANGERS_PER_SOURCE {
                    let check = timeout(PATIENCE, check_relay(stream, secret.clone()));
                    pending.insert(strangers.spawn(async { check.await? }).id(), from);
                }
            }
        }
    }
}

async fn check_relay(mut stream: TcpStream, secret: BString) -> Result<(TcpStream, Cipher), Error> {
    let own = feed::greeting(rand::random());
    stream.set_nodelay(true)?;
    stream.write_all(&own).await?;
    let theirs = read(&mut stream).await?;
    feed::check_greeting(&theirs)?;
    let handshake = Handshake::new(&secret, own, theirs);
    let verdict = handshake.verify(&read(&mut stream).await?);
    if verdict.is_err() {
        // Holding the connection limits how fast one address can guess.
        sleep(PAUSE).await;
    }
    stream.write_u8(if verdict.is_ok() { ACCEPTED } else { 0 }).await?;
    verdict?;
    Ok((stream, handshake.into_cipher()))
}

async fn feed_relay(link: (TcpStream, Cipher), from: SocketAddr, station: Sender<Arrival>) {
    let ((mut stream, mut cipher), (sender, mut cues)) = (link, mpsc::channel(BACKLOG));
    let _ = station.send(Arrival::Relay(sender)).await;
    info!("TV: feeding a relay at {from}");
    let feeding = async {
        while let Some(cue) = cues.recv().await.filter(|_| !cues.is_closed()) {
            timeout(PATIENCE, stream.write_all(&cipher.seal(&cue))).await??;
        }
        Err::<Infallible, _>(Error::Behind)
    };
    let Err(cause) = feeding.await;
    if !station.is_closed() {
        info!("TV: the relay at {from} has gone: {cause}");
    }
}

/// Brings the station the cues of `source`, and connects again after any failure.
pub async fn follow(source: String, secret: BString, station: Sender<Arrival>) {
    let mut complaint = None;
    loop {
        let relaying = async {
            let (mut stream, mut cipher) = timeout(PATIENCE, connect(&source, &secret)).await??;
            // Only a cue that opens shows that the source has the secret.
            let mut cue = read_cue(&mut stream, &mut cipher).await?;
            info!("TV: relaying {source}");
            complaint = None;
            while station.send(Arrival::Cue(cue)).await.is_ok() {
                cue = read_cue(&mut stream, &mut cipher).await?;
            }
            Ok::<_, Error>(())
        };
        let Err(cause) = relaying.await else { return };
        let cause = cause.to_string();
        if complaint.as_ref() != Some(&cause) {
            warn!("TV cannot relay {source}, and keeps trying: {cause}");
            complaint = Some(cause);
        }
        sleep(PAUSE).await;
    }
}

async fn connect(source: &str, secret: &[u8]) -> Result<(BufReader<TcpStream>, Cipher), Error> {
    let mut stream = BufReader::new(TcpStream::connect(source).await?);
    let (own, theirs) = (feed::greeting(rand::random()), read(&mut stream).await?);
    feed::check_greeting(&theirs)?;
    let handshake = Handshake::new(secret, theirs, own);
    stream.write_all(&[&own[..], &handshake.proof()].concat()).await?;
    match stream.read_u8().await? {
        ACCEPTED => Ok((stream, handshake.into_cipher())),
        _ => Err(feed::Error::WrongSecret.into()),
    }
}

async fn read_cue(stream: &mut BufReader<TcpStream>, cipher: &mut Cipher) -> Result<Cue, Error> {
    let reading = async {
        let mut body = vec![0; Cipher::body_len(read(stream).await?)?];
        stream.read_exact(&mut body).await?;
        Ok(cipher.open(&mut body)?)
    };
    timeout(PATIENCE, reading).await?
}
