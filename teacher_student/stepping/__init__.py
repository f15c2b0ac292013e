"""Running environments: on several cores, checked, and from their own values to views."""
