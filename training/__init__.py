"""The recipe for the bundled networks and model. Run `python -m training --help`."""
