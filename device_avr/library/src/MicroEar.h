// Listens for the words that you trained. microear_model.h lists them as MICROEAR_WORD_...
#ifndef MICROEAR_H
#define MICROEAR_H

#include <Arduino.h>

#include "microear_sampler.h"

class MicroEar {
 public:
  // Start listening. False means that AREF has no voltage, or that the board has no such pin.
  // Pass DEFAULT or INTERNAL only if nothing is wired to AREF: they would short it.
  bool begin(uint8_t pin = A0 + MICROEAR_CHANNEL, uint8_t reference = MICROEAR_REFERENCE);

  // Call this every few milliseconds. True once for each word that is accepted.
  bool poll();

  // Like delay(), but goes on listening. The next poll() reports the last word that was heard.
  void wait(unsigned long milliseconds);

  // True if the last poll() heard something and rejected it.
  bool rejected() const { return rejected_; }

  // The last utterance. When it was rejected, these give the closest word, or -1 and "".
  int index() const { return index_; }
  const __FlashStringHelper *text() const;
  int score() const { return score_; }
  uint8_t reason() const { return reason_; }  // a MICROEAR_REASON_...
  const __FlashStringHelper *reasonText() const;

  // True if the last utterance was accepted as this word.
  bool is(int wordIndex) const { return reason_ == MICROEAR_REASON_ACCEPTED && index_ == wordIndex; }

  // The swing of the input in the last frame, 0 to 1023.
  uint16_t level() const { return microear_meter[1] - microear_meter[0]; }

  // How often poll() came too late. Each time, the word in progress was dropped.
  uint16_t overruns() const { return microear_overruns; }

  // Forget what was heard so far.
  void reset();

  // Lend the ADC and the timer to other code, such as analogRead(), and take them back.
  void pause() { microear_sampler_pause(); }
  void resume() { microear_sampler_resume(); }

  // Pause, and switch the ADC off to save power. resume() switches it on again.
  void end();

  void setActive(uint8_t wordIndex, bool active) { microear_set_active(wordIndex, active); }
  void setSensitivity(uint8_t percent) { microear_set_sensitivity(percent); }

 private:
  void listen();

  int index_ = -1;
  int score_ = 0;
  uint8_t reason_ = MICROEAR_REASON_NO_MATCH;
  bool unreported_ = false;
  bool rejected_ = false;
};

#endif
