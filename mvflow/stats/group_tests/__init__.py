"""The tests of whether groups differ."""
