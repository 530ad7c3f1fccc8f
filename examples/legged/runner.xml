<!-- A two-legged runner. Its figures are those of the half-cheetah in Gymnasium 1.2.3 (Farama Foundation, MIT licence),
     which goes back to Paweł Wawrzyński's "A Cat-Like Robot Real-Time Learning to Run" (2009). Units are metres,
     radians and newtons; x is forward and z is up. lpcheck's halfcheetah task has this model built in. -->
<mujoco model="runner">
  <compiler angle="radian" settotalmass="14"/>
  <option timestep="0.01"/>
  <size nconmax="16" njmax="80"/>
  <default>
    <!-- The capsules collide with the ground, and not with each other. -->
    <geom type="capsule" conaffinity="0" friction="0.4 0.1 0.1" solimp="0 0.8 0.01"/>
    <motor ctrllimited="true" ctrlrange="-1 1"/>
    <default class="leg"><joint axis="0 1 0" armature="0.1" limited="true" solimplimit="0 0.8 0.03"/></default>
  </default>
  <worldbody>
    <geom name="ground" type="plane" size="0 0 1" conaffinity="1"/>
    <body name="torso" pos="0 0 0.7">
      <joint name="forward" type="slide" axis="1 0 0"/>
      <joint name="height" type="slide" axis="0 0 1"/>
      <joint name="pitch" axis="0 1 0"/>
      <geom fromto="-0.5 0 0 0.5 0 0" size="0.046"/>
      <geom name="head" pos="0.6 0 0.1" axisangle="0 1 0 0.87" size="0.046 0.15"/>
      <body pos="-0.5 0 0">
        <joint class="leg" name="back_thigh" range="-0.52 1.05" stiffness="240" damping="6"/>
        <geom pos="0.1 0 -0.13" axisangle="0 1 0 -3.8" size="0.046 0.145"/>
        <body pos="0.16 0 -0.25">
          <joint class="leg" name="back_shin" range="-0.785 0.785" stiffness="180" damping="4.5"/>
          <geom pos="-0.14 0 -0.07" axisangle="0 1 0 -2.03" size="0.046 0.15"/>
          <body pos="-0.28 0 -0.14">
            <joint class="leg" name="back_foot" range="-0.4 0.785" stiffness="120" damping="3"/>
            <geom pos="0.03 0 -0.097" axisangle="0 1 0 -0.27" size="0.046 0.094"/>
          </body>
        </body>
      </body>
      <body pos="0.5 0 0">
        <joint class="leg" name="front_thigh" range="-1 0.7" stiffness="180" damping="4.5"/>
        <geom pos="-0.07 0 -0.12" axisangle="0 1 0 0.52" size="0.046 0.133"/>
        <body pos="-0.14 0 -0.24">
          <joint class="leg" name="front_shin" range="-1.2 0.87" stiffness="120" damping="3"/>
          <geom pos="0.065 0 -0.09" axisangle="0 1 0 -0.6" size="0.046 0.106"/>
          <body pos="0.13 0 -0.18">
            <joint class="leg" name="front_foot" range="-0.5 0.5" stiffness="60" damping="1.5"/>
            <geom pos="0.045 0 -0.07" axisangle="0 1 0 -0.6" size="0.046 0.07"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor name="back_thigh" joint="back_thigh" gear="120"/>
    <motor name="back_shin" joint="back_shin" gear="90"/>
    <motor name="back_foot" joint="back_foot" gear="60"/>
    <motor name="front_thigh" joint="front_thigh" gear="120"/>
    <motor name="front_shin" joint="front_shin" gear="60"/>
    <motor name="front_foot" joint="front_foot" gear="30"/>
  </actuator>
</mujoco>
