"""The few expensive quantities that every index is made from, written once for both backends."""
