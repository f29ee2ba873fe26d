"""A two-wheeled robot on a Pico, which obeys words while another task watches its bumper."""

import asyncio

from machine import PWM, Pin

from microear import Ear

# Each word's speeds for the left and the right wheel, from -1 to 1. Put your own words here.
MOVES = {"go": (1, 1), "stop": (0, 0), "left": (-0.5, 0.5), "right": (0.5, -0.5)}
# The two inputs of each half of an H-bridge, such as a DRV8833.
WHEELS = [[PWM(Pin(pin), freq=20_000, duty_u16=0) for pin in pins] for pins in ((10, 11), (12, 13))]
BUMPER = Pin(14, Pin.IN, Pin.PULL_DOWN)  # a switch to 3V3


def drive(speeds: "tuple[float, float]") -> None:
    for (forward, backward), speed in zip(WHEELS, speeds):
        forward.duty_u16(int(max(speed, 0) * 65535))
        backward.duty_u16(int(max(-speed, 0) * 65535))


async def watch_bumper() -> None:
    while True:
        if BUMPER.value():
            drive((0, 0))
        await asyncio.sleep(0.02)


async def obey() -> None:
    with Ear() as ear:
        ear.listen_for(*MOVES)
        async for word in ear:
            print(word)
            drive(MOVES[word])


async def main() -> None:
    try:
        await asyncio.gather(obey(), watch_bumper())
    finally:
        drive((0, 0))


asyncio.run(main())
