"""Painting, scoring and codebook building. Nothing here prints or exits."""
