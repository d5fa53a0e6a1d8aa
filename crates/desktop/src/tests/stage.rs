//! A desktop that exists only as data, and keeps a record of what is done to it.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use collie_protocol::{CancellationToken, Effect, Tool, ToolContext, ToolOutput, ToolSource};
use image::RgbImage;
use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;

use crate::Setup;
use crate::backend::{Action, Backend, Change, Devices, Input};
use crate::fault::{Fault, Result};
use crate::model::{Control, Done, Layer, Point, Rect, Window};
use crate::tools::Source;

#[derive(Default)]
pub struct World {
    pub windows: Vec<Window>,
    pub controls: Vec<Control>,
    pub is_dialog: bool,
    pub popups: Vec<Rect>,
    /// What the app does about the next action.
    pub reaction: Option<fn(&mut World)>,
    /// What a layer says to anything but a request for the focus. Any other layer does as it is asked.
    pub faults: Vec<(Layer, Fault)>,
    /// The next action hangs until this is closed.
    pub hang: Option<mpsc::Receiver<()>>,
    /// After this many inputs, another app comes to the front.
    pub front_for: Option<usize>,
    /// After this many inputs, the run is cancelled.
    pub cancel_after: Option<(usize, CancellationToken)>,
    pub tried: Vec<Layer>,
    pub inputs: Vec<Input>,
}

pub struct Stage {
    world: Arc<Mutex<World>>,
    pub source: Source,
    pub cancel: CancellationToken,
}

pub fn control(role: &str, name: &str, [x, y, width, height]: [i32; 4]) -> Control {
    let (key, rect) = (format!("{role} {name} {y}"), Rect { x, y, width, height });
    Control { key, role: role.into(), name: name.into(), rect, ..Control::default() }
}

impl Stage {
    pub fn new(patience: Duration) -> Self {
        let rect = Rect { x: 100, y: 50, width: 800, height: 600 };
        let window = |id, title: &str, app: &str| Window {
            id,
            title: title.into(),
            app: app.into(),
            pid: 7,
            rect,
            is_active: id == 1,
        };
        let controls = vec![
            control("label", "Name:", [110, 60, 50, 20]),
            Control { is_editable: true, ..control("text", "", [170, 60, 200, 20]) },
            Control {
                is_password: true,
                value: "hunter2".into(),
                ..control("password text", "Secret", [170, 90, 200, 20])
            },
            control("push button", "&Save...", [110, 120, 60, 20]),
            control("push button", "Don't save", [180, 120, 60, 20]),
            control("drawing area", "Sheet", [100, 200, 400, 200]),
        ];
        let windows = vec![window(1, "Draft", "editor"), window(2, "Inbox", "mail")];
        let world = Arc::new(Mutex::new(World { windows, controls, ..World::default() }));
        let setup = Setup {
            environment: Default::default(),
            cwd: ".".into(),
            patience,
            fence: |text| format!("<<{text}>>"),
        };
        let shared = world.clone();
        let source = Source::new("desktop", setup, Arc::new(move |_, _| Ok(Box::new(Fake(shared.clone())))));
        Self { world, source, cancel: CancellationToken::new() }
    }

    pub fn focus(&self, at: usize) {
        self.world().controls.iter_mut().zip(0..).for_each(|(it, index)| it.is_focused = index == at);
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock()
    }

    pub fn tool(&self, name: &str) -> Arc<dyn Tool> {
        self.source.tools().into_iter().find(|tool| tool.name() == format!("desktop_{name}")).unwrap()
    }

    /// The target and the words that the user would be asked about.
    pub async fn plan(&self, name: &str, args: &Value) -> std::result::Result<(String, String), String> {
        let Effect::External { target, action } = self.tool(name).live_effect(args).await? else {
            panic!("everything on the desktop is outside the project");
        };
        Ok((target, action))
    }

    pub async fn run(&self, name: &str, args: &Value) -> ToolOutput {
        self.tool(name).run(args, ToolContext { cancel: &self.cancel, progress: &|_| {} }).await
    }

    pub async fn call(&self, name: &str, args: Value) -> ToolOutput {
        match self.plan(name, &args).await {
            Ok(_) => self.run(name, &args).await,
            Err(cause) => ToolOutput::error(cause),
        }
    }
}

struct Fake(Arc<Mutex<World>>);

fn lacking<T>() -> Result<T> {
    Err(Fault::unsupported("the stage has none."))
}

impl Backend for Fake {
    fn windows(&mut self) -> Result<(Vec<Window>, Done)> {
        Ok((self.0.lock().windows.clone(), Layer::System.by("list")))
    }

    fn controls(&mut self, _: &Window, _: bool) -> Result<(Vec<Control>, Done)> {
        Ok((self.0.lock().controls.clone(), Layer::Uia.by("walk")))
    }

    fn reaction_time(&self) -> Duration {
        Duration::ZERO
    }

    fn is_dialog(&mut self, _: &Window) -> Result<bool> {
        Ok(self.0.lock().is_dialog)
    }

    fn popups(&mut self, _: &Window) -> Result<Vec<Rect>> {
        Ok(self.0.lock().popups.clone())
    }

    fn layers(&self) -> &'static [Layer] {
        &[Layer::Uia, Layer::Msaa, Layer::Win32]
    }

    fn act(&mut self, layer: Layer, _: &Window, control: &Control, action: Action<'_>) -> Result<Done> {
        let mut world = self.0.lock();
        if action == Action::Focus {
            world.controls.iter_mut().for_each(|it| it.is_focused = it.key == control.key);
            return Ok(layer.by("focus"));
        }
        if action == Action::Read {
            return Ok(layer.by("read").giving(&control.value));
        }
        world.tried.push(layer);
        world.reaction.take().into_iter().for_each(|react| react(&mut world));
        let (fault, hang) = (world.faults.iter().find(|(of, _)| *of == layer).cloned(), world.hang.take());
        drop(world);
        hang.iter().for_each(|hang| _ = hang.recv());
        fault.map_or(Ok(layer.by("act")), |(_, fault)| Err(fault))
    }

    fn change(&mut self, _: &Window, _: Change) -> Result<Done> {
        lacking()
    }

    fn devices(&mut self) -> Result<&mut dyn Devices> {
        Ok(self)
    }

    fn clipboard(&mut self) -> Result<&mut arboard::Clipboard> {
        lacking()
    }

    fn capture(&mut self, _: Option<&Window>) -> Result<(RgbImage, Done)> {
        lacking()
    }
}

impl Devices for Fake {
    fn method(&self) -> &'static str {
        "fake"
    }

    fn begin(&mut self, _: &Window) -> Result<()> {
        Ok(())
    }

    fn reaches(&mut self, _: &Window, _: Option<Point>) -> Result<bool> {
        let world = self.0.lock();
        Ok(world.front_for.is_none_or(|count| world.inputs.len() < count))
    }

    fn send(&mut self, input: Input) -> Result<()> {
        let mut world = self.0.lock();
        world.inputs.push(input);
        world
            .cancel_after
            .iter()
            .filter(|(count, _)| *count == world.inputs.len())
            .for_each(|(_, run)| run.cancel());
        Ok(())
    }
}
