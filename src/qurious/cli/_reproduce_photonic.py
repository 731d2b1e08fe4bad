def photonic() -> None:
    """Rerun the photonic paper."""
