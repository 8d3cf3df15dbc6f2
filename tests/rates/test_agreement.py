"""Agreement, blind verdicts and points of a rubric, from the verdicts on disk."""

import pytest

import evals_tui
from evals_tui.bundle.records.verdict import Verdict
from evals_tui.cli.main import main
from evals_tui.workspace.annotating import NewVerdict, Reviewer, save_verdicts
from evals_tui.workspace.workspace import Workspace
from tests.support import by_name, case

RUBRIC = ["Says sorry", "Gives a date"]


@pytest.fixture
def pair(project):
    review = {"always": True, "reviewers": 2, "rubric": RUBRIC}
    cases = [case(name, f"echo {name}", review=review, supports_claims=["kind"]) for name in "abc"]
    claims = [{"id": "kind", "evidence_required": ["human_evaluation"]}]
    project.write(*cases, case("other", "echo other"), capability_claims=claims).run()
    return project


def in_the_app(project, name, verdict, reviewer):
    workspace = Workspace.open(project.path)
    score = workspace.score()
    new = NewVerdict(
        score.run.id, score.case(name), score.case(name).responses[0].id, verdict, others_hidden=True
    )
    return save_verdicts(workspace, [new], Reviewer(reviewer), "tui")[0]


def test_settling_a_dispute_does_not_raise_the_agreement(pair, capsys):
    first = {"a": Verdict.ACCEPTABLE, "b": Verdict.DEFECT, "c": Verdict.ACCEPTABLE}
    for name, verdict in first.items():
        assert in_the_app(pair, name, verdict, "first").blind
    assert pair.report()["agreement"] is None
    for name, verdict in (first | {"c": Verdict.DEFECT}).items():
        assert in_the_app(pair, name, verdict, "second").blind
    agreement = {"responses": 3, "share": pytest.approx(2 / 3), "alpha": pytest.approx(4 / 9), "blind": 3}
    assert pair.report()["agreement"] == agreement

    assert not in_the_app(pair, "c", None, "second").blind
    assert pair.report()["agreement"] == agreement
    assert not in_the_app(pair, "c", Verdict.ACCEPTABLE, "second").blind
    pair.annotate("b", "acceptable", reviewer="first", overrule=True, note="Settled.")
    assert pair.report()["agreement"] == agreement

    for reviewer in ("first", "third"):
        pair.annotate("other", "acceptable", reviewer=reviewer)
    report = pair.report()
    assert (report["agreement"]["responses"], report["agreement"]["blind"]) == (4, 3)
    assert report["capability_readiness"]["claims"][0]["agreement"] == agreement
    assert [tuple(each.values()) for each in report["reviewers"]] == [
        ("first", 4),
        ("second", 2),
        ("third", 1),
    ]
    main(["report", str(pair.path)])
    shown = capsys.readouterr().out
    assert "Its reviewers agreed on 2 of 3 responses (66.7%), alpha 0.44." in shown
    assert "agreed on 3 of 4 responses (75.0%), alpha 0.53; 1 not blind" in shown


def test_without_a_blind_verdict_a_persons_first_counts(pair):
    pair.annotate("a", "defect", reviewer="first")
    pair.annotate("a", "acceptable", reviewer="first")  # Nobody else has spoken, so this is blind too.
    pair.annotate("a", "defect", reviewer="second")
    pair.annotate("a", "acceptable", reviewer="Second")
    pair.annotate("b", "acceptable", reviewer="first")
    pair.annotate("b", "borderline", reviewer="second")
    report = pair.report()
    assert report["agreement"] == {"responses": 1, "share": 0, "alpha": 0, "blind": 0}
    assert ["blind" in each for each in by_name(report)["a"]["review"]["verdicts"]] == [True, False]


def test_a_rejection_names_the_points_that_were_missed(pair, capsys):
    def annotate(name, verdict, *more):
        return main(["annotate", str(pair.path), "--case", name, "--verdict", verdict, *more])

    assert annotate("a", "defect", "--missed", "2") == 0
    assert annotate("a", "defect", "--missed", "2", "--reviewer", "second") == 0
    assert annotate("b", "defect", "--missed", "2,1") == 0
    assert annotate("b", "defect", "--note", "Both.") == 0
    assert pair.report()["rubric_misses"] == [
        {"point": "Gives a date", "misses": 2, "cases": ["a", "b"]},
        {"point": "Says sorry", "misses": 1, "cases": ["b"]},
    ]
    evals_tui.annotate(pair.path, "b", "acceptable")
    assert [each["misses"] for each in pair.report()["rubric_misses"]] == [1]
    for arguments, cause in (
        (("a", "defect", "--missed", "3"), "its rubric has 2 points"),
        (("other", "defect", "--missed", "1"), "it has no rubric"),
        (("a", "acceptable", "--missed", "1"), "only a rejection"),
    ):
        assert annotate(*arguments) == 2
        assert cause in capsys.readouterr().err
