"""From runs to frozen figures. Figures about the text read `run.data.pairs`, which may load or download it."""
