"""The parts of bench/sweep."""
