"""Labelings from columns and from other files, in the order of the data's rows."""
