"""What the user asks for: settings and prompt files."""
