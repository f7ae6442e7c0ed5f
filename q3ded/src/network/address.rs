//! A socket address as Linux's system calls take it.
#![allow(unsafe_code)]

use std::mem;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV6};

/// A socket address of either family, a fifth the size of `sockaddr_storage`.
#[repr(C)]
#[derive(Clone, Copy)]
pub union Address {
    v4: libc::sockaddr_in,
    v6: libc::sockaddr_in6,
}

impl From<SocketAddr> for Address {
    fn from(address: SocketAddr) -> Self {
        // SAFETY: both variants are plain integers.
        let mut raw: Self = unsafe { mem::zeroed() };
        match address {
            SocketAddr::V4(address) => {
                raw.v4.sin_family = libc::AF_INET as _;
                raw.v4.sin_port = address.port().to_be();
                raw.v4.sin_addr.s_addr = address.ip().to_bits().to_be();
            }
            SocketAddr::V6(address) => {
                raw.v6.sin6_family = libc::AF_INET6 as _;
                raw.v6.sin6_port = address.port().to_be();
                raw.v6.sin6_addr.s6_addr = address.ip().octets();
                raw.v6.sin6_scope_id = address.scope_id();
            }
        }
        raw
    }
}

impl From<Address> for SocketAddr {
    fn from(raw: Address) -> Self {
        // SAFETY: both variants are plain integers, and an address starts out as zeroes.
        let (v4, v6) = unsafe { (raw.v4, raw.v6) };
        let port = u16::from_be(v4.sin_port);
        if i32::from(v4.sin_family) == libc::AF_INET {
            (Ipv4Addr::from_bits(u32::from_be(v4.sin_addr.s_addr)), port).into()
        } else {
            SocketAddrV6::new(v6.sin6_addr.s6_addr.into(), port, 0, v6.sin6_scope_id).into()
        }
    }
}
