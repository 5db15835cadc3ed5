"""What can become of a voxel. It is apart so that reading results needs no compiler."""

OUTCOMES = ("fitted", "no_signal", "saturated", "over_limit", "no_fit")
