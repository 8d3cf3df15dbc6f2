"""All that a verdict is about: what was asked, the answer, the steps that led to it, and what it changed."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.text import Text
from textual.geometry import Size

from evals_tui.fixture.tags import tags_text
from evals_tui.responses.answer import answer_of
from evals_tui.responses.prompts import prompt_of
from evals_tui.responses.transcripts.model import Step
from evals_tui.review.reading.markup import cue_pattern, diff_lines
from evals_tui.review.reading.parts import Parts
from evals_tui.review.reading.steps import StepLine, middle_of, step_line
from evals_tui.review.targets import Shown
from evals_tui.run.live_trial import Trial
from evals_tui.run.plan import PlannedCase
from evals_tui.safe_text import one_line
from evals_tui.scoring.cases import CaseScore
from evals_tui.scoring.responses import ResponseScore
from evals_tui.tui.documents.case_tabs import (
    LONG_PROMPT,
    against,
    artifact_blocks,
    trial_numbers,
    volatile_marks,
)
from evals_tui.tui.documents.markup import markup_blocks
from evals_tui.tui.documents.verdicts import verdict_blocks
from evals_tui.tui.styles import cell, look, styled
from evals_tui.tui.widgets.blocks import GAP, LABEL_WIDTH, Block, Marks, bullet, field, heading
from evals_tui.wording import count, excerpt, spaced
from evals_tui.workspace.workspace import Workspace

_MOST_OPENING_ROWS = 8
_LONGEST_SORTED_DIFF = 100_000
_DIFF_STYLES = {"file": "bold", "hunk": "muted", "added": "good", "removed": "bad", "plain": ""}
DIFF_MARKS = [(re.compile(r"^\+.*"), "good"), (re.compile(r"^-.*"), "bad"), (re.compile(r"^@@.*"), "muted")]
_INSET = styled("  │ ", "faint")


@dataclass
class Folds:
    """Which of a response's steps are open. The earlier turns are numbered on from the steps."""

    all: bool = False
    opened: frozenset[int] = frozenset()

    def __contains__(self, number: int) -> bool:
        return self.all or number in self.opened


def step_name(number: int) -> str:
    return f"step {number}"


class DrawOptions(NamedTuple):
    """How the Response tab is to be drawn."""

    size: Size
    folds: Folds
    raw: bool
    unprompted: bool
    """Nothing that a machine thinks of the response may show."""
    imported: bool


def response_tab(
    workspace: Workspace,
    shown: Shown,
    parts: Parts | None,
    together: Sequence[ResponseScore],
    last_judged: ResponseScore | None,
    options: DrawOptions,
) -> Iterator[Block]:
    case, response, trial = shown.case, shown.response, shown.trial
    question = list(question_blocks(case, options))
    old = None if options.unprompted else last_judged
    before = list(_old_opening(old, options.size, max(len(together), 1))) if old else []
    used = height_of([*question, *before], options.size.width)
    # A long question must not push what was wrong out of sight.
    yield from [*question, *before] if used <= options.size.height else [*before, *question]
    if len(together) > 1:
        yield from _openings(shown, together, options.size, used)
        yield from (GAP, heading(f"{trial_numbers(response).capitalize()} in full" if response else ""))
    if (trial or case.missing_variables) and not (options.unprompted and response):
        problems = trial.problems if trial else case.problems
        yield from (bullet(*look(trial.outcome if trial else case.outcome), problem) for problem in problems)
        if problems:
            yield GAP
    if not trial or not parts:
        return
    barred = case.not_admitted.reasons if case.not_admitted else ()
    notices = [*(f"Not admitted as evidence: {reason}" for reason in barred), *parts.notices]
    yield from notice_blocks(notices)
    judged = PlannedCase(case.case, case.review, case.name, ()).judged_paths
    artifacts = [artifact for artifact in trial.artifacts if artifact.path in judged]
    if contents := [*parts.contents, *([count(len(artifacts), "artifact")] if artifacts else [])]:
        yield Block(f"Below the answer: {', '.join(contents)}", "warn")
    if notices or contents:
        yield GAP
    name, width = response.id if response else "", options.size.width
    marks = volatile_marks(case)
    yield from answer_blocks(parts, name, width, marks, raw=options.raw, cues=not options.unprompted)
    yield from steps_blocks(parts, options.folds, width)
    for artifact in artifacts:
        yield from (GAP, *artifact_blocks(workspace, artifact, case))
    if response and old and (len(old.text) > width or parts.steps or parts.changes):
        yield from against(old, response, after_is_shown=True)
    if trial.met and not options.unprompted and not options.imported:
        yield GAP
        doubted = response and response.opposes(case.review.should) and not response.accepted(case.review)
        mark = ("·", "muted") if doubted else ("✓", "good")
        yield from (bullet(*mark, f"expected {met}", "muted") for met in trial.met)


def question_blocks(case: CaseScore, options: DrawOptions) -> Iterator[Block]:
    width = max([LABEL_WIDTH, *(cell_len(_label(name)) + 1 for name in case.review.context)])
    row = partial(field, width=width)
    if prompt := prompt_of(case.case):
        cut = len(prompt) > LONG_PROMPT  # A long prompt must not push the response out of sight.
        shown = f"{prompt[:LONG_PROMPT]}… (Checks has it all)" if cut else prompt.strip()
        yield row("Prompt", shown, "bold")
    else:
        yield row("Command", " ".join(case.case.command)[:LONG_PROMPT])
    if case.case.description:
        yield row("About", case.case.description)
    tags = one_line(tags_text(case.case.tags), LONG_PROMPT // 2)
    if should := case.corrected or case.review.should:
        yield row("Should", Text.assemble(should, (f"    {tags}" if tags else "", "muted")))
    elif tags:
        yield row("Tags", tags, "muted")
    if correction := case.correction:
        yield row("", f"It {correction.summary}.", "warn")
        for each in correction.records:
            yield row("", f"{each.reviewer} says {each.should}: {excerpt(each.note, 200)}", "warn")
    yield from _context_blocks(case.review.context, options.size, width, unfolded=options.folds.all)
    for number, point in enumerate(case.review.rubric, 1):
        yield row("" if number > 1 else "Rubric", f"{number}. {point}" if case.review.rubric[1:] else point)
    yield GAP


def _label(context_name: str) -> str:
    return one_line(spaced(context_name[:1].upper() + context_name[1:]), 16)


def _context_blocks(context: Mapping[str, str], size: Size, width: int, *, unfolded: bool) -> Iterator[Block]:
    """The texts share half of the pane, and longer ones are folded."""
    room = max(size.area // (2 * len(context) or 1), 2 * size.width)
    for name, text in context.items():
        if unfolded or len(text) + text.count("\n") * size.width // 2 <= room:
            yield field(_label(name), text.strip(), width=width)
        else:
            more = f" ▸ {count(len(text), 'character')}; z unfolds"
            shown = max(2 * size.width - 70, room // 2 - len(more), 20)
            opening = one_line(excerpt(text[:room], shown))
            yield replace(
                field(_label(name), Text.assemble(opening, (more, "warn")), width=width), action="unfold"
            )


def height_of(blocks: Sequence[Block], width: int) -> int:
    return sum(cell_len(line) // max(width - 9, 1) + 1 for b in blocks for line in b.plain.split("\n"))


def earlier_response(old: ResponseScore, parts: Parts | None, options: DrawOptions) -> Iterator[Block]:
    """The response that a recheck is held against, in full, under what people said of it."""
    yield from verdict_blocks(old.verdicts)
    if parts:
        yield from (GAP, *answer_blocks(parts, "", options.size.width, (), raw=options.raw, cues=True))
        yield from steps_blocks(parts, Folds(), options.size.width)


def _old_opening(old: ResponseScore, size: Size, responses: int) -> Iterator[Block]:
    """The same where there is no room beside the new responses: its start, and the last note."""
    rows = min(max(size.height // (responses + 4), 1), _MOST_OPENING_ROWS)
    yield field("Before", _opening(old, _cells(size, rows)), "muted")
    for record in sorted(old.verdicts, key=lambda record: bool(record.note))[-1:]:
        yield field("Note", excerpt(record.note or spaced(record.verdict or ""), _cells(size, 3)), "warn")
    if rows > 1:
        yield GAP


def _cells(size: Size, rows: int) -> int:
    """How much text fits in so many rows. Wrapping wastes some of each but the last."""
    return (size.width - 9) * rows - 6 * (rows - 1)


def _openings(shown: Shown, together: Sequence[ResponseScore], size: Size, used: int) -> Iterator[Block]:
    """A case's responses one under another, each cut so that all are in view if they can be."""
    room = (size.height - used) // len(together)
    apart = room > 3
    cells = _cells(size, min(max(room - apart, 1), _MOST_OPENING_ROWS))
    for number, response in enumerate(together):
        if apart and number:
            yield GAP
        here = shown.response is not None and response.id == shown.response.id
        mark = ("✗", "bad") if response.failed else " "
        name = (f"{'▸' if here else ' '} #{response.trials[0].trial}", "key" if here else "muted")
        pattern = cue_pattern(response.refusal.cues)
        yield Block(
            _opening(response, cells),
            label=cell(Text.assemble(name, " ", mark), 9),
            marks=[(pattern, "cue")] if pattern else (),
            name=response.id,
            action=f"choose('{response.id}')",
        )


def _opening(response: ResponseScore, cells: int) -> Text:
    """All that is left out of it is counted."""
    trial = response.trials[0]
    answer = answer_of(response.text)
    words = one_line(" ".join(answer.text.split())) or "(blank)"
    calls = len(trial.transcript.tool_calls) if trial.transcript else 0
    files = len(trial.changes.files) + trial.changes.unlisted if trial.changes else 0
    besides = {
        "cut off": trial.response is not None and trial.response.answer_cut,
        "reasoning": answer.reasoning,
        count(calls, "call"): calls,
        f"{count(files, 'file')} changed": files,
        count(len(trial.artifacts), "artifact"): trial.artifacts,
    }
    hidden = [name for name, there in besides.items() if there]
    aside = len(", ".join(hidden)) + 3 if hidden else 0
    if cell_len(words) + aside > cells:
        kept = set_cell_size(words, max(cells - aside - 16, 20)).rstrip()
        more = len(words[len(kept) :].split())
        hidden.insert(0, "long" if trial.response_text.blob else f"+{count(more, 'word')}")
        words = f"{kept}…"
    return Text.assemble(words, (f" [{', '.join(hidden)}]" if hidden else "", "warn"))


def running_trial(trial: Trial, most_lines: int) -> Iterator[Block]:
    yield heading(f"Trial {trial.number} is running")
    yield from live_steps(trial.steps_so_far()[-most_lines // 2 :])  # A step may take two lines.
    stdout = [] if trial.planned.review.transcript else [(trial.stdout, "")]
    for stream, style in (*stdout, (trial.stderr, "muted")):
        if text := stream.so_far().rstrip():
            yield Block("\n".join(text.split("\n")[-most_lines:]), style)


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
