"""Plots and the HTML report. matplotlib is imported only once something is drawn."""
