"""The figures of docs/benchmarks/quantum-data.md. Run `python -m benchmarks.quantum --help`."""
