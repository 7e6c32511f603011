"""Renderers. Only `report.private` may read transcripts."""
