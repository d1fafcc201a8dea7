"""Testing a judge on answers whose verdict is known."""
