/* What the firmware measures about itself. */
#ifndef GAUGES_H
#define GAUGES_H

#include <stdint.h>

#define GAUGE_TICK_CYCLES 256

void gauges_begin(void);
uint16_t gauge_ticks(void);

/* Static data and the deepest stack so far. */
uint16_t gauge_ram_bytes(void);
uint16_t gauge_flash_bytes(void);

#endif
