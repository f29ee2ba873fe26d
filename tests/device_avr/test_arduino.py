"""The library and its examples, built against the real Arduino core and run."""

import json

import pytest

from microear.families import avr
from microear.tools.avr.compiler import compile_sketch
from microear.tools.avr.simulator import Wiring, simulate
from microear_codegen.spec.events import ACCEPTED
from tests.device_avr.support import LIMITS, NANO, SPOKEN, STRICT, event_rows

LED = "B5"
PRINTING = """
#include <MicroEar.h>
MicroEar ear;
void report() { if (ear.poll()) Serial.println(ear.text()); }
void setup() { Serial.begin(115200); ear.begin(); }
"""


@pytest.fixture(scope="module")
def sketch(demo_model, arduino_core):
    """Builds the example of that name, or the given text."""

    def build(name, text=None, **settings):
        library = avr.files(demo_model, NANO, settings)
        sources = {n: c for n, c in library.items() if n.startswith(("src/", f"examples/{name}/"))}
        return compile_sketch(
            sources | ({f"{name}.ino": text} if text else {}), arduino_core, STRICT
        )

    return build


def test_the_manifests_have_what_both_tools_require(demo_model):
    library = avr.files(demo_model, NANO, {})
    properties = dict(
        line.split("=") for line in library["library.properties"].decode().splitlines()
    )
    required = {"name", "version", "author", "maintainer", "sentence", "paragraph", "url"}
    assert required <= properties.keys()
    manifest = json.loads(library["library.json"])
    assert {"name", "version", "description", "keywords"} <= manifest.keys()
    assert manifest["version"] == properties["version"]


def test_switch_led(sketch, speech, demo_model):
    assert demo_model.words[0] == SPOKEN[1]
    run = simulate(sketch("SwitchLed"), Wiring(speech))
    changes = [(int(seconds), level) for seconds, pin, level in run.pins if pin == LED]
    assert changes in ([(2, 1), (3, 0)], [(1, 1), (3, 0)])


def test_switch_led_flickers_without_aref(sketch):
    run = simulate(sketch("SwitchLed"), Wiring(aref_volts=0), seconds=0.55)
    assert [level for _, pin, level in run.pins if pin == LED] == [1, 0, 1, 0, 1, 0]


def test_push_to_talk_sleeps_and_hears_only_while_held(sketch, speech):
    button = [(0, "pin", "D2", 1), (1.25, "pin", "D2", 0), (1.95, "pin", "D2", 1)]
    run = simulate(sketch("PushToTalk"), Wiring(speech), script=button, seconds=4)
    assert run.output.decode().split() == [SPOKEN[1]]
    assert run.asleep_cycles / run.cycles == pytest.approx((4 - 0.7 - 0.5) / 4, abs=0.02)


def test_the_monitor_example_gives_the_hosts_events(sketch, speech, host_trace):
    run = simulate(sketch("Monitor"), Wiring(speech))
    assert event_rows(run) == host_trace.events.tolist()


def test_a_sketch_stays_within_the_limits(sketch, speech, host_trace):
    text = """
    #include <MicroEar.h>
    MicroEar ear;
    volatile int scores;
    void setup() { ear.begin(); }
    void loop() {
      if (ear.poll()) scores += ear.score();
      loop_until_bit_is_set(GPIOR0, MICROEAR_WAKE_BIT);  // spare time, until the next block
      GPIOR0 = 0;
    }
    """
    firmware = sketch("Idle", text)
    run = simulate(firmware, Wiring(speech))
    assert run.cpu_percent <= LIMITS["cpu_percent"]
    assert firmware.static_bytes + run.stack_bytes <= LIMITS["ram_bytes"]
    assert firmware.flash_bytes <= LIMITS["flash_bytes"]
    total = int.from_bytes(run.ram[firmware.variables["scores"] :][:2], "little", signed=True)
    assert total == sum(row[3] for row in host_trace.events if row[2] == ACCEPTED)
    assert run.ram[firmware.variables["microear_overruns"]] == 0


def test_a_stall_is_counted_and_the_next_word_is_heard(sketch, speech):
    loop = """
    void loop() {
      report();
      if (millis() < 1250 || ear.overruns()) return;
      delay(1000);
      ear.poll();
      Serial.println(ear.overruns());
    }
    """
    run = simulate(sketch("Stall", PRINTING + loop), Wiring(speech))
    assert run.output.decode().split() == [SPOKEN[0], "1", SPOKEN[2]]


def test_the_overrun_count_stops_at_its_limit(sketch):
    loop = "void loop() { delay(40); ear.poll(); Serial.println(ear.overruns()); }"
    firmware = sketch("Slow", PRINTING + loop)
    near = (0.01, "poke", firmware.variables["microear_overruns"], [0xFD, 0xFF])
    run = simulate(firmware, script=[near], seconds=0.18)
    assert run.output.split() == [b"65534", b"65535", b"65535"]


def test_wait_keeps_listening_even_as_millis_wraps(sketch, speech):
    loop = "void loop() { ear.wait(700); report(); if (ear.overruns()) Serial.println('!'); }"
    firmware = sketch("Wait", PRINTING + loop)
    near = list((2**32 - 1000).to_bytes(4, "little"))
    script = [(0.0105, "poke", firmware.variables["timer0_millis"], near)]
    assert simulate(firmware, Wiring(speech), script=script).output.decode().split() == SPOKEN


def test_analog_read_between_pause_and_resume(sketch, speech):
    loop = """
    void loop() {
      static unsigned long last;
      report();
      if (millis() - last < 1200) return;
      last = millis();
      ear.pause();
      Serial.println(analogRead(A1));
      ear.resume();
    }
    """
    run = simulate(sketch("Knob", PRINTING + loop), Wiring(speech), seconds=2.5)
    assert sorted(run.output.decode().split()) == sorted(["0", "0", *SPOKEN[:2]])
    assert not run.aref_shorted


def test_timer_0_leaves_the_other_timers_and_millis_alone(sketch, speech):
    loop = """
    volatile uint16_t ticks;
    ISR(TIMER1_COMPA_vect) { ticks++; }  // as Servo and Talkie have
    void loop() {
      if (!TIMSK1) {
        TCCR1A = 0; TCCR1B = _BV(WGM12) | _BV(CS11); OCR1A = 1999; TIMSK1 = _BV(OCIE1A);
        tone(9, 440);
      }
      report();
      if (ticks >= 1400 && TIMSK2) { noTone(9); Serial.println((millis() + 25) / 100); }
    }
    """
    run = simulate(sketch("Busy", PRINTING + loop, timer="0"), Wiring(speech), seconds=1.6)
    assert run.output.decode().split() == [SPOKEN[0], "14"]
    assert sum(level for _, pin, level in run.pins if pin == "B1") == pytest.approx(616, abs=6)
