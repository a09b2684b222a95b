"""Each module is a command, `python -m benchmarks.NAME`. The `bench` extra installs the tools compared."""
