// For a library that matters only for how it is linked.
