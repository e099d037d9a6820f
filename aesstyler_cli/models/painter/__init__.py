"""The painter: generator passes from coarse to fine, optional descent, and projection onto the style's patches."""
