"""Run folders: writing them during training, and opening them afterwards."""
