// The ATmega328P's ADC with a microphone on one pin. avr8js's own cannot be started by a timer.
const [ADCL, ADCH, ADCSRA, ADCSRB, ADMUX] = [0x78, 0x79, 0x7a, 0x7b, 0x7c];
const [ADEN, ADSC, ADATE, ADIF, ADIE] = [0x80, 0x40, 0x20, 0x10, 0x08];
const COMPLETE = {
  address: 0x2a, flagRegister: ADCSRA, flagMask: ADIF, enableRegister: ADCSRA, enableMask: ADIE,
};
const TRIGGER_VECTORS = { 3: 0x1c, 5: 0x18 }; // by ADTS: Timer0 compare A, Timer1 compare B
const BANDGAP = 14;

// Each conversion takes the next sample, so that a test knows exactly what the chip was given.
class Microphone {
  constructor(samples, { channel, period, loop, aref }) {
    Object.assign(this, { samples, channel, period, loop, aref });
    this.position = 0;
    this.first = this.last = null;
    this.gaps = {}; // how often conversions were so many cycles apart
    this.shorted = false;
    this.rewind = false; // start the sound again when the firmware next sets the ADC up
  }

  get finished() {
    return !this.loop && this.samples.length > 0 && this.position > this.samples.length;
  }

  next(now) {
    const gap = now - (this.last ?? now);
    if (this.period && gap > 4 * this.period) {
      this.position += Math.round(gap / this.period) - 1; // sound goes on while nobody listens
    } else if (this.period && this.position > 1) {
      this.gaps[gap] = (this.gaps[gap] ?? 0) + 1;
    }
    this.first ??= now;
    this.last = now;
    const index = this.position++;
    const { length } = this.samples;
    return this.samples[this.loop ? index % length : Math.min(index, length - 1)] ?? 512;
  }

  convert(multiplexer, now) {
    const reference = [this.aref, 5, 5, 1.1][multiplexer >> 6];
    if (multiplexer >> 6 && this.aref) this.shorted = true;
    if (!reference) return 1023;
    const channel = multiplexer & 15;
    if (channel === BANDGAP) return Math.min(1023, Math.floor((1.1 / reference) * 1024));
    return channel === this.channel ? this.next(now) : 0;
  }
}

function attachAdc(cpu, microphone, now) {
  let converting = false;
  let warm = false;

  function start(clocks) {
    converting = true;
    cpu.data[ADCSRA] |= ADSC;
    const value = microphone.convert(cpu.data[ADMUX], now());
    const prescaler = 1 << Math.max(1, cpu.data[ADCSRA] & 7);
    cpu.addClockEvent(() => {
      converting = false;
      cpu.data[ADCL] = value;
      cpu.data[ADCH] = value >> 8;
      cpu.data[ADCSRA] &= ~ADSC;
      cpu.setInterruptFlag(COMPLETE);
    }, (warm ? clocks : 25) * prescaler);
    warm = true;
  }

  cpu.writeHooks[ADCSRA] = (value, old) => {
    cpu.data[ADCSRA] = (value & ~(ADIF | ADSC)) | (old & (ADIF | ADSC));
    cpu.clearInterruptByFlag(COMPLETE, value);
    cpu.updateInterruptEnable(COMPLETE, value);
    if (!(value & ADEN)) warm = false;
    else if (value & ADSC && !converting) start(13);
    return true;
  };

  cpu.writeHooks[ADMUX] = () => {
    if (microphone.rewind) Object.assign(microphone, { position: 0, last: null, rewind: false });
  };

  // Only the rising edge of a timer's flag starts a conversion, as on the chip.
  const setFlag = cpu.setInterruptFlag.bind(cpu);
  cpu.setInterruptFlag = (interrupt) => {
    const armed = (cpu.data[ADCSRA] & (ADEN | ADATE)) === (ADEN | ADATE) && !converting;
    const rising = !(cpu.data[interrupt.flagRegister] & interrupt.flagMask);
    if (armed && rising && TRIGGER_VECTORS[cpu.data[ADCSRB] & 7] === interrupt.address) start(13.5);
    setFlag(interrupt);
  };
}

module.exports = { Microphone, attachAdc };
