/* Timer-paced sampling into a ring of blocks. Needs only avr-libc. */
#ifndef MICROEAR_SAMPLER_H
#define MICROEAR_SAMPLER_H

#include <stdint.h>

#include "microear_model.h"
#include "microear_settings.h"

#ifdef __cplusplus
extern "C" {
#endif

#define MICROEAR_RING_SAMPLES (MICROEAR_RING_BLOCKS * MICROEAR_BLOCK)

/* The bit of GPIOR0 that is set whenever a block is complete, for a main loop to wait on. */
#define MICROEAR_WAKE_BIT 0

/* Free for other uses while sampling is paused. */
extern uint16_t microear_ring[MICROEAR_RING_SAMPLES];

/* How often samples were lost because the ring was full. Stops at 65535. */
extern uint16_t microear_overruns;

/* `reference` is the value of ADMUX's REFS bits. Takes 25 ms. Returns 0 if AREF has no voltage. */
uint8_t microear_sampler_begin(uint8_t channel, uint8_t reference);
void microear_sampler_pause(void);
void microear_sampler_resume(void);

/* Drop the samples that are waiting, and reset the recogniser. */
void microear_sampler_restart(void);

/* The oldest complete block, or NULL. After an overrun it restarts: no word spans a hole. */
const uint16_t *microear_sampler_block(void);
void microear_sampler_release(void);

#ifdef __cplusplus
}
#endif

#endif
