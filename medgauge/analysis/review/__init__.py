"""A person's verdicts on a sample of the rows that a judge marked."""
