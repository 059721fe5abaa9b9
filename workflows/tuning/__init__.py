"""`sheaf-sweep tune`: finds a storage's settings within a budget, and proves them against the defaults."""
