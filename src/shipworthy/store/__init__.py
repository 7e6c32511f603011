"""Content-free storage: runs and the ledger."""
