"""From runs to figures: the table of measures, with intervals, tests and gates."""
