"""Checks and encodes what the user passes, once.

Later layers see only *members*: the rows that are not noise, numbered from 0 in the user's order.
"""
