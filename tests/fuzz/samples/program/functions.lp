state x in [-1, 1]
state y in [-1, 1]
observe clip(x, 0, 1), max(y, 0)^2, wrap(x**-1.5)
assume 0 <= x ^ 1 + 1 <= y
require ring: always 1 <= x^2 + y^2 <= 4 ^ (y < tan(x))
