/* Prints the words in a file of raw mono audio: signed 16-bit little-endian, at the model's rate.

       cc -O2 example.c microear_model.c -o example
       ./example speech.raw
*/
#include <stdio.h>

#include "microear_model.h"

int main(int count, char **arguments) {
  unsigned char bytes[2 * MICROEAR_BLOCK];
  uint16_t samples[MICROEAR_BLOCK];
  FILE *audio = count == 2 ? fopen(arguments[1], "rb") : NULL;
  if (!audio) {
    fputs("Name one file of raw audio that can be read.\n", stderr);
    return 2;
  }
  microear_reset();
  while (fread(bytes, sizeof bytes, 1, audio) == 1) {
    /* The recogniser takes 0 to 1023. Give quiet audio gain before narrowing it. */
    for (int n = 0; n < MICROEAR_BLOCK; n++) {
      samples[n] = (uint16_t)((bytes[2 * n + 1] ^ 0x80) << 2 | bytes[2 * n] >> 6);
    }
    if (!(microear_step(samples) & MICROEAR_EVENT_READY)) continue;
    if (microear_event[MICROEAR_EVENT_REASON] == MICROEAR_REASON_ACCEPTED) {
      puts(microear_word_text((uint8_t)microear_event[MICROEAR_EVENT_WORD]));
      fflush(stdout);
    }
  }
  return fclose(audio);
}
