"""Reading a number, a date, or weeks and days from a reply. Nothing is ever calculated."""
