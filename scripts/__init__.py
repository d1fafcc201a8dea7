"""What sets up and maintains a checkout. It is not installed."""
