// An ATmega328P on avr8js, with what avr8js leaves out: sleep, self-programming, a full reset and
// the four cycles of entering an interrupt. It also keeps account of where the cycles go.
const avr = require("avr8js");
const { attachAdc } = require("./adc");
const { attachTimers } = require("./timers");

const CLOCK = 16e6;
const RAM_END = 0x8ff;
const PAGE_WORDS = 64;
const [GPIOR0, SMCR, MCUSR, SPMCSR, UCSR0A] = [0x3e, 0x53, 0x54, 0x57, 0xc0];
const [EIFR, EIMSK, WDTCSR, EICRA] = [0x3c, 0x3d, 0x60, 0x69];
const RESET = { power: 1, pin: 2, watchdog: 8 };
const RXC = 0x80;
const LAST_WAKING_VECTOR = 0x0c; // deep sleep ends only on a pin or the watchdog

// Instructions that need more than avr8js does with them.
const [PLAIN, STACK, RET, RETI, SEI, SLEEP, SPM, HALT, WAIT_IO, WAIT_UART] = Array(10).keys();
const BY_OPCODE = { 0x9508: RET, 0x9518: RETI, 0x9478: SEI, 0x9588: SLEEP, 0x95e8: SPM, 0xcfff: HALT };

function classify(flash, pc) {
  const op = flash[pc];
  if (op in BY_OPCODE) return BY_OPCODE[op];
  if (op === 0xffff && pc === 0) return HALT; // a blank chip
  const pushes = (op & 0xfe0f) === 0x920f;
  const calls = (op & 0xfe0e) === 0x940e || (op & 0xf000) === 0xd000 || op === 0x9509;
  if (pushes || calls || (op & 0xfe0f) === 0xbe0d) return STACK;
  // Loops that only wait for a bit: `sbis; rjmp` and `lds UCSR0A; sbrs; rjmp`.
  if ((op & 0xff00) === 0x9b00 && flash[pc + 1] === 0xcffe) return WAIT_IO;
  const readsUart = (op & 0xfe0f) === 0x9000 && flash[pc + 1] === UCSR0A;
  if (readsUart && (flash[pc + 2] & 0xfe08) === 0xfe00 && flash[pc + 3] === 0xcffc) return WAIT_UART;
  return PLAIN;
}

class Chip {
  constructor(microphone) {
    this.microphone = microphone;
    this.flash = new Uint16Array(16384).fill(0xffff);
    this.kinds = new Uint8Array(this.flash.length);
    this.eeprom = new avr.EEPROMMemoryBackend(1024);
    this.page = new Uint16Array(PAGE_WORDS).fill(0xffff);
    this.bootStart = 0; // in words; 0 without a bootloader
    this.input = [];
    this.onByte = this.onPort = this.onUartPoll = () => {};
    this.stopped = false;
    this.offset = 0; // cycles that the present CPU did not count: before its reset, or deep asleep
    this.profile = new Float64Array(this.flash.length);
    this.watched = new Uint8Array(this.flash.length); // 1 + an index into `spans`
    this.spans = [];
    this.idle = this.asleep = this.inInterrupts = this.lostBytes = 0;
    this.lowestStack = RAM_END;
  }

  get now() {
    return this.offset + (this.cpu?.cycles ?? 0);
  }

  get inBootloader() {
    return this.bootStart > 0 && this.cpu.pc >= this.bootStart;
  }

  // Returns the lowest address in the Intel HEX text.
  load(hex) {
    const bytes = new Uint8Array(this.flash.buffer);
    const records = hex.split(":").slice(1).map((line) => Buffer.from(line.trim(), "hex"))
      .filter((record) => record[3] === 0)
      .map((record) => ({ at: record.readUInt16BE(1), data: record.subarray(4, -1) }));
    // Debian's Optiboot has outgrown its 512 bytes, and runs over its version number. Its jumps
    // are relative, so it works in the next larger boot section, if the code is written last.
    const shift = records.some(({ at, data }) => at + data.length > bytes.length) ? 512 : 0;
    for (const { at, data } of records.reverse()) bytes.set(data, at - shift);
    this.classify(0, this.flash.length);
    return Math.min(...records.map(({ at }) => at)) - shift;
  }

  classify(start, end) {
    for (let pc = Math.max(start, 0); pc < end; pc++) this.kinds[pc] = classify(this.flash, pc);
  }

  // Time every call of the functions at these byte addresses, with their callees.
  watch(addresses) {
    this.spans.push({ stack: 0, start: 0, cycles: [] });
    for (const address of addresses) this.watched[address / 2] = this.spans.length;
  }

  reset(cause) {
    this.offset = this.now;
    const cpu = (this.cpu = new avr.CPU(this.flash, RAM_END + 1 - 0x100));
    cpu.data.fill(0xa7, 0x100); // RAM is not zero at power-on
    cpu.data[MCUSR] = cause;
    cpu.pc = this.bootStart;
    this.ports = {};
    for (const name of "BCD") {
      this.ports[name] = new avr.AVRIOPort(cpu, avr[`port${name}Config`]);
      this.ports[name].addListener((value, old) => this.onPort(name, value, old));
    }
    const setMask = cpu.writeHooks[EIMSK];
    cpu.writeHooks[EIMSK] = (...values) => {
      // An interrupt on a low level has no flag, but avr8js sets one and never clears it.
      for (const n of [0, 1]) if (!((cpu.data[EICRA] >> (2 * n)) & 3)) cpu.data[EIFR] &= ~(1 << n);
      return setMask(...values);
    };
    attachTimers(cpu);
    new avr.AVREEPROM(cpu, this.eeprom);
    new avr.AVRWatchdog(cpu, avr.watchdogConfig, new avr.AVRClock(cpu, CLOCK));
    attachAdc(cpu, this.microphone, () => this.now);
    this.attachUart(cpu);
    cpu.reset = () => this.reset(RESET.watchdog);
    this.sleeping = this.halted = this.receiving = false;
    this.interruptDepth = this.interruptStart = 0;
  }

  attachUart(cpu) {
    this.uart = new avr.AVRUSART(cpu, avr.usart0Config, CLOCK);
    this.uart.onByteTransmit = (byte) => this.onByte(byte);
    this.uart.onConfigurationChange = () => this.receive([]);
    cpu.readHooks[UCSR0A] = () => (this.onUartPoll(), cpu.data[UCSR0A]);
    const write = cpu.writeHooks[UCSR0A];
    cpu.writeHooks[UCSR0A] = (value, old, ...rest) => {
      write(value, old, ...rest);
      cpu.data[UCSR0A] |= old & 0xa0; // avr8js clears these read-only flags
      return true;
    };
  }

  // Bytes arrive at the line's rate, and are lost when the two-byte buffer is full.
  receive(bytes) {
    for (const byte of bytes) this.input.push(byte);
    if (this.receiving || !this.input.length || !this.uart.rxEnable) return;
    this.receiving = true;
    let waited = 0;
    const arrive = () => {
      const unread = this.cpu.data[UCSR0A] & RXC;
      if (!unread && this.input.length) this.uart.writeByte(this.input.shift(), true);
      waited = unread ? waited + 1 : 0;
      if (waited > 2 && this.input.length > 1) this.lostBytes += this.input.splice(1, 1).length;
      this.receiving = this.input.length > 0;
      if (this.receiving) this.cpu.addClockEvent(arrive, this.uart.cyclesPerChar);
    };
    this.cpu.addClockEvent(arrive, this.uart.cyclesPerChar);
  }

  run(until) {
    while (this.now < until && !this.stopped) {
      const { cpu } = this;
      const end = until - this.offset;
      const deep = this.sleeping && cpu.data[SMCR] & 0x0e;
      if (this.halted || (deep && !(cpu.nextInterrupt >= 0 && cpu.nextInterrupt <= LAST_WAKING_VECTOR))) {
        this.asleep += end - cpu.cycles;
        this.offset = until - cpu.cycles;
      } else if (this.sleeping) {
        this.idle += this.skip(cpu, end);
        this.tick(cpu);
      } else {
        this.execute(cpu, end);
      }
    }
  }

  execute(cpu, end) {
    const { kinds, watched, profile } = this;
    while (cpu.cycles < end) {
      const { pc, cycles } = cpu;
      if (watched[pc]) this.enter(this.spans[watched[pc] - 1]);
      if (kinds[pc] !== PLAIN) {
        this.special(cpu, kinds[pc], end);
        if (this.sleeping || this.halted || this.stopped || cpu !== this.cpu) return;
        continue;
      }
      avr.avrInstruction(cpu);
      profile[pc] += cpu.cycles - cycles;
      const event = cpu.nextClockEvent;
      if (cpu.nextInterrupt >= 0 || (event !== null && event.cycles <= cpu.cycles)) {
        this.tick(cpu);
        if (this.stopped || cpu !== this.cpu) return;
      }
    }
  }

  special(cpu, kind, end) {
    const { pc, cycles } = cpu;
    if (kind === WAIT_IO || kind === WAIT_UART) {
      if (kind === WAIT_UART) this.onUartPoll();
      const address = kind === WAIT_IO ? 0x20 + ((this.flash[pc] >> 3) & 31) : UCSR0A;
      const bit = 1 << (this.flash[kind === WAIT_IO ? pc : pc + 2] & 7);
      while (!(cpu.data[address] & bit)) {
        const waited = this.skip(cpu, end);
        if (address === GPIOR0) this.idle += waited;
        else this.profile[pc] += waited;
        if (this.tick(cpu) || cpu.cycles >= end || cpu !== this.cpu) return;
      }
      avr.avrInstruction(cpu);
      this.profile[pc] += 2;
      return;
    }
    if (kind === HALT && (pc === 0 || !(cpu.interruptsEnabled || cpu.data[WDTCSR] & 8))) this.halted = true;
    if (kind === SLEEP) this.sleeping = Boolean(cpu.data[SMCR] & 1);
    if (kind === SPM) this.program(cpu);
    avr.avrInstruction(cpu);
    this.profile[pc] += cpu.cycles - cycles;
    if (kind === STACK) this.lowestStack = Math.min(this.lowestStack, cpu.SP);
    if (kind === RET) this.leave(cpu);
    if (kind === RETI && --this.interruptDepth === 0) this.inInterrupts += cpu.cycles - this.interruptStart;
    if (kind !== SEI && kind !== RETI && !this.sleeping) this.tick(cpu);
  }

  // Jump to the next thing that can happen; returns the cycles that passed.
  skip(cpu, end) {
    if (cpu.nextInterrupt >= 0 && cpu.interruptsEnabled) return 0;
    const cycles = Math.max(0, Math.min(cpu.nextClockEvent?.cycles ?? end, end) - cpu.cycles);
    cpu.cycles += cycles;
    return cycles;
  }

  // Returns whether an interrupt began.
  tick(cpu) {
    const { pc, cycles } = cpu;
    cpu.tick();
    if (cpu.pc === pc) return false;
    cpu.cycles += this.sleeping ? 6 : 2;
    this.sleeping = false;
    if (this.interruptDepth++ === 0) this.interruptStart = cycles;
    this.lowestStack = Math.min(this.lowestStack, cpu.SP);
    return true;
  }

  enter(span) {
    if (span.stack) return;
    span.stack = this.cpu.SP;
    span.start = this.cpu.cycles - this.inInterrupts;
  }

  leave(cpu) {
    for (const span of this.spans) {
      if (span.stack && cpu.SP > span.stack) {
        span.cycles.push(cpu.cycles - this.inInterrupts - span.start);
        span.stack = 0;
      }
    }
  }

  program(cpu) {
    const word = (cpu.dataView.getUint16(30, true) >> 1) % this.flash.length;
    const start = word - (word % PAGE_WORDS);
    const command = cpu.data[SPMCSR] & 0x1f;
    cpu.data[SPMCSR] = 0;
    if (command === 1) this.page[word - start] = cpu.dataView.getUint16(0, true);
    if (start >= this.bootStart || (command !== 3 && command !== 5)) return;
    for (let n = 0; n < PAGE_WORDS; n++) {
      this.flash[start + n] = command === 3 ? 0xffff : this.flash[start + n] & this.page[n];
    }
    if (command === 5) this.page.fill(0xffff);
    this.classify(start - 3, start + PAGE_WORDS);
  }
}

module.exports = { Chip, CLOCK, RAM_END, RESET };
