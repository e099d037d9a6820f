"""Deception rate, metrics, the enhancement experiment and figures."""
