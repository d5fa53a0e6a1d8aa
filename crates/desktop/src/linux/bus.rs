//! The accessibility bus, and time-bounded calls on it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::ErrorKind;

use collie_host::Environment;
use serde::Serialize;
use serde::de::DeserializeOwned;
use zbus::blocking::Connection;
use zbus::blocking::connection::Builder;
use zbus::message::Flags;
use zbus::zvariant::{DynamicType, OwnedObjectPath, OwnedValue, Type, Value};

use crate::fault::{Fault, Result, optional};
use crate::limit::Limit;

const PROPERTIES: &str = "org.freedesktop.DBus.Properties";

/// An object in some app's tree.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Node {
    owner: String,
    path: String,
}

pub(super) type Reference = (String, OwnedObjectPath);

impl From<Reference> for Node {
    fn from((owner, path): Reference) -> Self {
        Self { owner, path: path.to_string() }
    }
}

impl Node {
    pub fn key(&self) -> String {
        format!("{}{}", self.owner, self.path)
    }

    pub fn app(&self) -> Self {
        Self { owner: self.owner.clone(), path: "/org/a11y/atspi/accessible/root".into() }
    }

    pub fn from_key(key: &str) -> Self {
        let (owner, path) = key.split_at(key.find('/').unwrap_or(0));
        Self { owner: owner.into(), path: path.into() }
    }
}

/// Each reads the protocol in its own way.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Toolkit {
    Gtk3,
    Gtk4,
    Qt,
    Other,
}

pub(super) struct Bus {
    connection: Connection,
    toolkits: RefCell<HashMap<String, Toolkit>>,
    pub limit: Limit,
}

impl Bus {
    pub fn open(environment: &Environment, limit: Limit) -> Result<Self> {
        let connect = |address: &str| {
            let connection =
                Builder::address(address).and_then(|to| to.method_timeout(limit.patience).build());
            connection
                .map(|connection| Self { connection, toolkits: RefCell::default(), limit: limit.clone() })
                .map_err(|cause| missing(&cause))
        };
        if let Some(address) = environment.text("AT_SPI_BUS_ADDRESS") {
            return connect(address);
        }
        let session = environment.text("DBUS_SESSION_BUS_ADDRESS");
        let session = connect(session.ok_or_else(|| missing(&"DBUS_SESSION_BUS_ADDRESS is not set"))?)?;
        let address =
            session.send(&Node::from_key("org.a11y.Bus/org/a11y/bus"), "org.a11y.Bus", "GetAddress", &());
        connect(&optional::<String>(address)?.ok_or_else(|| missing(&"the session has none"))?)
    }

    /// Each app with its process id, which the bus knows without asking the app.
    pub fn apps(&self) -> Result<Vec<(Node, u32)>> {
        let daemon = Node::from_key("org.freedesktop.DBus/org/freedesktop/DBus");
        let mut apps = Vec::new();
        for app in self.children(&Node::from_key("org.a11y.atspi.Registry/org/a11y/atspi/accessible/root"))? {
            let pid = self.send(&daemon, "org.freedesktop.DBus", "GetConnectionUnixProcessID", &app.owner);
            apps.extend(optional(pid)?.map(|pid| (app, pid)));
        }
        Ok(apps)
    }

    pub fn toolkit(&self, node: &Node) -> Result<Toolkit> {
        if let Some(known) = self.toolkits.borrow().get(&node.owner) {
            return Ok(*known);
        }
        let toolkit = match optional(self.get::<String>(&node.app(), "Application.ToolkitName"))?.as_deref() {
            Some("gtk") => Toolkit::Gtk3,
            Some("GTK") => Toolkit::Gtk4,
            Some("Qt") => Toolkit::Qt,
            _ => Toolkit::Other,
        };
        self.toolkits.borrow_mut().insert(node.owner.clone(), toolkit);
        Ok(toolkit)
    }

    pub fn parent(&self, node: &Node) -> Result<Node> {
        Ok(self.get::<Reference>(node, "Accessible.Parent")?.into())
    }

    pub fn children(&self, node: &Node) -> Result<Vec<Node>> {
        let children: Vec<Reference> = self.ask(node, "Accessible.GetChildren", &())?;
        Ok(children.into_iter().map(Node::from).collect())
    }

    /// `method` is as `Text.GetText`.
    pub fn ask<T: DeserializeOwned + Type>(
        &self,
        node: &Node,
        method: &str,
        body: &(impl Serialize + DynamicType),
    ) -> Result<T> {
        let (interface, member) = split(method);
        self.send(node, &interface, member, body)
    }

    /// Calls a method that changes something, and says whether it did.
    pub fn order(&self, node: &Node, method: &str, body: &(impl Serialize + DynamicType)) -> Result<bool> {
        self.limit.check()?;
        let (interface, member) = split(method);
        read(&self.call(node, &interface, member, body).map_err(fault_of_action)?)
    }

    /// Does not wait for the answer, which an action that opens a modal dialog gives only once that has closed.
    pub fn start(&self, node: &Node, method: &str, body: &(impl Serialize + DynamicType)) -> Result<()> {
        self.limit.check()?;
        let (interface, member) = split(method);
        let send = || {
            let call =
                zbus::Message::method_call(node.path.as_str(), member)?.destination(node.owner.as_str())?;
            self.connection
                .send(&call.interface(interface.as_str())?.with_flags(Flags::NoReplyExpected)?.build(body)?)
        };
        send().map_err(|cause| fault(&cause))
    }

    pub fn get<T: TryFrom<OwnedValue>>(&self, node: &Node, property: &str) -> Result<T> {
        let value: OwnedValue = self.send(node, PROPERTIES, "Get", &split(property))?;
        T::try_from(value).map_err(|_| garbled())
    }

    pub fn set(&self, node: &Node, property: &str, value: f64) -> Result<()> {
        self.limit.check()?;
        let (interface, name) = split(property);
        self.call(node, PROPERTIES, "Set", &(interface, name, Value::from(value)))
            .map(drop)
            .map_err(fault_of_action)
    }

    fn send<T: DeserializeOwned + Type>(
        &self,
        node: &Node,
        interface: &str,
        member: &str,
        body: &(impl Serialize + DynamicType),
    ) -> Result<T> {
        self.limit.check()?;
        read(&self.call(node, interface, member, body).map_err(|cause| fault(&cause))?)
    }

    fn call(
        &self,
        node: &Node,
        interface: &str,
        member: &str,
        body: &(impl Serialize + DynamicType),
    ) -> zbus::Result<zbus::Message> {
        self.connection.call_method(
            Some(node.owner.as_str()),
            node.path.as_str(),
            Some(interface),
            member,
            body,
        )
    }
}

fn split(name: &str) -> (String, &str) {
    let (interface, member) = name.split_once('.').unwrap_or_default();
    (format!("org.a11y.atspi.{interface}"), member)
}

fn read<T: DeserializeOwned + Type>(reply: &zbus::Message) -> Result<T> {
    reply.body().deserialize().map_err(|_| garbled())
}

fn garbled() -> Fault {
    Fault::failed("the app's answer cannot be read.")
}

fn missing(cause: &dyn std::fmt::Display) -> Fault {
    Fault::Failed(format!(
        "cannot reach the accessibility bus ({cause}). It needs at-spi2-core. desktop_key and desktop_mouse work without it."
    ))
}

fn error_name(cause: &zbus::Error) -> &str {
    let zbus::Error::MethodError(name, ..) = cause else { return "" };
    name.as_str().trim_start_matches("org.freedesktop.DBus.Error.")
}

fn fault(cause: &zbus::Error) -> Fault {
    match (cause, error_name(cause)) {
        (zbus::Error::InputOutput(cause), _) if cause.kind() == ErrorKind::TimedOut => Fault::TimedOut,
        (_, "UnknownMethod" | "UnknownInterface" | "UnknownProperty" | "NotSupported") => {
            Fault::unsupported("the control does not offer that.")
        }
        (_, "UnknownObject" | "ServiceUnknown" | "NoReply") => Fault::gone(),
        (_, "AccessDenied") => Fault::Boundary("the accessibility bus denies access to this app.".into()),
        _ => Fault::failed("the app refused the request."),
    }
}

fn fault_of_action(cause: zbus::Error) -> Fault {
    match error_name(&cause) {
        "NoReply" => Fault::Unanswered("the app ended before it answered.".into()),
        _ => fault(&cause).after_sending(),
    }
}
