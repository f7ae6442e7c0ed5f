//! The address that clients are told to download from.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};

use axum::http::uri::Authority;
use q3_base::text::Escaped;
use q3_server::DownloadSite;
use tracing::{info, warn};

/// Clients keep `sv_dlURL` in 256 bytes, and it shares the serverinfo's 1024 with the rest.
const MAX_HOST_LEN: usize = 128;

/// Who can reach an address. The variants are sorted from the widest reach to the narrowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Internet,
    Lan,
    Machine,
}

fn reach(address: IpAddr) -> Reach {
    let is_private = match address {
        // The second range is that of carriers' NAT, which VPNs use too.
        IpAddr::V4(it) => it.is_private() || matches!(it.octets(), [100, 64..128, ..]),
        IpAddr::V6(it) => it.is_unique_local(),
    };
    match is_private {
        _ if address.is_loopback() => Reach::Machine,
        true => Reach::Lan,
        false => Reach::Internet,
    }
}

/// The best address for players among those that `sockets` listen on.
pub fn own(sockets: &[SocketAddr]) -> Option<IpAddr> {
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default();
    let routable = interfaces.iter().filter(|it| !it.is_link_local()).map(|it| it.ip());
    best(sockets, &routable.collect::<Vec<_>>())
}

/// IPv4 comes first, since every client has it.
fn best(sockets: &[SocketAddr], interfaces: &[IpAddr]) -> Option<IpAddr> {
    let covered = |bound: IpAddr| match bound.is_unspecified() {
        true => interfaces.iter().copied().filter(|it| it.is_ipv4() == bound.is_ipv4()).collect(),
        false => vec![bound],
    };
    let candidates = sockets.iter().flat_map(|socket| covered(socket.ip()));
    candidates.min_by_key(|&it| (it.is_loopback(), it.is_ipv6(), reach(it)))
}

/// The site to name to clients, given `sv_httpHost` as `public`. The operator is told the outcome.
pub fn site(public: &str, own: Option<IpAddr>, port: u16) -> Option<DownloadSite> {
    let site = if public.is_empty() {
        let url = format!("http://{}", SocketAddr::new(own?, port));
        DownloadSite { url, is_private: reach(own?) != Reach::Internet }
    } else if let Some(url) = url_of(public, port) {
        DownloadSite { url, is_private: false }
    } else {
        warn!("{}", bad_host(public));
        return None;
    };
    let note = " (LAN only; for players elsewhere, set sv_httpHost to the public address)";
    info!("Web address: {}{}", site.url, if site.is_private { note } else { "" });
    Some(site)
}

/// The warning that `sv_httpHost` would get for the value `public`.
pub fn problem(public: &str, port: u16) -> Option<String> {
    (!public.is_empty() && url_of(public, port).is_none()).then(|| bad_host(public))
}

fn bad_host(public: &str) -> String {
    // A URL can hold a password before its `@`.
    let shown = public.rsplit_once('@').map_or(public.into(), |(_, host)| format!("...@{host}"));
    format!(
        "sv_httpHost is \"{}\", which is not HOST or HOST:PORT, so players are not sent to the web \
         server. For a whole URL, set sv_dlURL",
        Escaped(shown.as_bytes())
    )
}

fn url_of(host: &str, port: u16) -> Option<String> {
    if let Ok(address) = host.parse::<Ipv6Addr>() {
        return Some(format!("http://[{address}]:{port}"));
    }
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b".-_:[]".contains(&byte);
    let authority: Authority = host.parse().ok().filter(|_| host.bytes().all(is_plain))?;
    let port = if authority.host() == host { port } else { authority.port_u16()? };
    let is_usable = (1..=MAX_HOST_LEN).contains(&authority.host().len()) && port != 0;
    is_usable.then(|| format!("http://{}:{port}", authority.host()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_becomes_a_url() {
        for (host, url) in [
            ("q3.example.org", "http://q3.example.org:80"),
            ("192.0.2.1:8080", "http://192.0.2.1:8080"),
            ("2001:db8::1", "http://[2001:db8::1]:80"),
            ("[2001:db8::1]:81", "http://[2001:db8::1]:81"),
        ] {
            assert_eq!(url_of(host, 80).as_deref(), Some(url));
        }
        for host in ["http://a", "a/b", "a;b", "u@a", "a:b", "a:70000", ":80", &"a".repeat(129)] {
            assert_eq!(url_of(host, 80), None, "{host}");
        }
    }

    #[test]
    fn the_address_that_reaches_furthest_is_chosen() {
        let all = ["127.0.0.1", "2001:db8::1", "10.0.0.2", "198.51.100.7"];
        let all = all.map(|it| it.parse::<IpAddr>().unwrap());
        let sockets = ["0.0.0.0:1", "[::]:1", "10.0.0.2:1"].map(|it| it.parse().unwrap());
        assert_eq!(best(&sockets[..2], &all), Some(all[3]));
        assert_eq!(best(&sockets[..2], &all[..3]), Some(all[2]));
        assert_eq!(best(&sockets[..2], &all[..2]), Some(all[1]));
        assert_eq!(best(&sockets[..1], &all[..2]), Some(all[0]));
        assert_eq!(best(&sockets[2..], &all), Some(all[2]));
    }
}
