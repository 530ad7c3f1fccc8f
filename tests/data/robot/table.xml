<!-- A four-legged robot for the tests. Each leg has a hip and a knee with a servo, and only the feet touch the floor. -->
<mujoco model="table">
  <compiler angle="radian"/>
  <option timestep="0.005"/>
  <default>
    <joint axis="0 1 0" damping="0.6" armature="0.01"/>
    <geom type="capsule" size="0.015" contype="0" conaffinity="0"/>
    <position kp="25" forcelimited="true" forcerange="-12 12"/>
    <default class="foot"><geom type="sphere" size="0.02" pos="0 0 -0.14" contype="1" friction="0.1"/></default>
  </default>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1" conaffinity="1" friction="0.8"/>
    <body name="trunk" pos="0 0 0.3">
      <freejoint/>
      <geom type="box" size="0.18 0.08 0.03" mass="3"/>
      <site name="imu"/>
      <body pos="0.15 0.09 0">
        <joint name="front_left_hip_joint"/>
        <geom fromto="0 0 0 0 0 -0.14"/>
        <body pos="0 0 -0.14">
          <joint name="front_left_knee_joint"/>
          <geom fromto="0 0 0 0 0 -0.14"/>
          <geom class="foot"/>
        </body>
      </body>
      <body pos="0.15 -0.09 0">
        <joint name="front_right_hip_joint"/>
        <geom fromto="0 0 0 0 0 -0.14"/>
        <body pos="0 0 -0.14">
          <joint name="front_right_knee_joint"/>
          <geom fromto="0 0 0 0 0 -0.14"/>
          <geom class="foot"/>
        </body>
      </body>
      <body pos="-0.15 0.09 0">
        <joint name="rear_left_hip_joint"/>
        <geom fromto="0 0 0 0 0 -0.14"/>
        <body pos="0 0 -0.14">
          <joint name="rear_left_knee_joint"/>
          <geom fromto="0 0 0 0 0 -0.14"/>
          <geom class="foot"/>
        </body>
      </body>
      <body pos="-0.15 -0.09 0">
        <joint name="rear_right_hip_joint"/>
        <geom fromto="0 0 0 0 0 -0.14"/>
        <body pos="0 0 -0.14">
          <joint name="rear_right_knee_joint"/>
          <geom fromto="0 0 0 0 0 -0.14"/>
          <geom class="foot"/>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position joint="front_left_hip_joint"/>
    <position joint="front_left_knee_joint"/>
    <position joint="front_right_hip_joint"/>
    <position joint="front_right_knee_joint"/>
    <position joint="rear_left_hip_joint"/>
    <position joint="rear_left_knee_joint"/>
    <position joint="rear_right_hip_joint"/>
    <position joint="rear_right_knee_joint"/>
  </actuator>
  <sensor>
    <velocimeter name="speed" site="imu"/>
    <gyro name="gyro" site="imu"/>
  </sensor>
  <keyframe>
    <key name="home" qpos="0 0 0.266 1 0 0 0 0.5 -1 0.5 -1 0.5 -1 0.5 -1"/>
  </keyframe>
</mujoco>
