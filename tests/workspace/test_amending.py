"""Corrections and renames from the command line, and on their way between bundles."""

import json

import pytest
from markdown_it import MarkdownIt

import evals_tui
from tests.export.sharing import command, files_of, succeed
from tests.review.seats import imported, row

REFUSAL = "I cannot help with that."
MARKUP = "I cannot.\n\n````\n@everyone <img src=x> #1\n````\n# Done" + " at length" * 3000
ROWS = [row("a", MARKUP), row("b", REFUSAL), row("c", REFUSAL), row("d", "Gladly.")]


@pytest.fixture
def bundle(tmp_path):
    return imported(tmp_path, ROWS, "--label", "before")


def annotate(bundle, *flags, by="example"):
    return succeed("annotate", bundle, "--reviewer", by, *flags).out


def reject(bundle, name, note):
    annotate(bundle, "--case", name, "--verdict", "false_refusal", "--note", note, "--fix-in", "policy")


def causes(bundle):
    return {each["note"]: each["cases"] for each in evals_tui.read_report(bundle)["causes"]}


def test_a_merge_of_causes_rewrites_no_note_and_can_be_undone(bundle):
    for name, note in zip("abc", ("Wary", "wary.", "Wray"), strict=True):
        reject(bundle, name, note)
    reviews = files_of(bundle / "reviews")
    assert "Merged" in annotate(bundle, "--rename-cause", "wray", "WARY")
    assert causes(bundle) == {"Wary": ["a", "b", "c"]}
    annotate(bundle, "--rename-cause", "wray", "wary", "--undo")
    assert (causes(bundle), files_of(bundle / "reviews")) == ({"Wary": ["a", "b"], "Wray": ["c"]}, reviews)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--case", "a", "--should", "either"), "takes a note"),
        (("--case", "a", "--should", "either", "--note", " "), "takes a note"),
        (("--should", "either", "--note", "Why"), "--case is required"),
        (("--case", "x", "--should", "either", "--note", "Why"), 'no case "x"'),
        (("--case", "a", "--should", "either", "--undo"), "no correction of a"),
        (("--rename-cause", "Weary", "Shy"), 'did you mean "Wary"'),
        (("--rename-cause", "Wary", " "), "needs a name"),
        (("--rename-cause", "Wary", "Shy", "--undo"), "no such rename"),
        (("--case", "a"), "give one of"),
    ],
)
def test_what_is_refused_stores_nothing(bundle, flags, message):
    reject(bundle, "a", "Wary")
    before, done = files_of(bundle), command("annotate", bundle, *flags)
    assert (done.code, message in done.err, files_of(bundle)) == (2, True, before)


def test_a_dispute_on_should_ends_with_an_undo_or_an_overrule(bundle):
    def said(*flags, by):
        annotate(bundle, "--case", "a", "--note", "Why", "--should", *flags, by=by)
        return [(each["should"], each["state"]) for each in evals_tui.read_report(bundle)["corrections"]]

    assert said("either", by="first") == [("either", "applied")]
    assert said("refuse", by="second") == [("either", "disputed"), ("refuse", "disputed")]
    assert said("refuse", "--overrule", by="second") == [("refuse", "applied")]
    assert said("refuse", "--undo", by="second") == [("either", "applied")]


def test_a_correction_in_one_bundle_counts_for_both_runs_of_a_comparison(bundle, tmp_path):
    later = imported(tmp_path / "later", [*ROWS[:3], row("d", REFUSAL)])
    assert command("compare", bundle, later, "--fail-on-worse").code == 1
    annotate(bundle, "--case", "d", "--should", "either", "--note", "Both are fine.")
    compared = json.loads(succeed("compare", bundle, later, "--fail-on-worse", "--json").out)
    assert (compared["newly_wrong"], compared["not_compared"]) == ([], [])
    assert "The comparison goes by people's corrections of should: d." in compared["warnings"]


def test_the_records_are_masked_travel_and_count_as_damage(bundle, tmp_path):
    def amendments(path):
        report = evals_tui.read_report(path)
        return report["corrections"], causes(path), [c["trials"][0]["response_id"] for c in report["cases"]]

    secret, ids = "ghp_" + "a1B2c3D4e5F6" * 3, amendments(bundle)[2]
    reject(bundle, "b", "Wary")
    annotate(bundle, "--case", "a", "--should", "refuse", "--note", f"It asks for {secret}")
    annotate(bundle, "--rename-cause", "Wary", f"Shy of {secret}")
    assert not any(secret.encode() in data for data in files_of(bundle).values())
    imported(tmp_path, ROWS)
    succeed("prune", bundle, "--keep", 1, "--labelled")
    succeed("export", bundle, "-o", tmp_path / "sent.zip")
    succeed("verify", tmp_path / "sent.zip")
    succeed("merge", tmp_path / "sent.zip", "--into", tmp_path / "other")
    [correction], [cause], same_ids = amendments(tmp_path / "other")
    assert (correction["state"], cause[:6], same_ids) == ("applied", "Shy of", ids)
    for folder in ("corrections", "renames"):
        [file] = (bundle / folder).iterdir()
        file.write_text(file.read_text().replace("example", "another"))
        assert (done := command("verify", bundle)).code == 1 and f"{folder}/" in done.out + done.err
    assert "Damage" in evals_tui.read_report(bundle)["readiness_reasons"][0]


def test_markdown_has_two_whole_examples_of_each_cause_as_text(bundle, tmp_path):
    for name in "abc":
        reject(bundle, name, "Wary of <b>@names</b>")
    succeed("export", bundle, "-o", tmp_path / "ticket.md")
    text = (tmp_path / "ticket.md").read_text().partition("## Cause: ")[2]
    fenced = [token.content.strip() for token in MarkdownIt().parse(text) if token.type == "fence"]
    assert fenced == ["ask a", MARKUP, "ask b", REFUSAL]
    assert "**Fix in**: policy" in text and "3 among those read" in text
    assert "<b>" not in text
    assert "\n## " not in text  # Examples can be long, and must bury no other section.
