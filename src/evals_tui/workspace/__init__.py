"""One fixture with its bundle: run, annotate, report. The app and the command line both work through it."""
