"""Readers of the result files of other evaluation tools."""
