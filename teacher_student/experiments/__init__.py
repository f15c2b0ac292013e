"""Many runs at once: sweeps, comparisons, and the experiments of the thesis."""
