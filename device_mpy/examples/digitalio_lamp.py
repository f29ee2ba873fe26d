"""The model's first word switches an LED on, and any other switches it off."""

import board
import digitalio

from microear import Ear

led = digitalio.DigitalInOut(board.LED if hasattr(board, "LED") else board.D17)
led.switch_to_output()

with Ear() as ear:
    for word in ear:
        led.value = word == ear.words[0]
        print(word, ear.score)
