/* The words that the board knows: those trained, and after them those enrolled into EEPROM slots. */
#ifndef MICROEAR_WORDS_H
#define MICROEAR_WORDS_H

#include "microear_sampler.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifndef MICROEAR_SLOTS
#define MICROEAR_SLOTS 0
#endif
#define MICROEAR_ALL_WORDS (MICROEAR_TRAINED_WORDS + MICROEAR_SLOTS)
#define MICROEAR_LONGEST_LABEL 30

/* One byte of a word's UTF-8 text. Read up to the first 0, and no further. */
char microear_word_byte(uint8_t index, uint16_t position);
uint8_t microear_word_equals(uint8_t index, const char *text);

#if MICROEAR_SLOTS

/* Empty the slots that are damaged, that another model wrote, or whose word is now a trained one. */
void microear_slots_begin(void);

uint8_t microear_slot_used(uint8_t slot);
uint8_t microear_slot_byte(uint8_t slot, uint8_t position);

/* These return 0 if they refuse. Call them while sampling. A slot in use is never enrolled into,
   so no power cut can cost a word that was stored before. */
uint8_t microear_slot_enrol(uint8_t slot, const char *label);
uint8_t microear_slot_forget(uint8_t slot);

/* Call this with the status of each step, after releasing its block. When the last take has been
   heard, it stores the word, which takes up to 0.7 s, and puts its index in the event. */
void microear_slots_follow(uint8_t status);
void microear_slots_cancel(void);

#else

static inline void microear_slots_begin(void) {}
static inline void microear_slots_follow(uint8_t status) { (void)status; }
static inline void microear_slots_cancel(void) {}

#endif

#ifdef __cplusplus
}
#endif

#endif
