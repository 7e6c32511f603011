"""The verdict as a pure function: no I/O, no clock, no model call."""
