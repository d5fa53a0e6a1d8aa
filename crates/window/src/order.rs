//! What the parent asks for, and where a page may lead.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    App,
    Report,
    Wallpaper,
}

pub enum Order {
    Show(Role, Address),
    Raise,
}

/// A page of a server on this computer.
#[derive(Clone)]
pub struct Address {
    pub whole: String,
    /// With its last `/`, so that port 80 is no prefix of port 8080, nor of a user name.
    root: String,
}

impl Order {
    pub fn read(line: &str) -> Option<Self> {
        let (verb, address) = line.split_once(' ').unwrap_or((line, ""));
        let role = match verb {
            "raise" => return Some(Self::Raise),
            "app" => Role::App,
            "report" => Role::Report,
            "wallpaper" => Role::Wallpaper,
            _ => return None,
        };
        let port: u16 = address.strip_prefix("http://127.0.0.1:")?.split_once('/')?.0.parse().ok()?;
        Some(Self::Show(role, Address { whole: address.into(), root: format!("http://127.0.0.1:{port}/") }))
    }
}

impl Address {
    pub fn shares_origin_with(&self, other: &str) -> bool {
        other.starts_with(&self.root)
    }
}
