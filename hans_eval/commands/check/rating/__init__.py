"""`rate`: a checker's verdicts, corrected by a few labels from people."""
