# An airplane should stay near its course and its attitude. It does not.
# From the ARCH-COMP category on neural control systems (see README.md).
# Controller: Airplane/controller_airplane.onnx
format 2

state x
state y
state z
state u
state v
state w
state phi
state theta
state psi
state r
state p
state q

plant {
  period 0.1
  let sideways = cos(phi)*v - sin(phi)*w
  let downwards = sin(phi)*v + cos(phi)*w
  let forwards = cos(theta)*u + sin(theta)*downwards
  let turning = (q*sin(phi) + r*cos(phi))/cos(theta)
  x' = cos(psi)*forwards - sin(psi)*sideways
  y' = sin(psi)*forwards + cos(psi)*sideways
  z' = -sin(theta)*u + cos(theta)*downwards
  u' = -sin(theta) + a0 - q*w + r*v
  v' = cos(theta)*sin(phi) + a1 - r*u + p*w
  w' = cos(theta)*cos(phi) + a2 - p*v + q*u
  phi' = p + turning*sin(theta)
  theta' = q*cos(phi) - r*sin(phi)
  psi' = turning
  r' = a5
  p' = a3
  q' = a4
}

start x == 0 and y == 0 and z == 0 and 0 <= u <= 1 and 0 <= v <= 1 and 0 <= w <= 1 and 0 <= phi <= 1 and 0 <= theta <= 1 and 0 <= psi <= 1 and r == 0 and p == 0 and q == 0

require on_course: always [0, 2] -1 <= y <= 1 and -1 <= phi <= 1 and -1 <= theta <= 1 and -1 <= psi <= 1
