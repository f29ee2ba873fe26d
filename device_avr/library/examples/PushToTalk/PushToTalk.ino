// Sleeps until a button between D2 and GND is pressed, and prints the words said while it is held.
#include <MicroEar.h>
#include <avr/sleep.h>

const uint8_t BUTTON = 2;
const unsigned long AFTER_RELEASE = 500;  // milliseconds, so that the last word is answered

MicroEar ear;

void wake() { detachInterrupt(digitalPinToInterrupt(BUTTON)); }

void sleepUntilPressed() {
  Serial.flush();
  ear.end();
  set_sleep_mode(SLEEP_MODE_PWR_DOWN);
  sleep_enable();
  noInterrupts();  // or a press just now would be over before the sleep began
  attachInterrupt(digitalPinToInterrupt(BUTTON), wake, LOW);
  interrupts();
  sleep_cpu();
  sleep_disable();
  ear.reset();
  ear.resume();
}

void setup() {
  pinMode(BUTTON, INPUT_PULLUP);
  Serial.begin(115200);
  if (!ear.begin()) Serial.println(F("Wire AREF to 3V3."));
}

void loop() {
  sleepUntilPressed();
  unsigned long lastHeld = millis();
  while (millis() - lastHeld < AFTER_RELEASE) {
    if (digitalRead(BUTTON) == LOW) lastHeld = millis();
    if (ear.poll()) Serial.println(ear.text());
  }
}
