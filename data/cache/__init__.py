"""The disposable cache of stage results."""
