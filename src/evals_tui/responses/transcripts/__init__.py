"""What an agent said and did: one model, and one reader for each format that agents print."""
