"""Whether an exemption holds today."""

from datetime import UTC, date, datetime, time

from evals_tui.fixture.claims import Exemption

_NEEDED = ("evidence_class", "reason_code", "justification", "owner", "expires")


def why_ignored(exemption: Exemption, now: datetime) -> str | None:
    """None for a valid exemption."""
    if lacking := [key for key in _NEEDED if not str(getattr(exemption, key) or "").strip()]:
        return f"it lacks {', '.join(lacking)}"
    end = _end(exemption.expires) if isinstance(exemption.expires, str) else None
    if end is None:
        return f'its expiry, "{exemption.expires}", is no ISO date or time'
    return f"it expired on {exemption.expires}" if now > end else None


def _end(expires: str) -> datetime | None:
    try:
        return datetime.combine(date.fromisoformat(expires.strip()), time.max, UTC)
    except ValueError:
        try:
            moment = datetime.fromisoformat(expires.strip())
        except ValueError:
            return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
