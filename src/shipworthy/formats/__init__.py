"""Readers of tables, message lists, traces and other tools' results."""
