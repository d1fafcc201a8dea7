"""What the engines that hold weights share."""
