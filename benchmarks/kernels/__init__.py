"""The figures of docs/benchmarks/kernels.md. Run `python -m benchmarks.kernels --help`."""
