<mujoco><option gravity="0 0 0" timestep="0.02"><flag contact="disable"/></option>
        <worldbody>
<body><joint type="slide" axis="1 0 0" name="j0"/><geom size="0.1" mass="1"/>
<body><joint type="slide" axis="0 1 0" name="j1"/><geom size="0.1" mass="0.5"/>
<body><joint type="slide" axis="0 1 0" name="j2"/><geom size="0.1" mass="0.5"/>
<body><joint type="slide" axis="0 1 0" name="j3"/><geom size="0.1" mass="0.5"/>
<body><joint type="slide" axis="0 1 0" name="j4"/><geom size="0.1" mass="0.5"/>
<body><joint type="slide" axis="0 1 0" name="j5"/><geom size="0.1" mass="0.5"/>
<body><joint type="slide" axis="0 1 0" name="j6"/><geom size="0.1" mass="0.5"/>
<body><joint type="slide" axis="0 1 0" name="j7"/><geom size="0.1" mass="0.5"/>
<body><joint type="slide" axis="0 1 0" name="j8"/><geom size="0.1" mass="0.5"/></body></body></body></body></body></body></body></body></body></worldbody>
<actuator><motor joint="j0" gear="1"/><motor joint="j1"/><motor joint="j1"/><motor joint="j1"/><motor joint="j1"/><motor joint="j1"/></actuator></mujoco>
