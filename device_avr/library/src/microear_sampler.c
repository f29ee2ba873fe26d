#include "microear_sampler.h"

#include <avr/interrupt.h>
#include <avr/io.h>
#include <stddef.h>
#include <util/atomic.h>

#if MICROEAR_RING_BLOCKS < 2 || MICROEAR_RING_SAMPLES > 256
#error "The ring must hold at least two blocks and at most 256 samples."
#endif

#define PERIOD (F_CPU / MICROEAR_SAMPLE_RATE)
#define BANDGAP_CHANNEL 14

/* The ADC is most exact at F_CPU/128. That is too slow for a short period, or when each conversion
   is started by an interrupt that can be late. */
#if PERIOD >= 1800 && MICROEAR_TIMER != 2
#define ADC_ON (_BV(ADEN) | 7)
#else
#define ADC_ON (_BV(ADEN) | 6)
#endif

uint16_t microear_ring[MICROEAR_RING_SAMPLES];
uint16_t microear_overruns;

/* Indices into the ring. */
static volatile uint8_t head;                          /* where the next sample goes */
static volatile uint8_t head_end = MICROEAR_BLOCK;     /* the end of the block that is filling */
static volatile uint8_t tail;                          /* the oldest block not yet released */
static volatile uint8_t lost;
static uint8_t multiplexer;

/* Each timer has: its interrupt, what that must do to get the next sample, a start and a stop. */
#if MICROEAR_TIMER == 1

#if PERIOD % 8 || F_CPU % MICROEAR_SAMPLE_RATE
#error "Timer1 cannot make this sample rate from this clock."
#endif
#define SAMPLE_VECTOR TIMER1_COMPB_vect

static inline void ask_for_next(void) {}

static void start_timer(void) {
  TCCR1B = 0;
  TCCR1A = 0;
  TCCR1B = _BV(WGM12) | _BV(CS11);
  OCR1A = PERIOD / 8 - 1;
  OCR1B = PERIOD / 16;
  TCNT1 = 0;
  TIFR1 = _BV(OCF1B);
  TIMSK1 = _BV(OCIE1B);
  ADCSRB = 5;
  ADCSRA = ADC_ON | _BV(ADATE);
}

static void stop_timer(void) { TIMSK1 &= ~_BV(OCIE1B); }

#elif MICROEAR_TIMER == 2

#if PERIOD % 8 || F_CPU % MICROEAR_SAMPLE_RATE || PERIOD > 2048
#error "Timer2 cannot make this sample rate from this clock."
#endif
#define SAMPLE_VECTOR TIMER2_COMPB_vect

/* Timer2 cannot trigger the ADC by itself. */
static inline void ask_for_next(void) { ADCSRA = ADC_ON | _BV(ADSC); }

static void start_timer(void) {
  TCCR2A = _BV(WGM21);
  TCCR2B = _BV(CS21);
  OCR2A = PERIOD / 8 - 1;
  OCR2B = PERIOD / 16;
  TCNT2 = 0;
  TIFR2 = _BV(OCF2B);
  TIMSK2 = _BV(OCIE2B);
}

static void stop_timer(void) { TIMSK2 &= ~_BV(OCIE2B); }

#elif MICROEAR_TIMER == 0

#if F_CPU % MICROEAR_SAMPLE_RATE
#error "Timer0 cannot make this sample rate from this clock."
#endif
#define SAMPLE_VECTOR TIMER0_COMPA_vect

/* Timer0 keeps the pace that millis() needs, and its compare value runs ahead of it. */
static uint16_t due; /* in 256ths of a tick of 64 cycles */

static inline void ask_for_next(void) {
  due += PERIOD * 4;
  OCR0A = due >> 8;
}

static void start_timer(void) {
  TCCR0A = 0;
  TCCR0B = _BV(CS01) | _BV(CS00);
  due = (uint16_t)TCNT0 << 8;
  ask_for_next();
  TIFR0 = _BV(OCF0A);
  TIMSK0 |= _BV(OCIE0A);
  ADCSRB = 3;
  ADCSRA = ADC_ON | _BV(ADATE);
}

static void stop_timer(void) { TIMSK0 &= ~_BV(OCIE0A); }

#else
#error "MICROEAR_TIMER must be 0, 1 or 2."
#endif

/* The tick that starts one conversion collects the one before. That leaves a whole conversion's
   time for other interrupts to delay this one. */
ISR(SAMPLE_VECTOR) {
  uint8_t at = head;
  microear_ring[at] = ADC;
  ask_for_next();
  if (++at == head_end) {
    if (at == (uint8_t)MICROEAR_RING_SAMPLES) at = 0;
    if (at == tail) {
      at = head_end - MICROEAR_BLOCK;
      lost = 1;
    }
    head_end = at + MICROEAR_BLOCK;
    GPIOR0 |= _BV(MICROEAR_WAKE_BIT);
  }
  head = at;
}

static void convert(void) {
  ADCSRA = ADC_ON | _BV(ADSC);
  loop_until_bit_is_clear(ADCSRA, ADSC);
}

uint8_t microear_sampler_begin(uint8_t channel, uint8_t reference) {
  microear_sampler_pause();
  /* The 1.1 V bandgap reads full scale against an AREF that nothing drives, once the ADC has
     drained the pin's capacitor. */
  ADMUX = reference << REFS0 | BANDGAP_CHANNEL;
  for (uint8_t n = 0; n < 240; n++) convert();
  uint8_t has_reference = reference != 0 || ADC < 1020;
  multiplexer = reference << REFS0 | channel;
  if (channel < 6) DIDR0 |= 1 << channel;
  microear_sampler_restart();
  microear_sampler_resume();
  return has_reference;
}

void microear_sampler_pause(void) {
  ATOMIC_BLOCK(ATOMIC_RESTORESTATE) {
    stop_timer();
    ADCSRA = _BV(ADEN) | 7; /* as analogRead() expects it */
  }
  loop_until_bit_is_clear(ADCSRA, ADSC);
}

void microear_sampler_resume(void) {
  microear_sampler_pause();
  ADMUX = multiplexer;
  convert(); /* for the first tick to collect */
  ATOMIC_BLOCK(ATOMIC_RESTORESTATE) { start_timer(); }
}

void microear_sampler_restart(void) {
  microear_reset();
  ATOMIC_BLOCK(ATOMIC_RESTORESTATE) {
    head = tail = lost = 0;
    head_end = MICROEAR_BLOCK;
  }
}

const uint16_t *microear_sampler_block(void) {
  if (lost) {
    if (microear_overruns != UINT16_MAX) microear_overruns++;
    microear_sampler_restart();
  }
  uint8_t oldest = tail;
  if ((uint8_t)(oldest + MICROEAR_BLOCK) == head_end) return NULL;
  __asm__ volatile("" ::: "memory"); /* the interrupt wrote the ring */
  return microear_ring + oldest;
}

void microear_sampler_release(void) {
  uint8_t next = tail + MICROEAR_BLOCK;
  __asm__ volatile("" ::: "memory");
  tail = next == (uint8_t)MICROEAR_RING_SAMPLES ? 0 : next;
}
