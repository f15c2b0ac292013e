"""From a file or a preset to checked settings, and to the code that they name."""
