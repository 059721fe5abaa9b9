"""What sweeps and the nightly store, and its values as numbers and as words. Nothing here judges or draws."""
