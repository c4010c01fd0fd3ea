"""The boosting loop, and a file for each variant with its record and its public function."""
