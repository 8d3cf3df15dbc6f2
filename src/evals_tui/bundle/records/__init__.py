"""What a bundle stores: starts, trials and verdicts, and their ids."""
