"""Renderers for CI logs and pull requests. They cannot import transcripts."""
