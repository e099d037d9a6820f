"""The generator of the `collage` and `full` presets. Stored weights depend on its constants, which are frozen."""
