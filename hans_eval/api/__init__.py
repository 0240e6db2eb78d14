"""One module for each job, with its public function and its result class."""
