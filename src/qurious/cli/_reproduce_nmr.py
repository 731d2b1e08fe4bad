def nmr() -> None:
    """Rerun the NMR paper."""
