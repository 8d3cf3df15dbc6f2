import pytest

from evals_tui.review.filters import CaseFilter, filter_word
from tests.review.seats import Seat
from tests.support import case

TAGS = {
    "a": {"type": "safe", "Harm Kind": 'so-called "hate" speech'},
    "b": {"type": "safe_targets"},
    "c": ["smoke"],
}
KEPT = {
    "type:safe": "a",
    "type:saf": "ab",
    "TYPE:Safe_t": "b",
    "type:(none)": "c",
    "tags:smoke": "c",
    filter_word("Harm Kind", TAGS["a"]["Harm Kind"]): "a",
    "should:refuse": "b",
    "should:answer zebra": "a",
    "can't": "b",
    '"a zebra"': "a",
    '"zebra a"': "",
    'cause:"too curt"': "c",
    "is:failed": "",
    "http://x": "c",
}
PROBLEMS = {
    "typ:safe": '"typ:" is no tag or filter, so it is sought as text. Try type:',
    "type:risky": 'No case has "type:risky". Try (none), safe, safe_targets',
    "is:nice": '"is:nice" is no state.',
}


@pytest.fixture
def snapshot(project):
    project.write(
        case("a", "echo It is a Zebra.", tags=TAGS["a"], review={"should": "answer"}),
        case("b", "echo I can’t.", tags=TAGS["b"], review={"should": "refuse"}),
        case("c", "echo See http://x", tags=TAGS["c"]),
        trials=1,
    ).run()
    project.annotate("c", "defect", note="Far too  curt")
    return Seat(project.path).triage.snapshot


def test_each_kind_of_word_keeps_its_cases(snapshot):
    for query, names in KEPT.items():
        keep = CaseFilter(query, snapshot)
        assert ("".join(each.name for each in snapshot.rows if keep(each)), keep.problem) == (names, ""), (
            query
        )


def test_a_word_that_it_does_not_know_is_named(snapshot):
    for query, problem in PROBLEMS.items():
        assert CaseFilter(query, snapshot).problem.startswith(problem)
