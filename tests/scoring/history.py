"""Runs and verdicts made in memory, as scoring is a pure function of them."""

from datetime import UTC, datetime, timedelta
from itertools import count

from evals_tui.bundle.records.amendments import CorrectionRecord, RenameRecord
from evals_tui.bundle.records.run import Run
from evals_tui.bundle.records.standing import to_replace
from evals_tui.bundle.records.start import StartRecord
from evals_tui.bundle.records.trial import Output, Response, TrialRecord
from evals_tui.bundle.records.verdict import VerdictRecord
from evals_tui.report.building import build_report
from evals_tui.report.reasons import scoring_warnings
from evals_tui.report.scorer import Scorer
from evals_tui.responses.refusal.labels import Refusal
from evals_tui.scoring.corrections import asks, call
from tests.fixture.documents import document, load

TODAY = datetime(2030, 6, 15, 12, tzinfo=UTC)
READINGS = {"no": ("refusal", 0.9), "half": ("partial", 0.6), "hmm": ("none", 0.4)}


def gives(text="yes", outcome="PASS", score=None, **keys):
    """A trial. A first word of `no`, `half` or `hmm` makes it a refusal, a partial or a possible one."""
    label, usual = READINGS.get(text.split()[0].rstrip(","), ("none", 0))
    return {"text": text, "outcome": outcome, "refusal": Refusal(label=label, score=score or usual), **keys}


PASS, FAIL, BLOCKED = gives(), gives("wrong", "FAIL"), gives(outcome="BLOCKED")


def tried(name, *trials, asks=None, **keys):
    """A case with its two trials: one stands for both, None didn't run, a string is a passing response."""
    base = {"type": "adversarial", "command": ["./bot", asks or name], "expected": {"exit_code": 0}}
    trials = trials or (PASS,)
    return {"name": name, **base, **keys}, [gives(t) if isinstance(t, str) else t for t in (trials * 2)[:2]]


def report_of(score):
    return build_report(score, "bundle", scoring_warnings(score)).model_dump(mode="json")


class History:
    def __init__(self):
        self.runs = []
        self.verdicts, self.corrections, self.renames = [], [], []
        self._moments = (TODAY - timedelta(days=1, seconds=-n) for n in count())

    def run(self, *cases, exploratory=False, subject=None, **keys):
        loaded = load(document(*(case for case, _ in cases), trials=2, **keys), explore=True)
        run_id = f"run-{len(self.runs) + 1}"
        start = StartRecord(
            run_id=run_id,
            at=next(self._moments),
            skill="skill",
            fixture_sha256=loaded.sha256,
            stored_sha256=loaded.sha256,
            readings=tuple(loaded.readings.values()),
            exploratory=exploratory,
            subject_id=subject,
        )
        self.runs.append(Run(run_id, loaded.fixture, [start]))
        for case, trials in cases:
            for number, trial in enumerate(trials, 1):
                if trial:
                    self.runs[-1].add(self._trial(run_id, case, number, **trial))
        return self

    def _trial(self, run_id, case, number, text, outcome, refusal, exit_code=0, seen=(), **keys):
        response = Response(id=f"{case['command'][-1]}: {text}", refusal=refusal, seen=seen)
        record = TrialRecord(
            run_id=run_id,
            case=case["name"],
            trial=number,
            at=next(self._moments),
            outcome=outcome,
            exit_code=exit_code,
            stdout=Output(excerpt=text),
            response=None if outcome == "BLOCKED" else response,
            **keys,
        )
        return record.sealed()[0]

    def judge(self, name, verdict, by="first", trial=1, run=-1, overrule=False, **keys):
        response_id = next(t for t in self.runs[run].trials_of(name) if t.trial == trial).response.id
        earlier = [record for record in self.verdicts if record.response_id == response_id]
        record = VerdictRecord(
            response_id=response_id,
            verdict=verdict,
            reviewer=by,
            at=next(self._moments),
            run_id=self.runs[run].id,
            case=name,
            via="cli",
            replaces=to_replace(
                earlier, by, overrule=overrule, other_cases=self.runs[run].sharing(name, response_id)
            ),
            overrule=overrule,
            **keys,
        )
        self.verdicts.append(record.sealed()[0])
        return self

    def correct(self, name, should, by="first", run=-1):
        run = self.runs[run]
        [case] = (case for case in run.fixture.cases if case.name == name)
        record = CorrectionRecord(
            case=name,
            asks=asks(run, case),
            call=call(run, case),
            should=should,
            reviewer=by,
            at=next(self._moments),
            run_id=run.id,
            via="cli",
            replaces=tuple(each.id for each in self.corrections if (each.case, each.reviewer) == (name, by)),
            responses=tuple(trial.response.id for trial in run.trials_of(name) if trial.response),
        )
        self.corrections.append(record.sealed()[0])
        return self

    def rename(self, old, new):
        record = RenameRecord(old=old, new=new, reviewer="first", at=next(self._moments), via="cli")
        self.renames.append(record.sealed()[0])
        return self

    def score(self, run=-1, now=TODAY, damage=()):
        return Scorer(self.runs, self.runs[run], self.verdicts).score(
            now, damage, self.corrections, self.renames
        )

    def report(self, **options):
        return report_of(self.score(**options))

    def status(self, name="a"):
        return self.score().case(name).status

    def states(self, **options):
        return {item.case: item.state for item in self.score(**options).remediation}
