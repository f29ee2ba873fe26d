#include "wire.h"

#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/pgmspace.h>
#include <microear_sampler.h>
#include <util/crc16.h>

#define BAUD 250000
#define CRC_START 0xFFFF

void wire_begin(void) {
  UCSR0A = _BV(U2X0);
  UBRR0 = F_CPU / 8 / BAUD - 1;
  UCSR0C = _BV(UCSZ01) | _BV(UCSZ00);
  UCSR0B = _BV(RXCIE0) | _BV(RXEN0) | _BV(TXEN0);
}

static uint16_t crc;
static uint8_t bytes_in_group; /* base64 makes four digits of three bytes */
static uint8_t spare_bits;

static void put(char character) {
  loop_until_bit_is_set(UCSR0A, UDRE0);
  UDR0 = character;
}

static void put_digit(uint8_t value) {
  static const char digits[] PROGMEM =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  put(pgm_read_byte(digits + (value & 63)));
}

void wire_u8(uint8_t value) {
  crc = _crc_xmodem_update(crc, value);
  if (++bytes_in_group == 1) {
    put_digit(value >> 2);
    spare_bits = value << 4;
  } else if (bytes_in_group == 2) {
    put_digit(spare_bits | value >> 4);
    spare_bits = value << 2;
  } else {
    put_digit(spare_bits | value >> 6);
    put_digit(value);
    bytes_in_group = 0;
  }
}

void wire_u16(uint16_t value) {
  wire_u8(value);
  wire_u8(value >> 8);
}

void wire_u32(uint32_t value) {
  wire_u16(value);
  wire_u16(value >> 16);
}

void wire_bytes(const void *bytes, uint8_t count) {
  for (const uint8_t *at = bytes; count; count--) wire_u8(*at++);
}

void wire_text(const char *in_flash) {
  for (char letter; (letter = pgm_read_byte(in_flash++));) wire_u8(letter);
}

void wire_open(uint8_t type) {
  put('~');
  crc = CRC_START;
  bytes_in_group = 0;
  wire_u8(type);
}

void wire_close(void) {
  wire_u16(crc);
  if (bytes_in_group) {
    put_digit(spare_bits);
    while (bytes_in_group++ < 3) put('=');
  }
  put('\n');
}

enum { OUTSIDE, INSIDE, COMPLETE };
static volatile uint8_t state;
static volatile uint8_t received; /* bytes, with the type */
static volatile uint8_t request;
static uint8_t *volatile inbox;
static volatile uint8_t inbox_size;

static inline __attribute__((always_inline)) void receive_digit(uint8_t digit, uint8_t first) {
  static uint8_t bits, count;
  if (first) count = 0;
  uint8_t byte = bits;
  switch (count++ & 3) {
    case 0: bits = digit << 2; return;
    case 1: byte |= digit >> 4; bits = digit << 4; break;
    case 2: byte |= digit >> 2; bits = digit << 6; break;
    default: byte |= digit;
  }
  uint8_t at = received++;
  if (at == 0) request = byte;
  else if (at <= inbox_size) inbox[at - 1] = byte;
  else state = OUTSIDE;
}

ISR(USART_RX_vect) {
  static uint8_t previous;
  uint8_t character = UDR0;
  if (state == COMPLETE || character == '\r' || character == '=') return;
  if (character == '~') {
    state = INSIDE;
    received = 0;
  } else if (state == INSIDE && character == '\n') {
    state = COMPLETE;
    GPIOR0 |= _BV(MICROEAR_WAKE_BIT);
  } else if (state == INSIDE) {
    /* Other characters become some digit too, and then the CRC is wrong. */
    uint8_t digit = character >= 'a'   ? character - 'a' + 26
                    : character >= 'A' ? character - 'A'
                    : character >= '0' ? character - '0' + 52
                    : character == '+' ? 62
                                       : 63;
    receive_digit(digit, previous == '~');
  }
  previous = character;
}

void wire_receive_into(void *buffer, uint8_t size) {
  inbox = buffer;
  inbox_size = size;
}

uint8_t wire_request(uint8_t *payload_length) {
  if (state != COMPLETE) return 0;
  if (received >= 3 && request) {
    const uint8_t *at = inbox;
    uint16_t sum = _crc_xmodem_update(CRC_START, request);
    *payload_length = received - 3;
    for (uint8_t n = *payload_length; n; n--) sum = _crc_xmodem_update(sum, *at++);
    if (at[0] == (uint8_t)sum && at[1] == sum >> 8) return request;
  }
  wire_next();
  return 0;
}

void wire_next(void) { state = OUTSIDE; }
