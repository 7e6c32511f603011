"""Plans a run, gathers replies and scores them."""
