"""One training loop, and the jobs that it runs."""
