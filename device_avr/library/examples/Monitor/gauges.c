#include "gauges.h"

#include <avr/interrupt.h>
#include <avr/io.h>
#include <microear_settings.h>
#include <util/atomic.h>

#define UNTOUCHED 0xC5

extern uint8_t __heap_start, __data_load_end;

#if MICROEAR_TIMER == 2

static void start_ticks(void) {
  TCCR1A = 0;
  TCCR1B = _BV(CS12);
}

uint16_t gauge_ticks(void) { return TCNT1; }

#else

static volatile uint8_t overflows;

ISR(TIMER2_OVF_vect) { overflows++; }

static void start_ticks(void) {
  TCCR2A = 0;
  TCCR2B = _BV(CS22) | _BV(CS21);
  TIMSK2 = _BV(TOIE2);
}

uint16_t gauge_ticks(void) {
  uint8_t high, low;
  ATOMIC_BLOCK(ATOMIC_FORCEON) {
    high = overflows;
    low = TCNT2;
    if (bit_is_set(TIFR2, TOV2) && low < 128) high++;
  }
  return (uint16_t)high << 8 | low;
}

#endif

void gauges_begin(void) {
  ATOMIC_BLOCK(ATOMIC_RESTORESTATE) {
    for (volatile uint8_t *at = &__heap_start; (uint16_t)at < SP; at++) *at = UNTOUCHED;
  }
  start_ticks();
}

uint16_t gauge_ram_bytes(void) {
  uint16_t used = RAMEND + 1 - RAMSTART;
  for (const volatile uint8_t *at = &__heap_start; *at == UNTOUCHED; at++) used--;
  return used;
}

uint16_t gauge_flash_bytes(void) { return (uint16_t)&__data_load_end; }
