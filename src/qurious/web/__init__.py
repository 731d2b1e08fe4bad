"""The labelling page, and the server on this computer that stands behind it."""

from qurious.web._server import listen, serve

__all__ = ["listen", "serve"]
