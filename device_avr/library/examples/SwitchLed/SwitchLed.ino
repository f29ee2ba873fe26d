// The model's first word switches the LED on, and any other word switches it off.
// To name a word, use its MICROEAR_WORD_... from microear_model.h in place of the 0.
#include <MicroEar.h>

MicroEar ear;

void setup() {
  pinMode(LED_BUILTIN, OUTPUT);
  if (ear.begin()) return;
  // The LED flickers while AREF has no voltage. Wire it to 3V3.
  for (;;) digitalWrite(LED_BUILTIN, millis() % 200 < 100);
}

void loop() {
  if (ear.poll()) digitalWrite(LED_BUILTIN, ear.is(0));
}
