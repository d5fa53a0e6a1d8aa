"""The parts of `scripts/replay`. They share no code with the gate, and follow only its table of verdicts."""
