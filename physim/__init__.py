"""Lattice worlds with hidden laws."""
