"""Files that outlive a process."""

from qurious.store._atomic import write_atomically
from qurious.store._model_file import Bundle, load, load_bundle, save

__all__ = ["Bundle", "load", "load_bundle", "save", "write_atomically"]
