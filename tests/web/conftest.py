from contextlib import ExitStack, suppress
from queue import Queue
from threading import Thread
from urllib.request import ProxyHandler, build_opener

import pytest
from labelling_data import HOSTILE, TABLE

from qurious.web import listen, serve
from qurious.workflows.labelling import Labelling


@pytest.fixture
def served(tmp_path, monkeypatch):
    """Starts a real server, and gives its session, its link and its thread."""
    monkeypatch.chdir(tmp_path)
    TABLE.assign(**{HOSTILE: HOSTILE}).to_csv("<b>.csv", index=False)

    def stop(link, thread):
        with suppress(OSError):
            build_opener(ProxyHandler({})).open(link.replace("?", "finish?"), b"{}").close()
        thread.join(20)

    def start(source="<b>.csv", **options):
        session, links = stack.enter_context(Labelling(source, model="kernel", **options)), Queue()
        thread = Thread(target=serve, args=(session, listen(), links.put), daemon=True)
        thread.start()
        stack.callback(stop, link := links.get(timeout=20), thread)
        return session, link, thread

    with ExitStack() as stack:
        yield start
