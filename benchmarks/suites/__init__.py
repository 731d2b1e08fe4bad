"""Each package here is a suite: it has a list of `Case`s named `CASES`."""
