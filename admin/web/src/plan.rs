//! Whether and how the settings let the admin port open.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use q3_admin::settings::{
    SV_ADMIN_ADDRESS, SV_ADMIN_CERT, SV_ADMIN_KEY, SV_ADMIN_PORT, SV_ADMIN_PROXY, SV_ADMIN_WEBHOOK,
    SV_ADMIN_WEBHOOK_EVENTS, SV_ADMIN_WEBHOOK_FORMAT,
};
use q3_base::ByteSlice;
use q3_cvar::Cvars;
use q3_server::settings::{COM_BASEGAME, FS_GAME, FS_HOMEPATH};

/// Gives a number that changes whenever a setting of the port or of the webhooks does.
pub const WATCHED_SETTINGS: fn(&Cvars) -> i32 = |cvars| {
    let texts =
        [SV_ADMIN_ADDRESS, SV_ADMIN_CERT, SV_ADMIN_KEY, SV_ADMIN_WEBHOOK, SV_ADMIN_WEBHOOK_EVENTS];
    let others = [
        cvars.changes(SV_ADMIN_PORT),
        cvars.changes(SV_ADMIN_PROXY),
        cvars.changes(SV_ADMIN_WEBHOOK_FORMAT),
    ];
    texts.map(|it| cvars.changes(it)).into_iter().chain(others).fold(0, i32::wrapping_add)
};

/// How the admin port is to be served.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    /// Where it listens.
    pub address: SocketAddr,
    /// The files of the certificate and of its key.
    pub tls: Option<[PathBuf; 2]>,
    pub(crate) is_behind_proxy: bool,
}

impl Plan {
    /// What the settings ask for, or why the port must stay shut.
    pub fn of(cvars: &Cvars) -> Result<Option<Self>, String> {
        let port @ 1.. = cvars.get(SV_ADMIN_PORT) as u16 else { return Ok(None) };
        let host: IpAddr = match cvars.get(SV_ADMIN_ADDRESS).trim_ascii() {
            b"" | b"localhost" => Ipv4Addr::LOCALHOST.into(),
            text => text.to_str_lossy().trim_matches(['[', ']']).parse().map_err(|_| {
                format!(
                    "sv_adminAddress must be an IP address such as 0.0.0.0, not \"{}\"",
                    text.as_bstr()
                )
            })?,
        };
        let home = cvars.get(FS_HOMEPATH).to_path_lossy();
        let [certificate, key] = [SV_ADMIN_CERT, SV_ADMIN_KEY].map(|it| {
            Some(cvars.get(it)).filter(|it| !it.is_empty()).map(|it| home.join(it.to_path_lossy()))
        });
        let tls = match (certificate, key) {
            (None, Some(_)) => return Err("sv_adminKey is set, but sv_adminCert is not".into()),
            (certificate, key) => certificate.map(|it| [it.clone(), key.unwrap_or(it)]),
        };
        let games =
            [FS_GAME, COM_BASEGAME].map(|it| cvars.get(it)).into_iter().filter(|it| !it.is_empty());
        if let Some([_, key]) = &tls
            && { games }.any(|game| key.starts_with(home.join(game.to_path_lossy())))
        {
            return Err(format!(
                "a mod could read the key in {}; move it out of the game's folder",
                key.display()
            ));
        }
        let is_behind_proxy = cvars.get(SV_ADMIN_PROXY);
        if !host.is_loopback() && tls.is_none() && !is_behind_proxy {
            return Err(format!(
                "on {host} tokens would cross the network in the clear. Set sv_adminCert, or \
                 sv_adminProxy 1 if only a proxy that provides TLS can reach the port"
            ));
        }
        Ok(Some(Self { address: (host, port).into(), tls, is_behind_proxy }))
    }
}
