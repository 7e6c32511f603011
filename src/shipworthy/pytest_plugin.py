"""One pytest item for each gate."""
