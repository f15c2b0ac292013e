"""The built-in environments. They use only what any plug-in may use."""
