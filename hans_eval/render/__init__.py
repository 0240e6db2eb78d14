"""Figures become a format-neutral `Document`, and a document becomes text, Markdown, LaTeX or HTML."""
