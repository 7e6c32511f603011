"""The state of a case set, for `lint`."""
