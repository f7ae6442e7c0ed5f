//! The control messages that go with a datagram on Linux: when it arrived, and which of this
//! machine's addresses it was sent to or should come from. See cmsg(3), ip(7) and ipv6(7).
#![allow(unsafe_code)]

use std::mem;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::time::Duration;

use libc::{
    CMSG_DATA, CMSG_FIRSTHDR, CMSG_LEN, CMSG_NXTHDR, CMSG_SPACE, IP_PKTINFO, IPPROTO_IP,
    IPPROTO_IPV6, IPV6_PKTINFO, SCM_TIMESTAMPNS, SOL_SOCKET, c_int, cmsghdr, in_pktinfo,
    in6_pktinfo, msghdr, timespec,
};

/// Room for a time stamp and an address of either family, aligned as headers must be.
#[repr(C)]
pub struct Room {
    _aligned: [cmsghdr; 0],
    _bytes: [u8; space::<timespec>() + space::<in6_pktinfo>()],
}

impl Room {
    pub const EMPTY: Self = Self { _aligned: [], _bytes: [0; _] };
}

const fn space<T>() -> usize {
    // SAFETY: it is only arithmetic.
    unsafe { CMSG_SPACE(size_of::<T>() as _) as _ }
}

/// What the kernel said about a datagram.
#[derive(Default)]
pub struct Arrival {
    /// Since 1970.
    pub time: Option<Duration>,
    /// The address to answer from.
    pub local: Option<IpAddr>,
}

/// Reads the control messages of a datagram.
///
/// # Safety
/// The kernel has just filled `message`, whose control buffer is a [`Room`]. That is large enough
/// for all that the socket asks for, so no message is cut short.
pub unsafe fn read(message: &msghdr) -> Arrival {
    let mut arrival = Arrival::default();
    // SAFETY: the macros stay within the length that the kernel gave, and a message's level and
    // type say what its data is.
    unsafe {
        let mut next = CMSG_FIRSTHDR(message);
        while !next.is_null() {
            let data = CMSG_DATA(next);
            match ((*next).cmsg_level, (*next).cmsg_type) {
                (SOL_SOCKET, SCM_TIMESTAMPNS) => {
                    let time = data.cast::<timespec>().read_unaligned();
                    arrival.time = Some(Duration::new(time.tv_sec as _, time.tv_nsec as _));
                }
                (IPPROTO_IP, IP_PKTINFO) => {
                    // For a broadcast, this field is the interface's own address.
                    let address = data.cast::<in_pktinfo>().read_unaligned().ipi_spec_dst;
                    arrival.local = Some(Ipv4Addr::from_bits(u32::from_be(address.s_addr)).into());
                }
                (IPPROTO_IPV6, IPV6_PKTINFO) => {
                    let address = data.cast::<in6_pktinfo>().read_unaligned().ipi6_addr;
                    let address = Ipv6Addr::from(address.s6_addr);
                    arrival.local = (!address.is_multicast()).then_some(address.into());
                }
                _ => {}
            }
            next = CMSG_NXTHDR(message, next);
        }
    }
    arrival
}

/// Makes `message` leave from `source`. It then points into `room`.
pub fn set_source(message: &mut msghdr, room: &mut Room, source: IpAddr) {
    // SAFETY: both are plain integers. An interface of 0 leaves the route to the system.
    let (mut v4, mut v6): (in_pktinfo, in6_pktinfo) = unsafe { mem::zeroed() };
    match source {
        IpAddr::V4(source) => {
            v4.ipi_spec_dst.s_addr = source.to_bits().to_be();
            attach(message, room, [IPPROTO_IP, IP_PKTINFO], v4);
        }
        IpAddr::V6(source) => {
            v6.ipi6_addr.s6_addr = source.octets();
            attach(message, room, [IPPROTO_IPV6, IPV6_PKTINFO], v6);
        }
    }
}

fn attach<T>(message: &mut msghdr, room: &mut Room, [level, kind]: [c_int; 2], data: T) {
    const { assert!(space::<T>() <= size_of::<Room>()) };
    let header = (&raw mut *room).cast::<cmsghdr>();
    // SAFETY: `room` is aligned for a header, and large enough for it and the data.
    unsafe {
        (*header).cmsg_len = CMSG_LEN(size_of::<T>() as _) as _;
        ((*header).cmsg_level, (*header).cmsg_type) = (level, kind);
        CMSG_DATA(header).cast::<T>().write_unaligned(data);
    }
    (message.msg_control, message.msg_controllen) = (header.cast(), space::<T>() as _);
}
