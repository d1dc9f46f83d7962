"""Carries the verdicts of any number of stations to an MQTT broker, at least once and in order."""
