"""Loads, validates and compares contracts."""
