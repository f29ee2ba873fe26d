"""Learns two words with no computer, and keeps them. The model needs slots: `train --slots 50`."""

import time

from microear import Ear

with Ear() as ear:
    for word in "lights", "music":
        if word not in ear.words:
            print("Say", word, "three times, with pauses")
            ear.enrol(word)
            while ear.enrolling:
                ear.poll()
                time.sleep(0.02)
    for word in ear:
        print(word)
