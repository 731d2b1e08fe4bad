"""Open a labelling run: settle its settings, and make sure that its data is still the same."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from hashlib import sha256
from math import inf
from pathlib import Path
from typing import Any

from qurious.devices import Budget, Cost
from qurious.errors import InputError, check_choice
from qurious.store import Measurements, RunFile, logged_events
from qurious.workflows import DEFAULT_MODEL, MODELS, make_device, make_model
from qurious.workflows._catalogue import device_options
from qurious.workflows._changes import (
    changed_data,
    changed_settings,
    fingerprint,
    plain_settings,
    read_as_before,
)
from qurious.workflows._output import REVISION
from qurious.workflows._shares import is_costly
from qurious.workflows.labelling._history import History
from qurious.workflows.labelling._items import Items, Source
from qurious.workflows.labelling._trainer import BackgroundTrainer

_DEFAULTS = {"model": DEFAULT_MODEL, "strategy": "auto", "device": "simulator", "seed": 0}
_DEFAULTS |= {"check_share": 0.25, "read": {}}
_LIMITS = ("max_circuits", "max_shots", "max_device_seconds", "max_jobs")
_LEAST_JOBS = 2  # one to train, and one to predict
_MODEL_SETTINGS = ["model", "qubits", "strategy", "device", "shots", "seed", "read"]
_MODEL_SETTINGS += ["numeric", "mitigation"]


class Setup:
    """The parts of a run. Settings that are None keep the value that the run had before."""

    def __init__(
        self,
        file: RunFile,
        sources: Sequence[Source],
        given: Mapping[str, Any],
        accept_changes: bool,
        on_note: Callable[[str], object],
    ) -> None:
        self.file, self.folder = file, str(file.path.parent)
        if file.fact("command") not in (None, "label"):
            raise InputError(
                f"{self.folder!r} holds a run of another command. Choose another folder with --out."
            )
        before = file.fact("settings")
        self.settings = settings = _merged(before or _DEFAULTS, given)
        check_choice("model", settings["model"], MODELS)
        for name, most in ("check_share", 1), ("seed", 2**32 - 1):
            if not 0 <= settings[name] <= most:
                raise InputError(f"{name} must be from 0 to {most:,}, but was {settings[name]!r}.")
        if settings.get("mitigation"):  # the default, so it is not a change
            del settings["mitigation"]
        options = device_options(settings.get("shots"), settings.get("mitigation", True))
        self.device = make_device(settings["device"], **options)
        if settings.get("max_jobs", inf) < _LEAST_JOBS and not self.device.exact:
            raise InputError(
                f"Training the model and labelling the other rows need {_LEAST_JOBS} jobs, "
                f"but the limit on jobs is {settings['max_jobs']:,}."
            )
        if self.device.queued or ("max_jobs" in settings and not self.device.exact):
            on_note(
                "To send few jobs, the device is used only when the results are written. Until "
                "then the questions and the running accuracy come from an emulator."
            )
        read = read_as_before(settings["read"], file.fact("data"))
        if before is not None and file.fact("revision") is None:
            # The first release left single quotes in the cells from which it made the rows' codes.
            read = {"quote": '"'} | read
        numeric = settings.get("numeric", None if before is None else False)
        self.items = items = Items(
            sources, settings.get("label"), bool(settings.get("pages")), read, numeric
        )
        settings["label"] = items.label
        settings.pop("numeric", None)
        if items.numeric:
            settings["numeric"] = True
        if items.numeric and numeric is None:
            on_note(f"{items.label!r} has many different numbers, so the model predicts its value.")
        self.X, self.preprocessor = items.dataset.features()
        for note in *items.dataset.notes, *getattr(self.preprocessor, "notes", ()):
            on_note(note)
        self.data = fingerprint(items.dataset)
        if before is None:
            facts = {"settings": settings, "data": self.data, "columns": items.columns}
            file.restart(command="label", revision=REVISION, **facts)
        self.codes = items.codes(file.fact("columns"))
        log = logged_events(file)
        events = [event for event in log if event["do"] != "step"]
        self.history = History(self.codes, items.given, events, items.numeric)
        self._steps = [event for event in log if event["do"] == "step"]
        if before is not None:
            self._compare(before, accept_changes, on_note)

    def start_trainer(self) -> BackgroundTrainer:
        from qurious.active import ActiveLearner  # slow, so after the data's checks

        settings = self.settings
        options = {"device": self.device, "n_qubits": settings.get("qubits")}
        model = make_model(settings["model"], self.X, self.items.numeric, **options)
        learner = ActiveLearner(model, settings["strategy"], random_state=settings["seed"])
        model_settings = plain_settings({name: settings.get(name) for name in _MODEL_SETTINGS})
        model_id = sha256(
            json.dumps([model_settings, self.data], sort_keys=True).encode()
        ).hexdigest()[:16]
        budget = Budget(None, *map(settings.get, _LIMITS))
        journal = Measurements(self.file, budget if is_costly(self.device) else None)
        lineage = model_id if self.device.capabilities.sampler else None
        return BackgroundTrainer(
            learner, self.device, self.X, budget, journal, lineage, self._steps
        )

    def save_changes(self) -> None:
        """Store what has changed, now that it has been seen to work."""
        for name, value in ("settings", self.settings), ("data", self.data):
            if self.file.fact(name) != value:
                self.file.note(name, value)

    def _compare(self, before: dict[str, Any], accept: bool, on_note: Callable[..., Any]) -> None:
        changes = changed_settings(before, self.settings)
        if "label" in changes:
            raise InputError(
                f"The answers in {self.folder!r} are for another column: {changes['label']}. "
                "Choose another folder with --out."
            )
        if "numeric" in changes and (self.history.answers or self.history.unmatched):
            kind = "numbers" if before.get("numeric") else "classes"
            raise InputError(
                f"The answers in {self.folder!r} are {kind}. Choose another folder with --out."
            )
        if change := changed_data(self.file.fact("data"), self.data):
            message = (
                f"{self.items.dataset.name} has changed since the run in {self.folder!r} began: "
                f"{change}. {len(self.history.answers):,} answers still match a row, and "
                f"{len(self.history.unmatched):,} do not."
            )
            if not accept:
                raise InputError(
                    f"{message} Go on with those that match with --accept-changes, restore the "
                    "data, or choose another folder with --out."
                )
            on_note(message)
        spent = Measurements(self.file).spent
        self._check_limits(before, spent + Cost(circuits=self.file.fact("exact_circuits") or 0))
        if spent.circuits and self.file.fact("revision") != REVISION:
            on_note(
                "Another version of qurious began this run. All answers are kept, but measurements "
                "that no longer match are made again. The cost shown counts the old ones; the "
                "limits count them only on a paid device or a real bench."
            )
        if changes:
            on_note(f"All answers are kept, with new settings: {'; '.join(changes.values())}.")

    def _check_limits(self, before: dict[str, Any], spent: Cost) -> None:
        """Under a limit that it has already passed, a run would replace its results with worse."""
        for name in _LIMITS:
            limit, used = self.settings.get(name, inf), getattr(spent, name.removeprefix("max_"))
            if limit < min(used, before.get(name, inf)):
                raise InputError(
                    f"{name} cannot be lowered to {limit:,}, since the run in {self.folder!r} has "
                    f"spent {used:,}. Give a higher limit, or leave it out."
                )


def default_folder(source: Source) -> Path:
    return Path(f"{Path(os.path.abspath(source)).stem}-labels")  # noqa: PTH100 (keeps a link's name)


def _merged(before: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    settings = {**before}
    # These belong to the device or the model that they were given for.
    for owner, own in ("device", "shots"), ("device", "mitigation"), ("model", "qubits"):
        if given.get(owner) not in (None, before.get(owner)):
            settings.pop(own, None)
    if given.get("images") or given.get("network"):  # together they are one choice
        settings = {name: settings[name] for name in settings if name not in ("images", "network")}
    for name, value in given.items():
        if isinstance(value, Mapping):
            settings[name] = _merged(before.get(name, {}), value)
        elif value is not None and value not in ((), []):
            settings[name] = value
    return json.loads(json.dumps(settings, default=_plain))


def _plain(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value.item()
