#include "microear_words.h"

#include <avr/eeprom.h>
#include <avr/pgmspace.h>
#include <string.h>
#include <util/crc16.h>

#if MICROEAR_SLOTS

/* Slots run up from the start of the EEPROM, where the recogniser reads them. Their tags run down
   from its end, so that a model with more slots finds the same words. */
typedef struct {
  uint8_t label[MICROEAR_LONGEST_LABEL];
  uint16_t crc;
} Tag;

#define TAG(slot) ((Tag *)(E2END + 1) - 1 - (slot))
#define CONTENT(slot) ((uint8_t *)MICROEAR_STORED_AT + (slot) * MICROEAR_SLOT_BYTES)

#if MICROEAR_STORED_AT + MICROEAR_SLOTS * (MICROEAR_SLOT_BYTES + 32) > E2END + 1
#error "The slots do not fit the EEPROM."
#endif

static uint8_t enrolling; /* 1 + the slot, or 0 */
static uint16_t overruns_seen;

uint8_t microear_slot_byte(uint8_t slot, uint8_t position) {
  return eeprom_read_byte(CONTENT(slot) + position);
}

/* The recogniser takes a slot whose first byte is 0, or has this bit, to be empty. */
#define SET_ASIDE 0x80

uint8_t microear_slot_used(uint8_t slot) {
  return slot < MICROEAR_SLOTS && (int8_t)microear_slot_byte(slot, 0) > 0;
}

static uint16_t checksum(uint8_t slot, uint8_t first_byte) {
  uint16_t crc = _crc_xmodem_update(MICROEAR_SLOT_FORMAT, first_byte);
  for (uint8_t n = 1; n < MICROEAR_SLOT_BYTES; n++) {
    crc = _crc_xmodem_update(crc, microear_slot_byte(slot, n));
  }
  for (uint8_t n = 0; n < MICROEAR_LONGEST_LABEL; n++) {
    crc = _crc_xmodem_update(crc, eeprom_read_byte(TAG(slot)->label + n));
  }
  return crc;
}

static uint8_t is_trained(const char *label) {
  for (uint8_t index = 0; index + 1 <= MICROEAR_TRAINED_WORDS; index++) {
    if (microear_word_equals(index, label)) return 1;
  }
  return 0;
}

/* A word that this model cannot use is only set aside, and returns with a model that can. */
void microear_slots_begin(void) {
  for (uint8_t slot = 0; slot < MICROEAR_SLOTS; slot++) {
    uint8_t first_byte = microear_slot_byte(slot, 0) & ~SET_ASIDE;
    if (!first_byte) continue;
    char label[MICROEAR_LONGEST_LABEL + 1] = "";
    eeprom_read_block(label, TAG(slot)->label, MICROEAR_LONGEST_LABEL);
    if (checksum(slot, first_byte) != eeprom_read_word(&TAG(slot)->crc) || is_trained(label)) {
      first_byte |= SET_ASIDE;
    }
    eeprom_update_byte(CONTENT(slot), first_byte);
  }
  eeprom_busy_wait();
}

/* A write takes 3.4 ms a byte, so sampling pauses for writing, and starts afresh here. */
static void listen_again(void) {
  eeprom_busy_wait();
  enrolling = 0;
  microear_sampler_restart();
  microear_sampler_resume();
}

uint8_t microear_slot_enrol(uint8_t slot, const char *label) {
  size_t length = strlen(label);
  if (slot >= MICROEAR_SLOTS || microear_slot_used(slot)) return 0;
  if (!length || length > MICROEAR_LONGEST_LABEL || is_trained(label)) return 0;
  microear_sampler_pause();
  eeprom_update_block(label, TAG(slot)->label, length + (length < MICROEAR_LONGEST_LABEL));
  listen_again();
  enrolling = 1 + slot;
  overruns_seen = microear_overruns;
  microear_enrol(1);
  return 1;
}

uint8_t microear_slot_forget(uint8_t slot) {
  if (slot >= MICROEAR_SLOTS) return 0;
  microear_sampler_pause();
  if (microear_slot_used(slot)) eeprom_update_byte(CONTENT(slot), 0);
  listen_again();
  return 1;
}

/* The first byte goes last: until it is whole, the slot is empty or fails its checksum. */
static void store(uint8_t slot) {
  eeprom_update_block(microear_slot + 1, CONTENT(slot) + 1, MICROEAR_SLOT_BYTES - 1);
  eeprom_update_word(&TAG(slot)->crc, checksum(slot, microear_slot[0]));
  eeprom_update_byte(CONTENT(slot), microear_slot[0]);
}

void microear_slots_follow(uint8_t status) {
  if (!enrolling) return;
  if (overruns_seen != microear_overruns) { /* which reset the recogniser: begin again */
    overruns_seen = microear_overruns;
    microear_enrol(1);
  }
  if (!(status & MICROEAR_EVENT_READY)) return;
  if (microear_event[MICROEAR_EVENT_REASON] != MICROEAR_REASON_ENROLLED) return;
  uint8_t slot = enrolling - 1;
  int16_t event[sizeof microear_event / sizeof microear_event[0]];
  memcpy(event, microear_event, sizeof event);
  event[MICROEAR_EVENT_WORD] = MICROEAR_TRAINED_WORDS + slot;
  microear_sampler_pause();
  store(slot);
  listen_again();
  memcpy(microear_event, event, sizeof event);
}

void microear_slots_cancel(void) { enrolling = 0; }

#endif

char microear_word_byte(uint8_t index, uint16_t position) {
#if MICROEAR_SLOTS
  uint8_t slot = index - MICROEAR_TRAINED_WORDS;
  if (microear_slot_used(slot) && position < MICROEAR_LONGEST_LABEL) {
    return eeprom_read_byte(TAG(slot)->label + position);
  }
#endif
  if (index + 1 > MICROEAR_TRAINED_WORDS) return 0;
  return pgm_read_byte(microear_word_text(index) + position);
}

uint8_t microear_word_equals(uint8_t index, const char *text) {
  for (uint16_t n = 0; microear_word_byte(index, n) == text[n]; n++) {
    if (!text[n]) return 1;
  }
  return 0;
}
