"""What canonical correlation analysis computes and tests."""
