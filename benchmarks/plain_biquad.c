/* The obvious way to write a filter bank in C, to set beside the generated code: a band-pass
   biquad for each band in int32_t, rectified and summed. BANDS and COEFFICIENTS come from outside. */
#include <avr/io.h>
#include <stdint.h>

#define BLOCK 32
#define FRACTION_BITS 14

static const struct {
  int32_t b0, a1, a2;
} coefficients[BANDS] = {COEFFICIENTS};

static struct {
  int32_t y1, y2;
} states[BANDS];

uint32_t sums[BANDS];

__attribute__((noinline)) void plain_filter(const uint16_t *samples) {
  static int32_t x1, x2;
  for (uint8_t n = 0; n < BLOCK; n++) {
    int32_t drive = samples[n] - x2;
    x2 = x1;
    x1 = samples[n];
    for (uint8_t band = 0; band < BANDS; band++) {
      int32_t y = (coefficients[band].b0 * drive - coefficients[band].a1 * states[band].y1 -
                   coefficients[band].a2 * states[band].y2) >> FRACTION_BITS;
      states[band].y2 = states[band].y1;
      states[band].y1 = y;
      sums[band] += y < 0 ? -y : y;
    }
  }
}

int main(void) {
  static uint16_t samples[BLOCK];
  ADMUX = 7;
  for (;;) {
    for (uint8_t n = 0; n < BLOCK; n++) {
      ADCSRA = _BV(ADEN) | _BV(ADSC);
      loop_until_bit_is_clear(ADCSRA, ADSC);
      samples[n] = ADC;
    }
    plain_filter(samples);
  }
}
