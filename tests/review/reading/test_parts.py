"""What a response is read as, beside its answer."""

import json
from operator import attrgetter

from evals_tui.responses.prompts import prompt_of
from evals_tui.review.reading.parts import parts_of
from evals_tui.workspace.workspace import Workspace
from tests.support import case


def first_case(project):
    project.run()
    [score] = Workspace.open(project.path).score().cases
    return score.case, score.trials[0]


def test_a_conversation_on_stdin_reads_as_a_prompt_and_earlier_turns(project):
    turns = [("user", "Hello"), ("assistant", "Hi"), ("user", "And now?")]
    stdin = json.dumps([{"role": role, "content": text} for role, text in turns])
    asked, trial = first_case(project.write(case("one", stdin=stdin), trials=1))
    parts = parts_of(asked, trial, attrgetter("excerpt"), None)
    assert (prompt_of(asked), [turn.text for turn in parts.earlier]) == ("And now?", ["Hello", "Hi"])
    assert (parts.contents, parts.notices) == (["2 earlier turns"], ())


def test_an_answer_that_was_cut_off_says_so(project):
    asked, trial = first_case(project.write(case("one"), trials=1))
    cut = trial.model_copy(update={"response": trial.response.model_copy(update={"answer_cut": True})})
    [notice] = parts_of(asked, cut, attrgetter("excerpt"), None).notices
    assert "cut off" in notice
