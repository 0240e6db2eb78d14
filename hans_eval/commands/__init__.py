"""A folder for each command, with its public function, its logic and its report."""
