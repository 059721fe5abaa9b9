"""The steps around the measuring: a first site file, the plan as text, the report, and cleaning up."""
