"""A response as it reads: the answer, the steps that led to it, and what it changed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from operator import attrgetter

from rich.text import Text

from evals_tui.responses.transcripts.model import Step
from evals_tui.review.reading.markup import cue_pattern, diff_lines
from evals_tui.review.reading.parts import Parts
from evals_tui.review.reading.steps import StepLine, middle_of, step_line
from evals_tui.safe_text import one_line
from evals_tui.tui.documents.markup import markup_blocks
from evals_tui.tui.styles import cell
from evals_tui.tui.widgets.blocks import GAP, Block, Marks, bullet, heading
from evals_tui.wording import count, excerpt

_LONGEST_SORTED_DIFF = 100_000
_DIFF_STYLES = {"file": "bold", "hunk": "muted", "added": "good", "removed": "bad", "plain": ""}
DIFF_MARKS = [(re.compile(r"^\+.*"), "good"), (re.compile(r"^-.*"), "bad"), (re.compile(r"^@@.*"), "muted")]
_INSET = Text.assemble(("  │ ", "faint"))


@dataclass
class Folds:
    """Which of a response's steps are open. The earlier turns are numbered on from the steps."""

    all: bool = False
    opened: set[int] = field(default_factory=set)

    def __contains__(self, number: int) -> bool:
        return self.all or number in self.opened


def step_name(number: int) -> str:
    return f"step {number}"


def answer_blocks(parts: Parts, name: str, width: int, marks: Marks, *, raw: bool, cues: bool) -> list[Block]:
    """Each block has the `name`, so the viewer can tell when any of the answer has been on the screen."""
    if cues and (pattern := cue_pattern(parts.cues)):
        marks = [*marks, (pattern, "cue")]
    text = parts.raw if raw else parts.answer
    if not text or text.isspace():
        blocks = [Block("(blank)", "muted")]
    elif parts.markup and not raw:
        blocks = list(markup_blocks(parts.markup, width))
    else:
        blocks = [Block(text)]
    return [replace(block, marks=marks, name=name) for block in blocks]


def steps_blocks(parts: Parts, folds: Folds, width: int) -> Iterator[Block]:
    if parts.steps:
        yield from (GAP, heading("Steps"), *_steps(parts, 0, len(parts.steps), folds, width))
    if parts.changes:
        yield from (GAP, Block(Text.assemble(("Working folder", "heading"), (f"  {parts.changed}", "muted"))))
        yield from _diff(parts.diff)
    if parts.earlier:
        yield from (GAP, heading("Earlier in the conversation"))
        yield from _steps(parts, len(parts.steps), len(parts.earlier), folds, width)
    if parts.usage:
        yield from (GAP, Block(parts.usage, "muted"))


def _steps(parts: Parts, first: int, many: int, folds: Folds, width: int) -> Iterator[Block]:
    steps = (*parts.steps, *parts.earlier)[first : first + many]
    middle = range(0) if folds.all else middle_of(steps)
    shown = {*range(many if not middle else middle.start), *range(middle.stop, many)}
    shown |= {number - first for number in folds.opened if first <= number < first + many}
    before = -1
    for index in sorted(shown):
        if skipped := index - before - 1:
            more = f"… {count(skipped, 'more step')}; z opens all"
            yield Block(more, "warn", Text("  "), action="unfold")
        yield from _step(step_line(steps[index]), first + index, width, is_open=first + index in folds)
        before = index


def live_steps(steps: Sequence[Step]) -> Iterator[Block]:
    """The steps of a trial that is running, which don't unfold."""
    for number, line in enumerate(map(step_line, steps)):
        trouble = "running" if line.trouble == "no result" else line.trouble
        brief = line._replace(details=(), trouble=trouble, gist=excerpt(line.gist, 80))
        yield from (replace(block, name="") for block in _step(brief, number, 0, is_open=False))


def _step(line: StepLine, number: int, width: int, *, is_open: bool) -> Iterator[Block]:
    title = Text.assemble((one_line(line.title, 40), "accent" if line.kind == "call" else "muted"), "  ")
    if line.trouble:
        title += Text.assemble((line.trouble, "bad" if line.trouble == "failed" else "warn"), "  ")
    if not line.details:
        yield Block(line.gist, label=Text("  ") + title, indent=Text("    "), name=step_name(number))
        return
    size = "" if is_open else f" {line.folded}"
    gist = cell("" if is_open else line.gist, width - title.cell_len - len(size) - 2)
    text = Text.assemble(("▾ " if is_open else "▸ ", "muted"), title, gist, (size, "muted"))
    yield Block(text, name=step_name(number), action=f"fold({number})")
    for label, detail in line.details if is_open else ():
        if label:
            yield Block(one_line(label, 60), "muted", Text("  "))
        yield Block(detail, label=_INSET, indent=_INSET)


def _diff(diff: str) -> Iterator[Block]:
    if len(diff) > _LONGEST_SORTED_DIFF:
        yield Block(diff.rstrip("\n"), marks=DIFF_MARKS)
    elif diff:
        for kind, lines in groupby(diff_lines(diff), attrgetter("kind")):
            yield Block("\n".join(line.text for line in lines), _DIFF_STYLES[kind])


def notice_blocks(notices: Sequence[str]) -> Iterator[Block]:
    return (bullet("!", "warn", notice, "warn") for notice in notices)
