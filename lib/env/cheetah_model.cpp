// The figures are those of the half-cheetah in Gymnasium 1.2.3 (Farama Foundation, MIT licence), which goes back to
// Paweł Wawrzyński's "A Cat-Like Robot Real-Time Learning to Run" (2009). Units are metres, radians and newtons; x is
// forward and z is up.
#include "lib/env/cheetah_model.hpp"

#include <fmt/core.h>

#include <array>

namespace lpcheck {
namespace {

/// A capsule on a sprung hinge with a motor.
struct LegPart {
  const char* name;
  double hinge_x, hinge_z;  ///< from the hinge above
  double centre_x, centre_z, tilt, half_length;
  double lowest_angle, highest_angle, stiffness, damping;
  double torque;
};

constexpr double kCapsuleRadius = 0.046;
constexpr std::array<std::array<LegPart, 3>, 2> kLegs{{
    {{{"back_thigh", -0.5, 0, 0.1, -0.13, -3.8, 0.145, -0.52, 1.05, 240, 6, 120},
      {"back_shin", 0.16, -0.25, -0.14, -0.07, -2.03, 0.15, -0.785, 0.785, 180, 4.5, 90},
      {"back_foot", -0.28, -0.14, 0.03, -0.097, -0.27, 0.094, -0.4, 0.785, 120, 3, 60}}},
    {{{"front_thigh", 0.5, 0, -0.07, -0.12, 0.52, 0.133, -1, 0.7, 180, 4.5, 120},
      {"front_shin", -0.14, -0.24, 0.065, -0.09, -0.6, 0.106, -1.2, 0.87, 120, 3, 60},
      {"front_foot", 0.13, -0.18, 0.045, -0.07, -0.6, 0.07, -0.5, 0.5, 60, 1.5, 30}}},
}};

std::string capsule(double x, double z, double tilt, double half_length) {
  return fmt::format(R"(<geom pos="{} 0 {}" axisangle="0 1 0 {}" size="{} {}"/>)", x, z, tilt, kCapsuleRadius,
                     half_length);
}

}  // namespace

std::string cheetah_mjcf() {
  std::string parts = capsule(0.6, 0.1, 0.87, 0.15);  // the head
  std::string motors;
  for (const auto& leg : kLegs) {
    for (const LegPart& part : leg) {
      parts += fmt::format(R"(<body pos="{} 0 {}"><joint class="leg" name="{}" range="{} {}" stiffness="{}" )"
                           R"(damping="{}"/>{})",
                           part.hinge_x, part.hinge_z, part.name, part.lowest_angle, part.highest_angle, part.stiffness,
                           part.damping, capsule(part.centre_x, part.centre_z, part.tilt, part.half_length));
      motors +=
          fmt::format(R"(<motor joint="{}" gear="{}" ctrllimited="true" ctrlrange="-1 1"/>)", part.name, part.torque);
    }
    parts += "</body></body></body>";
  }
  // The capsules collide with the ground, and not with each other.
  return fmt::format(R"(<mujoco>
<compiler angle="radian" settotalmass="14"/>
<option timestep="0.01"/>
<size nconmax="16" njmax="80"/>
<default>
  <geom type="capsule" conaffinity="0" friction="0.4 0.1 0.1" solimp="0 0.8 0.01"/>
  <default class="leg"><joint axis="0 1 0" armature="0.1" limited="true" solimplimit="0 0.8 0.03"/></default>
</default>
<worldbody>
  <geom type="plane" size="0 0 1" conaffinity="1"/>
  <body pos="0 0 0.7">
    <joint type="slide" axis="1 0 0"/><joint type="slide" axis="0 0 1"/><joint axis="0 1 0"/>
    <geom fromto="-0.5 0 0 0.5 0 0" size="{}"/>{}
  </body>
</worldbody>
<actuator>{}</actuator>
</mujoco>)",
                     kCapsuleRadius, parts, motors);
}

}  // namespace lpcheck
