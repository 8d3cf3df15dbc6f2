from evals_tui.masking import MASK, Masker

__all__ = ["MASK", "Masker"]
