"""Tell the reviewer when someone has answered a question of theirs."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path
from textual.dom import DOMNode

from evals_tui.bundle.records.verdict import Verdict
from evals_tui.errors import EvalsError
from evals_tui.export.outline import said
from evals_tui.files import APP_NAME, write_file
from evals_tui.responses.prompts import prompt_of
from evals_tui.review.snapshot import Answer, Snapshot
from evals_tui.tui.background import tell
from evals_tui.tui.documents.verdicts import verdict_blocks
from evals_tui.tui.screens.dialogs import Page
from evals_tui.tui.widgets.blocks import GAP, Block, field
from evals_tui.wording import count, excerpt


def show_unseen_answers(node: DOMNode, snapshot: Snapshot) -> None:
    """For when the app opens. Each answer is shown once, which only this user's own state remembers."""
    if unseen := [answer for answer in snapshot.answers if not _mark_of(answer).exists()]:
        title = f"{count(len(unseen), 'answer')} to your questions"
        node.app.push_screen(Page(title, _blocks(unseen, snapshot)))
        with suppress(EvalsError):
            for answer in unseen:
                write_file(_mark_of(answer), "")


def tell_of_questions(node: DOMNode, before: Snapshot, now: Snapshot) -> None:
    """Answers that have just come, and questions that a blind review has just stopped hiding."""
    if new := [answer for answer in now.answers if answer not in before.answers]:
        question, decision = new[-1]
        tell(node, f"Your question on {question.case} has an answer: {excerpt(said(decision))}")
    revealed = before.visible.hidden - now.visible.hidden
    for case in filter(None, (now.row(key.case) for key in revealed if len(revealed) == 1)):
        for question in (v for r in case.responses for v in r.verdicts if v.verdict is Verdict.BORDERLINE):
            tell(node, f"{case.name} was marked {excerpt(said(question))}")


def _mark_of(answer: Answer) -> Path:
    return user_state_path(APP_NAME) / "answers-seen" / f"{answer.question.id}-{answer.decision.id}"


def _blocks(answers: Sequence[Answer], snapshot: Snapshot) -> Iterator[Block]:
    for question, decision in answers:
        prompt = prompt_of(case.case) if (case := snapshot.row(question.case)) else ""
        yield Block(excerpt(prompt or question.case), "bold")
        if question.note:
            yield field("You asked", question.note, width=11)
        yield from (*verdict_blocks([decision]), GAP)
