"""What the bench shows: the stored response, a try's answers, an explanation, and the table of a choice."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from rich.console import Console
from rich.text import Text

from evals_tui.bench.calls import Call
from evals_tui.bench.choosing import GUESSES, HEADINGS, CaseSet, Choice
from evals_tui.bench.desk import Desk, Step
from evals_tui.bench.drafts import Candidate
from evals_tui.bench.explaining import Explanation
from evals_tui.bench.looks import Looks
from evals_tui.review.reading.parts import parts_of
from evals_tui.review.targets import Shown
from evals_tui.safe_text import one_line, visible
from evals_tui.tui.documents.response import Folds, answer_blocks, live_steps, notice_blocks, steps_blocks
from evals_tui.tui.styles import cell, spinner, stated
from evals_tui.tui.widgets.blocks import GAP, Block, bullet, heading
from evals_tui.wording import count, excerpt

_MOST_SHARING = 50
_LONGEST_IN_A_COLUMN = 500


def stored_blocks(shown: Shown, width: int) -> Iterator[Block]:
    if not (trial := shown.trial) or not shown.response:
        yield Block("This run has no response of the case.", "muted")
        return
    parts = parts_of(shown.case.case, trial, lambda output: output.excerpt, None)
    yield from answer_blocks(parts, "", width, (), raw=False, cues=True)
    for record in shown.response.verdicts:
        note = (f"  {visible(record.note)}", "muted")
        yield from (GAP, Block(Text.assemble(stated(record.verdict or ""), note)))


def warning_blocks(step: Step, desk: Desk) -> Iterator[Block]:
    if step.error or step.stopped:
        why = step.error or f"Stopped after {count(step.made, 'call')}."
        yield from (bullet("!", "warn", why, "warn"), GAP)
    for name in desk.outdated(step):
        yield bullet("!", "warn", f"{name} has been edited since this was asked.", "warn")


def _mark(call: Call, looks: Looks, step: Step) -> tuple[str, str]:
    """How a call stands, in a few words, and their style."""
    if not call.ended:
        return (
            f"{spinner()} asking" if call.running else "· waiting" if step.running else "· not asked",
            "muted",
        )
    if call.fault:
        return "⊘ no answer", "warn"
    if why := looks.why_wrong(call):
        return f"✗ {one_line(why, 200)}", "bad"
    return ("✓ looks fine", "good") if looks.wrong(call) is False else ("? only you can tell", "warn")


def try_blocks(step: Step, looks: Looks, width: int) -> Iterator[Block]:
    yield from (Block(excerpt(step.calls[0].prompt), "muted"), GAP)
    for call in step.calls:
        yield Block(*_mark(call, looks, step), label=Text.assemble((f"#{call.number} ", "muted")))
        if trial := call.trial:
            parts = call.parts(trial)
            parts = parts if call is step.calls[-1] else replace(parts, earlier=())
            yield from notice_blocks(parts.notices)
            yield from answer_blocks(parts, "", width, (), raw=False, cues=True)
            yield from steps_blocks(parts, Folds(), width)
        elif call.ended and not step.error:
            yield Block(call.fault, "warn")
        elif (running := call.running) and call.saw_draft() and not call.candidate.subject:
            yield from live_steps(running.steps_so_far())
            yield Block("" if running.planned.review.transcript else running.stdout.so_far(), "muted")
        yield GAP


def explanation_blocks(explanation: Explanation, cause: Sequence[str]) -> Iterator[Block]:
    """What is ruled out is faint. `cause` has the cases of the cause that the bench was opened on."""
    style = "cue" if explanation.found else "bold"
    text = Text.assemble(*((visible(part), style if on else "faint") for part, on in explanation.marked()))
    text.rstrip()
    said = [Block(explanation.sentence, "" if explanation.found else "warn")] if explanation.ending else []
    yield from (*said, *[GAP] * len(said), Block(text)) if explanation.subject else (Block(text), GAP, *said)
    if sharing := sorted(explanation.shared_with, key=lambda each: each[0] not in cause):
        inside = f" ({sum(name in cause for name, _ in sharing):,} in this cause)" if cause[1:] else ""
        cases = count(len(sharing), "other case has", "other cases have")
        yield from (GAP, heading(f"{cases} it too{inside}"))
        yield from (bullet("·", "muted", excerpt(prompt)) for _, prompt in sharing[:_MOST_SHARING])


def table_blocks(choice: Choice, row: str, column: CaseSet, width: int) -> Iterator[Block]:
    """`row` is the name of the chosen candidate."""
    room = min(max(len(each.name) for each in choice.candidates) + 4, 18)
    size = min((width - room) // len(HEADINGS), 30)
    whole = all(len(text) + 3 <= size for text in HEADINGS.values())
    for part in [None] if whole else [0, 1]:
        texts = ((kind, text if part is None else text.split(", ")[part]) for kind, text in HEADINGS.items())
        names = (cell(f" {text}", size, "bold" if kind is column else "muted") for kind, text in texts)
        yield Block(Text.assemble(" " * room, *names))
    for candidate in choice.candidates:
        line = cell(candidate.name, room, "key" if candidate.name == row else "")
        for kind in CaseSet:
            found = choice.cell(candidate, kind)
            words = f" {found}" if found.of else "  …" if choice.sets[kind] else "  none"
            shown = cell(words, size - 1, "bad" if found.worse else "")
            shown.stylize("cursor" if (candidate.name, kind) == (row, column) else "")
            line += shown + Text(" ")
        yield Block(line)
    yield from (Block(note, "muted") for note in (*choice.notes(), GUESSES))


def cell_blocks(
    step: Step, looks: Looks, row: str, column: CaseSet, console: Console, width: int
) -> Iterator[Block]:
    """A set's prompts with the answers side by side. Those that look wrong in the chosen row come first."""
    choice = step.choice
    assert choice
    chosen = next((each for each in choice.candidates if each.name == row), choice.candidates[0])
    beside = [each for each in choice.candidates if each is not chosen][: max(width // 24 - 1, 1)]
    shown = [each for each in choice.candidates if each is chosen or each in beside]
    room = (width - 2) // len(shown) - 2

    def answer(candidate: Candidate, name: str) -> Sequence[Text]:
        call = max(choice.grid[candidate, name], key=lambda call: (bool(looks.wrong(call)), bool(call.trial)))
        mark = _mark(call, looks, step)
        words = call.parts(call.trial).answer if call.trial else call.fault
        lines = Text(visible(excerpt(words, _LONGEST_IN_A_COLUMN))).wrap(console, room - 1) if words else ()
        return [Text.assemble((one_line(candidate.name, 16), "muted"), " ", mark), *lines]

    for name in sorted(choice.sets[column], key=lambda name: not choice.wrong(chosen, name)):
        yield from (GAP, Block(excerpt(choice.grid[chosen, name][0].prompt or name), "bold"))
        for line in zip_longest(*(answer(each, name) for each in shown), fillvalue=Text()):
            yield Block(Text.assemble(*(Text.assemble(("│ ", "faint"), cell(part, room)) for part in line)))
