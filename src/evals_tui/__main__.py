"""`python -m evals_tui`."""

from evals_tui.cli.main import main

raise SystemExit(main())
