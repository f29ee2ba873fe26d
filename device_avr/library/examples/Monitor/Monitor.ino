// The firmware that `microear deploy` installs. Run `microear listen` to see what it hears.
// It drives the UART itself, so do not use Serial in this sketch.
#include <MicroEar.h>

#include "monitor.h"

void setup() { monitor_begin(); }

void loop() { monitor_poll(); }
