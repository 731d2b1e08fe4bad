"""`qurious reproduce`."""

from qurious.cli._reproduce_nmr import nmr
from qurious.cli._reproduce_photonic import photonic

reproduce = [photonic, nmr]
