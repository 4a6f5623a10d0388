//! Which hosts and addresses the proxy connects to. Nothing here does I/O.

use std::net::{IpAddr, Ipv6Addr};

use serde::{Deserialize, Serialize};
use url::Host;

use super::Refusal;
use crate::config::HostPattern;

/// IANA's special-purpose ranges, and Azure's host agent, which GitHub's runners reach at a public-looking address.
const NOT_PUBLIC_V4: [([u8; 4], u32); 15] = [
    ([0, 0, 0, 0], 8),
    ([10, 0, 0, 0], 8),
    ([100, 64, 0, 0], 10),
    ([127, 0, 0, 0], 8),
    ([168, 63, 129, 16], 32),
    ([169, 254, 0, 0], 16),
    ([172, 16, 0, 0], 12),
    ([192, 0, 0, 0], 24),
    ([192, 0, 2, 0], 24),
    ([192, 88, 99, 0], 24),
    ([192, 168, 0, 0], 16),
    ([198, 18, 0, 0], 15),
    ([198, 51, 100, 0], 24),
    ([203, 0, 113, 0], 24),
    ([224, 0, 0, 0], 3),
];
/// By their first two groups: all global unicast addresses, and those among them that are special or wrap an IPv4 one.
const GLOBAL_V6: ([u16; 2], u32) = ([0x2000, 0], 3);
const NOT_PUBLIC_V6: [([u16; 2], u32); 4] =
    [([0x2001, 0], 23), ([0x2001, 0xdb8], 32), ([0x2002, 0], 16), ([0x3fff, 0], 20)];

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rules {
    /// Names that must lead to public addresses: the registries, and the repository's domains.
    pub public: Vec<HostPattern>,
    /// What the operator named, which may be anywhere.
    pub trusted: Vec<HostPattern>,
}

/// Where an allowed host's name may lead.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    Public,
    Private,
    Anywhere,
}

impl Rules {
    /// Comes before any look-up, since a look-up alone carries a name out.
    pub(super) fn reach(&self, host: &Host, port: u16) -> Result<Reach, Refusal> {
        let is_in = |patterns: &[HostPattern]| patterns.iter().any(|pattern| pattern.matches(host, port));
        match host {
            _ if is_in(&self.trusted) => Ok(Reach::Anywhere),
            Host::Ipv4(_) | Host::Ipv6(_) => Err(Refusal::IpLiteral),
            Host::Domain(_) if is_in(&self.public) => Ok(Reach::Public),
            Host::Domain(_) => Err(Refusal::NotListed),
        }
    }
}

impl Reach {
    pub fn admits(self, address: IpAddr) -> Result<(), Refusal> {
        match (self, is_public(address)) {
            (Self::Public, false) => Err(Refusal::PrivateAddress),
            (Self::Private, true) => Err(Refusal::UnencryptedKey),
            _ => Ok(()),
        }
    }
}

fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => {
            let is_in =
                |(start, bits): ([u8; 4], u32)| (address.to_bits() ^ u32::from_be_bytes(start)).leading_zeros() >= bits;
            !NOT_PUBLIC_V4.into_iter().any(is_in)
        }
        IpAddr::V6(address) => {
            let is_in = |([first, second], bits): ([u16; 2], u32)| {
                (address.to_bits() ^ Ipv6Addr::new(first, second, 0, 0, 0, 0, 0, 0).to_bits()).leading_zeros() >= bits
            };
            is_in(GLOBAL_V6) && !NOT_PUBLIC_V6.into_iter().any(is_in)
        }
    }
}

/// Servers that share an address are told apart by the name in the handshake, so it must be the one that was allowed.
pub(super) fn check_server_name(host: &Host, named: Option<&str>) -> Result<(), Refusal> {
    match (host, named) {
        (Host::Domain(_), Some(named)) if crate::config::plain_host(named).as_ref() == Some(host) => Ok(()),
        (Host::Ipv4(_) | Host::Ipv6(_), None) => Ok(()),
        _ => Err(Refusal::OtherServerName),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::plain_host;

    fn host(text: &str) -> Host {
        plain_host(text).unwrap()
    }

    #[test]
    fn only_the_operator_can_name_an_address() {
        let patterns = |list: &str| crate::config::operator_hosts(list).unwrap();
        let rules =
            Rules { public: patterns("pypi.org 192.0.2.9"), trusted: patterns("10.1.2.3:8080, *.corp.example") };
        let reach = |name: &str, port| rules.reach(&host(name), port);
        assert_eq!(reach("PyPI.org.", 443), Ok(Reach::Public));
        assert_eq!([reach("10.1.2.3", 8080), reach("a.corp.example", 443)], [Ok(Reach::Anywhere); 2]);
        for name in ["pypi.org.example.net", "test.pypi.org", "localhost", "host.docker.internal"] {
            assert_eq!(reach(name, 443), Err(Refusal::NotListed), "{name}");
        }
        assert_eq!(reach("pypi.org", 53), Err(Refusal::NotListed));
        for literal in
            ["192.0.2.9", "10.1.2.3", "127.1", "2130706433", "0x7f.0.0.1", "0177.0.0.1", "[::1]", "１.１.１.１"]
        {
            assert_eq!(reach(literal, 443), Err(Refusal::IpLiteral), "{literal}");
        }
    }

    #[test]
    fn a_listed_name_may_lead_to_public_addresses_alone() {
        let private = "0.0.0.0 10.255.255.255 100.64.0.1 100.127.255.255 127.0.0.1 168.63.129.16 169.254.169.254 \
            172.16.0.1 172.31.255.255 192.0.0.192 192.168.1.1 198.19.0.1 224.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 \
            ::ffff:169.254.169.254 64:ff9b::a00:1 2001::1 2001:db8::1 2002:a00:1::1 fd00:ec2::254 fe80::1 ff02::1";
        let public = "9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 198.20.0.0 \
            223.255.255.255 ::ffff:11.0.0.1 2001:200::1 2a04::1";
        for (list, refusing, refusal) in
            [(private, Reach::Public, Refusal::PrivateAddress), (public, Reach::Private, Refusal::UnencryptedKey)]
        {
            for address in list.split_whitespace().map(|text| text.parse().unwrap()) {
                for reach in [Reach::Public, Reach::Private, Reach::Anywhere] {
                    assert_eq!(reach.admits(address).err(), (reach == refusing).then_some(refusal), "{address}");
                }
            }
        }
    }

    #[test]
    fn the_handshake_must_name_the_host_that_was_allowed() {
        let passes = |connect: &str, named| check_server_name(&host(connect), named).is_ok();
        assert!(passes("pypi.org", Some("PyPI.org.")) && passes("10.1.2.3", None));
        assert!(!passes("pypi.org", Some("example.com")) && !passes("pypi.org", None));
        assert!(!passes("10.1.2.3", Some("example.com")));
    }
}
