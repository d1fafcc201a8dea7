"""From the items' values to estimates, intervals and paired tests."""
