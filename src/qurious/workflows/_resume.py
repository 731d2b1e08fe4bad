"""Make `learn` survive any interruption."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from qurious.data import Dataset
from qurious.devices import Cost, Ledger, journalled
from qurious.errors import InputError
from qurious.store import Measurements, RunFile, keep_result, kept_result
from qurious.workflows._changes import changed_data, changed_settings, fingerprint, plain_settings
from qurious.workflows._output import has_work
from qurious.workflows._run import Run


class Trained(NamedTuple):
    """The runs, and how many of the first one's circuits an earlier process had paid for.

    `lost_cost` was sent by earlier processes but never used. `reported` says that the runs had
    finished before, and that their results were written then.
    """

    runs: Sequence[Run]
    resumed_circuits: int
    lost_cost: Cost
    reported: bool


def train_once(
    file: RunFile,
    train: Callable[[], Sequence[Run]],
    dataset: Dataset,
    settings: Mapping[str, Any],
    *,
    resume: bool,
    on_note: Callable[[str], object],
) -> Trained:
    """Start, continue or read back `train()`, which `dataset` and `settings` must determine.

    Settings whose names begin with `max_` are limits, and may be raised.
    """
    now, data = plain_settings(settings), fingerprint(dataset)
    same = [file.fact("settings"), file.fact("data")] == [now, data]
    if not (resume and (same or has_work(file))):
        file.restart(command="learn", settings=now, data=data)
    elif raised := _check_unchanged(file, now, dataset.name, data):
        on_note(f"Going on with higher limits: {raised}.")
        file.note("reported", False)
        file.note("settings", now)
    elif (kept := kept_result(file, "runs")) and kept["settings"] == now:
        runs = [Run(**fields) for fields in kept["runs"]]
        return Trained(runs, runs[0].cost.circuits, kept["lost"], bool(file.fact("reported")))

    journal = Measurements(file)
    with journalled(journal), Ledger() as ledger:
        runs = list(train())
    # Apart from the runs' own ledgers, or a crash would change where a budget stops them.
    ledger.charge(lost := journal.lost)
    keep_result(file, "runs", {"settings": now, "lost": lost, "runs": list(map(vars, runs))})
    return Trained(runs, ledger.resumed_circuits, lost, reported=False)


def _check_unchanged(file: RunFile, now: dict[str, Any], name: str, data: dict[str, Any]) -> str:
    """Refuse any change but to raise a limit, and describe those."""
    then, run = file.fact("settings"), f"the run in {str(file.path.parent)!r} began"
    changes = changed_settings(then, now)
    refused = [phrase for key, phrase in changes.items() if not _is_raised(key, then, now)]
    otherwise = "Or start afresh, in another folder with --out or in this one with --force alone."
    if refused:
        raise InputError(
            f"The settings have changed since {run}: {'; '.join(refused)}. "
            f"Give the old ones to resume. {otherwise}"
        )
    if change := changed_data(file.fact("data"), data):
        raise InputError(
            f"{name} has changed since {run}: {change}. Restore it to resume. {otherwise}"
        )
    return "; ".join(changes.values())


def _is_raised(name: str, then: Mapping[str, Any], now: Mapping[str, Any]) -> bool:
    # A limit that is left out was more likely forgotten than lifted.
    unset = 0 if name == "max_labels" else float("inf")
    return name.startswith("max_") and now.get(name, 0) > then.get(name, unset)
