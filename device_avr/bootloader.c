/* The emulator's bootloader on a computer that has no Arduino core to take Optiboot from.
   It speaks as much STK500 as avrdude needs, and is not meant for a real chip. */
#include <avr/boot.h>
#include <avr/pgmspace.h>
#include <avr/wdt.h>

enum { IN_SYNC = 0x14, OK = 0x10, END_OF_COMMAND = ' ' };

static void put(uint8_t byte) {
  loop_until_bit_is_set(UCSR0A, UDRE0);
  UDR0 = byte;
}

static uint8_t get(void) {
  loop_until_bit_is_set(UCSR0A, RXC0);
  wdt_reset();
  return UDR0;
}

static void end_command(uint8_t unread_bytes) {
  while (unread_bytes--) get();
  if (get() != END_OF_COMMAND) {
    wdt_enable(WDTO_15MS);
    for (;;) {}
  }
  put(IN_SYNC);
}

static uint8_t page_length(void) {
  get();
  uint8_t length = get();
  get();
  return length;
}

int main(void) {
  uint8_t by_pin = MCUSR & _BV(EXTRF);
  MCUSR = 0;
  wdt_disable();
  if (!by_pin) ((void (*)(void))0)();
  wdt_enable(WDTO_1S);
  UBRR0 = 8;
  UCSR0B = _BV(RXEN0) | _BV(TXEN0);
  for (uint16_t address = 0;; put(OK)) {
    uint8_t command = get();
    if (command == 'U') {
      address = get();
      address = 2 * (address | get() << 8);
      end_command(0);
    } else if (command == 'd') {
      for (uint8_t n = 0, length = page_length(); n < length; n += 2) {
        uint8_t low = get();
        boot_page_fill(address + n, low | get() << 8);
      }
      boot_page_erase(address);
      boot_page_write(address);
      end_command(0);
    } else if (command == 't') {
      uint8_t length = page_length();
      end_command(0);
      while (length--) put(pgm_read_byte(address++));
    } else {
      end_command(command == 'A' ? 1 : command == 'B' ? 20 : command == 'E' ? 5 : command == 'V' ? 4 : 0);
      if (command == 'A' || command == 'V') put(3);
      if (command == 'u') put(SIGNATURE_0), put(SIGNATURE_1), put(SIGNATURE_2);
      if (command == 'Q') wdt_enable(WDTO_15MS);
    }
  }
}
