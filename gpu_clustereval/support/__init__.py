"""What every layer may use: arrays, progress, notices and limits."""
