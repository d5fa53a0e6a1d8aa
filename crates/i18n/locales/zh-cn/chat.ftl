### The chat in a terminal, and set-up.

## Status

status-no-sandbox = 无沙箱
