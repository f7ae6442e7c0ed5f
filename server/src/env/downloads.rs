//! The ways by which clients may get pk3s.

use super::Env;
use crate::settings::{SV_ALLOW_DOWNLOAD, SV_DL_URL};

/// The bit of `sv_allowDownload` that turns downloads on.
const ENABLED: i32 = 1;

/// A way to download. Each value is the bit of `sv_allowDownload` that forbids it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transport {
    Web = 2,
    Udp = 4,
}

/// A web server with the pk3s, to be named to clients while `sv_dlURL` is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DownloadSite {
    /// Its address, without a final slash.
    pub url: String,
    /// Whether only the LAN can reach it. A client that cannot reach `sv_dlURL` gives up instead of
    /// trying UDP, so the others must not hear of it.
    pub is_private: bool,
}

impl Env {
    /// Whether the operator lets clients download this way.
    pub(crate) fn allows_downloads(&self, transport: Transport) -> bool {
        self.cvars.get(SV_ALLOW_DOWNLOAD) & (ENABLED | transport as i32) == ENABLED
    }

    /// The built-in web server, if clients are to be sent there.
    pub(crate) fn offered_site(&self) -> Option<&DownloadSite> {
        let is_wanted =
            || self.allows_downloads(Transport::Web) && self.cvars.get(SV_DL_URL).is_empty();
        self.download_site.as_ref().filter(|_| is_wanted())
    }
}
