"""Checking code as it is: loading it, finding how to call it, and looking inside it."""
