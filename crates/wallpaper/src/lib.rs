//! The wallpaper's layout, weather, music and dock.
