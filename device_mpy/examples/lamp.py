"""The model's first word switches an LED on, and any other switches it off."""

from machine import Pin

from microear import Ear

led = Pin(2, Pin.OUT)

with Ear() as ear:
    for word in ear:
        print(word, ear.score)
        led.value(word == ear.words[0])
