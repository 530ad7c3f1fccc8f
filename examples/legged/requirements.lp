# a0 and a3 drive the back and the front thigh, before they are clipped to -1..1.
# No state has a range here, so this is decided for the box that the log spans.
require thighs: -3 <= a0 <= 3 and -3 <= a3 <= 3
