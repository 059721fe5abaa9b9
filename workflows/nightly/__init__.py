"""The nightly checks: what they run and how it is judged. reframe/ hands them to ReFrame."""
