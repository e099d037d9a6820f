"""Pictures, collections on disk, checkpoints and safe writes."""
