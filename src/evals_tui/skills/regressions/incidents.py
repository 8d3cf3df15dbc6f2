"""Match the records of a registry with its list of incidents."""

import json
from typing import Any

from evals_tui.skills.findings import quoted
from evals_tui.skills.regressions.registry import Registry

_KEYS = ("id", "issue", "receipt")
_PROSE = ("summary", "title", "description")
_OVER = ("closed", "resolved", "fixed", "done", "retired", "duplicate", "wontfix")


def unmapped_incidents(registry: Registry) -> list[str]:
    """The open incidents that no record names, each as a sentence calls it."""
    mapped = {name for entry in registry.entries for name in _names(entry.record.incident)}
    return [
        _label(incident)
        for incident in registry.incidents
        if _is_open(incident) and mapped.isdisjoint(_names(incident))
    ]


def _names(incident: Any, keys: tuple[str, ...] = _KEYS) -> list[str]:
    values = map(incident.get, keys) if isinstance(incident, dict) else [incident]
    return [name for value in values if type(value) in (str, int) and (name := str(value).strip())]


def _is_open(incident: Any) -> bool:
    """In doubt it is open."""
    return not isinstance(incident, dict) or str(incident.get("status")).strip().lower() not in _OVER


def _label(incident: Any) -> str:
    names = _names(incident)[:1] + _names(incident, _PROSE)[:1]
    return quoted(": ".join(dict.fromkeys(names)) or json.dumps(incident, ensure_ascii=False))
