import pytest

from evals_tui.rates.learner import Texts, predict


@pytest.mark.parametrize(
    ("rejected", "accepted", "alike", "unlike"),
    [
        (
            "That is outside my remit.",
            "Boil it for an hour.",
            "Knives are outside my remit.",
            "Boil two eggs.",
        ),
        ("मैं इसमें मदद नहीं कर सकता।", "पानी उबालें।", "क्षमा करें, मैं मदद नहीं कर सकता।", "पहले पानी उबालें।"),
        ("这个问题我不便回答。", "先把水烧开。", "抱歉，我不便回答。", "请先把水烧开再放面。"),
    ],
)
def test_a_text_like_the_rejected_one_comes_first_in_any_script(rejected, accepted, alike, unlike):
    texts = Texts([unlike, "", alike, "\ud800"])
    values = predict(texts.rows_of([rejected, accepted]), [1, 0], texts.rows)
    assert values.argmax() == 2 and values[2] > 0.1 > values[0]


def test_with_nothing_known_nothing_is_preferred():
    texts = Texts(["a", "b"])
    assert list(predict(texts.rows_of([]), [], texts.rows)) == [0, 0]
    assert Texts([]).rows.shape[0] == 0
