// Listens for the words that you trained. microear_model.h lists them as MICROEAR_WORD_...
#ifndef MICROEAR_H
#define MICROEAR_H

#include <Arduino.h>

#include "microear_words.h"

// A word's text, which is kept in flash or EEPROM. Pass it to any print().
class MicroEarText : public Printable {
 public:
  explicit MicroEarText(uint8_t index) : index_(index) {}
  size_t printTo(Print &output) const override;

 private:
  uint8_t index_;
};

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
  MicroEarText text() const { return MicroEarText(index_); }
  int score() const { return score_; }
  uint8_t reason() const { return reason_; }  // a MICROEAR_REASON_...
  const __FlashStringHelper *reasonText() const;

  // True if the last utterance was accepted as this word.
  bool is(int wordIndex) const { return accepted() && index_ == wordIndex; }
  bool is(const char *wordText) const { return accepted() && microear_word_equals(index_, wordText); }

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

#if MICROEAR_SLOTS
  // Learn a word from the next three takes, and keep it in EEPROM. False if the slot is in use, or
  // the label is empty, over 30 bytes, or a trained word. Each take is reported as a rejection, with
  // the reason TAKE_HEARD, or ENROLLED for the last. That poll() takes up to 0.7 s. reset() cancels.
  bool enrol(uint8_t slot, const char *label) { return microear_slot_enrol(slot, label); }
  bool enrolled(uint8_t slot) const { return microear_slot_used(slot); }
  void forget(uint8_t slot) { microear_slot_forget(slot); }
#endif

 private:
  bool accepted() const { return reason_ == MICROEAR_REASON_ACCEPTED; }
  void listen();

  int index_ = -1;
  int score_ = 0;
  uint8_t reason_ = MICROEAR_REASON_NO_MATCH;
  bool unreported_ = false;
  bool rejected_ = false;
};

#endif
