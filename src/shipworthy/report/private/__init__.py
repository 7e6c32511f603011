"""Renderers for people who may see content. What they write is never uploaded by default."""
