"""From decisions to findings: intervals, diagnosis, seeds, comparison and gates."""
