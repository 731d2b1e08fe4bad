"""The gates that a pulse can be designed for by name."""

#: The gates that `export_gate` takes, each with its number of spins and whether it has an angle.
GATES = {
    **dict.fromkeys(["h", "x", "y", "z", "s", "sdg", "t", "tdg"], (1, False)),
    **dict.fromkeys(["rx", "ry", "rz", "p"], (1, True)),
    **dict.fromkeys(["cx", "cy", "cz", "swap"], (2, False)),
    **dict.fromkeys(["crx", "cry", "crz", "cp", "rzz"], (2, True)),
    "ccx": (3, False),
}
