"""The command line. It parses arguments and prints; no rule is decided here."""
