"""Mathematics on plain numbers."""
