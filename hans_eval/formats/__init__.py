"""A `Result` describes itself as a `Document`, and that becomes text, Markdown, LaTeX or HTML."""
