"""Schedules, tiles and reducers: the one way to visit pairs of rows. Nothing here knows a device."""
