"""One module for each task that a user carries out."""
