"""What follows from the records: verdicts on claims, advice, changes, and how far a sweep got."""
