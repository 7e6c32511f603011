"""Readers of OpenTelemetry and OpenInference traces."""
