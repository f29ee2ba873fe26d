// Run a program as fast as possible, by a script, and report what it did.
const { CLOCK, RAM_END, RESET } = require("./chip");

// Send each line once the program has answered the one before; stop after the last answer.
function converse(chip, lines, prompt, output) {
  let line = "";
  let sent = 0;
  const send = () => chip.receive(Buffer.from(lines[sent++], "latin1"));
  chip.onByte = (byte) => {
    output.push(byte);
    if (byte !== 10) return void (line += String.fromCharCode(byte));
    if (lines.length && prompt.test(line)) {
      if (sent < lines.length) send();
      else chip.stopped = true;
    }
    line = "";
  };
  return send;
}

// The power fails during the given write, and leaves that byte neither old nor new.
function cutPower(chip, atWrite, report) {
  const write = chip.eeprom.writeMemory.bind(chip.eeprom);
  chip.eeprom.writeMemory = (address, value) => {
    if (chip.stopped) return;
    chip.stopped = ++report.eeprom_writes === atWrite;
    write(address, chip.stopped ? value ^ 0x5a : value);
  };
}

function runBatch(chip, job) {
  const output = [];
  const report = { pins: [], eeprom_writes: 0 };
  const sendFirstLine = converse(chip, job.lines, new RegExp(job.prompt), output);
  cutPower(chip, job.cut_at_write, report);
  job.watch.forEach((addresses) => chip.watch(addresses));
  chip.onPort = (name, value, old) => {
    for (let bit = 0; bit < 8; bit++) {
      if (((value ^ old) >> bit) & 1) report.pins.push([chip.now / CLOCK, `${name}${bit}`, (value >> bit) & 1]);
    }
  };
  chip.reset(RESET.power);
  const actions = {
    pin: (name, level) => chip.ports[name[0]].setPin(Number(name[1]), Boolean(level)),
    poke: (address, bytes) => chip.cpu.data.set(bytes, address),
    send: (text) => chip.receive(Buffer.from(text, "latin1")),
    converse: sendFirstLine,
  };
  const end = job.seconds * CLOCK;
  const runTo = (cycles) => {
    while (chip.now < cycles && !chip.stopped && !chip.halted && !chip.microphone.finished) {
      chip.run(Math.min(cycles, chip.now + CLOCK / 1000));
    }
  };
  for (const [seconds, action, ...values] of job.script) {
    runTo(Math.min(end, Math.round(seconds * CLOCK)));
    actions[action](...values);
  }
  runTo(end);
  const { now, idle, asleep, microphone } = chip;
  return {
    ...report,
    output: Buffer.from(output).toString("base64"),
    eeprom: Buffer.from(chip.eeprom.memory).toString("base64"),
    ram: Buffer.from(chip.cpu.data).toString("base64"),
    cycles: now,
    listening_cycles: now - (microphone.first ?? 0),
    idle_cycles: idle,
    asleep_cycles: asleep,
    interrupt_cycles: chip.inInterrupts,
    stack_bytes: RAM_END - chip.lowestStack,
    lost_bytes: chip.lostBytes,
    sample_gaps: microphone.gaps,
    aref_shorted: microphone.shorted,
    calls: chip.spans.map((span) => span.cycles),
    profile: Array.from(chip.profile),
  };
}

module.exports = { runBatch };
