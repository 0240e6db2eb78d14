"""An answer's claims, the evidence for each, and what their words say against them. This layer runs no model."""
