import pytest

from evals_tui.rates.agreement import nominal_alpha


def units(*observers):
    return [[value for value in unit if value != "."] for unit in zip(*observers, strict=True)]


def test_it_gives_the_figures_that_krippendorff_published():
    assert nominal_alpha(units("0100000010", "1110010000")) == pytest.approx(0.095, abs=0.0005)
    four = units("123321412...", "1233224125.3", ".3332342251.", "12332441251.")
    assert nominal_alpha(four) == pytest.approx(0.743, abs=0.0005)


def test_one_value_alone_shows_no_agreement():
    assert nominal_alpha(units("000", "000")) is None
    assert nominal_alpha(units("01", "01")) == 1
