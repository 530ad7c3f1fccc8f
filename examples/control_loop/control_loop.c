/* The monitor inside a control loop, without lpcheck's library. Standard input stands in for the robot: a line for each
   tick, with the responses and then the state.

     lpcheck export calibrated.lp -o monitor.c
     cc -O2 -I. control_loop.c -lm -o control_loop */
#include <stdio.h>

#include "monitor.c"

static int read_values(double *values, int count) {
  for (int i = 0; i < count; ++i) {
    if (scanf("%lf", &values[i]) != 1) return 0;
  }
  return 1;
}

int main(void) {
  static struct monitor watch;
  double responses[MONITOR_NEURONS], state[MONITOR_STATES];
  long ticks = 0, alarms = 0;
  for (; read_values(responses, MONITOR_NEURONS) && read_values(state, MONITOR_STATES); ++ticks) {
    /* A controller might slow down here, or hand over to a fallback. */
    if (monitor_step(&watch, responses, state)) ++alarms;
  }
  printf("%ld ticks, %ld alarms\n", ticks, alarms);
  return 0;
}
