"""A window with a canvas that has no accessible action, and a few controls that have. It prints what happens."""

import gi

gi.require_versions({"Gdk": "3.0", "Gtk": "3.0"})
from gi.repository import Gdk, GLib, Gtk

GLib.set_prgname("easel")
canvas = Gtk.DrawingArea(width_request=400, height_request=300, can_focus=True)
canvas.get_accessible().set_name("Sheet")
canvas.add_events(
    Gdk.EventMask.BUTTON_PRESS_MASK | Gdk.EventMask.BUTTON_RELEASE_MASK | Gdk.EventMask.SCROLL_MASK
)
canvas.connect("button-press-event", lambda _, it: print(f"down {it.button} {it.x:.0f} {it.y:.0f}"))
canvas.connect("button-release-event", lambda _, it: print(f"up {it.button} {it.x:.0f} {it.y:.0f}"))
canvas.connect("scroll-event", lambda _, it: print(f"scroll {it.direction.value_nick}"))

slider = Gtk.Scale.new_with_range(Gtk.Orientation.HORIZONTAL, 0, 10, 1)
slider.connect("value-changed", lambda it: print(f"slider {it.get_value():.0f}"))
button = Gtk.Button(label="Count")
button.connect("clicked", lambda _: print("counted"))

column = Gtk.Box(orientation=Gtk.Orientation.VERTICAL)
for widget in (canvas, slider, button):
    column.add(widget)
window = Gtk.Window(title="Easel", child=column)
window.connect("destroy", Gtk.main_quit)
window.show_all()
Gtk.main()
