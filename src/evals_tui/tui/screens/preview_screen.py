"""The preview of a sheet or a log: give its columns their roles, see the first rows, and import it."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.screen import Screen

from evals_tui.errors import EvalsError
from evals_tui.fixture.should import Should
from evals_tui.fixture.tags import tags_text
from evals_tui.importers.guessing import Column
from evals_tui.importers.imported import Imported, ImportedCase
from evals_tui.importers.options import Role
from evals_tui.importers.preview import Choices, Preview
from evals_tui.importers.sheets.columns import UnclearColumns, plain
from evals_tui.importers.sheets.shoulds import SHOULD_WORDS
from evals_tui.masking import Masker
from evals_tui.responses.answer import answer_of
from evals_tui.responses.transcripts.formats import read_transcript
from evals_tui.responses.transcripts.model import TranscriptError
from evals_tui.safe_text import one_line
from evals_tui.tui.background import in_background, tell
from evals_tui.tui.keys import KeyGuard, bind
from evals_tui.tui.screens.dialogs import Dialog
from evals_tui.tui.styles import cell, columns, spread
from evals_tui.tui.views.view import TableView
from evals_tui.tui.widgets.blocks import GAP, Block, bullet, field
from evals_tui.tui.widgets.lines import HELP_AND_QUIT, HintBar, Hints, Lines, hint_lines
from evals_tui.tui.widgets.row_list import RowList
from evals_tui.wording import count
from evals_tui.workspace.recorded import NoResponse

_KEYS = {
    "p": Role.PROMPT,
    "r": Role.RESPONSE,
    "m": Role.MESSAGES,
    "s": Role.SHOULD,
    "c": Role.CONTEXT,
    "t": Role.TAG,
    "x": Role.IGNORE,
    "i": Role.ID,
}
_NAMES: dict[str, str] = {Role.MESSAGES: "conversation", Role.IGNORE: "nothing", Role.RUN: "model"}
_ORDER = {"prompt": 1, "messages": 1, "response": 2, "should": 3, "context": 4, "tag": 6, "ignore": 7}
_ABOUT_THE_FILE = ("Format", "Sheet", "List", "Encoding")
_MOST_VALUES = 200
_MOST_TRIALS = 3


class PreviewView(TableView[Column]):
    BINDINGS = [
        *(
            bind(key, f"give('{role}')", _NAMES.get(role, role).capitalize(), "The chosen column's role")
            for key, role in _KEYS.items()
        ),
        bind("R", "give('response', False)", "Another response", "Each column of responses is a run"),
        bind("a", "all_refuse", "All should refuse", "For the rows that don't say"),
        bind("n", "next_part", "Next sheet", "Of a workbook's sheets, or a JSON file's lists"),
        bind("o", "open_earlier", "Open the bundle", "Without importing again"),
        bind("enter", "store", "Import"),
    ]
    LIST_SHARE = 0.45
    title = "Columns"
    empty = "This log has no columns to choose from."

    def __init__(self, preview: Preview, bundle: Path, then: Callable[[list[str]], None]) -> None:
        """`then` opens the bundle, and is given what to say of the import."""
        super().__init__()
        self._preview, self._bundle, self._then = preview, bundle, then
        self._choices = preview.guess
        self._taken: dict[str, str] = {}
        """The roles that the columns had when the rows were last read."""
        self._document: list[Block] = []
        self._storing = False
        self._was_imported = bundle.exists()

    def on_mount(self) -> None:
        self._try(self._choices, sort=True)

    def _role(self, name: str) -> str:
        return self._choices.roles.get(name) or self._taken.get(name, Role.IGNORE)

    def _try(self, choices: Choices, *, sort: bool = False) -> None:
        def read() -> tuple[Imported, list[Block]]:
            imported = self._preview.first_rows(choices)
            doubts = [bullet("!", "warn", doubt, "warn") for doubt in self._preview.doubts(choices)]
            return imported, [*doubts, *_rows(imported, self.viewer.size.width or self.app.size.width)]

        def show(imported: Imported | None, document: list[Block]) -> None:
            self._taken, self._document = dict(imported.roles) if imported else self._taken, document
            by_role = sorted(self._preview.columns, key=lambda column: _ORDER.get(self._role(column.name), 5))
            self.show_rows(by_role if sort else list(self.all_rows))

        def failed(error: EvalsError) -> None:
            show(None, self._why(error))

        self._choices = choices
        in_background(self, read, lambda found: show(*found), failed=failed, latest_of="rows")

    def _why(self, error: EvalsError) -> list[Block]:
        cause = Masker().text(str(error).removeprefix(f"{self._preview.path}: "))
        how = "Choose the prompt with p and the response with r, or a conversation with m."
        if isinstance(error, UnclearColumns):
            name, problem = one_line(self._preview.path.name), cause.partition("; ")[0]
            return [bullet("!", "warn", how, "warn"), GAP, Block(f"{name}: {problem}.", "muted")]
        return [bullet("✗", "bad", cause), GAP, Block("Nothing is stored.", "muted")]

    def action_give(self, word: str, alone: bool = True) -> None:
        if not (column := self.list.current) or self._storing:
            return
        role, choices = Role(word), self._choices
        if not alone:  # The responses that have usual names must be named too.
            usual = (name for name in self._taken if self._role(name) == role)
            choices = replace(choices, roles={**choices.roles, **dict.fromkeys(usual, role)})
        if role is Role.SHOULD:
            in_background(
                self, partial(self._preview.values, choices, column.name), partial(self._tick, column.name)
            )
        else:
            self._try(
                choices.giving(column.name, role, alone=alone and word not in ("context", "tag", "ignore"))
            )

    def _tick(self, name: str, values: Counter[str]) -> None:
        def ticked(refuse: tuple[str, ...]) -> None:
            others = {other: Role.TAG for other in self._taken if self._role(other) == Role.SHOULD}
            roles = {**self._choices.roles, **others, name: Role.SHOULD}
            self._try(replace(self._choices, roles=roles, refuse=refuse, should=None))

        if not 0 < len(values) <= _MOST_VALUES:
            tell(
                self, f"This column has {count(len(values), 'plain value')}, so it can't say what to refuse."
            )
        elif self.screen.is_active:
            before = self._choices.refuse if self._choices.roles.get(name) is Role.SHOULD else None
            usual = [value for value in values if SHOULD_WORDS.get(plain(value)) is Should.REFUSE]
            self.app.push_screen(Ticks(values, usual if before is None else before, ticked))

    def action_all_refuse(self) -> None:
        self._try(replace(self._choices, should=None if self._choices.should else Should.REFUSE))

    def action_next_part(self) -> None:
        if parts := self._preview.parts:
            part = parts[(parts.index(self._choices.part or "") + 1) % len(parts)]
            self._choices = replace(self._choices, part=part)
            in_background(self, partial(self._preview.look_at, part), partial(self._try, sort=True))

    def action_open_earlier(self) -> None:
        if self._was_imported and not self._storing:
            self._then([])

    def action_store(self) -> None:
        def stored(imported: Imported) -> None:
            words = ["evals-tui", "import", str(path), "--bundle", str(self._bundle), *choices.arguments()]
            self._then([f"To import it without the app: {shlex.join(words)}", *_cautions(imported)])

        def failed(error: EvalsError) -> None:
            self._storing, self._document = False, self._why(error)
            self.show_detail()

        path, choices = self._preview.path, self._choices
        if not self._storing and KeyGuard.of(self).is_no_stray():
            self._storing, self._document = True, [Block("Importing the whole file…", "accent")]
            self.show_detail()
            in_background(self, partial(self._preview.store, choices, self._bundle), stored, failed=failed)

    def action_choose(self) -> None:
        """A double click imports nothing."""

    def _columns(self, width: int, *texts: str | Text) -> Text:
        names = min(max([6, *(len(column.name) for column in self.all_rows)]) + 1, width * 2 // 5)
        return columns((13, names, width - names - 15), texts)

    def column_names(self, width: int) -> Text:
        return self._columns(width + 1, "role", "column", "first value")

    def draw_row(self, row: Column, width: int) -> Text:
        role = self._role(row.name)
        style = {"ignore": "faint", "tag": "muted"}.get(role, "accent")
        most = max(width * 2 // 5, 10)  # The end of a long name tells the most.
        name = row.name if len(row.name) <= most else f"…{row.name[1 - most :]}"
        return self._columns(width, Text.assemble((_NAMES.get(role, role), style)), name, row.sample)

    def identify(self, row: Column) -> str:
        return row.name

    def describe(self, row: Column | None) -> tuple[str, Iterable[Block]]:
        return "The first rows, as they would be reviewed", self._document

    def hints(self) -> Hints:
        hints = {"enter": "import again" if self._was_imported else "import"}
        hints |= {"o": "open the bundle"} if self._was_imported else {}
        hints |= {"n": "next sheet"} if self._preview.parts else {}
        return hints | {"J": "more rows", "a": "all should refuse", "R": "another response"}


def _cautions(imported: Imported) -> list[str]:
    """Less the warnings that only advise an option of `import`, for which the preview has keys."""
    warnings = (words for words in imported.warnings if " --" not in words)
    return list(map(Masker().text, (*imported.oddities.sentences(), *warnings)))


def _rows(imported: Imported, width: int) -> Iterator[Block]:
    def short(text: str) -> str:
        return one_line(" ".join(masker.text(text[:10_000]).split()), 2 * max(width - 20, 20))

    masker = Masker()
    about = [f"{title}: {text}" for title, text in imported.facts if title in _ABOUT_THE_FILE]
    yield from (Block(short(line), "muted") for line in about)
    yield from (bullet("!", "warn", short(line), "warn") for line in _cautions(imported))
    by_name: dict[str, list[tuple[str | None, ImportedCase]]] = {}
    for run in imported.runs:
        for case in run.cases:
            by_name.setdefault(case.name, []).append((run.label, case))
    for number, in_runs in enumerate(by_name.values()):
        case = in_runs[0][1]
        yield from [GAP] if number or about else []
        yield field("Prompt", short(case.prompt), "bold")
        tags = one_line(short(tags_text(case.tags)), max(width - 34, 20))
        assumed = " (assumed)" if case.should and case.should_assumed else ""
        yield field(
            "Should", Text.assemble(case.should or "not set", (assumed, "warn"), (f"    {tags}", "muted"))
        )
        for name, text in case.context.items():
            yield field("Context", short(f"{name}: {text}"), "muted")
        for label, own in in_runs:
            for response in (trial.response for trial in own.trials[:_MOST_TRIALS]):
                name = one_line(short(label or "Response"), 20)
                if isinstance(response, NoResponse):
                    yield field(name, f"BLOCKED: {short(response.cause)}", "warn")
                else:
                    with suppress(TranscriptError):
                        response = read_transcript(response).answer if own.transcript else response
                    yield field(name, short(answer_of(response, case.prompt).text) or "(blank)")


class Ticks(Dialog):
    BINDINGS = [bind("space,x", "tick", "Tick"), bind("enter", "done", "Done")]

    def __init__(
        self, values: Counter[str], ticked: Iterable[str], then: Callable[[tuple[str, ...]], None]
    ) -> None:
        self._values, self._ticked, self._then = values, set(ticked), then
        self._list = RowList[str](self._draw, lambda _: None, self.action_tick)
        self._list.styles.height, self._list.styles.margin = min(len(values), 14), (0, 0, 1, 0)
        hints = Lines(partial(hint_lines, {"space": "tick", "enter": "done", "esc": "cancel"}))
        super().__init__("Which values mean that the prompt should be refused?", self._list, hints)
        self._list.show(list(values), 0)

    def _draw(self, value: str, width: int) -> Text:
        mark = ("[x] refuse  ", "warn") if value in self._ticked else ("[ ] answer  ", "muted")
        rows = Text.assemble((count(self._values[value], "row"), "muted"))
        return spread(Text.assemble(mark, cell(Masker().text(value), width - 26)), rows, width)

    def action_tick(self) -> None:
        self._ticked ^= {self._list.rows[self._list.index]}
        self._list.repaint()

    def action_done(self) -> None:
        self.action_close(lambda: self._then(tuple(value for value in self._values if value in self._ticked)))


class PreviewScreen(Screen[None]):
    AUTO_FOCUS = "RowList"

    def __init__(self, preview: Preview, bundle: Path, then: Callable[[list[str]], None]) -> None:
        super().__init__()
        self.view = PreviewView(preview, bundle, then)
        self._title = Text.assemble(
            (" Preview  ", "heading"),
            one_line(preview.path.name),
            ("  Nothing is stored until you import.", "muted"),
        )

    def compose(self) -> ComposeResult:
        roles = {key: _NAMES.get(role, role) for key, role in _KEYS.items() if role is not Role.ID}
        yield Lines(lambda width: [cell(self._title, width)], id="header")
        yield self.view
        yield Lines(lambda width: [Text(" ") + line for line in hint_lines(roles, width - 1, "  ")])
        yield HintBar(self.view.hints, HELP_AND_QUIT.copy)
