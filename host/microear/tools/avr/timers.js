// avr8js's timers, made quicker where they pace the sampling.
const avr = require("avr8js");

const LONGEST_STRIDE = 64; // ticks; so late, at most, is a change to a compare register noticed

// avr8js wakes a timer at every tick. In CTC mode nothing happens until the next match.
function attachTimers(cpu) {
  new avr.AVRTimer(cpu, avr.timer0Config);
  const sixteen = new avr.AVRTimer(cpu, avr.timer1Config);
  const eight = new avr.AVRTimer(cpu, avr.timer2Config);
  const schedule = cpu.addClockEvent.bind(cpu);
  cpu.addClockEvent = (callback, cycles) => {
    const timer =
      callback === sixteen.count && sixteen.WGM === 4 ? sixteen
      : callback === eight.count && eight.WGM === 2 ? eight
      : null;
    if (!timer || cycles <= 0) return schedule(callback, cycles);
    const { tcnt, ocrA, ocrB, divider } = timer;
    const match = ocrB > tcnt ? Math.min(ocrA, ocrB) : ocrA;
    const ticks = Math.min(Math.max(match - tcnt, 1), LONGEST_STRIDE);
    return schedule(callback, cycles + (ticks - 1) * divider);
  };
}

module.exports = { attachTimers };
