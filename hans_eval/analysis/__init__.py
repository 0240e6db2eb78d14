"""Pure functions from runs to frozen figures."""
