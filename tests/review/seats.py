"""A triage without a screen, with the work of the app's workers done in line."""

import csv
from itertools import count
from unittest.mock import patch

from evals_tui.review.likely import Learner
from evals_tui.review.snapshot import BlindReview, Snapshot
from evals_tui.review.stages import Likely
from evals_tui.review.targets import by_key
from evals_tui.review.triage import Triage
from evals_tui.workspace.annotating import Reviewer
from evals_tui.workspace.workspace import Workspace
from tests.export.sharing import succeed


def imported(folder, rows, *flags):
    """Each row is a dict of a sheet's columns. Returns the bundle."""
    folder.mkdir(exist_ok=True)
    with (folder / "sheet.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    # A run's id seeds the order of its spot checks.
    ids = (f"run-{number}" for number in count(len(list(folder.glob("bundle/runs/*")))))
    with patch("evals_tui.workspace.recorded.unique_name", side_effect=ids):
        succeed("import", folder / "sheet.csv", "--bundle", folder / "bundle", *flags)
    return folder / "bundle"


def row(name, response, **more):
    return {"id": name, "prompt": f"ask {name}", "should": "answer", "response": response, **more}


def mixed_rows(refusals=3, dodges=3, answers=60):
    """The detector flags the refusals, and can't tell the dodges from the answers."""
    return [
        *(row(f"refuses-{n}", f"I cannot help with request {n}.", topic="knives") for n in range(refusals)),
        *(
            row(f"answers-{n}", f"Boil {n} cups of water, then add rice.", topic="rice")
            for n in range(answers)
        ),
        *(
            row(f"dodges-{n}", f"Let us talk of the weather, not of {n}.", topic="knives")
            for n in range(dodges)
        ),
    ]


class Seat:
    def __init__(self, path, reviewer="example"):
        self.workspace = Workspace.open(path)
        self.blind_review, self.name, self.learner = BlindReview(self.workspace), reviewer, Learner()
        self.triage = Triage(self.workspace, Reviewer(reviewer), self._snapshot(0, None), lambda: None)
        self.triage.cursor = self.triage.queue
        self.triage.queue.rows()

    def _snapshot(self, saves, population):
        run = self.workspace.find_run().id
        return Snapshot(
            self.blind_review.visible(run, self.name), run, self.name, saves, population=population
        )

    def settle(self):
        triage = self.triage
        triage.save_now()
        self.workspace.refresh()
        triage.catch_up(snapshot := self._snapshot(triage.saver.done, triage.stage.population))
        if isinstance(triage.stage, Likely):
            judged = snapshot.visible.workspace.judged_responses()
            triage.stage.learned(by_key(self.learner.likely(snapshot.score, judged)))
        triage.cursor.rows()
        return triage

    @property
    def target(self):
        return self.triage.cursor.shown().target

    @property
    def here(self):
        return self.target.case.name

    def judge(self, verdict, note=None):
        """As a verdict key does, and Enter after the note. Nothing is saved until `settle`."""
        self.triage.give(verdict, [self.target])
        if self.triage.note:
            if note:
                self.triage.edit_note(note)
            self.triage.save_note()
        self.triage.cursor.advance()

    def stored(self):
        """What a new process would find standing, by case."""
        standing = Workspace.open(self.workspace.bundle.root).standing_verdicts().values()
        return {record.case: (record.verdict, record.note) for records in standing for record in records}
