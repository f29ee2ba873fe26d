#include "MicroEar.h"

size_t MicroEarText::printTo(Print &output) const {
  size_t count = 0;
  while (char letter = microear_word_byte(index_, count++)) output.write(letter);
  return count - 1;
}

bool MicroEar::begin(uint8_t pin, uint8_t reference) {
  uint8_t channel = pin >= A0 ? pin - A0 : pin;
  if (channel >= NUM_ANALOG_INPUTS) return false;
  analogReference(reference);  // or analogRead() would select 5 V, and short a wired AREF
  microear_slots_begin();
  microear_slots_cancel();
  return microear_sampler_begin(channel, reference);
}

void MicroEar::listen() {
  // Bounded, so that the sketch gets its turn even if blocks come as fast as they go.
  for (uint8_t n = 0; n < MICROEAR_RING_BLOCKS; n++) {
    const uint16_t *block = microear_sampler_block();
    if (!block) return;
    uint8_t status = microear_step(block);
    microear_sampler_release();
    microear_slots_follow(status);
    if (!(status & MICROEAR_EVENT_READY)) continue;
    uint8_t reason = microear_event[MICROEAR_EVENT_REASON];
    if (unreported_ && accepted() && reason != MICROEAR_REASON_ACCEPTED) return;  // keep the word
    index_ = microear_event[MICROEAR_EVENT_WORD];
    score_ = microear_event[MICROEAR_EVENT_SCORE];
    reason_ = reason;
    unreported_ = true;
    return;
  }
}

bool MicroEar::poll() {
  if (!unreported_) listen();
  bool heard = unreported_;
  unreported_ = false;
  rejected_ = heard && !accepted();
  return heard && accepted();
}

void MicroEar::wait(unsigned long milliseconds) {
  unsigned long start = millis();
  while (millis() - start < milliseconds) listen();
}

const __FlashStringHelper *MicroEar::reasonText() const {
  return reinterpret_cast<const __FlashStringHelper *>(microear_reason_text(reason_));
}

void MicroEar::reset() {
  microear_slots_cancel();
  microear_sampler_restart();
  *this = MicroEar();
}

void MicroEar::end() {
  pause();
  ADCSRA &= ~_BV(ADEN);
}
