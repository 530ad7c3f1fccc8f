"""A question that Z3 does not answer in hours."""

PROGRAM = "neuron z {\n0: " + " + ".join(f"x{i}" for i in range(15)) + " > 0\n}\n"
#: Fifteen numbers from 0 to 13 that are all at least 1 apart.
CROWDED = " and ".join(
    [f"0 <= x{i} <= 13" for i in range(15)]
    + [f"(x{i} >= x{j} + 1 or x{j} >= x{i} + 1)" for i in range(15) for j in range(i)]
)
