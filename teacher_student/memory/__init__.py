"""What lets a network remember within an episode."""
