"""Each module is a command, `python -m benchmarks.NAME`. Peers come from the `bench` extra."""
