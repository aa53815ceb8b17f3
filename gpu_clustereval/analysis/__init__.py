"""What calls the interface many times: sweeps, scorers, and the checks of whether clusters are real."""
