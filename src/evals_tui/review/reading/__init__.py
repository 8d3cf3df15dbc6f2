"""How a response reads: its parts, their order and what is folded. The app and the pages draw the same."""
