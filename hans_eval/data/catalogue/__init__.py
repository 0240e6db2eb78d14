"""The named sets: what each is, and how it is downloaded and read."""
