"""The `shipworthy` command: a thin front end over the workflows."""
