// A Raspberry Pi Pico in rp2040js, with its USB serial port on a loopback socket.
// Usage: node pico_emulator.cjs FOLDER paced|flat-out. FOLDER holds rom, firmware, spare and audio.
// Prints the socket's port number, and ends when standard input closes.
const fs = require("node:fs");
const net = require("node:net");
const path = require("node:path");
const { BasePeripheral, GPIOPinState, RP2040, USBCDC } = require("rp2040js");

const FLASH = 0x10000000;
const RAM = 0x20000000;
const SPARE_OFFSET = 0x200000; // the emulated flash goes on after the Pico's 2 MB
const ADC_START_MANY = 8;
const PIO_STEPS = 32; // at a time
const SLICE_NANOS = 2e6;

console.warn = () => {}; // rp2040js has one core, and complains when firmware looks for the other

const load = (name) => fs.readFileSync(path.join(process.argv[2], name));
const paced = process.argv[3] === "paced";
const audio = load("audio");
let toBoard = Buffer.alloc(0);
let client = null;
let board;

// Not on a real chip: lets a script read what only an emulator knows, and cut the power.
class Probe extends BasePeripheral {
  readUint32(offset) {
    if (offset === 0) return this.rp2040.core.cycles % 2 ** 30;
    if (offset === 4) return board.samplesDelivered % 2 ** 30;
    const longest = board.longestAwake;
    board.longestAwake = 0;
    board.wokeAt = this.rp2040.core.cycles;
    return longest;
  }

  writeUint32(offset, value) {
    board.flashBytesUntilPowerCut = value;
  }
}

class Board {
  samplesDelivered = 0;
  flashBytesUntilPowerCut = Infinity;
  wokeAt = 0;
  longestAwake = 0;
  usbReady = false;
  running = true;
  poweredAt = performance.now();

  constructor(flash) {
    const chip = (this.chip = new RP2040());
    chip.logger = { debug() {}, info() {}, warn() {}, error() {} };
    chip.loadBootrom(new Uint32Array(Uint8Array.from(load("rom")).buffer));
    chip.flash.set(flash);
    chip.flash.set(load("spare"), SPARE_OFFSET);
    chip.core.PC = FLASH;
    chip.peripherals[0x40070] = new Probe(chip, "PROBE");
    chip.peripherals[0x40058].onWatchdogTrigger = () => (this.running = false);
    chip.onBreak = () => {
      console.error(`The emulated Pico crashed at 0x${chip.core.PC.toString(16)}.`);
      process.exit(1);
    };
    this.serial = new USBCDC(chip.usbCtrl);
    this.serial.onDeviceConnected = () => (this.usbReady = true);
    this.serial.onSerialData = (data) => client?.write(Buffer.from(data));
    this.connectAnalogMicrophone();
    this.connectI2sMicrophone();
    chip.pio.forEach((pio) => this.pace(pio));
    this.interceptFlashWrites();
  }

  nextSample() {
    return audio.readUInt16LE((2 * this.samplesDelivered++) % audio.length);
  }

  // The audio starts again whenever the ADC starts running freely, so every run is repeatable.
  connectAnalogMicrophone() {
    const { adc } = this.chip;
    const convert = adc.onADCRead;
    adc.onADCRead = (channel) => {
      adc.channelValues[0] = this.nextSample() << 2;
      convert(channel);
    };
    const write = adc.writeUint32.bind(adc);
    adc.writeUint32 = (offset, value) => {
      if (offset === 0 && value & ~adc.cs & ADC_START_MANY) this.samplesDelivered = 0;
      write(offset, value);
    };
  }

  // A left-channel microphone on GPIO 16 (clock), 17 (word select) and 18 (data), 36 dB down.
  connectI2sMicrophone() {
    const [clock, select, data] = this.chip.gpio.slice(16, 19);
    let slot = 0;
    let wasRight = true;
    clock.addListener((level) => {
      if (level === GPIOPinState.Low) {
        data.setInputValue(slot < 0);
        slot <<= 1;
      } else {
        if (wasRight && !select.outputValue) slot = (this.nextSample() - 512) << 16;
        wasRight = select.outputValue;
      }
    });
  }

  // rp2040js runs its PIO by the wall clock and ignores the divider.
  pace(pio) {
    const alarm = this.chip.clock.createAlarm(() => {
      const machine = pio.machines.find((candidate) => candidate.enabled);
      if (!machine) return;
      for (let n = 0; n < PIO_STEPS; n++) {
        machine.step();
        pio.checkChangedPins();
      }
      const divider = machine.clockDivInt + machine.clockDivFrac / 256;
      alarm.schedule((PIO_STEPS * divider * 1e9) / this.chip.clkSys);
    });
    pio.run = () => alarm.schedule(0);
  }

  romFunction(code) {
    const { chip } = this;
    let entry = chip.readUint16(0x14);
    while (chip.readUint16(entry) !== Buffer.from(code).readUInt16LE()) entry += 4;
    return chip.readUint16(entry + 2) & ~1;
  }

  // rp2040js has no flash chip behind its SSI, so the ROM's erase and program are done here.
  interceptFlashWrites() {
    const { flash, sram, core } = this.chip;
    const erase = this.romFunction("RE");
    const program = this.romFunction("RP");
    core.blTaken = () => {
      if (core.PC !== erase && core.PC !== program) return;
      const [start, second, third] = core.registers;
      const wanted = core.PC === erase ? second : third;
      const count = Math.min(wanted, this.flashBytesUntilPowerCut);
      if (core.PC === erase) flash.fill(0xff, start, start + count);
      else for (let n = 0; n < count; n++) flash[start + n] &= sram[second - RAM + n];
      this.flashBytesUntilPowerCut -= count;
      this.running = count === wanted;
      core.PC = core.LR & ~1;
    };
  }

  runSlice() {
    const { clock, core, clkSys } = this.chip;
    let sent = 0;
    while (this.usbReady && sent < toBoard.length && !this.serial.txFIFO.full) {
      this.serial.sendSerialByte(toBoard[sent++]);
    }
    toBoard = toBoard.subarray(sent);
    const cycleNanos = 1e9 / clkSys;
    const end = clock.nanos + SLICE_NANOS;
    while (clock.nanos < end && this.running) {
      if (core.waiting) {
        this.longestAwake = Math.max(this.longestAwake, core.cycles - this.wokeAt);
        this.wokeAt = core.cycles;
        clock.tick(clock.nextAlarm ? Math.min(clock.nanosToNextAlarm, SLICE_NANOS) : SLICE_NANOS);
      } else {
        clock.tick(cycleNanos * core.executeInstruction());
      }
    }
  }

  // Time lost while the chip was busy is not made up later: that would speed up the audio.
  millisAhead() {
    const ahead = this.chip.clock.nanos / 1e6 - (performance.now() - this.poweredAt);
    if (ahead < -100) this.poweredAt -= ahead + 100;
    return ahead;
  }
}

function run() {
  if (!board.running) {
    client?.end(); // a Pico's port vanishes while it restarts
    client = null;
    toBoard = Buffer.alloc(0);
    board = new Board(board.chip.flash);
  }
  board.runSlice();
  const wait = paced ? board.millisAhead() : 0;
  if (wait > 4) setTimeout(run, wait);
  else setImmediate(run);
}

const server = net.createServer({ noDelay: true }, (socket) => {
  client?.destroy();
  client = socket;
  socket.on("data", (data) => (toBoard = Buffer.concat([toBoard, data])));
  socket.on("error", () => {});
  socket.on("close", () => client === socket && (client = null));
});
server.listen(0, "127.0.0.1", () => {
  board = new Board(load("firmware"));
  console.log(server.address().port);
  run();
});
process.stdin.on("end", () => process.exit()).resume();
