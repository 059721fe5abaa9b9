"""`sheaf-sweep check`, which tries sheaf's promises on a storage. The nightly shares `promises` and `layouts`."""
