// Teach the board a word with no computer. Press a button between D2 and GND, and say the word
// three times while the LED is lit. From then on, even after a power cut, the word toggles the LED.
// Pressing the button again replaces the word.
#include <MicroEar.h>

#if !MICROEAR_SLOTS
#error "This example needs a model that was trained with --slots."
#endif

const uint8_t BUTTON = 2;
const uint8_t SLOT = 0;

MicroEar ear;

void setup() {
  pinMode(LED_BUILTIN, OUTPUT);
  pinMode(BUTTON, INPUT_PULLUP);
  Serial.begin(115200);
  if (!ear.begin()) Serial.println(F("Wire AREF to 3V3."));
}

void loop() {
  if (digitalRead(BUTTON) == LOW) {
    while (digitalRead(BUTTON) == LOW) ear.wait(20);
    ear.forget(SLOT);
    if (ear.enrol(SLOT, "lamp")) digitalWrite(LED_BUILTIN, HIGH);
  }
  if (ear.poll() && ear.is("lamp")) {
    digitalWrite(LED_BUILTIN, !digitalRead(LED_BUILTIN));
    Serial.println(ear.text());
  }
  if (ear.rejected()) {
    Serial.println(ear.reasonText());  // "take heard" twice, then "enrolled"
    if (ear.reason() == MICROEAR_REASON_ENROLLED) digitalWrite(LED_BUILTIN, LOW);
  }
}
