#!/bin/sh
# Run inside dbus-run-session. Prints the bus's address once a keyring is on it, and ends with its input.
printf password | gnome-keyring-daemon --foreground --unlock --components=secrets >/dev/null &
daemon=$!
while kill -0 "$daemon"; do
    if dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.GetNameOwner \
        string:org.freedesktop.secrets >/dev/null 2>&1; then
        echo "$DBUS_SESSION_BUS_ADDRESS"
        cat >/dev/null
        kill "$daemon"
        exit
    fi
    sleep 0.1
done
